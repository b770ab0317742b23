// Arrays from FILE.npy, FILE.npz:NAME and CSV tables.
#pragma once

#include <minizip/unzip.h>

#include <array>
#include <filesystem>
#include <istream>
#include <memory>
#include <string>
#include <vector>

#include "oplearn/io/csv_matrix.hpp"
#include "oplearn/io/npy.hpp"

namespace oplearn::cli {

class NpzArchive {
 public:
  explicit NpzArchive(const std::string& path) : archive_(unzOpen64(path.c_str()), unzClose) {
    open_file(path);  // for its message if the file cannot be read
    require(archive_ != nullptr, path, " is not a .npz archive, or it is cut short");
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
    Contents contents(archive_.get());
    std::istream stream(&contents);
    NpyArray<> array = read_npy(stream, current_entry().bytes);
    // The checksum is compared only at the end of the entry.
    require(stream.peek() == EOF && unzeof(archive_.get()) == 1 && unzCloseCurrentFile(archive_.get()) == UNZ_OK,
            "the archive is damaged");
    return array;
  }

 private:
  struct Entry {
    std::string name;
    std::uintmax_t bytes;
  };

  /// The bytes of the entry that is open.
  struct Contents : std::streambuf {
    explicit Contents(unzFile opened) : archive(opened) {}

    int_type underflow() override {
      const int count = unzReadCurrentFile(archive, buffer.data(), buffer.size());
      if (count <= 0) return traits_type::eof();
      setg(buffer.data(), buffer.data(), buffer.data() + count);
      return traits_type::to_int_type(buffer[0]);
    }

    unzFile archive;
    std::array<char, 1 << 16> buffer{};
  };

  Entry current_entry() const {
    unz_file_info64 facts{};
    std::array<char, 256> name{};
    unzGetCurrentFileInfo64(archive_.get(), &facts, name.data(), name.size() - 1, nullptr, 0, nullptr, 0);
    return {name.data(), facts.uncompressed_size};
  }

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
