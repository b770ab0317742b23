#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "oplearn/math/short_rows.hpp"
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
      Scalar *const mean = mean_.data() + first, *const square = square_.data() + first;
      Scalar* const moved = parameters.data() + first;
      detail::each_register<Scalar>(count, [=]<class Packet>(Packet, Index i) {
        using namespace simd;
        const auto follow = [i](Scalar* average, Packet value, double beta) {
          const Packet earlier = ploadu<Packet>(average + i);
          const Packet later = pmadd(pset1<Packet>(Scalar(1 - beta)), psub(value, earlier), earlier);
          pstoreu(average + i, later);
          return later;
        };
        const Packet gradient = ploadu<Packet>(values + i);
        const Packet size = padd(psqrt(follow(square, pmul(gradient, gradient), beta2)), pset1<Packet>(epsilon));
        const Packet step = pdiv(pmul(pset1<Packet>(rate), follow(mean, gradient, beta1)), size);
        pstoreu(moved + i, psub(ploadu<Packet>(moved + i), step));
      });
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
