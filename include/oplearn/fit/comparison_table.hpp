// A comparison as a table to read.
#pragma once

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

#include "oplearn/fit/compare.hpp"

namespace oplearn {

/// Rows of cells, headings first.
using TextTable = std::vector<std::vector<std::string>>;

/// Three digits and a unit, such as "12.3 ms".
inline std::string format_duration(double seconds) {
  if (seconds >= 99.95) return text(std::lround(seconds), " s");
  for (const char* unit : {" s", " ms", " us"}) {
    if (seconds >= 0.9995) return text(std::setprecision(3), seconds, unit);
    seconds *= 1000;
  }
  return text(std::setprecision(3), seconds, " ns");
}

/// One row per model, best first, with the trial's own yardstick at its rank if it has one.
template <class Trial>
TextTable table_of(const Comparison<Trial>& comparison) {
  TextTable table;
  const auto add = [&](const std::string& name, std::vector<std::string> scores, const std::vector<std::string>& rest) {
    scores.insert(scores.begin(), name);
    scores.insert(scores.end(), rest.begin(), rest.end());
    table.push_back(std::move(scores));
  };
  const auto& any = comparison.entries.at(0).scores;
  add("model", Trial::headings(any), {"parameters", "fit", "search", "predict", "size"});
  auto yardstick = Trial::yardstick(any);
  const auto add_yardstick_before = [&](double error) {
    if (!yardstick || error < Trial::error(yardstick->second)) return;
    add(yardstick->first, Trial::cells(yardstick->second), {"0", "", "", "", ""});
    yardstick.reset();
  };
  for (const auto* entry : comparison.ranked()) {
    add_yardstick_before(Trial::error(entry->scores));
    const auto& search = entry->search;
    const double fit_seconds = search.fitted.report.seconds;
    add(entry->name, Trial::cells(entry->scores),
        {text(entry->parameters), format_duration(fit_seconds),
         search.tried.size() > 1 ? format_duration(search.seconds - fit_seconds) : "",
         format_duration(entry->prediction_seconds), search.size().empty() ? "default" : search.size()});
  }
  add_yardstick_before(infinity<>);
  return table;
}

template <class Trial>
std::ostream& operator<<(std::ostream& stream, const Comparison<Trial>& comparison) {
  const TextTable table = table_of(comparison);
  const auto length = [](const std::string& cell) {
    return std::count_if(cell.begin(), cell.end(), [](char c) { return (c & 0xc0) != 0x80; });
  };
  std::vector<Index> widths(table[0].size());
  for (const auto& row : table) {
    for (std::size_t j = 0; j < row.size(); ++j) widths[j] = std::max<Index>(widths[j], length(row[j]));
  }
  for (const auto& row : table) {
    std::string line;
    for (std::size_t j = 0; j < row.size(); ++j) {
      const std::string padding(widths[j] - length(row[j]), ' ');
      line += (j == 0 || j + 1 == row.size() ? row[j] + padding : padding + row[j]) + "  ";
    }
    stream << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
  return stream;
}

}  // namespace oplearn
