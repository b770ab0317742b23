#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "oplearn/core/parallel.hpp"
#include "oplearn/io/regular_file.hpp"

namespace oplearn::detail {

/// What is left of a text that someone else holds, or of a file of which only a block is in memory. Cheap to copy.
class CsvText {
 public:
  static constexpr Index block = 1 << 21;
  using Storage = std::shared_ptr<const void>;

  CsvText(std::string_view bytes) : held_(bytes) {}
  explicit CsvText(std::shared_ptr<const RegularFile> file) : file_(std::move(file)), unread_(file_->size()) {
    read_more();
  }

  /// The start of it.
  std::string_view held() const { return held_; }
  const Storage& storage() const { return storage_; }
  Index unread() const { return unread_; }
  Index size() const { return std::ssize(held_) + unread_; }
  /// Bytes that came before it.
  Index place() const { return place_; }

  void drop(Index bytes) {
    held_.remove_prefix(bytes);
    place_ += bytes;
  }

  /// Holds another block, or twice as much if that is more.
  void read_more() {
    const Index kept = std::ssize(held_), added = std::min(unread_, std::max(block, kept));
    char* const bytes = new char[kept + added];
    Storage storage(bytes, std::default_delete<char[]>());
    held_.copy(bytes, kept);
    parallel_blocks(added, piece, [&](Index first, Index count) { read_unread(first, bytes + kept + first, count); });
    held_ = {bytes, static_cast<std::size_t>(kept + added)};
    storage_ = std::move(storage);
    unread_ -= added;
  }

  bool contains(char c) const {
    return sum([&](std::string_view part) -> Index { return part.find(c) != part.npos ? 1 : 0; }) > 0;
  }

  /// At least as many as there are rows.
  Index count_lines() const { return 1 + sum(count_line_ends); }

 private:
  static constexpr Index piece = 1 << 17;

  static Index count_line_ends(std::string_view part) {
    const auto ends = [](char c, char next) { return (c == '\n') | ((c == '\r') & (next != '\n')); };
    Index count = 0;
    for (; part.size() > 192; part.remove_prefix(192)) {
      std::uint8_t some = 0;  // a loop of fixed length over bytes goes into vector registers
      for (std::size_t i = 0; i < 192; ++i) some += ends(part[i], part[i + 1]);
      count += some;
    }
    for (std::size_t i = 0; i < part.size(); ++i) count += ends(part[i], i + 1 < part.size() ? part[i + 1] : ' ');
    return count;
  }

  void read_unread(Index first, char* bytes, Index count) const {
    require(file_->read(file_->size() - unread_ + first, bytes, count) == count,
            "the file became shorter while it was read; try again");
  }

  /// Over all of the text, cut anywhere.
  Index sum(const std::function<Index(std::string_view)>& count_in) const {
    std::atomic<Index> total = count_in(held_);
    parallel_blocks(unread_, block, [&](Index start, Index size) {
      std::string bytes;
      for (Index first = start; first < start + size; first += piece) {
        bytes.resize(std::min(piece, start + size - first));
        read_unread(first, bytes.data(), std::ssize(bytes));
        total += count_in(bytes);
      }
    });
    return total;
  }

  std::shared_ptr<const RegularFile> file_;
  Storage storage_;
  std::string_view held_;
  Index unread_ = 0;
  Index place_ = 0;
};

}  // namespace oplearn::detail
