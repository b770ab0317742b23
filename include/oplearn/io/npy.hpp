// NumPy's .npy files: booleans, integers, floats and complex numbers, in either byte order and either axis order.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <functional>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "oplearn/core/grid.hpp"
#include "oplearn/core/large_matrix.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/io/file.hpp"
#include "oplearn/io/regular_file.hpp"

namespace oplearn {

inline constexpr Index npy_value_limit = Index{1} << 33;
inline constexpr Index npy_header_byte_limit = 1 << 16;

template <class Scalar = double>
struct NpyArray {
  Shape shape;
  /// The first axis by all others. Complex values take two columns: real and imaginary part.
  Matrix<Scalar> values;
  bool complex = false;
};

namespace detail {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

struct NpyHeader {
  Shape shape;
  char kind = 'f';
  Index part_size = 8;  ///< bytes of a real number, or of half a complex one
  bool swapped = false;
  bool fortran_order = false;
  Index bytes = 0;  ///< of the header itself
};

/// read(place, bytes, count) gets up to `count` bytes from a place in the file, and returns how many there were.
using NpySource = std::function<Index(Index, char*, Index)>;

inline void read_npy_bytes(const NpySource& read, Index place, char* bytes, Index count) {
  require(read(place, bytes, count) == count, "the .npy file is cut short");
}

/// What follows `'key':` in the header's Python dictionary.
inline std::string_view npy_entry(std::string_view dictionary, std::string_view key) {
  const std::size_t start = dictionary.find_first_not_of(": ", dictionary.find(':', dictionary.find(key)));
  require(start != std::string_view::npos, "the .npy header has no ", key);
  return dictionary.substr(start);
}

inline Shape parse_npy_shape(std::string_view entry) {
  require(entry.starts_with('(') && entry.find(')') != std::string_view::npos, "the .npy header's shape is damaged");
  Shape shape;
  for (entry.remove_prefix(1);;) {
    entry.remove_prefix(entry.find_first_not_of(", L"));  // Python 2 wrote 3L
    if (entry.starts_with(')')) return shape;
    const auto [end, error] = std::from_chars(entry.data(), entry.data() + entry.size(), shape.emplace_back());
    require(error == std::errc{} && std::ssize(shape) <= grid_axis_limit, "the .npy header's shape is damaged");
    entry.remove_prefix(end - entry.data());
  }
}

inline NpyHeader read_npy_header(const NpySource& read) {
  std::string start(8, 0);
  read(0, start.data(), 8);
  require(!start.starts_with("PK"), "this is a .npz archive, not a .npy file; name one of its arrays");
  require(start.starts_with(npy_magic), "this is not a .npy file");
  require_range("the .npy version", int{start[6]}, 1, 3);
  const Index size_bytes = start[6] == 1 ? 2 : 4;
  Index size = 0;
  read_npy_bytes(read, 8, reinterpret_cast<char*>(&size), size_bytes);
  require_range("the .npy header's size", size, 0, npy_header_byte_limit);
  std::string dictionary(size, 0);
  read_npy_bytes(read, 8 + size_bytes, dictionary.data(), size);

  NpyHeader header{.shape = parse_npy_shape(npy_entry(dictionary, "shape")), .bytes = 8 + size_bytes + size};
  const std::string_view order = npy_entry(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  require(header.fortran_order || order.starts_with("False"), "the .npy header's fortran_order is damaged");
  const std::string_view type = npy_entry(dictionary, "descr");
  require(type.size() > 3 && std::string_view("<>|=").find(type[1]) != std::string_view::npos &&
              std::string_view("biufc").find(type[2]) != std::string_view::npos &&
              std::from_chars(type.data() + 3, type.data() + type.size(), header.part_size).ec == std::errc{},
          "the array holds objects, text, dates or records; save it as numbers");
  header.swapped = type[1] == '>';
  header.kind = type[2];
  if (header.kind == 'c') header.part_size /= 2;
  return header;
}

template <class Stored, class Scalar>
void convert_npy_values(const char* bytes, Index count, Scalar* values) {
  for (Index i = 0; i < count; ++i) {
    Stored stored{};
    std::memcpy(static_cast<void*>(&stored), bytes + i * sizeof(Stored), sizeof(Stored));
    values[i] = static_cast<Scalar>(stored);
  }
}

template <class Scalar>
auto npy_converter(const NpyHeader& header) -> void (*)(const char*, Index, Scalar*) {
  const bool floating = header.kind == 'f' || header.kind == 'c';
  const bool has_sign = header.kind == 'i';
  const Index size = header.part_size;
  if (floating && size == 2) return convert_npy_values<Eigen::half>;
  if (floating && size == 4) return convert_npy_values<float>;
  if (floating && size == 8) return convert_npy_values<double>;
  // As in NumPy, the long type is that of the reading machine.
  if (floating && size == sizeof(long double)) return convert_npy_values<long double>;
  require(!floating && (size == 1 || size == 2 || size == 4 || size == 8), "numbers of ", size,
          " bytes cannot be read");
  if (size == 1) return has_sign ? convert_npy_values<std::int8_t, Scalar> : convert_npy_values<std::uint8_t, Scalar>;
  if (size == 2) return has_sign ? convert_npy_values<std::int16_t, Scalar> : convert_npy_values<std::uint16_t, Scalar>;
  if (size == 4) return has_sign ? convert_npy_values<std::int32_t, Scalar> : convert_npy_values<std::uint32_t, Scalar>;
  return has_sign ? convert_npy_values<std::int64_t, Scalar> : convert_npy_values<std::uint64_t, Scalar>;
}

/// Steps through the row-major places of values that come with the first axis running fastest.
class FortranWalk {
 public:
  explicit FortranWalk(Shape shape) : shape_(std::move(shape)), strides_(shape_.size(), 1), index_(shape_.size(), 0) {
    for (Index a = std::ssize(shape_) - 2; a >= 0; --a) strides_[a] = strides_[a + 1] * shape_[a + 1];
  }
  Index next() {
    const Index place = place_;
    for (std::size_t a = 0; a < shape_.size(); ++a) {
      place_ += strides_[a];
      if (++index_[a] < shape_[a]) break;
      place_ -= strides_[a] * shape_[a];
      index_[a] = 0;
    }
    return place;
  }

 private:
  Shape shape_, strides_, index_;
  Index place_ = 0;
};

/// Converts the values piece by piece, so they are never held twice. Only with `any_order` do threads share the work.
template <class Scalar>
NpyArray<Scalar> read_npy_from(const NpySource& read, std::optional<std::uintmax_t> byte_count, bool any_order) {
  const NpyHeader header = read_npy_header(read);
  const auto convert = npy_converter<Scalar>(header);
  const Index parts = header.kind == 'c' ? 2 : 1;
  Index count = parts;
  for (const Index size : header.shape) {
    require(size > 0 && size <= npy_value_limit / count, "an array of ", join(header.shape, " x "),
            " values is empty or exceeds the limit of ", npy_value_limit);
    count *= size;
  }
  const std::uintmax_t needed = header.bytes + count * header.part_size;
  require(byte_count.value_or(needed) >= needed, "the .npy file is cut short: its shape needs ", needed, " bytes");

  const Index rows = header.shape.empty() ? 1 : header.shape[0];
  NpyArray<Scalar> array{header.shape, large_matrix<Scalar>(rows, count / rows), parts == 2};
  const bool as_stored = (header.kind == 'f' || parts == 2) && header.part_size == sizeof(Scalar) && !header.swapped &&
                         !header.fortran_order;
  const auto read_block = [&](Index start, Index length) {
    const auto read_values = [&](Index first, Index size, void* bytes) {
      read_npy_bytes(read, header.bytes + first * header.part_size, static_cast<char*>(bytes), size * header.part_size);
    };
    if (as_stored) return read_values(start, length, array.values.data() + start);
    const Index piece = std::min<Index>(1 << 14, length);
    FortranWalk walk(header.shape);
    std::vector<Scalar> unordered(header.fortran_order ? piece : 0);
    std::string bytes(piece * header.part_size, 0);
    for (Index first = start; first < start + length; first += piece) {
      const Index size = std::min(piece, start + length - first);
      read_values(first, size, bytes.data());
      for (auto part = bytes.begin(); header.swapped && part != bytes.end(); part += header.part_size) {
        std::reverse(part, part + header.part_size);
      }
      convert(bytes.data(), size, header.fortran_order ? unordered.data() : array.values.data() + first);
      for (Index i = 0; header.fortran_order && i < size; i += parts) {
        std::copy_n(&unordered[i], parts, array.values.data() + parts * walk.next());
      }
    }
  };
  any_order && !header.fortran_order ? fill_in_blocks(count, sizeof(Scalar), read_block) : read_block(0, count);
  return array;
}

}  // namespace detail

/// With `byte_count`, the stream's length, a header that promises more is refused before anything is allocated.
template <class Scalar = double>
NpyArray<Scalar> read_npy(std::istream& stream, std::optional<std::uintmax_t> byte_count) {
  const auto read = [&](Index, char* bytes, Index count) { return stream.read(bytes, count).gcount(); };
  return detail::read_npy_from<Scalar>(read, byte_count, false);
}

template <class Scalar = double>
NpyArray<Scalar> read_npy(const std::filesystem::path& path) {
  if (const auto file = RegularFile::open(path)) {
    const auto read = [&](Index place, char* bytes, Index count) { return file->read(place, bytes, count); };
    return naming_file(path, [&] { return detail::read_npy_from<Scalar>(read, file->size(), true); });
  }
  std::ifstream stream = open_file(path);
  return naming_file(path, [&] { return read_npy<Scalar>(stream, std::nullopt); });
}

/// What comes before the values. With `complex`, they are pairs of real and imaginary parts.
template <class Scalar>
void write_npy_header(std::ostream& stream, const Shape& shape, bool complex) {
  static_assert(std::is_floating_point_v<Scalar> && std::endian::native == std::endian::little);
  std::string header = text("{'descr': '<", complex ? 'c' : 'f', (complex ? 2 : 1) * sizeof(Scalar),
                            "', 'fortran_order': False, 'shape': (", join(shape), shape.size() == 1 ? ",), }" : "), }");
  header.append(63 - (header.size() + 10) % 64, ' ').push_back('\n');
  stream << detail::npy_magic << '\1' << '\0' << static_cast<char>(header.size() % 256)
         << static_cast<char>(header.size() / 256) << header;
}

template <class Scalar>
void write_npy_values(std::ostream& stream, const Scalar* values, Index count) {
  stream.write(reinterpret_cast<const char*>(values), count * Index{sizeof(Scalar)});
}

/// An empty `shape` is that of the matrix. With `complex`, pairs of columns are real and imaginary parts.
template <class Scalar>
void write_npy(std::ostream& stream, const Matrix<Scalar>& values, Shape shape = {}, bool complex = false) {
  const Index parts = complex ? 2 : 1;
  if (shape.empty()) shape = {values.rows(), values.cols() / parts};
  require(std::accumulate(shape.begin(), shape.end(), static_cast<double>(parts), std::multiplies<double>()) ==
              static_cast<double>(values.size()),
          "the shape ", join(shape, " x "), " does not hold ", values.size() / parts, " values");
  write_npy_header<Scalar>(stream, shape, complex);
  write_npy_values(stream, values.data(), values.size());
}

/// The earlier file stays whole if this fails.
template <class Scalar>
void write_npy(const std::filesystem::path& path, const Matrix<Scalar>& values, const Shape& shape = {},
               bool complex = false) {
  write_file(path, [&](std::ostream& file) { write_npy(file, values, shape, complex); });
}

}  // namespace oplearn
