// Line plots and heat maps:
//
//   LinePlot plot{.title = "Error", .x = {.label = "step", .whole = true}, .y = {.label = "MSE", .log = true}};
//   plot.lines.push_back({.name = "rnn", .x = steps, .y = errors, .markers = true});
//   save_svg(tile({draw(plot), draw(HeatMap{.values = field})}, 2), "figure.svg");
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "oplearn/io/file.hpp"
#include "oplearn/io/svg.hpp"

namespace oplearn {

/// Colours that stay apart for colour-blind readers, mostly Okabe and Ito's.
inline std::string plot_colour(std::size_t index) {
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
                               "#56b4e9", "#5d3a9b", "#8c564b", "#99991f", "#b2182b"};
  return colours[index % colours.size()];
}

/// A point that an axis cannot show, such as NaN, leaves a gap.
struct PlotLine {
  std::string name;  ///< for the legend, if not empty
  std::vector<double> x, y;
  std::string colour;  ///< as in CSS; plot_colour() of its place if empty
  bool dashed = false;
  bool markers = false;
  double width = 1.6;  ///< 0 leaves the markers alone
};

struct PlotBand {
  std::string name;
  std::vector<double> x, low, high;
  std::string colour;
};

struct LinePlot {
  std::string title;
  PlotAxis x, y;
  std::vector<PlotLine> lines;
  std::vector<PlotBand> bands;
  double width = 560;
  double height = 320;  ///< the legend adds to it
};

struct HeatMap {
  std::string title;
  Matrix<double> values;   ///< row 0 is at the bottom; NaN is left white
  PlotAxis x, y;           ///< `low` and `high` are the edges; without them the cells are counted
  PlotAxis colours;        ///< the colour bar's range, and whether it is logarithmic
  bool diverging = false;  ///< blue to red around 0, for signed errors
  double width = 360;
  double height = 280;
};

