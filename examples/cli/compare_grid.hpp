// From --models and --grid to the models and sizes to try.
#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "compare_command.hpp"
#include "oplearn/fit/compare.hpp"

namespace oplearn::cli {

inline constexpr std::size_t grid_size_limit = 1000;

/// The values to try for one setting.
struct GridLine {
  std::string model;  ///< empty for every model that has the setting
  std::string setting;
  std::vector<std::string> values;

  static GridLine parse(const std::string& typed) {
    const std::size_t equals = typed.find('=');
    const std::size_t start = typed.rfind(':', equals) + 1;
    GridLine line{typed.substr(0, std::max<std::size_t>(start, 1) - 1), typed.substr(start, equals - start)};
    for (std::size_t end = equals; end != typed.npos;) {
      const std::size_t first = end + 1;
      end = typed.find(',', first);
      line.values.push_back(typed.substr(first, end - first));
    }
    require(!line.setting.empty() && !line.values.empty() && !std::count(line.values.begin(), line.values.end(), ""),
            "--grid is '", typed, "' but must be like hidden=8,16x16 or mlp:history=0,2");
    return line;
  }

  /// As `fit` takes it.
  std::string option(std::string value) const {
    if (setting.ends_with("hidden")) std::replace(value.begin(), value.end(), 'x', ',');
    return value == "false" || value == "default" ? ""
           : value == "true"                      ? "--" + setting
                                                  : "--" + setting + " " + value;
  }
};

/// `usual` is the default grid, in which a published form has the name paper-NAME.
/// fitter(settings, progress) refuses bad settings and returns a function that fits the trial's data.
template <class Trial, class Fitter>
std::vector<Contender<Trial>> contenders(const CompareArguments& arguments, const std::vector<std::string>& names,
                                         const std::vector<std::string>& usual, const Fitter& fitter) {
  std::vector<GridLine> typed;
  for (const std::string& line : arguments.grid) {
    const GridLine& parsed = typed.emplace_back(GridLine::parse(line));
    require(parsed.model.empty() || std::count(names.begin(), names.end(), parsed.model) > 0, "--grid names '",
            parsed.model, "', which is not among the models: ", join(names));
  }
  std::stable_partition(typed.begin(), typed.end(), [](const GridLine& line) { return line.model.empty(); });
  std::set<const GridLine*> used;
  std::map<const GridLine*, std::string> refusals;

  std::vector<Contender<Trial>> models;
  for (const std::string& name : names) {
    require(std::count(names.begin(), names.end(), name) == 1, "--models has '", name, "' twice");
    require(!name.empty() && name != "paper-", "--models has an empty name");
    bool paper = name.starts_with("paper-");
    const std::string kind = name.substr(paper ? 6 : 0);
    const auto settings_of = [&](const std::string& words) {
      ModelArguments model = arguments.parse_settings(words);
      model.model = kind;
      model.paper = paper;
      model.seed = arguments.model.seed;
      model.threads = arguments.model.threads;
      return model;
    };
    const auto refusal = [&](const ModelArguments& model) -> std::string {
      try {
        fitter(model, {});
        return {};
      } catch (const Error& error) {
        return error.what();
      }
    };
    ModelArguments plain = settings_of("");
    fitter(plain, {});
    plain.paper = true;
    paper = paper || (arguments.model.paper && refusal(plain).empty());

    std::map<std::string, GridLine> grid;
    for (const std::string& line : usual) {
      const GridLine parsed = GridLine::parse(line);
      if (!arguments.no_search && parsed.model == (paper ? "paper-" + kind : kind)) grid[parsed.setting] = parsed;
    }
    for (const GridLine& line : typed) {
      if (!line.model.empty() && line.model != name) continue;
      // The first value that sets something shows whether this model has the setting.
      std::string probe;
      for (const std::string& value : line.values) probe = probe.empty() ? line.option(value) : probe;
      const std::string reason = refusal(settings_of(probe));
      if (!reason.empty()) {
        refusals.emplace(&line, reason);
        continue;
      }
      used.insert(&line);
      grid[line.setting] = line;
    }

    std::vector<std::string> sizes{""};
    for (const auto& entry : grid) {
      require(sizes.size() * entry.second.values.size() <= grid_size_limit, "the grid of ", name,
              " has more than the limit of ", grid_size_limit, " sizes");
      for (const std::string& start : std::exchange(sizes, {})) {
        for (const std::string& value : entry.second.values) {
          const std::string option = entry.second.option(value);
          sizes.push_back(text(start, start.empty() || option.empty() ? "" : " ", option));
        }
      }
    }
    Contender<Trial>& contender = models.emplace_back(Contender<Trial>{paper ? "paper-" + kind : kind});
    for (const std::string& words : sizes) {
      const ModelArguments model = settings_of(words);
      fitter(model, {});
      contender.sizes.push_back({words, [model, fitter](const auto& data, const ProgressCallback& progress) {
                                   return fitter(model, progress)(data);
                                 }});
    }
  }
  // --validation also picks the sizes, so no model needs to have it.
  for (const GridLine& line : typed) require(used.contains(&line) || line.setting == "validation", refusals[&line]);
  return models;
}

}  // namespace oplearn::cli
