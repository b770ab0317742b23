// Picks the size of each model on validation data, and scores the models on test data that none of them has seen.
//
// A trial (LogTrial or ArrayTrial) holds the data, cut in three: training, validation and test. Every size is fitted
// to the first part and scored on the second. The best size is fitted again to both, and scored on the third.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "oplearn/core/parallel.hpp"
#include "oplearn/core/report.hpp"

namespace oplearn {

struct TrialOptions {
  double test_fraction = 0.3;
  double validation_fraction = 0.2;  ///< of what is not test data

  void check() const {
    require_range("the test fraction", test_fraction, 0.001, 0.999);
    require_range("the validation fraction", validation_fraction, 0.001, 0.9);
  }
};

/// What a trial scores on. A model for a stage is fitted to all that comes before it.
enum class Stage { validation, test };

/// A model, in each of the sizes to try.
template <class Trial>
struct Contender {
  struct Size {
    std::string label;
    std::function<Fitted<typename Trial::Model>(const typename Trial::Data&, const ProgressCallback&)> fit;
  };
  std::string name;
  std::vector<Size> sizes;

  /// Adds a size: any options that `fit` takes for the trial's data.
  template <class Options>
  Contender& add(std::string label, const Options& options) {
    sizes.push_back({std::move(label), [options](const typename Trial::Data& data, const ProgressCallback& progress) {
                       Options watched = options;
                       if constexpr (requires { watched.training.progress; }) watched.training.progress = progress;
                       if constexpr (requires { watched.progress; }) watched.progress = progress;
                       return Trial::fit_to(data, watched);
                     }});
    return *this;
  }
};

/// The hidden layers of every depth and width, such as {8}, {16}, {8, 8} and {16, 16}.
inline std::vector<std::vector<Index>> layer_grid(const std::vector<Index>& depths, const std::vector<Index>& widths) {
  std::vector<std::vector<Index>> grid;
  for (const Index depth : depths) {
    require_range("the number of hidden layers", depth, 0, 64);
    for (const Index width : widths) grid.emplace_back(depth, width);
  }
  return grid;
}

/// A model in one size.
template <class Trial, class Options>
Contender<Trial> contender(const Trial&, std::string name, const Options& options) {
  return Contender<Trial>{std::move(name)}.add("", options);
}

/// A model with each of these hidden layers. A trunk gets the same as its branch.
template <class Trial, class Options>
Contender<Trial> contender(const Trial&, std::string name, Options options,
                           const std::vector<std::vector<Index>>& grid) {
  Contender<Trial> result{std::move(name)};
  for (const std::vector<Index>& hidden : grid) {
    options.architecture.hidden = hidden;
    if constexpr (requires { options.architecture.trunk_hidden; }) options.architecture.trunk_hidden = hidden;
    result.add(join(hidden, "x"), options);
  }
  return result;
}

struct TriedSize {
  std::string label;
  double error = missing<>;  ///< on the validation data, by Trial::error(); NaN if there was no choice to make
  std::string failure;       ///< why it could not be fitted, if so
};

template <class Model>
struct SizeSearch {
  std::vector<TriedSize> tried;
  std::size_t chosen = 0;
  Fitted<Model> fitted;  ///< in the chosen size, to the training and validation data
  double seconds = 0;    ///< of all fits together

