#pragma once

// A layer's gradient and its update, fused, so that no gradient of a weight reaches memory. A lane
// works on a tile of four inputs by four outputs, in either order of summation.hpp.

#include "kernels/cuda/fleet_block.hpp"
#include "kernels/cuda/parameters.hpp"
#include "kernels/summation.hpp"

namespace mlpfleet::kernels::gpu {

/// Which of the core's tiles a lane has. One past the edge reads another's values, and writes
/// nothing.
struct Tile {
  int input_cell;
  int output_cell;
};

/// The cells whose products make a tile's gradient, strip after strip.
template <bool OnChip>
struct TileOperands {
  const float* values;
  const float* gradients;
  int values_per_strip;
  int gradients_per_strip;

  MLPFLEET_DEVICE TileOperands(const Level& inputs, const Level& outputs, Tile tile)
      : values(address_of<OnChip>(inputs.recalled) +
               smaller(tile.input_cell, inputs.active >> 2) * kCell),
        gradients(address_of<OnChip>(outputs.gradients) +
                  smaller(tile.output_cell, outputs.active >> 2) * kCell),
        values_per_strip(inputs.strip_floats()),
        gradients_per_strip(outputs.strip_floats()) {}

  MLPFLEET_DEVICE void next_strip() {
    values += values_per_strip;
    gradients += gradients_per_strip;
  }
};

/// `Columns` of a tile's parameters, from one row and column on.
template <int Columns>
class TileRow {
 public:
  using Run = ParameterRun<Columns>;

  MLPFLEET_DEVICE TileRow(const Level& inputs, const Level& outputs, Tile tile, int row,
                          int column = 0) {
    const int input = 4 * tile.input_cell + row;
    const int output = 4 * tile.output_cell + column;
    const int columns = smaller(outputs.active - output, Columns);
    const int offset = inputs.packed + input * 8 * outputs.octets.value + output;
    code_ = input <= inputs.active && columns > 0
                ? 8 * offset + (input == inputs.active ? 4 : 0) + columns - 1
                : -1;
  }

  [[nodiscard]] MLPFLEET_DEVICE Run load() const {
    return code_ >= 0 ? Run::load(address()) : Run{};
  }

  MLPFLEET_DEVICE void update(Run parameters, Packed<float, Columns> sums) const {
    if (code_ < 0) return;
    MLPFLEET_UNROLL
    for (int i = 1; i < Columns; ++i)
      sums[i] = i <= (code_ & 3) ? sums[i] : 0.0F;  // The padding stays 0.
    const ParameterRows at = address();
    parameters.update(sums, Update(block().rules[code_ >> 2 & 1]));
    parameters.store(at);
  }

 private:
  [[nodiscard]] MLPFLEET_DEVICE ParameterRows address() const {
    return packed_parameters() + (code_ >> 3);
  }

  /// The sums leave hardly a register free, so one holds the offset, a bit for the biases, and two
  /// for the last column. It is negative past the core's edge.
  int code_;
};

MLPFLEET_DEVICE int interleaved_tasks(const Level& inputs, const Level& outputs) {
  return (((inputs.active >> 3) + 1) * outputs.octets.value + 1) >> 1;
}

/// Partial sums of a tile over one block of samples. Four lanes share the tile, and each has a
/// quarter of the sixteen sums. Folding them halves the rows at each stage, and leaves a lane the
/// row with its quarter's number. A lane takes the rows in an order that puts those it keeps first.
template <int Columns>
struct QuarterSums {
  static_assert(kPartialSums == 16);
  Quad sums[4][Columns] = {};

  MLPFLEET_DEVICE void add_strip(const float* values, const float* gradients, int quarter) {
    MLPFLEET_UNROLL_BY(Columns == 4 ? 1 : 2)
    for (int first = 0; first < kStrip; first += kPartialSums) {
      const int sample = first + 4 * quarter;
      MLPFLEET_UNROLL
      for (int row = 0; row < 4; ++row) {
        const Quad factors = Quad::load(values + (row ^ quarter) * kStrip + sample);
        MLPFLEET_UNROLL
        for (int column = 0; column < Columns; ++column) {
          add_products(sums[row][column], factors,
                       Quad::load(gradients + column * kStrip + sample));
        }
      }
    }
  }

  [[nodiscard]] MLPFLEET_DEVICE float folded(int column) const {
    float parts[4];
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) {
      const float kept = sums[0][column][i] + from_lane_xor(sums[2][column][i], 16);
      const float given = sums[1][column][i] + from_lane_xor(sums[3][column][i], 16);
      parts[i] = kept + from_lane_xor(given, 4);
    }
    return fold(parts);
  }
};

/// A task is two pieces of eight inputs by eight outputs. Of each tile it takes `Columns` columns,
/// from `first` on.
template <bool OnChip, int Columns>
MLPFLEET_DEVICE void update_interleaved(const Level& inputs, const Level& outputs, int task,
                                        int first) {
  if (first >= outputs.active) return;
  const int me = lane();
  const int quarter = (me >> 2 & 1) + (me >> 3 & 2);
  const int piece = 2 * task + (me >> 3 & 1);
  const int down = outputs.octets.quotient(piece);
  const Tile tile{2 * down + (me >> 1 & 1), 2 * (piece - down * outputs.octets.value) + (me & 1)};
  const TileRow<Columns> kept_row(inputs, outputs, tile, quarter, first);
  TileOperands<OnChip> cells(inputs, outputs, tile);
  // The parameters are loaded as early as there are registers for them.
  ParameterRun<Columns> parameters{};
  if (Columns < 4) parameters = kept_row.load();
  const unsigned strips = block().strips.value;
  unsigned strip = 0;
  Packed<float, Columns> total = {};
  MLPFLEET_ROLLED
  do {
    QuarterSums<Columns> sums;
    MLPFLEET_ROLLED
    do {
      sums.add_strip(cells.values, cells.gradients + first * kStrip, quarter);
      cells.next_strip();
    } while (++strip < strips && (Columns == 4 || strip % kStripsPerBlock != 0));
    if (Columns == 4) parameters = kept_row.load();
    MLPFLEET_UNROLL
    for (int column = 0; column < Columns; ++column) total[column] += sums.folded(column);
  } while (Columns < 4 && strip < strips);
  kept_row.update(parameters, total);
}

