#pragma once

#include <optional>
#include <string>
#include <vector>

#include "arguments.hpp"
#include "oplearn/core/names.hpp"
#include "oplearn/fit/trainer.hpp"

namespace oplearn::cli {

/// Moves typed settings into a model's options, and refuses those that the model has no use for.
class ModelSettings {
 public:
  ModelSettings(ModelArguments arguments, ProgressCallback callback)
      : typed(std::move(arguments)), progress(std::move(callback)) {}

  /// What has not been taken yet.
  ModelArguments typed;
  ProgressCallback progress;

  template <class Value, class Target>
  static void take(std::optional<Value>& value, Target& target) {
    if (value) target = *std::exchange(value, std::nullopt);
  }
  template <Named Enum>
  static void take(std::optional<std::string>& name, Enum& target, const char* option) {
    if (name) target = from_name<Enum>(*std::exchange(name, std::nullopt), option);
  }

  /// `hidden` and `activation`.
  template <class Architecture>
  void take_layers(Architecture& architecture) {
    if (!typed.hidden.empty()) architecture.hidden = std::exchange(typed.hidden, {});
    take(typed.activation, architecture.activation, "--activation");
  }

  /// `training`, and `validation_fraction` if there is one.
  template <class Options>
  void take_training(Options& options) {
    if constexpr (requires { options.validation_fraction; }) take(typed.validation, options.validation_fraction);
    TrainOptions& training = options.training;
    const Optimiser usual = training.optimiser;
    take(typed.optimiser, training.optimiser, "--optimiser");
    if (training.optimiser != usual) training.iterations = usual_iterations(training.optimiser);
    take(typed.iterations, training.iterations);
    take(typed.learning_rate, training.learning_rate);
    take(typed.batch_size, training.batch_size);
    take(typed.weight_decay, training.weight_decay);
    training.seed = typed.seed;
    training.threads = typed.threads;
    training.progress = progress;
  }

  /// To be called before fitting.
  void require_all_taken(const std::string& model) const {
    const auto refuse = [&](bool given, const char* option) { require(!given, option, " does not apply to ", model); };
    refuse(typed.paper, "--paper");
    refuse(typed.for_simulation, "--for-simulation");
    refuse(!typed.hidden.empty(), "--hidden");
    refuse(!typed.trunk_hidden.empty(), "--trunk-hidden");
    refuse(typed.stacked, "--stacked");
    refuse(typed.basis.has_value(), "--basis");
    refuse(typed.all_axes, "--all-axes");
    refuse(typed.layers.has_value(), "--layers");
    refuse(typed.padding.has_value(), "--padding");
    refuse(typed.rank.has_value(), "--rank");
    refuse(typed.history.has_value(), "--history");
    refuse(typed.order.has_value(), "--order");
    refuse(typed.members.has_value(), "--members");
    refuse(typed.branch_size.has_value(), "--branch-size");
    refuse(typed.trunk_size.has_value(), "--trunk-size");
    refuse(typed.channels.has_value(), "--channels");
    refuse(typed.modes.has_value(), "--modes");
    refuse(typed.activation.has_value(), "--activation");
    refuse(typed.gate.has_value(), "--gate");
    refuse(typed.optimiser.has_value(), "--optimiser");
    refuse(typed.iterations.has_value(), "--iterations");
    refuse(typed.batch_size.has_value(), "--batch-size");
    refuse(typed.learning_rate.has_value(), "--learning-rate");
    refuse(typed.weight_decay.has_value(), "--weight-decay");
    refuse(typed.validation.has_value(), "--validation");
  }

 private:
  /// The steps of the three differ in cost by orders of magnitude.
  static Index usual_iterations(Optimiser optimiser) {
    return optimiser == Optimiser::adam ? 5000 : optimiser == Optimiser::lbfgs ? 1000 : 100;
  }
};

}  // namespace oplearn::cli
