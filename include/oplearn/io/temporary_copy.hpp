// Text that cannot be read at any place, such as a pipe's, goes through a file so that it is never held whole.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "oplearn/io/file.hpp"
#include "oplearn/io/regular_file.hpp"

namespace oplearn::detail {

/// Gives the bytes that stand for a piece. An empty piece is the end.
using PieceFilter = std::function<std::string_view(std::string_view)>;

/// A copy in the folder for temporary files. It has no name, so it goes when the program does.
inline std::shared_ptr<const RegularFile> temporary_copy(const std::filesystem::path& path, std::uintmax_t byte_limit,
                                                         const PieceFilter& filter = std::identity()) {
  std::ifstream source = open_file(path);
  std::error_code unknown;
  const std::uintmax_t size = std::filesystem::file_size(path, unknown);
  if (!unknown) require_within(path, size, byte_limit);

  const auto check = [&](bool succeeded) {
    if (succeeded) return;
    fail("cannot write a temporary copy of ", path.string(), ": ", std::generic_category().message(errno),
         "; set TMPDIR to a folder with room for it");
  };
  std::string name = (std::filesystem::temp_directory_path(unknown) / "oplearn-XXXXXX").string();
  errno = unknown.value();
  check(!unknown);
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  check(descriptor >= 0);
  const RegularFile owner(descriptor);
  std::ofstream copy(name, std::ios::binary | std::ios::app);
  ::unlink(name.c_str());

  std::string piece(1 << 16, 0);
  std::uintmax_t total = 0;
  do {
    const auto count = static_cast<std::size_t>(source.read(piece.data(), std::ssize(piece)).gcount());
    require(!source.bad(), "cannot read ", path.string());
    require_within(path, total += count, byte_limit);
    check(static_cast<bool>(copy << naming_file(path, [&] { return filter({piece.data(), count}); })));
  } while (source.gcount() > 0);
  check(static_cast<bool>(copy.flush()));
  const int reader = ::fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  check(reader >= 0);
  return std::make_shared<const RegularFile>(reader);
}

/// The file itself if it can be read at any place, and otherwise a copy.
inline std::shared_ptr<const RegularFile> open_or_copy(const std::filesystem::path& path, std::uintmax_t byte_limit) {
  const auto file = RegularFile::open(path);
  return file ? file : temporary_copy(path, byte_limit);
}

}  // namespace oplearn::detail
