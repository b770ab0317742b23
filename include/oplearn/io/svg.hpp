// Figures as SVG text, and the axes that plots share.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

/// Any bytes as text for HTML or XML, attributes included. Control characters and broken UTF-8 become '?'.
inline std::string escape_markup(std::string_view raw) {
  std::string escaped;
  for (std::size_t i = 0; i < raw.size();) {
    const auto lead = static_cast<unsigned char>(raw[i]);
    const std::size_t length = lead < 0xc2 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    unsigned code = length == 1 ? lead : lead & (0x7fU >> length);
    std::size_t read = 1;
    for (; read < length && i + read < raw.size() && (raw[i + read] & 0xc0) == 0x80; ++read) {
      code = code << 6 | (raw[i + read] & 0x3fU);
    }
    const bool allowed = length == 1   ? code >= 0x20 && code < 0x7f
                         : length == 2 ? true
                         : length == 3 ? code >= 0x800 && code < 0xfffe && (code < 0xd800 || code > 0xdfff)
                                       : code >= 0x10000 && code <= 0x10ffff && lead < 0xf8;
    if (read < length || !allowed) {
      escaped += '?';
    } else if (std::string_view("&<>\"'").find(raw[i]) != std::string_view::npos) {
      escaped += "&#" + std::to_string(code) + ";";
    } else {
      escaped += raw.substr(i, length);
    }
    i += read;
  }
  return escaped;
}

/// A drawing, in pixels.
struct Figure {
  double width = 0;
  double height = 0;
  std::string elements;

  /// A whole SVG file, which may also stand inside an HTML page.
  std::string svg() const {
    return text(R"(<svg xmlns="http://www.w3.org/2000/svg" width=")", width, R"(" height=")", height,
                R"(" viewBox="0 0 )", width, ' ', height,
                R"(" font-family="Helvetica,Arial,sans-serif" font-size="12" fill="#333" role="img">)",
                R"(<rect width="100%" height="100%" fill="#fff"/>)", '\n', elements, "</svg>\n");
  }
};

/// Figures in rows of `columns`.
inline Figure tile(const std::vector<Figure>& figures, Index columns) {
  require_range("the number of columns", columns, 1, 1000);
  Figure whole;
  double left = 0;
  double top = 0;
  for (Index i = 0; i < std::ssize(figures); ++i) {
    if (i % columns == 0) {
      left = 0;
      top = whole.height;
    }
    whole.elements += text("<g transform=\"translate(", left, ' ', top, ")\">\n", figures[i].elements, "</g>\n");
    whole.width = std::max(whole.width, left += figures[i].width);
    whole.height = std::max(whole.height, top + figures[i].height);
  }
  return whole;
}

struct PlotAxis {
  std::string label;
  bool log = false;
  bool whole = false;               ///< ticks at whole numbers only
  std::optional<double> low, high;  ///< from the data if not given
};

namespace detail {

inline double tenths(double pixels) { return std::round(pixels * 10) / 10; }

/// An estimate, at the usual font size.
inline double text_width(std::string_view words) {
  double width = 0;
  for (const char c : words) width += (c & 0xc0) == 0x80 ? 0 : c >= 'A' && c <= 'Z' ? 9 : 6.6;
  return width;
}

/// Cuts words short that are wider than `room`.
inline std::string fitted_text(std::string_view words, double room) {
  if (text_width(words) <= room) return std::string(words);
  std::size_t end = 0;
  while (end < words.size() && ((words[end] & 0xc0) == 0x80 || text_width(words.substr(0, end)) + 20 < room)) ++end;
  return std::string(words.substr(0, end)) + "...";
}

inline std::string svg_text(double x, double y, std::string_view words, const char* anchor,
                            std::string_view attributes = "") {
  if (words.empty()) return {};
  return text("<text x=\"", tenths(x), "\" y=\"", tenths(y), "\" text-anchor=\"", anchor, '"', attributes, '>',
              escape_markup(words), "</text>\n");
}

/// From an axis's values to a share of its length.
class AxisScale {
 public:
  struct Tick {
    double share;
    std::string label;
  };

  explicit AxisScale(const PlotAxis& axis) : axis_(axis) {}

  bool shows(double value) const { return std::abs(value) < 1e300 && (!axis_.log || value > 0); }

  void include(double value) {
    if (!shows(value)) return;
    low_ = std::min(low_, warp(value));
    high_ = std::max(high_, warp(value));
  }

  /// Ends the range. An end that comes from the data gets a margin, as a share of the length.
  void close(double margin) {
    const bool given_low = axis_.low && shows(*axis_.low);
    const bool given_high = axis_.high && shows(*axis_.high);
    if (given_low) low_ = warp(*axis_.low);
    if (given_high) high_ = warp(*axis_.high);
    if (low_ > high_) low_ = high_ = given_low ? low_ : given_high ? high_ : 0;
    const double length = high_ - low_;
    const bool flat = length <= 1e-12 * std::abs(high_) || length < 1e-290;
    const double pad = flat ? (std::abs(high_) < 1e-280 || axis_.log ? 1 : 0.1 * std::abs(high_)) : margin * length;
    if (flat || !given_low) low_ -= pad;
    if (flat || !given_high) high_ += pad;
  }

