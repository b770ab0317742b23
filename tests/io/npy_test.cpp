#include "oplearn/io/npy.hpp"

#include <sstream>

#include "oplearn/core/random.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

inline std::string npy_bytes(const std::string& type, const std::string& shape, const std::string& data,
                             bool fortran_order = false) {
  const std::string header =
      text("{'descr': ", type, ", 'fortran_order': ", fortran_order ? "True" : "False", ", 'shape': ", shape, ", }\n");
  return text("\x93NUMPY", '\1', '\0', static_cast<char>(header.size()), '\0', header, data);
}

inline NpyArray<double> npy_from(const std::string& bytes) {
  std::istringstream stream(bytes);
  return read_npy(stream, bytes.size());
}

TEST_CASE("every numeric .npy type is read in both byte orders") {
  using namespace std::string_literals;
  const auto [type, bytes, value] = GENERATE(table<std::string, std::string, double>({
      {"b1", "\1", 1},
      {"i1", "\xfe", -2},
      {"u1", "\xfe", 254},
      {"i2", "\xfe\xff", -2},
      {"u2", "\xfe\xff", 65534},
      {"i4", "\xfe\xff\xff\xff", -2},
      {"u4", "\xfe\xff\xff\xff", 4294967294.0},
      {"i8", "\xfe\xff\xff\xff\xff\xff\xff\xff", -2},
      {"u8", "\0\0\0\0\0\0\0\x80"s, 0x1p63},
      {"f2", "\0\xbe"s, -1.5},
      {"f4", "\0\0\xc0\xbf"s, -1.5},
      {"f8", "\0\0\0\0\0\0\xf8\xbf"s, -1.5},
  }));
  CHECK(npy_from(npy_bytes("'<" + type + "'", "(1,)", bytes)).values(0, 0) == value);
  CHECK(npy_from(npy_bytes("'>" + type + "'", "()", {bytes.rbegin(), bytes.rend()})).values(0, 0) == value);
}

TEST_CASE("a .npy array in Fortran order is brought to rows") {
  const auto array = npy_from(npy_bytes("'|u1'", "(2, 3, 2)", "\1\2\3\4\5\6\7\10\11\12\13\14", true));
  CHECK(array.shape == Shape{2, 3, 2});
  CHECK(array.values == Matrix<double>{{1, 7, 3, 9, 5, 11}, {2, 8, 4, 10, 6, 12}});
  const std::array<float, 8> parts{1, 2, 3, 4, 5, 6, 7, 8};
  const auto complex = npy_from(npy_bytes("'<c8'", "(2, 2)", {reinterpret_cast<const char*>(parts.data()), 32}, true));
  CHECK(complex.complex);
  CHECK(complex.values == Matrix<double>{{1, 2, 5, 6}, {3, 4, 7, 8}});
}

TEST_CASE("a written .npy file is read back") {
  const TemporaryFolder folder;
  const Matrix<float> values = Random(1).normal_matrix<float>(3, 12000);
  write_npy(folder / "a.npy", values, {3, 60, 100}, true);
  CHECK(std::filesystem::file_size(folder / "a.npy") == 128 + 4 * 36000);
  const auto array = read_npy<float>(folder / "a.npy");
  CHECK((array.complex && array.shape == Shape{3, 60, 100} && array.values == values));
  CHECK_THROWS_WITH(write_npy(folder / "a.npy", values, {3, 5}), says("3 x 5"));
}

TEST_CASE("bad .npy files are refused with the reason") {
  CHECK_THROWS_WITH(npy_from("1,2,3\n"), says("not a .npy"));
  CHECK_THROWS_WITH(npy_from("PK\3\4 and so on"), says(".npz"));
  CHECK_THROWS_WITH(npy_from(npy_bytes("'|O'", "(1,)", "")), says("objects"));
  CHECK_THROWS_WITH(npy_from(npy_bytes("[('a', '<f8')]", "(1,)", "")), says("records"));
  CHECK_THROWS_WITH(npy_from(npy_bytes("'<f8'", "(1000000, 8000)", "")), says("cut short"));
  CHECK_THROWS_WITH(npy_from(npy_bytes("'<f8'", "(4294967296, 4294967296)", "")), says("limit"));
  CHECK_THROWS_WITH(npy_from(npy_bytes("'<f8'", "(0, 3)", "")), says("empty"));
}

TEST_CASE("a damaged .npy file gives an error or an array of its stated shape") {
  Random random(7);
  const std::string whole = npy_bytes("'<i2'", "(3, 2, 4)", std::string(48, 'a'), true);
  const std::string_view likely = "0123456789(),'<>fcub-";
  Index refused = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string bytes = whole;
    for (Index change = random.below(3); change >= 0; --change) {
      bytes[random.below(std::ssize(bytes))] =
          trial % 2 == 0 ? static_cast<char>(random.bits()) : likely[random.below(std::ssize(likely))];
    }
    if (trial % 10 == 0) bytes.resize(random.below(std::ssize(bytes)));
    try {
      const auto array = npy_from(bytes);
      REQUIRE(array.values.size() == point_count(array.shape) * (array.complex ? 2 : 1));
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK((refused > 500 && refused < 2900));
}

TEST_CASE("a .npy file of several blocks is read in its own type and in another") {
  const Matrix<double> values = Vector<double>::LinSpaced(600001, 0, 600000);
  const TemporaryFolder folder;
  write_npy(folder / "a.npy", values);
  CHECK((read_npy(folder / "a.npy").values == values));
  CHECK((read_npy<float>(folder / "a.npy").values == values.cast<float>()));
}

}  // namespace oplearn::testing
