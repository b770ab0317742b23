// The one training loop of every network.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>

#include "oplearn/core/report.hpp"
#include "oplearn/fit/network_loss.hpp"
#include "oplearn/optim/adam.hpp"
#include "oplearn/optim/lbfgs.hpp"
#include "oplearn/optim/levenberg_marquardt.hpp"

namespace oplearn {

enum class Optimiser { adam, lbfgs, levenberg_marquardt };
constexpr auto names_of(Optimiser) { return std::array{"adam", "lbfgs", "lm"}; }

struct TrainOptions {
  Optimiser optimiser = Optimiser::adam;
  Index iterations = 3000;      ///< optimiser steps at most
  double learning_rate = 1e-2;  ///< Adam's
  Schedule schedule = Schedule::cosine;
  Index batch_size = 256;   ///< Adam's; 0 means all samples, which the other optimisers always use
  double weight_decay = 0;  ///< times the squared norm of the parameters, added to the mean squared error
  Index patience = 0;       ///< stop this many iterations after the best loss; 0 means never
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 means all; the result is the same for any number
  ProgressCallback progress;

  void check() const {
    require_range("iterations", iterations, 0, 1'000'000'000);
    require_range("the learning rate", learning_rate, 1e-12, 1e6);
    require_range("the batch size", batch_size, 0, 1'000'000'000);
    require_range("weight decay", weight_decay, 0, 1e6);
    require_range("patience", patience, 0, 1'000'000'000);
  }
};

/// Takes the optimiser's steps, each on its batch.
template <class Scalar>
class Descent {
 public:
  Descent(const Network<Scalar>& network, const Samples<Scalar>& samples, Vector<Scalar>& parameters,
          const TrainOptions& options)
      : options_(options),
        parameters_(parameters),
        loss_(network, samples, options.weight_decay, options.optimiser == Optimiser::adam ? options.batch_size : 0),
        random_(options.seed, 1),
        sample_count_(samples.count()) {
    if (options.optimiser == Optimiser::adam) adam_.emplace(parameters.size());
    if (options.optimiser == Optimiser::lbfgs) lbfgs_.emplace(loss_, parameters);
    if (options.optimiser == Optimiser::levenberg_marquardt) marquardt_.emplace(loss_, parameters);
  }
  Descent(const Descent&) = delete;
  Descent& operator=(const Descent&) = delete;

  /// Returns false if no step lowers the loss.
  bool step() {
    bool moved = true;
    if (adam_) {
      select_batch();
      const double done = static_cast<double>(steps_) / static_cast<double>(options_.iterations);
      batch_value_ = adam_->step(loss_, parameters_, options_.learning_rate * rate_factor(options_.schedule, done));
    } else {
      moved = lbfgs_ ? lbfgs_->step(parameters_) : marquardt_->step(parameters_);
    }
    ++steps_;
    return moved;
  }

  /// On the last step's batch, with the weight decay.
  double value() const { return adam_ ? batch_value_ : lbfgs_ ? lbfgs_->value() : marquardt_->value(); }

 private:
  /// Each epoch has a new order, and leaves out the few samples that do not fill a batch.
  void select_batch() {
    const Index size = options_.batch_size;
    if (size == 0 || size >= sample_count_) return;
    // In a run that sees few of the samples, repeats are rare, and a shuffle would cost more than the steps.
    if (options_.iterations <= sample_count_ / size / 16) {
      order_.resize(size);
      for (Index& sample : order_) sample = random_.below(sample_count_);
      return loss_.select(order_);
    }
    const Index place = steps_ % (sample_count_ / size);
    if (place == 0) order_ = random_.permutation(sample_count_);
    loss_.select(std::span(order_).subspan(place * size, size));
  }

  const TrainOptions& options_;
  Vector<Scalar>& parameters_;
  NetworkLoss<Scalar> loss_;
  Random random_;
  Index sample_count_;
  std::vector<Index> order_;
  std::optional<Adam<Scalar>> adam_;
  std::optional<Lbfgs<Scalar>> lbfgs_;
  std::optional<LevenbergMarquardt<Scalar>> marquardt_;
  Index steps_ = 0;
  double batch_value_ = missing<>;
};

namespace detail {

/// The error on at most `limit` evenly spread samples, so that checks cost little beside the steps between them.
template <class Scalar>
NetworkLoss<Scalar> monitor(const Network<Scalar>& network, const Samples<Scalar>& samples, Index limit) {
  return {network, samples, 0, limit};
}

struct CheckPlan {
  Index interval;  ///< in iterations
  Index samples;   ///< at most
};

/// Checks come up to a hundred times, and cost a few percent of the steps between them. `judged` counts the samples
/// that they could use.
inline CheckPlan plan_checks(const TrainOptions& options, Index training, Index judged, Index chunk) {
  const bool adam = options.optimiser == Optimiser::adam;
  const Index batch = adam && options.batch_size > 0 ? std::min(options.batch_size, training) : training;
  const Index rare = std::min(options.iterations / 10, options.patience > 0 ? options.patience / 4 : 1000);
  const Index affordable = 4 * std::min(judged, 64 * chunk) / batch;
  Index interval = std::max<Index>(5, std::min(rare, std::max(options.iterations / 100, affordable)));
  if (options.optimiser == Optimiser::levenberg_marquardt) interval = 1;
  return {interval, std::max(batch * interval / 4, 64 * chunk)};
}

}  // namespace detail

/// Trains from `parameters` and leaves in them the best that were seen: by the error on `validation` if that is
/// given and not empty, else by the training loss.
template <class Scalar>
FitReport train(const Network<Scalar>& network, Vector<Scalar>& parameters, const Samples<Scalar>& training,
                const std::type_identity_t<Samples<Scalar>>* validation, const TrainOptions& options) {
  options.check();
  require(parameters.size() == network.sizes().parameters, "the network has ", network.sizes().parameters,
          " parameters, not ", parameters.size());
  const ThreadScope threads(options.threads);
  const Stopwatch watch;
  FitReport report{.stop_reason = StopReason::iteration_limit,
                   .training_samples = training.count(),
                   .validation_samples = validation ? validation->count() : 0};
  auto descent = std::make_optional<Descent<Scalar>>(network, training, parameters, options);

  const bool validated = report.validation_samples > 0;
  const Samples<Scalar>& judged = validated ? *validation : training;
  const auto [interval, monitored] =
      detail::plan_checks(options, training.count(), judged.count(), network.sizes().chunk_rows);
  NetworkLoss<Scalar> judge = detail::monitor(network, judged, monitored);
  // An optimiser whose steps use all samples has their loss already.
  const bool loss_known = !validated && options.optimiser != Optimiser::adam;

  Vector<Scalar> best = parameters;
  double best_score = infinity<>;
  Progress progress, at_best;
  const auto check = [&] {
    const double penalty = validated ? 0 : options.weight_decay * parameters.squaredNorm();
    const double error = loss_known ? std::max(descent->value() - penalty, 0.0) : judge.value(parameters);
    (validated ? progress.validation_loss : progress.training_loss) = error;
    report.curve.push_back(progress);
    if (!(error + penalty < best_score)) return error;
    best = parameters;
    best_score = error + penalty;
    at_best = progress;
    return error;
  };
  const double at_start = std::max(1.0, check());
  const double blown_up = 1e6 * at_start;

  for (bool running = options.iterations > 0; running;) {
    const bool moved = descent->step();
    progress.iteration = ++report.iterations;
    progress.fraction = static_cast<double>(report.iterations) / static_cast<double>(options.iterations);
    progress.training_loss = descent->value();
    if (!(descent->value() < blown_up + options.weight_decay * 1e6)) {
      report.stop_reason = StopReason::diverged;
    } else if (!moved) {
      report.stop_reason = StopReason::converged;
    } else if (options.progress && !options.progress(progress)) {
      report.stop_reason = StopReason::cancelled;
    }
    running = report.stop_reason == StopReason::iteration_limit && report.iterations < options.iterations;
    if (running && report.iterations % interval != 0) continue;
    // Bounded activations keep a wild loss lower. It must show in the check and in the batch, as outliers in either
    // would not.
    if (!(check() < 1e3 * at_start) && descent->value() > 1e2 * at_start &&
        report.stop_reason == StopReason::iteration_limit) {
      report.stop_reason = StopReason::diverged;
      running = false;
    }
    if (running && options.patience > 0 && report.iterations - at_best.iteration >= options.patience) {
      report.stop_reason = StopReason::no_improvement;
      running = false;
    }
  }

  descent.reset();  // its scratch may be large
  parameters = best;
  if (validated) report.validation_loss = best_score;
  report.training_loss =
      validated ? detail::monitor(network, training, monitored).value(parameters) : at_best.training_loss;
  report.seconds = watch.seconds();
  return report;
}

}  // namespace oplearn
