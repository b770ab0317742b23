// Operator models from records and files. `save` is in safetensors.hpp.
#pragma once

#include <filesystem>
#include <string>

#include "oplearn/io/safetensors.hpp"
#include "oplearn/models/array_network.hpp"
#include "oplearn/models/rbon.hpp"

namespace oplearn {

/// The record may come from a model of either scalar type, so this also converts between them.
template <class Scalar = double>
OperatorModel<Scalar> operator_from_record(const Record& record) {
  const auto task = record.get<std::string>("task");
  require(task == "operator", "this is a model for the task '", task.substr(0, 40), "', not an operator on arrays");
  const auto kind = record.get<std::string>("kind");
  for (const char* name : names_of(RbonVariant{})) {
    if (kind == name) return OperatorModel<Scalar>(Rbon<Scalar>::from_record(record));
  }
  if (auto network = ArrayNetwork<Scalar>::from_record(record)) return OperatorModel<Scalar>(std::move(network));
  fail("this release has no operator model of the kind '", kind.substr(0, 40), "'; use a newer oplearn");
}

template <class Scalar = double>
OperatorModel<Scalar> load_operator(const std::filesystem::path& path) {
  const Record record = read_record(path);
  return naming_file(path, [&] { return operator_from_record<Scalar>(record); });
}

}  // namespace oplearn
