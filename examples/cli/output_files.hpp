// Where results go, and what is said about them.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "oplearn/core/names.hpp"
#include "oplearn/core/report.hpp"
#include "oplearn/io/safetensors.hpp"

namespace oplearn::cli {

/// Refuses, before any work, an output that cannot be written or that would replace something being read.
inline void check_output(const std::string& output, const DataArguments& data, const std::string& model = {}) {
  namespace fs = std::filesystem;
  std::vector<std::string> sources = data.logs;
  if (data.logs.empty()) {
    sources = data.inputs;
    sources.insert(sources.end(), data.outputs.begin(), data.outputs.end());
    sources.push_back(data.queries);
    // FILE.npz:NAME reads FILE.npz.
    for (std::string& source : sources) {
      if (const std::size_t end = source.rfind(".npz:"); end != source.npos) source.resize(end + 4);
    }
  }
  sources.push_back(model);
  std::error_code absent;
  for (const std::string& source : sources) {
    require(!fs::equivalent(output, source, absent), "the output ", output, " is also being read; choose another name");
  }
  require(!output.empty() && !fs::is_directory(output, absent), "the output '", output, "' must name a file");
  const fs::path folder = fs::absolute(output).parent_path();
  require(fs::exists(output, absent) || access(folder.c_str(), W_OK) == 0, "cannot write ", output,
          ": its folder is missing or read-only");
}

inline void print_notes(const std::vector<std::string>& notes, const std::string& source = {}) {
  for (const std::string& note : notes) std::cerr << "note: " << source << (source.empty() ? "" : ": ") << note << '\n';
}

/// Saves a fitted model and says how the fit went. An interrupted fit goes beside an earlier file, not over it.
template <class Model>
void save_fitted(const Fitted<Model>& fitted, const std::string& name, std::filesystem::path path) {
  const FitReport& report = fitted.report;
  if (report.stop_reason == StopReason::cancelled && std::filesystem::is_regular_file(path)) {
    path.replace_extension(".interrupted" + path.extension().string());
  }
  save(fitted.model, path);
  print_notes(report.notes);
  if (report.stop_reason == StopReason::diverged) {
    print_notes({"training diverged, and the best weights before that are kept; try a lower --learning-rate"});
  }
  std::cout << text("Fitted ", name, " to ", report.training_samples, " samples in ", std::fixed, std::setprecision(2),
                    report.seconds, " s (", name_of(report.stop_reason), ") and saved it as ", path.string(), '\n');
}

}  // namespace oplearn::cli