  double share(double value) const { return (warp(value) - low_) / (high_ - low_); }

  /// At most about `count`, at round values.
  std::vector<Tick> ticks(double count) const {
    std::vector<Tick> found;
    const auto add = [&](double value, int digits) {
      if (!shows(value) || share(value) < -1e-9 || share(value) > 1 + 1e-9) return;
      std::string label = text(std::setprecision(digits), value + 0.0);
      if (const std::size_t e = label.find('e'); e != label.npos) {
        label = text(label.substr(0, e + 1), std::stoi(label.substr(e + 1)));  // 1e-05 as 1e-5
      }
      found.push_back({share(value), label});
    };
    if (axis_.log && high_ - low_ >= 0.9) {
      const auto stride = static_cast<int>(std::ceil((high_ - low_) / count));
      for (auto decade = static_cast<int>(std::floor(low_)); decade <= high_; ++decade) {
        if (decade % stride != 0) continue;
        add(std::pow(10.0, decade), 5);
        if (3 * (high_ - low_) > count + 2) continue;
        for (const double factor : {2, 5}) add(factor * std::pow(10.0, decade), 5);
      }
      return found;
    }
    const double low = axis_.log ? std::pow(10, low_) : low_;
    const double high = axis_.log ? std::pow(10, high_) : high_;
    const double least = std::max((high - low) / count, axis_.whole ? 1.0 : 1e-300);
    const double decade = std::pow(10, std::floor(std::log10(least)));
    const double step = decade * (least <= decade ? 1 : least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
    const auto digits = static_cast<int>(std::log10(std::max({-low, high, step}) / step)) + 2;
    for (int i = 0; i <= count + 1; ++i) add((std::floor(low / step) + i) * step, std::max(digits, 5));
    return found;
  }

 private:
  double warp(double value) const { return axis_.log ? std::log10(value) : value; }

  PlotAxis axis_;
  double low_ = infinity<>;
  double high_ = -infinity<>;
};

/// The rectangle that holds a plot's data, with the title, ticks and labels around it.
struct PlotFrame {
  double left = 0;
  double top = 0;
  double width = 0;
  double height = 0;

  /// Draws into `figure`, and leaves room above and on the right.
  PlotFrame(Figure& figure, const std::string& title, const PlotAxis& x_axis, const AxisScale& x,
            const PlotAxis& y_axis, const AxisScale& y, double above, double right, bool grid) {
    require_range("a plot's width", figure.width, 200, 10'000);
    require_range("a plot's height", figure.height, 150, 10'000);
    std::string& out = figure.elements;
    top = above + (title.empty() ? 10 : 30);
    height = figure.height - top - (x_axis.label.empty() ? 26 : 44);
    const auto y_ticks = y.ticks(std::max(4.0, height / 36));
    double widest = 30;
    for (const auto& tick : y_ticks) widest = std::max(widest, text_width(tick.label));
    left = std::round(widest) + (y_axis.label.empty() ? 12 : 30);
    width = figure.width - left - right;

    std::string strokes;
    for (const auto& tick : y_ticks) {
      const double at = tenths(top + height * (1 - tick.share));
      strokes += text('M', left - 4, ' ', at, 'h', grid ? width + 4 : 4);
      out += svg_text(left - 7, at + 4, tick.label, "end");
    }
    for (const auto& tick : x.ticks(std::max(3.0, width / 56))) {
      const double at = tenths(left + width * tick.share);
      strokes += text('M', at, ' ', top + height + 4, 'v', grid ? -height - 4 : -4);
      out += svg_text(at, top + height + 17, tick.label, "middle");
    }
    out += text("<path d=\"", strokes, "\" stroke=\"", grid ? "#e6e6e6" : "#999", "\"/>\n<path d=\"M", left, ' ', top,
                'v', height, 'h', width, "\" fill=\"none\" stroke=\"#999\"/>\n");
    out += svg_text(left, 19, fitted_text(title, (figure.width - left) / 1.1), "start",
                    R"( font-size="13" font-weight="bold")");
    out += svg_text(left + width / 2, figure.height - 9, fitted_text(x_axis.label, width), "middle");
    out +=
        svg_text(-top - height / 2, 15, fitted_text(y_axis.label, height + 20), "middle", " transform=\"rotate(-90)\"");
  }

  /// Opens an element that clips to the frame, and in which the frame is `columns` x `rows` units.
  std::string open(double columns, double rows) const {
    return text("<svg x=\"", left, "\" y=\"", top, "\" width=\"", width, "\" height=\"", height, "\" viewBox=\"0 0 ",
                columns, ' ', rows, "\" preserveAspectRatio=\"none\">\n");
  }
};

}  // namespace detail
}  // namespace oplearn
