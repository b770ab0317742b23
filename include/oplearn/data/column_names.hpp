// Finding a column by the name that a person types.
#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {
namespace detail {

inline constexpr char32_t replacement_character = 0xFFFD;

/// Takes one character off UTF-8 text that is not empty. An invalid byte is U+FFFD.
inline char32_t take_character(std::string_view& source) {
  const auto lead = static_cast<unsigned char>(source.front());
  source.remove_prefix(1);
  if (lead < 0x80) return lead;
  const auto tail = static_cast<std::size_t>(std::countl_one(lead) - 1);
  if (lead < 0xC2 || lead > 0xF4 || tail > source.size()) return replacement_character;
  char32_t code = lead & (0x3FU >> tail);
  for (const char byte : source.substr(0, tail)) {
    if ((byte & 0xC0) != 0x80) return replacement_character;
    code = code << 6 | (byte & 0x3F);
  }
  const bool overlong = code < (tail == 3 ? 0x10000U : tail == 2 ? 0x800U : 0x80U);
  if (overlong || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) return replacement_character;
  source.remove_prefix(tail);
  return code;
}

/// Text from a file as part of a message: quoted, short, on one line and valid UTF-8.
inline std::string excerpt(std::string_view source, int length = 40) {
  std::string shown = "'";
  for (; !source.empty() && length > 0; --length) {
    const char* start = source.data();
    const char32_t code = take_character(source);
    if (code == replacement_character) {
      shown += "\xEF\xBF\xBD";
    } else if (code < 0x20 || (code >= 0x7F && code < 0xA0)) {
      shown += ' ';
    } else {
      shown.append(start, source.data());
    }
  }
  return shown + (source.empty() ? "'" : "...'");
}

/// "1 row" or "2 rows".
inline std::string counted(Index count, std::string_view noun) { return text(count, ' ', noun, count == 1 ? "" : "s"); }

/// One form for the cases of Latin-1, Greek and Cyrillic letters, for all spaces and '_', and for all brackets.
inline char32_t fold(char32_t code) {
  if (code > 0xFF00 && code < 0xFF5F) code -= 0xFEE0;  // full-width forms
  if (code <= ' ' || code == '_' || code == 0xA0 || code == 0x202F || code == 0x3000 || code == 0xFEFF) return ' ';
  if (code == '(' || code == '{') return '[';
  if (code == ')' || code == '}') return ']';
  const bool capital = (code >= 'A' && code <= 'Z') || (code >= 0xC0 && code <= 0xDE && code != 0xD7) ||
                       (code >= 0x391 && code <= 0x3A9) || (code >= 0x410 && code <= 0x42F);
  return capital ? code + 0x20 : code;
}

/// A name such as "Flow  (m3/h)" as the stem "flow" and the unit "m3/h".
struct NameParts {
  std::u32string stem, unit;

  explicit NameParts(std::string_view name) {
    while (!name.empty()) {
      const char32_t code = fold(take_character(name));
      if ((code == '[' || code == ']') && stem.ends_with(' ')) stem.pop_back();
      if (code != ' ' || !(stem.empty() || stem.ends_with(' ') || stem.ends_with('['))) stem += code;
    }
    if (stem.ends_with(' ')) stem.pop_back();
    const std::size_t open = stem.find('[', 1);
    if (open == std::u32string::npos || !stem.ends_with(']')) return;
    unit = stem.substr(open + 1, stem.size() - open - 2);
    stem.resize(open);
  }
};

/// Equal, where text with invalid bytes can only be compared by its ASCII characters.
inline bool same_text(std::u32string a, std::u32string b) {
  if (a.find(replacement_character) != std::u32string::npos || b.find(replacement_character) != std::u32string::npos) {
    for (std::u32string* side : {&a, &b}) {
      std::replace_if(
          side->begin(), side->end(), [](char32_t code) { return code > 0x7F; }, replacement_character);
      const auto both = [](char32_t x, char32_t y) { return x == y && x == replacement_character; };
      side->erase(std::unique(side->begin(), side->end(), both), side->end());
    }
  }
  return a == b;
}

/// The first few of the chosen names.
inline std::string list_names(const std::vector<std::string>& names, const std::vector<Index>& chosen) {
  std::string list;
  Index listed = 0;
  for (; listed < std::ssize(chosen) && list.size() < 90; ++listed) {
    list += (listed > 0 ? ", " : "") + excerpt(names[chosen[listed]]);
  }
  return listed < std::ssize(chosen) ? text(list, " and ", std::ssize(chosen) - listed, " more") : list;
}

/// All columns, those that share the most pairs of letters with `name` first.
inline std::vector<Index> by_likeness(const std::vector<std::string>& names, std::string_view name) {
  const std::u32string wanted = NameParts(name.substr(0, 100)).stem;
  std::vector<std::pair<double, Index>> ranked;
  for (Index column = 0; column < std::ssize(names); ++column) {
    const std::u32string stem = NameParts(names[column]).stem;
    double shared = 0;
    for (std::size_t i = 0; i + 1 < wanted.size(); ++i) shared += stem.find(&wanted[i], 0, 2) != stem.npos ? 1 : 0;
    ranked.emplace_back(-shared / static_cast<double>(1 + stem.size() + wanted.size()), column);
  }
  std::vector<Index> order;
  std::sort(ranked.begin(), ranked.end());
  order.reserve(ranked.size());
  for (const auto& entry : ranked) order.push_back(entry.second);
  return order;
}

}  // namespace detail

/// The columns that match `name` best: exactly; else whatever the case and spaces; else with a unit in brackets on
/// one side only. Different units never match.
inline std::vector<Index> matching_columns(const std::vector<std::string>& names, std::string_view name) {
  std::vector<Index> exact, same_unit, one_unit;
  for (Index column = 0; column < std::ssize(names); ++column) {
    if (names[column] == name) exact.push_back(column);
  }
  if (!exact.empty()) return exact;
  const detail::NameParts wanted(name);
  for (Index column = 0; column < std::ssize(names); ++column) {
    const detail::NameParts parts(names[column]);
    if (!detail::same_text(parts.stem, wanted.stem)) continue;
    if (detail::same_text(parts.unit, wanted.unit)) same_unit.push_back(column);
    if (parts.unit.empty() || wanted.unit.empty()) one_unit.push_back(column);
  }
  return same_unit.empty() ? one_unit : same_unit;
}

/// The one column that matches `name`.
inline Index find_column(const std::vector<std::string>& names, std::string_view name) {
  const std::vector<Index> found = matching_columns(names, name);
  if (found.size() == 1) return found.front();
  if (found.empty()) {
    fail("there is no column ", detail::excerpt(name), "; the columns are ",
         detail::list_names(names, detail::by_likeness(names, name)));
  }
  fail("the name ", detail::excerpt(name),
       " fits several columns; give one in full: ", detail::list_names(names, found));
}

}  // namespace oplearn
