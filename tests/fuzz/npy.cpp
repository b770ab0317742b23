// Any bytes as a NumPy array.
#include "oplearn/io/npy.hpp"

#include <cstdint>
#include <sstream>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::istringstream stream(std::string(reinterpret_cast<const char*>(data), size));
  try {
    oplearn::read_npy<float>(stream, size);
  } catch (const oplearn::Error&) {
    return 0;
  }
  return 0;
}
