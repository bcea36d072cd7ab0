#pragma once

// What the host hands to the fleet kernel, and how a block lays out its memory.
//
// A unit is *active* if the block computes it. The others are dead: each pass proves that they are
// 0 on its samples. docs/cuda.md explains the design.

#include <climits>
#include <cstdint>

#include "kernels/cuda/entry.hpp"
#include "kernels/loss.hpp"
#include "kernels/sizes.hpp"
#include "kernels/summation.hpp"
#include "kernels/training_loop.hpp"
#include "kernels/update.hpp"
#include "mlpfleet/training.hpp"

namespace mlpfleet::kernels::gpu {

/// The most steps by which a dormant weight may fall behind.
inline constexpr int kFleetBacklog = 256;
/// A unit stays active until a whole period of this many steps has not needed it. Much shorter
/// periods drop units that soon return, and longer ones compute more zeros.
inline constexpr int kReviewPeriod = 64;

// A level's values lie in *cells* of four active units by one *strip* of samples: first all the
// cells of one strip, then those of the next. Loops over units and over samples so both advance by
// constants.
inline constexpr int kStrip = 32;
inline constexpr int kStripsPerBlock = kSumBlock / kStrip;
/// In floats. The 8 spare ones put four neighbouring cells on different memory banks.
inline constexpr int kCell = 4 * kStrip + 8;

/// The cells in each strip. A row of ones follows the units, and stands for the biases.
MLPFLEET_INLINE int cells_for(int units) { return (units >> 2) + 1; }
MLPFLEET_INLINE int level_floats(int units, int strips) {
  return cells_for(units) * strips * kCell;
}

/// A layer's *packed* parameters are those that leave its active inputs, and its biases. First
/// comes the *core*, whose columns are the active outputs, and then a matrix for the dead outputs.
/// Both have a row for each active input and one for the biases, and are padded with zeros.
struct PackedLayer {
  int inputs;
  int active;
  int dead;

  [[nodiscard]] MLPFLEET_INLINE int core_pitch() const { return (active + 7) & ~7; }
  [[nodiscard]] MLPFLEET_INLINE int dead_pitch() const { return (dead + 3) & ~3; }
  [[nodiscard]] MLPFLEET_INLINE int core_floats() const {
    return 4 * cells_for(inputs) * core_pitch();
  }
  /// The core's copy in shared memory has a longer pitch, which spreads a column over the banks.
  [[nodiscard]] MLPFLEET_INLINE int staged_pitch() const { return core_pitch() + 4; }
  [[nodiscard]] MLPFLEET_INLINE int staged_floats() const {
    return 4 * cells_for(inputs) * staged_pitch();
  }

  /// Room for any choice of active units, and for loads that run a little ahead.
  MLPFLEET_INLINE static int most_floats(int inputs, int outputs) {
    return 4 * cells_for(inputs) * round_up(outputs + 11, 8);
  }
};

/// Divides small numbers by multiplying.
struct Divisor {
  int value = 1;
  std::uint32_t inverse = 0;

  MLPFLEET_INLINE static Divisor of(int value) {
    return {value, 0x80000000U / larger(value, 1) + 1};
  }
  [[nodiscard]] MLPFLEET_INLINE int quotient(int number) const {
    return static_cast<int>(std::uint64_t{2U * number} * inverse >> 32);
  }
};

/// Where an array of floats starts: in shared memory, or in the job's `memory`.
struct Place {
  int code = 0;  ///< In bytes, with the sign bit set for `memory`.

  MLPFLEET_INLINE static Place off_chip(int floats) { return Place{INT_MIN} + floats; }
  MLPFLEET_INLINE Place operator+(int floats) const { return {code + 4 * floats}; }
  [[nodiscard]] MLPFLEET_INLINE bool is_on_chip() const { return code >= 0; }
};

/// A level's active units, and where the current plan puts their numbers.
struct alignas(16) Rows {
  int active = 0;
  Place values = {};     ///< In the forward pass.
  Place recalled = {};   ///< The values, in the backward pass.
  Place gradients = {};  ///< At the units' inputs.

  [[nodiscard]] MLPFLEET_INLINE int strip_floats() const { return level_floats(active, 1); }
};

/// The copy of a layer's core that products read.
struct alignas(8) Core {
  Place place = {};
  int pitch = 0;
};

/// The kinds of task that the warps take in turn.
enum Task : std::uint8_t { kSurvey, kDeadUpdate, kCoreUpdate, kTaskKinds };

/// The work between two barriers.
struct alignas(16) Round {
  int products = 0;         ///< Tasks, each of which takes one strip through the round's layers.
  int parts = 0;            ///< So many share a strip's units; 1 unless the round has one layer.
  int tasks = 0;            ///< Beside the products.
  bool is_on_chip = false;  ///< Whether the products use shared memory alone.
  bool fetches = false;     ///< Whether the next round needs anything from global memory.
  bool waits = false;       ///< Whether the other tasks must wait for the products.
  bool halves = false;      ///< Whether each task of the layers' lists is cut in two.
};

/// The units at one depth, and the layer that leaves them. The last level has no layer.
struct Level : Rows {
  // These change with the active units or the plan.
  Round forward = {};  ///< The round with this level's number.
  Round backward = {};
  Core core = {};
  Divisor octets = {};              ///< The groups of eight active units.
  int first_task[kTaskKinds] = {};  ///< The layers before this one have so many.
  int spill = 0;                    ///< `scratch` if the values must be copied there, or else 0.
  int dead_start = 0;               ///< In the packed parameters, like the next two.
  int dead_biases = 0;
  int dead_end = 0;
  bool in_sequence = false;  ///< As `sums_in_sequence` says.
  bool has_changed = false;

