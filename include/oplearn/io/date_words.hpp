// The words and signs in dates, beyond digits and ASCII.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "oplearn/data/column_names.hpp"
#include "oplearn/io/csv_cells.hpp"

namespace oplearn::detail {

/// The month whose name begins with this word of three letters or more, or 0. A '?' is a letter with an accent.
inline int month_named(std::string_view word) {
  static constexpr std::array<std::string_view, 12> months{
      "|january|januar|januari|j?nner|janvier|janeiro|enero|gennaio",
      "|february|februar|februari|f?vrier|fevrier|fevereiro|febrero|febbraio",
      "|march|m?rz|maerz|mrz|mars|marts|marzo|mar?o|maart|mrt",
      "|april|aprile|avril|abril",
      "|may|mayo|maio|maj|maggio|mei",
      "|june|junio|junho|juin|giugno",
      "|july|julio|julho|juillet|luglio",
      "|august|augustus|augusti|ao?t|aout|agosto",
      "|september|septembre|septiembre|settembre|setembro",
      "|october|oktober|octobre|octubre|ottobre|outubro",
      "|november|novembre|noviembre|novembro",
      "|december|dezember|desember|d?cembre|decembre|diciembre|dicembre|dezembro"};
  std::string key = "|";
  for (const char c : word) {
    if (is_letter(c) || !key.ends_with('?')) key += is_letter(c) ? lower(c) : '?';
  }
  if (key.size() < 4 || key == "|jui") return 0;
  for (int month = 0; month < 12; ++month) {
    if (months[month].find(key) != std::string_view::npos) return month + 1;
  }
  return 0;
}

/// The cell with full-width characters, typographic spaces and dashes, and the signs for year, month and day as ASCII.
inline std::string in_plain_characters(std::string_view cell) {
  std::string plain;
  while (!cell.empty()) {
    const char* const start = cell.data();
    const char32_t code = take_character(cell);
    if (code == U'\u5E74' || code == U'\u6708' || (code >= 0x2010 && code <= 0x2013) || code == 0x2212) {
      plain += '-';
    } else if (code == U'\u65E5' || (code > 0x7F && fold(code) == ' ')) {
      plain += ' ';
    } else if (code > 0xFF00 && code < 0xFF5F) {
      plain += static_cast<char>(code - 0xFEE0);
    } else {
      plain.append(start, cell.data());
    }
  }
  return plain;
}

/// Whether text that is no known stamp still has the looks of a date: a day and a year, or a date and a time of day.
inline bool resembles_date(std::string_view cell) {
  Index short_numbers = 0, years = 0, clocks = 0, others = 0;
  for (std::size_t at = 0, end = 0; at < cell.size(); at = end + 1) {
    for (end = at; end < cell.size() && is_digit(cell[end]);) ++end;
    const std::string_view digits = cell.substr(at, end - at);
    if (digits.empty()) continue;
    const bool year = digits.size() == 4 && (digits.starts_with("19") || digits.starts_with("20"));
    ++(year ? years : digits.size() > 2 ? others : at > 0 && cell[at - 1] == ':' ? clocks : short_numbers);
  }
  if (cell.size() > 50 || years > 1 || others > 0) return false;
  return clocks > 0 ? years + short_numbers > 2 : years == 1 && short_numbers > 0 && is_digit(cell.front());
}

/// What to do about a cell that is no time, as the end of a message.
inline std::string_view remedy_for_time(std::string_view cell) {
  const auto in_word = [](char c) { return is_letter(c) || is_beyond_ascii(c); };
  if (std::count_if(cell.begin(), cell.end(), is_digit) < 3 || std::count_if(cell.begin(), cell.end(), in_word) < 3) {
    return "mend it, or see --time and --date-order";
  }
  return "names of months are read in western European languages and those of days in English, so save dates as "
         "2024-03-04, or see --time";
}

}  // namespace oplearn::detail
