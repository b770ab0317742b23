// Whole files in and out.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <system_error>

#include "oplearn/core/error.hpp"

namespace oplearn {

/// Runs `work` and puts the file's name before any error that it reports.
template <class Work>
auto naming_file(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail(path.string(), ": ", error.what());
  }
}

inline std::ifstream open_file(const std::filesystem::path& path) {
  std::error_code ignored;
  require(!std::filesystem::is_directory(path, ignored), "cannot read ", path.string(), ": it is a folder");
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("cannot read ", path.string(), ": ", std::generic_category().message(errno));
  return file;
}

inline void require_within(const std::filesystem::path& path, std::uintmax_t bytes, std::uintmax_t byte_limit) {
  require(bytes <= byte_limit, path.string(), " is larger than the limit of ", byte_limit, " bytes");
}

/// Pipes work too. More than `byte_limit` bytes are refused.
inline std::string read_file(const std::filesystem::path& path, std::uintmax_t byte_limit) {
  std::ifstream file = open_file(path);
  std::error_code no_size;
  const std::uintmax_t size = std::filesystem::file_size(path, no_size);
  std::string bytes;
  for (std::uintmax_t expected = no_size ? 0 : size; file; expected = bytes.size()) {
    require_within(path, expected, byte_limit);
    const std::size_t filled = bytes.size();
    bytes.resize(expected + (1 << 16));
    file.read(bytes.data() + filled, static_cast<std::streamsize>(bytes.size() - filled));
    bytes.resize(filled + file.gcount());
  }
  require(!file.bad(), "cannot read ", path.string());
  return bytes;
}

namespace detail {

/// Hands bytes on to a file, and on Linux lets the disk start on each few megabytes while the next are written.
class EagerWriter final : public std::streambuf {
 public:
  EagerWriter(std::streambuf& file, int descriptor) : file_(file), descriptor_(descriptor) {}

 private:
  static constexpr std::streamsize piece = 1 << 21;

  int_type overflow(int_type c) override { return c == EOF ? 0 : file_.sputc(static_cast<char>(c)); }

  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    for (std::streamsize done = 0, size = 0; done < count; done += size) {
      size = std::min(count - done, piece - written_ % piece);
      if (file_.sputn(bytes + done, size) != size) return done;
      written_ += size;
#ifdef SYNC_FILE_RANGE_WRITE
      if (written_ % piece == 0) ::sync_file_range(descriptor_, written_ - piece, piece, SYNC_FILE_RANGE_WRITE);
#endif
    }
    return count;
  }

  std::streambuf& file_;
  [[maybe_unused]] int descriptor_;
  std::streamsize written_ = 0;
};

}  // namespace detail

/// Replaces the file in one step, after everything is on the disk: a failure leaves the earlier file whole.
/// A device or a pipe is written directly.
inline void write_file(const std::filesystem::path& path, const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  const auto check = [&](bool succeeded) {
    if (!succeeded) fail("cannot write ", path.string(), ": ", std::generic_category().message(errno));
  };
  const auto write_to = [&](const fs::path& destination, int descriptor) {
    std::ofstream file(destination, std::ios::binary);
    check(file.good());
    detail::EagerWriter writer(*file.rdbuf(), descriptor);
    std::ostream stream(descriptor >= 0 ? static_cast<std::streambuf*>(&writer) : file.rdbuf());
    stream.imbue(std::locale::classic());
    write(stream);
    file.close();
    check(stream.good() && file.good());
  };

  std::error_code ignored;
  const fs::file_status earlier = fs::status(path, ignored);
  if (fs::exists(earlier) && !fs::is_regular_file(earlier)) return write_to(path, -1);

  const fs::path target = fs::exists(earlier) ? fs::canonical(path) : path;  // through links
  const fs::path partial = target.parent_path() / text(".oplearn-", std::random_device{}(), ".partial");
  const auto mode = static_cast<mode_t>(fs::exists(earlier) ? earlier.permissions() : fs::perms{0666});
  const int descriptor = ::open(partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  check(descriptor >= 0);
  try {
    write_to(partial, descriptor);
    check(::fsync(descriptor) == 0);
    if (fs::exists(earlier)) fs::permissions(partial, earlier.permissions(), ignored);
    check(::rename(partial.c_str(), target.c_str()) == 0);
  } catch (...) {
    ::close(descriptor);
    fs::remove(partial, ignored);
    throw;
  }
  ::close(descriptor);
}

}  // namespace oplearn