  const std::string& size() const { return tried[chosen].label; }
};

namespace detail {

inline Index fits_for(std::size_t sizes) { return static_cast<Index>(sizes > 1 ? sizes + 1 : 1); }

/// Shows `count` of `total` equal shares of the work, from share `first` on, as the whole of it.
inline ProgressCallback part_of(const ProgressCallback& whole, Index first, Index count, Index total) {
  if (!whole) return {};
  return [=](Progress progress) {
    progress.fraction =
        (static_cast<double>(first) + progress.fraction * static_cast<double>(count)) / static_cast<double>(total);
    return whole(progress);
  };
}

}  // namespace detail

/// Never reads the test data. A size that the data do not allow is passed over. Cancelling returns nothing.
template <class Trial>
std::optional<SizeSearch<typename Trial::Model>> search_size(const Trial& trial, const Contender<Trial>& model,
                                                             const ProgressCallback& progress = {}) {
  require(!model.sizes.empty(), "'", model.name, "' has no sizes to try");
  const Stopwatch watch;
  const Index fits = detail::fits_for(model.sizes.size());
  Index done = 0;
  const auto fit_size = [&](std::size_t size, Stage stage) -> std::optional<Fitted<typename Trial::Model>> {
    const ProgressCallback part = detail::part_of(progress, done++, 1, fits);
    if (part && !part({})) return std::nullopt;
    const Stopwatch fit_watch;
    auto fitted = model.sizes[size].fit(trial.data_before(stage), part);
    fitted.report.seconds = fit_watch.seconds();
    if (fitted.report.stop_reason == StopReason::cancelled) return std::nullopt;
    return fitted;
  };

  std::vector<TriedSize> tried;
  for (const auto& size : model.sizes) tried.push_back({size.label});
  std::size_t chosen = 0;
  if (tried.size() > 1) {
    std::vector<typename Trial::Model> candidates;
    std::vector<std::size_t> places;
    for (std::size_t i = 0; i < tried.size(); ++i) {
      try {
        auto fitted = fit_size(i, Stage::validation);
        if (!fitted) return std::nullopt;
        candidates.push_back(std::move(fitted->model));
        places.push_back(i);
      } catch (const Error& error) {
        tried[i].failure = error.what();
      }
    }
    require(!places.empty(), tried[0].failure);
    const auto scores = trial.score(candidates, Stage::validation);
    chosen = places[0];
    for (std::size_t i = 0; i < places.size(); ++i) {
      const double error = tried[places[i]].error = Trial::error(scores[i]);
      if (error < tried[chosen].error || std::isnan(tried[chosen].error)) chosen = places[i];
    }
  }
  auto fitted = fit_size(chosen, Stage::test);
  if (!fitted) return std::nullopt;
  return {{std::move(tried), chosen, std::move(*fitted), watch.seconds()}};
}

template <class Trial>
struct Comparison {
  struct Entry {
    std::string name;
    SizeSearch<typename Trial::Model> search;
    typename Trial::Scores scores;  ///< on the test data
    Index parameters = 0;
    double prediction_seconds = 0;  ///< per forecast or function, in a batch on one thread
  };
  std::vector<Entry> entries;      ///< in the order given
  std::vector<std::string> notes;  ///< models that could not be fitted, and why
  bool cancelled = false;          ///< if so, only the models that were finished are here

  /// The entries by their test error, least first.
  std::vector<const Entry*> ranked() const {
    std::vector<const Entry*> order;
    for (const Entry& entry : entries) order.push_back(&entry);
    const auto key = [](const Entry* entry) { return std::fmin(Trial::error(entry->scores), infinity<>); };
    std::stable_sort(order.begin(), order.end(), [&](const Entry* a, const Entry* b) { return key(a) < key(b); });
    return order;
  }
};

/// A model that the data do not allow gets a note, unless it is so for all.
template <class Trial>
Comparison<Trial> compare(const Trial& trial, const std::vector<Contender<std::type_identity_t<Trial>>>& models,
                          const ProgressCallback& progress = {}) {
  require(!models.empty(), "there are no models to compare");
  Index total = 0;
  for (const auto& model : models) total += detail::fits_for(model.sizes.size());
  Comparison<Trial> comparison;
  std::vector<typename Trial::Model> finalists;
  Index done = 0;
  for (const auto& model : models) {
    const Index fits = detail::fits_for(model.sizes.size());
    try {
      auto search = search_size(trial, model, detail::part_of(progress, (done += fits) - fits, fits, total));
      comparison.cancelled = !search;
      if (!search) break;
      const auto& fitted = search->fitted.model;
      const ThreadScope one_thread(1);
      double seconds = infinity<>;
      for (const Stopwatch watch; std::isinf(seconds) || watch.seconds() < 0.005;) {
        seconds = std::min(seconds, trial.time_prediction(fitted));
      }
      const Index parameters = Trial::parameters(fitted);
      finalists.push_back(fitted);
      comparison.entries.push_back({model.name, std::move(*search), {}, parameters, seconds});
    } catch (const Error& error) {
      comparison.notes.push_back(text(model.name, ": ", error.what()));
    }
  }
  if (finalists.empty()) fail(comparison.cancelled ? "cancelled before any model was fitted" : comparison.notes[0]);
  auto scores = trial.score(finalists, Stage::test);
  for (std::size_t i = 0; i < scores.size(); ++i) comparison.entries[i].scores = std::move(scores[i]);
  return comparison;
}

}  // namespace oplearn
