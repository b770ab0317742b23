#include "oplearn/io/safetensors.hpp"

#include "oplearn/core/random.hpp"
#include "oplearn/core/report.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

template <class Scalar>
struct EveryField {
  struct Part {
    Vector<Scalar> values;
    static void fields(auto& self, auto&& field) { field("values", self.values); }
  };
  bool flag = false;
  int count = 0;
  double period = 0;
  StopReason reason{};
  std::vector<std::string> names;
  std::vector<Index> sizes;
  std::vector<Index> no_sizes;
  Matrix<std::complex<Scalar>> spectrum;
  std::vector<Part> parts;
  std::optional<Part> absent;

  static void fields(auto& self, auto&& field) {
    field("flag", self.flag);
    field("count", self.count);
    field("period", self.period);
    field("reason", self.reason);
    field("names", self.names);
    field("sizes", self.sizes);
    field("no_sizes", self.no_sizes);
    field("spectrum", self.spectrum);
    field("parts", self.parts);
    field("absent", self.absent);
  }
};

inline std::string encoded_example() {
  EveryField<double> item{true, 3, 300.0, StopReason::diverged, {"T \"°C\"", R"("checksum":")"}, {4, 5}};
  item.spectrum = Matrix<std::complex<double>>::Constant(2, 3, {1.5, -2});
  item.parts = {{Vector<double>::LinSpaced(3, 1, 3)}, {}};
  Record record;
  record.put("", item);
  return encode_record(record);
}

TEST_CASE("Every kind of field survives a model file, in either scalar type", "[io]") {
  const auto item = decode_record(encoded_example()).get<EveryField<float>>("");
  CHECK((item.flag && item.count == 3 && item.period == 300 && item.reason == StopReason::diverged));
  CHECK(item.names == std::vector<std::string>{"T \"°C\"", R"("checksum":")"});
  CHECK(item.sizes == std::vector<Index>{4, 5});
  CHECK(item.spectrum == Matrix<std::complex<float>>::Constant(2, 3, {1.5, -2}));
  REQUIRE(item.parts.size() == 2);
  CHECK(item.parts[0].values == Eigen::Vector3f(1, 2, 3));
  CHECK((item.no_sizes.empty() && !item.absent));
}

TEST_CASE("The checksum is the standard CRC-32", "[io]") { CHECK(detail::crc32("123456789") == 0xcbf43926); }

TEST_CASE("A cut, altered or newer model file is refused", "[io]") {
  const std::string bytes = encoded_example();
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    CAPTURE(i);
    REQUIRE_THROWS_WITH(decode_record(bytes.substr(0, i)), says("cut short"));
    std::string altered = bytes;
    altered[i] ^= 1;
    REQUIRE_THROWS_AS(decode_record(altered), Error);
  }
  CHECK_THROWS_WITH(decode_record(bytes + "x"), says("altered"));
  std::string newer = bytes;
  newer.replace(newer.find(R"(_version":"1)"), 12, R"(_version":"2)");
  CHECK_THROWS_WITH(decode_record(newer), says("use a newer oplearn"));
}

TEST_CASE("A deeply nested header is refused", "[io]") {
  const std::string header = R"({"__metadata__":)" + std::string(100000, '[') + std::string(100000, ']') + "}";
  const std::uint64_t size = header.size();
  CHECK_THROWS_WITH(decode_record(std::string(reinterpret_cast<const char*>(&size), 8) + header),
                    says("header is damaged"));
}

TEST_CASE("A write that fails leaves the earlier file whole and nothing beside it", "[io]") {
  const TemporaryFolder folder;
  const auto path = folder.write("model", "earlier");
  CHECK_THROWS_WITH(write_file(path,
                               [](std::ostream& file) {
                                 file << "half" << std::flush;
                                 fail("interrupted");
                               }),
                    says("interrupted"));
  CHECK(read_file(path, 100) == "earlier");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
  CHECK_THROWS_WITH(read_file(path, 3), says("limit"));
  CHECK_THROWS_WITH(write_file(folder / "absent/model", [](std::ostream&) {}), says("No such file"));
}

}  // namespace oplearn::testing
