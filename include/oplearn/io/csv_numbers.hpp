// Numbers as people and programs write them, whatever the locale.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string_view>

#include "oplearn/io/csv_cells.hpp"

namespace oplearn::detail {

/// The decimal mark of a file that does not show it: a number that depends on the mark cannot be read.
inline constexpr char unknown_mark = '?';

/// Spellings off the fast path: a typographic minus, digits grouped in threes, exponents, many digits.
inline double parse_spelled_number(std::string_view cell, char mark) {
  const auto take = [&](std::string_view start) {
    const bool found = cell.starts_with(start);
    if (found) cell.remove_prefix(start.size());
    return found;
  };
  std::array<char, 400> plain;
  if (cell.size() > plain.size()) return missing<>;
  char* end = plain.data();
  if (take("-") || take("\xE2\x88\x92")) {
    *end++ = '-';
  } else {
    take("+");
  }
  if (cell.empty() || !(is_digit(cell.front()) || cell.front() == mark)) return missing<>;
  const bool leading_zero = cell.front() == '0';
  for (bool first_group = true;; first_group = false) {
    int digits = 0;
    for (; !cell.empty() && is_digit(cell.front()); cell.remove_prefix(1), ++digits) *end++ = cell.front();
    const bool more = take(mark == ',' ? "." : ",") || take(" ") || take("'") || take("\xC2\xA0") ||
                      take("\xE2\x80\xAF") || take("\xE2\x80\x99");
    if (first_group ? more && (digits > 3 || leading_zero) : digits != 3) return missing<>;
    if (!more) break;
  }
  for (const char c : cell) *end++ = c == mark ? '.' : c == 'D' ? 'e' : c;  // D is Fortran's exponent
  double value = 0;
  const auto result = std::from_chars(plain.data(), end, value);
  return result.ec == std::errc() && result.ptr == end ? value : missing<>;
}

/// Reads a number in its usual spelling from the start of some text, correctly rounded. Returns its end, or null.
inline const char* scan_number(const char* start, const char* end, char mark, double& value) {
  static constexpr std::array<double, 16> powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool negative = start != end && *start == '-';
  const char* const first = start + (negative ? 1 : 0);
  const char* const limit = first + std::min<Index>(end - first, 16);
  const char* at = first;
  std::int64_t digits = 0;
  for (; at != limit && is_digit(*at); ++at) digits = digits * 10 + (*at - '0');
  if (at == first) return nullptr;
  if (at != limit && *at == mark && mark != unknown_mark) ++at;
  const char* const fraction = at;
  for (; at != limit && is_digit(*at); ++at) digits = digits * 10 + (*at - '0');
  if (at - first <= 15 && (at == end || (*at != 'e' && *at != 'E'))) {
    // The digits and the power of ten are exact, so their quotient is rounded once.
    value = std::copysign(static_cast<double>(digits) / powers[at - fraction], negative ? -1.0 : 1.0);
    return at;
  }
  if (mark != '.') return nullptr;
  const auto result = std::from_chars(start, end, value);
  return result.ec == std::errc() ? result.ptr : nullptr;
}

/// The finite number in a cell, correctly rounded; NaN if it holds anything else.
inline double parse_number(std::string_view cell, char mark) {
  if (cell.empty() || cell.back() == ',') return missing<>;
  const char* const end = cell.data() + cell.size();
  if (double value = 0; scan_number(cell.data(), end, mark, value) == end) return value;
  if (mark != unknown_mark) return parse_spelled_number(cell, mark);
  const double with_point = parse_spelled_number(cell, '.');
  return with_point == parse_spelled_number(cell, ',') ? with_point : missing<>;
}

inline bool means_missing(std::string_view cell) {
  return cell.empty() ||
         is_one_of(cell,
                   "|nan|-nan|+nan|nan(ind)|-nan(ind)|na|n/a|n.a.|<na>|nat|null|none|nil|missing|no data|nodata|"
                   "data loss|no value|unknown|unavailable|undefined|-|--|---|----|?|\\n|#n/a|#na|#nv|#n/v|");
}

/// 1 or 0 for the states of a switch; NaN for any other text.
inline double parse_switch(std::string_view cell) {
  if (is_one_of(cell, "|true|on|yes|")) return 1;
  return is_one_of(cell, "|false|off|no|") ? 0 : missing<>;
}

/// What keeps a cell from being a number, as the end of a sentence about it.
inline std::string_view why_no_number(std::string_view cell, char mark) {
  if (!std::isnan(parse_number(cell, mark))) return "is too large for the scalar type";
  if (std::isnan(parse_number(cell, '.')) && std::isnan(parse_number(cell, ','))) return "is not a number";
  return mark == unknown_mark
             ? "may have a decimal mark or a thousands mark; say '--decimal point' or '--decimal comma'"
             : "does not have the file's decimal mark, which --decimal sets";
}

}  // namespace oplearn::detail
