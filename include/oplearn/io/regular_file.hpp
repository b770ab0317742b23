#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <memory>
#include <system_error>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

/// An open file that threads may read at any place.
class RegularFile {
 public:
  /// Null for a pipe, a device or a file that shows no size, which must be read as streams, and if it cannot be read.
  static std::shared_ptr<const RegularFile> open(const std::filesystem::path& path) {
    std::error_code unknown;
    if (!std::filesystem::is_regular_file(path, unknown)) return nullptr;
    auto file = std::make_shared<const RegularFile>(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    return file->size() > 0 ? file : nullptr;
  }

  /// Closes the descriptor at its end.
  explicit RegularFile(int descriptor) : descriptor_(descriptor) {
    struct stat status {};
    if (descriptor >= 0 && ::fstat(descriptor, &status) == 0) size_ = status.st_size;
  }
  RegularFile(const RegularFile&) = delete;
  RegularFile& operator=(const RegularFile&) = delete;
  ~RegularFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  /// When it was opened.
  Index size() const { return size_; }

  /// Returns how many bytes there were: fewer than `count` only at the end of the file.
  Index read(Index place, char* bytes, Index count) const {
    Index done = 0;
    while (done < count) {
      const auto got = ::pread(descriptor_, bytes + done, count - done, place + done);
      if (got == 0) break;
      if (got < 0 && errno != EINTR) fail("reading failed: ", std::generic_category().message(errno));
      if (got > 0) done += got;
    }
    return done;
  }

 private:
  int descriptor_;
  Index size_ = 0;
};

}  // namespace oplearn
