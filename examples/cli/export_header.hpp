// A model as a C header.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>

#include "oplearn/data/forecasting.hpp"
#include "oplearn/io/safetensors.hpp"
#include "oplearn/models/operator_model.hpp"

namespace oplearn::cli {

struct ExportArguments {
  std::string model, output, name;
};

/// Compilers need about a hundred times an array's size in memory.
inline constexpr std::size_t export_byte_limit = std::size_t{64} << 20;

/// Keeps letters, digits and `others`, and replaces the rest with underscores.
inline std::string plain_text(std::string words, std::string_view others = "") {
  const auto unsafe = [&](unsigned char c) {
    return c > 127 || !(std::isalnum(c) || others.find(static_cast<char>(c)) != others.npos);
  };
  std::replace_if(words.begin(), words.end(), unsafe, '_');
  return words;
}

struct ExportedModel {
  std::string layout;  ///< lines of a comment
  Index input_size, output_size;
};

/// Also drops the record of held-out errors, which the C interface does not use.
inline ExportedModel describe_for_export(Record& record) {
  if (record.get<std::string>("task") != "forecast") {
    const auto training = record.get<Sampling<double>>("training");
    training.check();
    return {text(" * Input: ", training.layout.sensors(), " sensors.\n * Output: ", training.queries.rows(),
                 " training queries x ", training.layout.channels, " channels.\n"),
            training.layout.sensors(), training.output_size()};
  }
  const auto held_out = [](const auto& entry) { return entry.first.starts_with("held_out."); };
  std::erase_if(record.tensors, held_out);
  std::erase_if(record.values, held_out);
  record.put("held_out.present", false);
  const auto task = record.get<Forecasting>("channels");
  const WindowShape shape = WindowShape::of(task, record.get<Index>("history"));
  const auto listed = [](const std::vector<std::string>& names) { return plain_text(join(names), " ,.-+%()[]"); };
  return {text(" * Input: {", listed(task.measured()), "} at each step from ", -shape.history, " to 0,\n *   then {",
               listed(task.inputs), "} at each step from ", -shape.history, " to ", shape.horizon, ".\n * Output: {",
               listed(task.outputs), "} at each step from 1 to ", shape.horizon, ".\n"),
          shape.window_size(), shape.forecast_size()};
}

/// Returns what the header's names start with.
inline std::string export_header(const ExportArguments& arguments) {
  std::string name =
      arguments.name.empty() ? plain_text(std::filesystem::path(arguments.output).stem().string()) : arguments.name;
  std::string upper = plain_text(name);
  const bool identifier = upper == name && std::isalpha(upper[0]) != 0;
  for (char& c : upper) c = static_cast<char>(std::toupper(c));
  require(identifier && upper != "OPLEARN", "'", name,
          "' cannot start the header's C names; choose another with --name");

  Record record = read_record(arguments.model);
  const ExportedModel model = naming_file(arguments.model, [&] { return describe_for_export(record); });
  const std::string bytes = encode_record(record);
  require(bytes.size() <= export_byte_limit, arguments.model, " has ", bytes.size(), " bytes, and a header may hold ",
          export_byte_limit, "; link the file as data and call oplearn_load_bytes");

  write_file(arguments.output, [&](std::ostream& file) {
    file << "/* A " << plain_text(record.get<std::string>("kind"), "-") << " model, written by oplearn export.\n"
         << model.layout << " */\n#ifndef " << upper << "_OPLEARN_EXPORT_H\n#define " << upper
         << "_OPLEARN_EXPORT_H\n\n#include <oplearn/control/oplearn.h>\n\n#define " << upper << "_INPUT_SIZE "
         << model.input_size << "\n#define " << upper << "_OUTPUT_SIZE " << model.output_size
         << "\n\nstatic inline oplearn_status " << name
         << "_load(oplearn_model** model) {\n  static const unsigned char bytes[] = {";
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      file << (i % 24 == 0 ? "\n    " : "") << +static_cast<unsigned char>(bytes[i]) << ',';
    }
    file << "\n  };\n  return oplearn_load_bytes(bytes, sizeof bytes, model);\n}\n\n#endif\n";
  });
  return name;
}

}  // namespace oplearn::cli
