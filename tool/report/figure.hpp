#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace mlpfleet::tool {

/// PlotRows of numbers to plot. One that is not finite leaves a gap.
using PlotRows = std::vector<std::vector<double>>;

/// One figure, as a gnuplot script. Users' text enters it through `literal` only.
class Figure {
 public:
  /// The size is in inches.
  Figure(std::string file_stem, std::string plain_caption, double width = 9, double height = 3.8);

  std::string name;
  std::string caption;
  std::string svg;  ///< Empty until it is drawn.

  /// `format` is "svg" or "pdf". The picture goes to standard output.
  [[nodiscard]] std::string script(std::string_view format) const;

  void command(std::string_view line);
  /// Adds a layer to the panel in the making. `style` is all that follows the data in a `plot`.
  void layer(const PlotRows& rows, std::string_view style);
  /// Adds an entry to its legend, with nothing to draw.
  void legend(std::string_view title, std::string_view style);
  /// Ends the panel.
  void plot();
  /// Ends a figure of several panels with one legend, centred in the bottom `share` of its height.
  void plot_shared_legend(double share);
  /// Puts the panels that follow in a grid, under `title`.
  void panels(std::string_view title, std::size_t rows, std::size_t columns);
  /// Makes the axis ("x" or "y") logarithmic, with ticks that suit the finite, positive `values`.
  /// If one is negative by more than rounding, as a user's score may be, the axis is linear.
  void log_axis(std::string_view axis, const std::vector<double>& values);

 private:
  double width_;
  double height_;
  std::string commands_;
  std::vector<std::string> layers_;
  int blocks_ = 0;
};

/// `text` as a gnuplot string that runs nothing, whatever it holds.
std::string literal(std::string_view text);

/// A name cut to fit a legend.
std::string shortened(std::string_view name);

/// A name as part of a file's: itself if it is plain, else a plain stand-in that is its alone.
std::string file_safe(std::string_view name);

/// Series `index` of `count`, in a colour that colour-blind readers can tell from the others.
/// `transparency` is from 0 to 1.
std::string colour(std::size_t index, std::size_t count = 1, double transparency = 0);

/// The series' colour with a marker of its own, for readers in black and white.
std::string marker(std::size_t index, std::size_t count = 1);

}  // namespace mlpfleet::tool