namespace detail {

using Pixel = std::array<double, 2>;

/// A path through the points. Of those that follow each other in one half pixel of x, it keeps the extremes.
inline std::string svg_path(const std::vector<Pixel>& points) {
  std::string path;
  for (std::size_t first = 0, end = 0; first < points.size(); first = end) {
    std::array<std::size_t, 2> extremes{first, first};
    for (end = first + 1; end < points.size() && std::abs(points[end][0] - points[first][0]) < 0.5; ++end) {
      if (points[end][1] < points[extremes[0]][1]) extremes[0] = end;
      if (points[end][1] > points[extremes[1]][1]) extremes[1] = end;
    }
    std::array kept{first, extremes[0], extremes[1], end - 1};
    std::sort(kept.begin(), kept.end());
    std::for_each(kept.begin(), std::unique(kept.begin(), kept.end()), [&](std::size_t i) {
      path += text(i == 0 ? 'M' : ' ', tenths(points[i][0]), ',', tenths(points[i][1]));
    });
  }
  return points.size() == 1 ? path + "h0" : path;
}

/// Calls use(first, end) for each run of indices below `count` that are shown.
template <class Shown, class Use>
void for_each_run(std::size_t count, const Shown& shown, const Use& use) {
  for (std::size_t first = 0, end = 0; first < count; first = end + 1) {
    for (end = first; end < count && shown(end);) ++end;
    if (end > first) use(first, end);
  }
}

inline std::string svg_stroke(const std::string& path, const std::string& colour, double width, bool dashed = false,
                              double opacity = 1) {
  return text("<path d=\"", path, R"(" fill="none" stroke-linejoin="round" stroke-linecap="round" stroke=")",
              escape_markup(colour), "\" stroke-width=\"", width, '"', dashed ? R"( stroke-dasharray="5 5")" : "",
              opacity < 1 ? text(" opacity=\"", opacity, '"') : "", "/>\n");
}

inline constexpr double band_opacity = 0.22;

/// Entries from left to right, in as many rows as it takes. Returns the elements and their height.
inline std::pair<std::string, double> svg_legend(const LinePlot& plot) {
  constexpr double left = 60;
  std::string out;
  double x = plot.width;
  double height = 0;
  const auto add = [&](const std::string& name, const std::string& colour, double width, bool dashed, double opacity) {
    if (name.empty()) return;
    const std::string label = fitted_text(name, plot.width - left - 30);
    if (x + 26 + text_width(label) > plot.width) {
      x = left;
      height += 18;
    }
    const double y = height + (plot.title.empty() ? -4 : 16);
    out += width > 0 ? svg_stroke(text('M', x, ' ', y, "h17"), colour, width, dashed, opacity)
                     : svg_stroke(text('M', x + 12, ' ', y, "h0"), colour, 6);
    out += svg_text(x + 24, y + 4, label, "start");
    x += 36 + text_width(label);
  };
  for (const PlotLine& line : plot.lines) add(line.name, line.colour, line.width > 0 ? 2.4 : 0, line.dashed, 1);
  for (const PlotBand& band : plot.bands) add(band.name, band.colour, 9, false, band_opacity);
  return {out, height};
}

/// From dark blue through green to yellow, or from blue through white to red.
inline std::string heat_colour(double share, bool diverging) {
  using Stops = std::array<std::array<double, 3>, 5>;
  constexpr Stops rising{{{68, 1, 84}, {59, 82, 139}, {33, 145, 140}, {94, 201, 98}, {253, 231, 37}}};
  constexpr Stops signed_stops{{{33, 102, 172}, {146, 197, 222}, {247, 247, 247}, {244, 165, 130}, {178, 24, 43}}};
  const Stops& stops = diverging ? signed_stops : rising;
  const auto below = std::min<std::size_t>(static_cast<std::size_t>(4 * share), 3);
  const auto part = [&](std::size_t c) {
    return std::lround(std::lerp(stops[below][c], stops[below + 1][c], 4 * share - static_cast<double>(below)));
  };
  return text("rgb(", part(0), ',', part(1), ',', part(2), ')');
}

/// Cells with shares from 0 to 1, as one path for each of 65 colours.
inline std::string svg_cells(const PlotFrame& frame, const Matrix<double>& shares, bool diverging) {
  const auto level = [&](Index i, Index j) {
    return std::isnan(shares(i, j)) ? -1 : std::lround(64 * std::clamp(shares(i, j), 0.0, 1.0));
  };
  std::map<long, std::string> paths;
  for (Index i = 0; i < shares.rows(); ++i) {
    for (Index first = 0, end = 0; first < shares.cols(); first = end) {
      while (end < shares.cols() && level(i, end) == level(i, first)) ++end;
      if (level(i, first) < 0) continue;
      paths[level(i, first)] += text('M', first, ' ', shares.rows() - 1 - i, 'H', end, "v1H", first, 'z');
    }
  }
  std::string out = frame.open(static_cast<double>(shares.cols()), static_cast<double>(shares.rows()));
  for (const auto& [index, path] : paths) {
    out += text(R"(<path shape-rendering="crispEdges" fill=")", heat_colour(static_cast<double>(index) / 64, diverging),
                "\" d=\"", path, "\"/>\n");
  }
  return out + "</svg>\n";
}

}  // namespace detail