  // These are fixed.
  int width = 0;
  int packed = 0;      ///< Where the layer starts in the packed parameters.
  int peaks = 0;       ///< Where the active units' highest values lie in shared memory, in floats.
  int units = 0;       ///< Where its entries start in the arrays over all units.
  int scratch = 0;     ///< Where `memory` has room for its values, and then for its gradients.
  int parameters = 0;  ///< Where the layer starts in the whole parameters, in both layouts.

  [[nodiscard]] MLPFLEET_INLINE const Rows& rows() const { return *this; }
};

/// Byte offsets in shared memory.
struct FleetLayout {
  int order;    ///< uint16[units]: per level the active units, rising, and then the dead ones.
  int applied;  ///< uint16[units]: how many of the backlog's steps a dead unit's weights have had.
  int needed;   ///< uint8[units]: whether a pass since the last review could not do without it.
  int highest;  ///< float[units]: the active units' peaks in this pass, in their order.
  int lowest;   ///< float[inputs]
  int losses;   ///< float[samples]
  int arena;    ///< All the rest, for values, gradients and weights.
};

/// All that a paused training needs, besides its parameters.
struct FleetState {
  Progress progress;
  CompensatedSum training_loss;
  /// The last pass over the training data can pause too.
  std::uint32_t scored = 0;
  CompensatedSum score;
};

struct FleetJob {
  TrainingPlan plan;
  Head head;
  DataView training;
  DataView validation;
  bool skip_dead_units;
  bool defer_dormant_weights;

  int layers;
  int units;   ///< Over all levels.
  int strips;  ///< Of the largest batch.
  FleetLayout layout;
  const Level* levels;

  /// Per layer, a row of weights for each input and then the biases, without padding. While a block
  /// has the job, only the dormant rows are up to date.
  ParameterRows whole;
  /// The packed weights are the start of `memory`. The levels' scratch follows them.
  float* memory;
  float* first_moments;
  float* second_moments;
  /// In `Shape`'s layout: first the initial parameters, in the end the result.
  float* kept;
  EpochLoss* history;
  FleetState state;
};

inline constexpr int kNoPlan = 0;
inline constexpr int kScoring = -1;

/// The start of a block's shared memory. The levels follow it.
struct alignas(16) FleetBlock {
  float step_sizes[kFleetBacklog];
  Update rules[2];  ///< For weights, and for biases.
  /// The dead columns take a step's update during the next forward pass, while most warps are idle.
  float owed_step_size;
  bool owes_dead_columns;
  Batch batch;
  std::uint64_t deadline;
  bool has_advanced;  ///< Since the job was loaded.
  bool is_paused;
  int ticket;
  int arena_floats;
  int backlog;  ///< The steps whose sizes are listed.
  int passes;   ///< Those since the job was loaded that count towards a review.

  int plan;            ///< `kNoPlan`, `kScoring`, or steps on so many strips.
  Divisor strips;      ///< Of each pass.
  int forward_layers;  ///< In each round.
  int backward_layers;
  FleetJob job;
};

MLPFLEET_INLINE FleetLayout fleet_layout(int layers, int units, int inputs, int strips) {
  int end = sizeof(FleetBlock) + (layers + 1) * sizeof(Level);
  const auto next = [&end](int bytes) {
    const int start = round_up(end, 16);
    end = start + bytes;
    return start;
  };
  return {next(2 * units), next(2 * units),  next(units),
          next(4 * units), next(4 * inputs), next(4 * larger(strips * kStrip, kSumBlock)),
          next(0)};
}

/// A job's place in the queue. The block that takes it reports back here.
struct FleetTicket {
  FleetJob* job;
  int epochs;
  int finished;
};

struct FleetLaunch {
  /// On a multiprocessor. They make one block, or up to `kMostBlocks` smaller ones.
  static constexpr int kThreads = 512;
  static constexpr int kBlocksPerSm = 1;
  static constexpr int kMostBlocks = 4;

  FleetTicket* tickets;
  int count;
  int* taken;  ///< Starts at 0.
  int shared_bytes;
  /// A block pauses after this long, but only once it has made some progress.
  std::uint64_t nanoseconds;
};

}  // namespace mlpfleet::kernels::gpu
