// Arrays from FILE.npy, FILE.npz:NAME and CSV tables.
#pragma once

#include <minizip/unzip.h>
#include <zlib.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "oplearn/io/csv_matrix.hpp"
#include "oplearn/io/npy.hpp"

namespace oplearn::cli {

class NpzArchive {
 public:
  explicit NpzArchive(const std::string& path) : path_(path), archive_(unzOpen64(path.c_str()), unzClose) {
    open_file(path);  // for its message if the file cannot be read
    require(archive_ != nullptr, path, " is not a .npz archive, or it is empty or cut short");
  }

  std::vector<std::string> names() {
    std::vector<std::string> found;
    for (int status = unzGoToFirstFile(archive_.get()); status == UNZ_OK; status = unzGoToNextFile(archive_.get())) {
      const std::string name = current_entry().name;
      if (name.ends_with(".npy")) found.push_back(name.substr(0, name.size() - 4));
    }
    return found;
  }

  NpyArray<> read(const std::string& name) {
    if (unzLocateFile(archive_.get(), (name + ".npy").c_str(), 1) != UNZ_OK) {
      fail("name one of the archive's arrays as FILE.npz:NAME; they are ", join(names()));
    }
    int method = 0;
    require(unzOpenCurrentFile2(archive_.get(), &method, nullptr, 0) == UNZ_OK && (method == 0 || method == Z_DEFLATED),
            "the archive is damaged, or not compressed as NumPy does it");
    const Entry entry = current_entry();
    // minizip copies an uncompressed entry byte by byte, so that one is read from the file itself, on all threads.
    const auto file = method == 0 ? RegularFile::open(path_) : nullptr;
    const auto start = static_cast<Index>(unzGetCurrentFileZStreamPos64(archive_.get()));
    std::atomic<uLong> checksum = 0;
    const auto read_bytes = [&](Index place, char* bytes, Index count) {
      const Index left = std::max(entry.bytes, place) - place;
      count = std::min(count, left);
      count = file ? file->read(start + place, bytes, count) : inflate(bytes, count);
      const uLong own = crc32_z(0, reinterpret_cast<const Bytef*>(bytes), count);
      checksum ^= crc32_combine(own, 0, left - count);  // its part in that of the whole entry
      return count;
    };
    NpyArray<> array = detail::read_npy_from<double>(read_bytes, entry.bytes, file != nullptr);
    require(checksum == entry.checksum, "the archive is damaged");
    return array;
  }

 private:
  struct Entry {
    std::string name;
    Index bytes;
    uLong checksum;
  };

  /// The next `count` bytes of the entry that is open, or as many as it has.
  Index inflate(char* bytes, Index count) {
    Index done = 0;
    for (int some = 1; some > 0 && done < count; done += std::max(some, 0)) {
      some = unzReadCurrentFile(archive_.get(), bytes + done, std::min<Index>(count - done, 1 << 30));
    }
    return done;
  }

  Entry current_entry() const {
    unz_file_info64 facts{};
    std::array<char, 256> name{};
    unzGetCurrentFileInfo64(archive_.get(), &facts, name.data(), name.size() - 1, nullptr, 0, nullptr, 0);
    return {name.data(), static_cast<Index>(facts.uncompressed_size), facts.crc};
  }

  std::string path_;
  std::unique_ptr<void, int (*)(unzFile)> archive_;
};

inline bool starts_like_npy(const std::string& path) {
  std::string start(detail::npy_magic.size(), ' ');
  if (std::filesystem::is_regular_file(path)) open_file(path).read(start.data(), std::ssize(start));
  return start == detail::npy_magic;
}

inline NpyArray<> read_array(const std::string& source) {
  NpyArray<> array;
  if (const std::size_t suffix = (source + ":").find(".npz:"); suffix != std::string::npos) {
    NpzArchive archive(source.substr(0, suffix + 4));
    const std::string name = source.substr(std::min(suffix + 5, source.size()));
    array = naming_file(
        source, [&] { return archive.read(name.empty() && archive.names().size() == 1 ? archive.names()[0] : name); });
  } else if (source.ends_with(".npy") || starts_like_npy(source)) {
    array = read_npy(source);
  } else {
    array.values = read_csv_matrix(source);
    array.shape = {array.values.rows(), array.values.cols()};
  }
  return array;
}

}  // namespace oplearn::cli