inline Figure draw(LinePlot plot) {
  detail::AxisScale x(plot.x);
  detail::AxisScale y(plot.y);
  const auto include = [&](const std::string& name, const std::vector<double>& xs, const std::vector<double>& ys) {
    require(xs.size() == ys.size(), "the curve '", name, "' has ", xs.size(), " x values and ", ys.size(), " y values");
    for (std::size_t i = 0; i < xs.size(); ++i) {
      if (!x.shows(xs[i]) || !y.shows(ys[i])) continue;
      x.include(xs[i]);
      y.include(ys[i]);
    }
  };
  for (PlotLine& line : plot.lines) {
    if (line.colour.empty()) line.colour = plot_colour(&line - plot.lines.data());
    include(line.name, line.x, line.y);
  }
  for (PlotBand& band : plot.bands) {
    if (band.colour.empty()) band.colour = plot_colour(&band - plot.bands.data());
    for (const auto* edge : {&band.low, &band.high}) include(band.name, band.x, *edge);
  }
  x.close(0.02);
  y.close(0.05);

  const auto legend = detail::svg_legend(plot);
  Figure figure{plot.width, plot.height + legend.second, legend.first};
  const detail::PlotFrame frame(figure, plot.title, plot.x, x, plot.y, y, legend.second, 18, true);
  const auto pixels = [&](const std::vector<double>& xs, const std::vector<double>& ys, std::size_t first,
                          std::size_t end) {
    std::vector<detail::Pixel> points;
    for (std::size_t i = first; i < end; ++i) {
      points.push_back({frame.width * std::clamp(x.share(xs[i]), -100.0, 100.0),
                        frame.height * (1 - std::clamp(y.share(ys[i]), -100.0, 100.0))});
    }
    return points;
  };
  std::string& out = figure.elements += frame.open(frame.width, frame.height);
  for (const PlotBand& band : plot.bands) {
    const auto shown = [&](std::size_t i) {
      return x.shows(band.x[i]) && y.shows(band.low[i]) && y.shows(band.high[i]);
    };
    detail::for_each_run(band.x.size(), shown, [&](std::size_t first, std::size_t end) {
      std::vector<detail::Pixel> outline = pixels(band.x, band.low, first, end);
      const std::vector<detail::Pixel> upper = pixels(band.x, band.high, first, end);
      outline.insert(outline.end(), upper.rbegin(), upper.rend());
      out += text("<path d=\"", detail::svg_path(outline), "z\" fill=\"", escape_markup(band.colour), "\" opacity=\"",
                  detail::band_opacity, "\"/>\n");
    });
  }
  for (const PlotLine& line : plot.lines) {
    std::string path;
    std::string dots;
    const auto shown = [&](std::size_t i) { return x.shows(line.x[i]) && y.shows(line.y[i]); };
    detail::for_each_run(line.x.size(), shown, [&](std::size_t first, std::size_t end) {
      const std::vector<detail::Pixel> points = pixels(line.x, line.y, first, end);
      path += detail::svg_path(points);
      for (std::size_t i = 0; line.markers && i < points.size(); ++i) dots += detail::svg_path({points[i]});
    });
    out += detail::svg_stroke(path, line.colour, line.width, line.dashed);
    if (line.markers) out += detail::svg_stroke(dots, line.colour, 6);
  }
  out += "</svg>\n";
  return figure;
}

/// Past 128 cells along an axis, each drawn cell shows the value nearest to its middle.
inline Figure draw(const HeatMap& map) {
  const Matrix<double>& values = map.values;
  require(values.size() > 0, "a heat map needs values");
  const auto edges = [](PlotAxis axis, Index cells) {
    axis.whole = axis.whole || !axis.low;
    axis.low = axis.low.value_or(-0.5);
    axis.high = axis.high.value_or(static_cast<double>(cells) - 0.5);
    require(*axis.low <= *axis.high, "a heat map's axes must rise");
    detail::AxisScale scale(axis);
    scale.close(0);
    return scale;
  };
  detail::AxisScale colours(map.colours);
  for (Index i = 0; i < values.size(); ++i) {
    colours.include(values.data()[i]);
    if (map.diverging) colours.include(-values.data()[i]);
  }
  colours.close(0);
  Matrix<double> shares(std::min<Index>(values.rows(), 128), std::min<Index>(values.cols(), 128));
  for (Index i = 0; i < shares.rows(); ++i) {
    for (Index j = 0; j < shares.cols(); ++j) {
      const double value =
          values((2 * i + 1) * values.rows() / (2 * shares.rows()), (2 * j + 1) * values.cols() / (2 * shares.cols()));
      shares(i, j) = colours.shows(value) ? colours.share(value) : missing<>;
    }
  }

  Figure figure{map.width, map.height};
  const detail::PlotFrame frame(figure, map.title, map.x, edges(map.x, values.cols()), map.y,
                                edges(map.y, values.rows()), 0, map.colours.label.empty() ? 80 : 96, false);
  detail::PlotFrame bar = frame;
  bar.left += frame.width + 10;
  bar.width = 12;
  figure.elements += detail::svg_cells(frame, shares, map.diverging);
  figure.elements += detail::svg_cells(bar, Vector<double>::LinSpaced(65, 0, 1), map.diverging);
  for (const auto& tick : colours.ticks(std::max(4.0, bar.height / 36))) {
    figure.elements +=
        detail::svg_text(bar.left + 16, bar.top + bar.height * (1 - tick.share) + 4, tick.label, "start");
  }
  figure.elements +=
      detail::svg_text(-bar.top - bar.height / 2, map.width - 6, detail::fitted_text(map.colours.label, bar.height),
                       "middle", " transform=\"rotate(-90)\"");
  return figure;
}

inline void save_svg(const Figure& figure, const std::filesystem::path& path) {
  write_file(path, [&](std::ostream& file) { file << figure.svg(); });
}

}  // namespace oplearn
