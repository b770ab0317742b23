// The command line of the programs that reproduce a paper.
#pragma once

#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

#include "oplearn/core/error.hpp"

namespace oplearn::benchmarks {

struct PaperSettings {
  bool quick = false;
  std::filesystem::path data, figures;
  std::string only;  ///< the start of the names of the results to compute

  bool wants(const std::string& name) const { return name.starts_with(only) || only.starts_with(name + ' '); }
  int seeds() const { return quick ? 2 : 5; }
};

/// Returns the exit status.
inline int paper_main(int argc, char** argv, void (*run)(const PaperSettings&)) {
  try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    PaperSettings settings;
    for (std::size_t i = 0; i < words.size(); ++i) {
      if (words[i] == "--quick") {
        settings.quick = true;
        continue;
      }
      const std::string& option = words[i++];
      require((option == "--data" || option == "--figures" || option == "--only") && i < words.size(),
              "the options are [--quick] [--data FOLDER] [--figures FOLDER] [--only NAME]");
      if (option == "--data") settings.data = words[i];
      if (option == "--figures") settings.figures = words[i];
      if (option == "--only") settings.only = words[i];
    }
    run(settings);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

}  // namespace oplearn::benchmarks
