// Numbers as people and programs write them, whatever the locale.
#pragma once

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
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

inline constexpr auto powers_of_ten = [] {
  std::array<std::uint64_t, 20> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// Eight bytes of text, each less '0'. A loop over digits would mispredict each number's length.
struct DigitWord {
  static constexpr std::uint64_t ones = 0x0101010101010101;
  std::uint64_t bytes = 0;

  static bool fits(const char* at, const char* end) {
    return std::endian::native == std::endian::little && end - at >= 8;
  }
  explicit DigitWord(const char* at) {
    std::memcpy(&bytes, at, 8);
    bytes ^= '0' * ones;
  }
  /// The top bit of each byte that is no digit. Past a byte that is not ASCII it may mark digits too.
  std::uint64_t others() const { return (bytes | (bytes + 0x76 * ones)) & 0x80 * ones; }
  /// Of the first `count` bytes, which are digits.
  [[gnu::always_inline]] std::uint64_t value(int count) const {
    std::uint64_t word = bytes << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (word * 10000 + (word >> 32)) & 0xFFFFFFFF;
  }
};

/// Appends a run of digits to `number`, which may wrap around, and returns its end.
[[gnu::always_inline]] inline const char* scan_digits(const char* at, const char* end, std::uint64_t& number) {
  for (; DigitWord::fits(at, end); at += 8) {
    const DigitWord word(at);
    const int count = std::countr_zero(word.others()) / 8;
    number = number * powers_of_ten[count] + word.value(count);
    if (count < 8) return at + count;
  }
  for (; at != end && is_digit(*at); ++at) number = number * 10 + (*at - '0');
  return at;
}

/// Reads the digits on both sides of a decimal mark as one number. Returns their end, and where those after the mark
/// begin. Most readings, and the start of the others, lie in one word.
[[gnu::always_inline]] inline const char* scan_decimal(const char* first, const char* end, char mark,
                                                       std::uint64_t& digits, const char*& fraction) {
  if (DigitWord::fits(first, end) && mark != unknown_mark) {
    DigitWord word(first);
    const std::uint64_t others = word.others();
    const int whole = std::countr_zero(others) / 8, length = std::countr_zero(others & (others - 1)) / 8;
    if (whole < 8 && first[whole] == mark) {
      const std::uint64_t before = (std::uint64_t{1} << 8 * whole) - 1;
      word.bytes = (word.bytes & before) | (word.bytes >> 8 & ~before);
      digits = word.value(length - 1);
      fraction = first + whole + 1;
      return length < 8 ? first + length : scan_digits(first + 8, end, digits);
    }
  }
  const char* const at = fraction = scan_digits(first, end, digits);
  return at != end && *at == mark && mark != unknown_mark ? scan_digits(++fraction, end, digits) : at;
}

/// digits / 10^places, rounded once. NaN where that would take wider integers than there are.
inline double decimal_quotient(std::uint64_t digits, Index places) {
  const std::uint64_t power = powers_of_ten[places];
  if (digits <= std::uint64_t{1} << 53) return static_cast<double>(digits) / static_cast<double>(power);  // both exact
#ifdef __SIZEOF_INT128__
  const int up = std::countl_zero(digits), down = std::countl_zero(power);
  const auto dividend = static_cast<__uint128_t>(digits << up) << 62;
  const auto quotient = static_cast<std::uint64_t>(dividend / (power << down));
  const bool inexact = quotient * (power << down) != static_cast<std::uint64_t>(dividend);  // it settles ties
  return static_cast<double>(static_cast<std::int64_t>(quotient | inexact)) *
         std::bit_cast<double>(static_cast<std::uint64_t>(1023 + down - up - 62) << 52);
#else
  return missing<>;
#endif
}

/// Reads a number in its usual spelling from the start of some text, correctly rounded. Returns its end, or null.
[[gnu::always_inline]] inline const char* scan_number(const char* start, const char* end, char mark, double& value) {
  const bool negative = start != end && *start == '-';
  const char* const first = start + static_cast<int>(negative);
  if (first == end || !is_digit(*first)) return nullptr;
  std::uint64_t digits = 0;
  const char* fraction = nullptr;
  const char* const at = scan_decimal(first, end, mark, digits, fraction);
  if (at - first < 20 && (at == end || (*at != 'e' && *at != 'E'))) {
    const double size = decimal_quotient(digits, at - fraction);
    value = std::bit_cast<double>(std::bit_cast<std::uint64_t>(size) | static_cast<std::uint64_t>(negative) << 63);
    if (!std::isnan(size)) return at;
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