MLPFLEET_DEVICE int sequential_tasks(const Level& inputs, const Level& outputs) {
  if (outputs.active <= 4) return divide_up(cells_for(inputs.active), kWarp);
  return (((inputs.active >> 4) + 1) * ((outputs.active + 15) >> 4) + 1) >> 1;
}

inline constexpr int kSamplesAtOnce = 8;

/// Adds `kSamplesAtOnce` samples, one after another.
template <int Rows>
MLPFLEET_DEVICE void add_in_sequence(Quad (&sums)[Rows], const float* values,
                                     const float* gradients) {
  MLPFLEET_UNROLL
  for (int sample = 0; sample < kSamplesAtOnce; sample += 4) {
    Quad rows[Rows];
    Quad columns[4];
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (i < Rows) rows[i] = Quad::load(values + i * kStrip + sample);
      columns[i] = Quad::load(gradients + i * kStrip + sample);
    }
    MLPFLEET_UNROLL
    for (int i = 0; i < 4; ++i) {
      MLPFLEET_UNROLL
      for (int row = 0; row < Rows; ++row)
        add_product(sums[row], rows[row][i],
                    {{columns[0][i], columns[1][i], columns[2][i], columns[3][i]}});
    }
  }
}

/// Each lane has a tile to itself. A task is two pieces of sixteen inputs by sixteen outputs,
/// unless the core is one tile wide. Of each tile it takes `Rows` rows, from `first` on.
template <bool OnChip, int Rows>
MLPFLEET_DEVICE void update_in_sequence(const Level& inputs, const Level& outputs, int task,
                                        int first) {
  const int me = lane();
  Tile tile{task * kWarp + me, 0};
  if (outputs.active > 4) {
    const unsigned piece = 2 * task + (me >> 4);
    const unsigned across = (outputs.active + 15) >> 4;
    tile = {4 * static_cast<int>(piece / across) + (me >> 1 & 1) + (me >> 2 & 2),
            4 * static_cast<int>(piece % across) + (me & 1) + (me >> 1 & 2)};
  }
  TileOperands<OnChip> cells(inputs, outputs, tile);
  ParameterRun<4> parameters[Rows];
  const auto load_parameters = [&] {
    MLPFLEET_UNROLL
    for (int row = 0; row < Rows; ++row)
      parameters[row] = TileRow<4>(inputs, outputs, tile, first + row).load();
  };
  constexpr bool kHasRoom = OnChip && Rows < 4;  // For the parameters, beside the sums.
  if (kHasRoom) load_parameters();
  const int samples = block().batch.count;
  int sample = 0;
  Quad totals[Rows] = {};
  MLPFLEET_ROLLED
  do {
    Quad sums[Rows] = {};
    MLPFLEET_ROLLED
    do {
      const int offset = sample & (kStrip - 1);
      add_in_sequence(sums, cells.values + first * kStrip + offset, cells.gradients + offset);
      if (offset + kSamplesAtOnce == kStrip) cells.next_strip();
      sample += kSamplesAtOnce;
    } while (sample < samples && (Rows == 4 || (sample & (kSumBlock - 1)) != 0));
    MLPFLEET_UNROLL
    for (int i = 0; i < 4 * Rows; ++i) totals[i / 4][i % 4] += sums[i / 4][i % 4];
  } while (Rows < 4 && sample < samples);

  if (!kHasRoom) load_parameters();
  MLPFLEET_UNROLL
  for (int row = 0; row < Rows; ++row)
    TileRow<4>(inputs, outputs, tile, first + row).update(parameters[row], totals[row]);
}

/// The weights that enter dead units have no gradient but the penalty's. A lane takes this many
/// quads.
inline constexpr int kDeadQuads = 4;

MLPFLEET_DEVICE int dead_column_tasks(const Level& inputs) {
  return divide_up(inputs.dead_end - inputs.dead_start, 4 * kDeadQuads * kWarp);
}

MLPFLEET_DEVICE void update_dead_columns(const Level& inputs, int task) {
  const int first = inputs.dead_start + 4 * (task * kDeadQuads * kWarp + lane());
  const int floats = inputs.dead_end - first;
  const int weights = inputs.dead_biases - first;
  const ParameterRows at = packed_parameters() + first;
  ParameterRun<4> parameters[kDeadQuads] = {};
  MLPFLEET_UNROLL
  for (int i = 0; i < kDeadQuads; ++i) {
    if (4 * i * kWarp < floats) parameters[i] = ParameterRun<4>::load(at + 4 * i * kWarp);
  }
  Update rule = block().rules[0];
  rule.step.step_size = block().owed_step_size;
  const Penalty of_biases = block().rules[1].step.penalty;
  MLPFLEET_UNROLL
  for (int i = 0; i < kDeadQuads; ++i) {
    if (4 * i * kWarp >= floats) return;
    if (4 * i * kWarp >= weights) rule.step.penalty = of_biases;
    parameters[i].update({}, rule);
    parameters[i].store(at + 4 * i * kWarp);
  }
}

}  // namespace mlpfleet::kernels::gpu
