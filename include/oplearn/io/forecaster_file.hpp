#pragma once

#include <filesystem>

#include "oplearn/io/safetensors.hpp"
#include "oplearn/models/forecast_kinds.hpp"

namespace oplearn {

/// Reads what save() wrote, converting it if it was saved in the other scalar type.
template <class Scalar = double>
Forecaster<Scalar> load_forecaster(const std::filesystem::path& path) {
  const Record record = read_record(path);
  return naming_file(path, [&] { return forecaster_from_record<Scalar>(record); });
}

}  // namespace oplearn
