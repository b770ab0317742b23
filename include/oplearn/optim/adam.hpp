#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "oplearn/optim/objective.hpp"

namespace oplearn {

enum class Schedule { constant, cosine };
constexpr auto names_of(Schedule) { return std::array{"constant", "cosine"}; }

/// The share of the full learning rate when `done`, from 0 to 1, of the steps have been taken.
/// The cosine starts with a ramp over 3% of the steps and ends near 0.
inline double rate_factor(Schedule schedule, double done) {
  if (schedule == Schedule::constant) return 1;
  return std::min(1.0, 0.1 + done / 0.03) * (0.5005 + 0.4995 * std::cos(std::numbers::pi * done));
}

/// Kingma and Ba's Adam, with their constants.
template <class Scalar>
class Adam {
 public:
  explicit Adam(Index size) : mean_(Vector<Scalar>::Zero(size)), square_(mean_) {}

  /// Returns the value before the step.
  double step(Objective<Scalar>& objective, Vector<Scalar>& parameters, double learning_rate) {
    mean_bias_ *= beta1;
    square_bias_ *= beta2;
    // The bias corrections, folded into the rate and epsilon.
    const double root = std::sqrt(1 - square_bias_);
    const auto rate = static_cast<Scalar>(learning_rate * root / (1 - mean_bias_));
    const auto epsilon = static_cast<Scalar>(1e-8 * root);
    return objective.value_and_blocks(parameters, [&](Index first, const Scalar* values, Index count) {
      const auto gradient = flat(View<const Scalar>{values, 1, count});
      auto mean = mean_.array().segment(first, count);
      auto square = square_.array().segment(first, count);
      mean += Scalar(1 - beta1) * (gradient - mean);
      square += Scalar(1 - beta2) * (gradient.square() - square);
      parameters.array().segment(first, count) -= rate * mean / (square.sqrt() + epsilon);
    });
  }

 private:
  static constexpr double beta1 = 0.9;
  static constexpr double beta2 = 0.999;

  Vector<Scalar> mean_;
  Vector<Scalar> square_;
  double mean_bias_ = 1;
  double square_bias_ = 1;
};

}  // namespace oplearn
