#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/random.hpp"

namespace mlpfleet::sim {

/// What a random stream is for. The numbers enter the keys, so they never change.
enum class Role : std::uint8_t {
  training = 0,
  validation = 1,
  test = 2,  ///< One per scenario: n and the replication are 0.
  weights = 3,
  batch_order = 4,
  small_values = 5,
  search = 6,
};

/// The key of one independent stream. `kernels::random_bits(key, i)` is the key of its child i,
/// such as that of a replication's i-th network.
constexpr std::uint64_t stream_key(std::uint64_t seed, std::string_view scenario, std::uint64_t n,
                                   std::uint64_t replication, Role role) {
  using kernels::random_bits;
  std::uint64_t key = random_bits(kernels::scramble(seed), scenario.size());
  for (const char byte : scenario) key = random_bits(key, static_cast<unsigned char>(byte));
  key = random_bits(random_bits(key, n), replication);
  return random_bits(key, static_cast<std::uint64_t>(role));
}

/// Value `index` of a stream, uniform on [0, 1).
constexpr double uniform_at(std::uint64_t key, std::uint64_t index) {
  return kernels::unit_interval(kernels::random_bits(key, index));
}

}  // namespace mlpfleet::sim
