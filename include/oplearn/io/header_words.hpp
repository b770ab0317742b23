// What the words above a column say about it.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "oplearn/io/csv_cells.hpp"
#include "oplearn/io/time_stamp.hpp"

namespace oplearn::detail {

/// The lower-case words of a name: "Time_ms", "timeMs" and "time (ms)" all give "time" and "ms".
inline std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  const auto in_word = [](char c) { return is_letter(c) || is_digit(c) || is_beyond_ascii(c); };
  char before = ' ';
  for (const char c : name) {
    const bool hump = lower(c) != c && before >= 'a' && before <= 'z';
    if (in_word(c) && (hump || !in_word(before))) words.emplace_back();
    if (in_word(c)) words.back() += lower(c);
    before = c;
  }
  return words;
}

enum class TimeName {
  no,
  perhaps,  ///< such as "t", which may be a temperature, or "run time"
  surely    ///< a word for time, with nothing but a unit or a qualifier beside it
};

inline TimeName names_time(std::string_view name) {
  bool time = false, letter = false, unit = false, other = false;
  for (const std::string& word : words_of(name)) {
    if (is_one_of(word, "|time|timestamp|datetime|date|epoch|unixtime|zeit|zeitstempel|datum|tiempo|tijd|")) {
      time = true;
    } else if (is_one_of(word, "|t|ts|times|elapsed|temps|tempo|tid|")) {
      letter = true;
    } else if (seconds_in(word) > 0) {
      unit = true;
    } else {
      other = other || !is_one_of(word, "|stamp|unix|utc|local|sim|simulation|");
    }
  }
  if (time) return other ? TimeName::perhaps : TimeName::surely;
  // A capital T is a temperature, unless a unit of time follows in brackets.
  const bool temperature = name.starts_with('T') && (name.size() == 1 || !is_letter(name[1]) || name.size() == 2) &&
                           !(unit && name.find_first_of("[(") != name.npos);
  return (letter || (unit && name.size() > 2)) && !other && !temperature ? TimeName::perhaps : TimeName::no;
}

inline bool is_summary_word(std::string_view word) {
  return is_one_of(word, "|total|totals|subtotal|sum|summe|average|mean|");
}

/// Whether a row's label, such as "Daily total" or "Max", marks it as a summary of other rows.
inline bool names_summary(std::string_view label) {
  const std::vector<std::string> words = words_of(label);
  return std::any_of(words.begin(), words.end(), [](const std::string& word) {
    return is_summary_word(word) || is_one_of(word, "|avg|min|max|minimum|maximum|mittelwert|");
  });
}

inline bool looks_like_unit(std::string_view cell) {
  return cell.starts_with('[') || cell.starts_with('(') || seconds_in(cell) > 0 ||
         (cell.size() <= 6 && cell.find_first_of("%/\xB0") != cell.npos) ||
         is_one_of(cell,
                   "|unit|units|c|f|k|degc|degf|deg c|deg f|deg|v|mv|a|ma|w|kw|wh|kwh|pa|kpa|hpa|bar|psi|m|mm|kg|"
                   "n|nm|hz|rpm|ppm|cfm|gpm|rad|lux|");
}

}  // namespace oplearn::detail
