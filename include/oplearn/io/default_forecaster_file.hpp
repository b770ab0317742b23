// For programs that only ever run the default model. They compile sooner and are smaller than with load_forecaster().
#pragma once

#include <filesystem>
#include <memory>

#include "oplearn/io/safetensors.hpp"
#include "oplearn/models/forecaster.hpp"
#include "oplearn/models/guarded_causal_deeponet.hpp"

namespace oplearn {

template <class Scalar = double>
Forecaster<Scalar> load_default_forecaster(const std::filesystem::path& path) {
  using Net = GuardedCausalDeepONet<Scalar>;
  const Record record = read_record(path);
  return naming_file(path, [&] {
    const auto kind = record.get<std::string>("kind");
    require(kind == Net::kind, "this is a '", kind.substr(0, 40), "' model, not the default; use load_forecaster()");
    auto parts = record.get<typename Forecaster<Scalar>::Parts>("");
    auto network = std::make_shared<const Net>(WindowShape::of(parts.task, parts.history),
                                               record.get<GuardedArchitecture>("architecture"));
    return Forecaster<Scalar>(std::move(parts), std::move(network));
  });
}

}  // namespace oplearn
