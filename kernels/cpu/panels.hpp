#pragma once

#include <cstdint>

#include "kernels/cpu/product.hpp"
#include "kernels/cpu/workspace.hpp"
#include "kernels/inline.hpp"

namespace mlpfleet::kernels {

/// Calls `body(first_row, rows, member)` for panels of at most `kPanelRows` rows, on the team's
/// threads if the work is worth waking them. Each result is one panel's, so threads change no bit.
template <Lanes V, class Body>
MLPFLEET_INLINE void for_each_panel(const Team& team, int rows, std::int64_t multiply_adds_per_row,
                                    const Body& body) {
  const bool share = team.size > 1 && rows * multiply_adds_per_row >= Team::kWorthSharing;
  if (!share && rows <= kPanelRows) return body(0, rows, 0);

  // Panels are whole tiles, and every thread gets the same number of them.
  const int tiles = divide_up(rows, V::kTileRows);
  const int threads = share ? team.size : 1;
  const int wanted = round_up(divide_up(tiles, kPanelRows / V::kTileRows), threads);
  const EvenSplit panels(tiles, divide_up(tiles, wanted));
  const auto run_panel = [&](int panel, int member) {
    const int first = panels.begin(panel) * V::kTileRows;
    body(first, smaller(panels.length(panel) * V::kTileRows, rows - first), member);
  };
  if (share) {
    team.run(team.threads, panels.pieces, Team::call<decltype(run_panel)>, &run_panel);
  } else {
    for (int panel = 0; panel < panels.pieces; ++panel) run_panel(panel, 0);
  }
}

}  // namespace mlpfleet::kernels
