// Any bytes as a model file. So that the search gets past the header's size and the checksum, the bytes are also
// taken as a header, a zero byte and the arrays, and made into a file in which both are right.
#include <cstdint>

#include "oplearn/io/forecaster_file.hpp"
#include "oplearn/io/operator_file.hpp"

namespace {

/// A model that loads must also predict.
void use(const oplearn::Record& record) {
  using Values = oplearn::Matrix<double>;
  if (record.get<std::string>("task") == "forecast") {
    const auto model = oplearn::forecaster_from_record(record);
    const oplearn::WindowShape shape = model.shape();
    model.predict(Values::Ones(shape.history + 1, shape.measured), Values::Ones(shape.span(), shape.inputs));
  } else {
    const auto model = oplearn::operator_from_record(record);
    model.predict(Values::Ones(1, model.training().layout.sensors()));
  }
}

void attempt(std::string_view file) {
  try {
    use(oplearn::decode_record(file));
  } catch (const oplearn::Error&) {
    return;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace oplearn::detail;
  std::string file(reinterpret_cast<const char*>(data), size);
  attempt(file);
  const std::uint64_t header_size = std::min(file.find('\0'), size);
  file.erase(header_size, 1).insert(0, reinterpret_cast<const char*>(&header_size), 8);
  const std::size_t key = file.find(checksum_key), digits = key + checksum_key.size();
  if (key != std::string::npos && digits + blank_checksum.size() <= file.size()) {
    file.replace(digits, blank_checksum.size(), file_checksum(file, digits));
  }
  attempt(file);
  return 0;
}
