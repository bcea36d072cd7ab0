#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "backends/stepped_network.hpp"
#include "kernels/cpu/kernel_table.hpp"

namespace mlpfleet::backends {

enum class Purpose : std::uint8_t { predictor, job, trainer };

struct NetworkRequest {
  Purpose purpose;
  const Shape& shape;
  std::span<const float> parameters;
  int batch_size;  ///< The most samples in a step; 0 for a predictor.
  int threads;
};

/// All that a CPU backend and the OpenBLAS baseline do not share.
class HostNetwork : public SteppedNetwork {
 public:
  [[nodiscard]] bool is_on_host() const final { return true; }

  // What a whole training needs besides steps.
  virtual float loss_sum(const DataView& data) = 0;
  virtual float penalty_sum(const kernels::PenaltySum& terms) = 0;
  virtual void save() = 0;
  virtual void restore() = 0;
};

/// Fills the lanes past a batch's end with zeros, in rows with a column for each sample.
inline void clear_spare_lanes(const Matrix& rows, int lanes) {
  const int spare = kernels::round_up(rows.columns, lanes) - rows.columns;
  for (int row = 0; row < rows.rows && spare > 0; ++row) {
    std::fill_n(rows.data + row * rows.stride + rows.columns, spare, 0.0F);
  }
}

}  // namespace mlpfleet::backends
