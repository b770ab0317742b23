// Arrays from FILE.npy, FILE.npz:NAME and CSV tables.
#pragma once

#include <zip.h>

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
  explicit NpzArchive(const std::string& path) : archive_(nullptr, zip_discard) {
    open_file(path);  // for its message if the file cannot be read
    archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, nullptr));
    require(archive_ != nullptr, path, " is not a .npz archive, or it is cut short");
  }

  std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
      const char* entry = zip_get_name(archive_.get(), i, 0);
      const std::string name = entry != nullptr ? entry : "";
      if (name.ends_with(".npy")) found.push_back(name.substr(0, name.size() - 4));
    }
    return found;
  }

  NpyArray<> read(const std::string& name) const {
    zip_stat_t status;
    if (zip_stat(archive_.get(), (name + ".npy").c_str(), 0, &status) != 0) {
      fail("name one of the archive's arrays as FILE.npz:NAME; they are ", join(names()));
    }
    Entry entry(zip_fopen_index(archive_.get(), status.index, 0));
    require(entry.file != nullptr, "cannot open the array: ", zip_strerror(archive_.get()));
    std::istream stream(&entry);
    NpyArray<> array = read_npy(stream, status.size);
    // The checksum is compared only at the end of the entry.
    require(stream.peek() == EOF && !entry.failed, "the archive is damaged");
    return array;
  }

 private:
  struct Entry : std::streambuf {
    explicit Entry(zip_file_t* opened) : file(opened, zip_fclose) {}

    int_type underflow() override {
      const zip_int64_t count = zip_fread(file.get(), buffer.data(), buffer.size());
      failed = count < 0;
      if (count <= 0) return traits_type::eof();
      setg(buffer.data(), buffer.data(), buffer.data() + count);
      return traits_type::to_int_type(buffer[0]);
    }

    std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file;
    std::array<char, 1 << 16> buffer{};
    bool failed = false;
  };

  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_;
};

inline bool starts_like_npy(const std::string& path) {
  std::string start(detail::npy_magic.size(), ' ');
  if (std::filesystem::is_regular_file(path)) open_file(path).read(start.data(), std::ssize(start));
  return start == detail::npy_magic;
}

inline NpyArray<> read_array(const std::string& source) {
  NpyArray<> array;
  if (const std::size_t suffix = (source + ":").find(".npz:"); suffix != std::string::npos) {
    const NpzArchive archive(source.substr(0, suffix + 4));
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
