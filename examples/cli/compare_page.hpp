// The page of `compare --report`: one file with no scripts and no links.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "oplearn/core/names.hpp"
#include "oplearn/fit/comparison_table.hpp"
#include "oplearn/io/plot.hpp"

namespace oplearn::cli {

inline constexpr const char* truth_colour = "#222";

/// A model keeps its colour throughout the page.
template <class Trial>
std::string colour_of(const Comparison<Trial>& comparison, const typename Comparison<Trial>::Entry* entry) {
  return plot_colour(entry - comparison.entries.data());
}

/// Everything that it is given is plain text, which it escapes.
class ReportPage {
 public:
  /// Starts with the table of results.
  template <class Trial>
  ReportPage(std::vector<std::string> files, const std::string& summary, const Comparison<Trial>& comparison) {
    for (std::string& file : files) file = std::filesystem::path(file).filename().string();
    title_ = "Models compared on " + join(files);
    body_ = element("h1", title_) + element("p", summary);
    add_table(table_of(comparison));
    body_ += element("p",
                     "Best first. Fit is the time of the final fit, and search that of trying the sizes. Predict is "
                     "for one item of a batch, on one thread. Size is what to add to 'oplearn fit --model NAME', with "
                     "--paper for a published form.");
    for (const std::string& note : comparison.notes) body_ += element("p", "Note: " + note);
  }

  void add_section(const std::string& heading, const std::string& explanation, const std::vector<Figure>& figures) {
    body_ += element("h2", heading) + element("p", explanation) + "<div class=\"figures\">\n";
    for (const Figure& figure : figures) body_ += figure.svg();
    body_ += "</div>\n";
  }

  /// The training curves, and the sizes that were tried.
  template <class Trial>
  void add_fits(const Comparison<Trial>& comparison) {
    std::vector<Figure> curves;
    TextTable sizes{{"model", "validation error", "size"}};
    for (const auto* entry : comparison.ranked()) {
      const auto& search = entry->search;
      const std::vector<Progress>& curve = search.fitted.report.curve;
      if (curve.size() > 1 && search.fitted.report.stop_reason != StopReason::solved) {
        curves.push_back(training_curve(entry->name, curve, colour_of(comparison, entry)));
      }
      for (std::size_t i = 0; search.tried.size() > 1 && i < search.tried.size(); ++i) {
        const TriedSize& size = search.tried[i];
        sizes.push_back({i == 0 ? entry->name : "", size.failure.empty() ? text(std::setprecision(3), size.error) : "",
                         text(size.label.empty() ? "default" : size.label, i == search.chosen ? " (chosen)" : "",
                              size.failure.empty() ? "" : ": ", size.failure)});
      }
    }
    if (!curves.empty()) {
      add_section("Training curves",
                  "Of each final fit that iterates, on scaled outputs. The training loss is that of one batch, with "
                  "the weight decay. The weights with the least validation loss are kept.",
                  curves);
    }
    if (sizes.size() == 1) return;
    body_ += element("h2", "Sizes tried") + element("p", "Scored on validation data, before the test data were read.");
    add_table(sizes);
  }

  std::string html() const {
    return R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body{font:15px/1.45 Helvetica,Arial,sans-serif;color:#222;background:#fff;max-width:1140px;margin:2em auto;padding:0 1em}
h1{font-size:1.6em;overflow-wrap:anywhere} h2{font-size:1.2em;margin:1.8em 0 .2em} p{color:#555;margin:.5em 0}
.table{overflow-x:auto} table{border-collapse:collapse;margin:.6em 0;font-variant-numeric:tabular-nums}
th,td{padding:.25em .8em;text-align:right;white-space:nowrap;border-bottom:1px solid #e6e6e6}
th{border-color:#999;white-space:normal;vertical-align:bottom}
tr>:first-child,tr>:last-child{text-align:left}
.figures{display:flex;flex-wrap:wrap;gap:10px} .figures>svg{max-width:100%;height:auto;align-self:flex-end}
</style>
)" + element("title", title_) +
           "</head><body>\n" + body_ + "</body></html>\n";
  }

 private:
  static std::string element(const char* tag, const std::string& words) {
    return text('<', tag, '>', escape_markup(words), "</", tag, ">\n");
  }

  void add_table(const TextTable& table) {
    body_ += "<div class=\"table\"><table>\n";
    for (const auto& row : table) {
      body_ += "<tr>";
      for (const std::string& cell : row) body_ += element(&row == table.data() ? "th" : "td", cell);
      body_ += "</tr>\n";
    }
    body_ += "</table></div>\n";
  }

  static Figure training_curve(const std::string& name, const std::vector<Progress>& curve, const std::string& colour) {
    LinePlot plot{name, {.label = "iteration", .whole = true}, {.label = "loss", .log = true}};
    plot.width = 370;
    plot.height = 230;
    const auto add = [&](PlotLine line, double Progress::*loss) {
      for (const Progress& point : curve) {
        if (std::isnan(point.*loss)) continue;
        line.x.push_back(static_cast<double>(point.iteration));
        line.y.push_back(point.*loss);
      }
      if (!line.x.empty()) plot.lines.push_back(std::move(line));
    };
    add({.name = "training", .colour = "#aaa", .width = 1}, &Progress::training_loss);
    add({.name = "validation", .colour = colour}, &Progress::validation_loss);
    return draw(plot);
  }

  std::string title_;
  std::string body_;
};

}  // namespace oplearn::cli
