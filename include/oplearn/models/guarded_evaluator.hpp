#pragma once

#include "oplearn/models/guarded_causal_deeponet.hpp"
#include "oplearn/models/recurrent_evaluator.hpp"

namespace oplearn {

/// The default Causal-DeepONet: y = safe + fade * correction, with correction = bold + trust * networks.
/// Within the training range the fade is a constant, and its terms are skipped.
template <class Scalar>
class GuardedEvaluator final : public WindowEvaluator<Scalar> {
 public:
  GuardedEvaluator(const GuardedCausalDeepONet<Scalar>& network, Weights<Scalar> weights)
      : WindowEvaluator<Scalar>(network.shape(), true),
        network_(network),
        weights_(weights),
        networks_(network.networks(), network.network_weights(weights)),
        trust_(View<const Scalar>{network.trust(weights), 1, shape_.outputs}.matrix().replicate(1, shape_.horizon)),
        correction_(trust_.size()),
        values_(trust_.size()),
        fades_(shape_.horizon),
        seeds_(shape_.horizon),
        slope_(shape_.window_size()),
        partner_(slope_.size()),
        corrections_(trust_.size(), slope_.size()) {}

  void forward(const Scalar* x, Scalar* y) override {
    network_.linear().forward(weights_, window(x), {y, 1, trust_.size()}, nullptr);
    network_.linear().forward(network_.bold_weights(weights_), window(x), row(correction_), nullptr);
    network_.fade().forward(shape_, network_.strict(), window(x), row(fades_));
    networks_.forward(x, values_.data());
    correction_ += trust_.cwiseProduct(values_);
    for (Index i = 0; i < trust_.size(); ++i) y[i] += fades_(i / shape_.outputs) * correction_(i);
    outside_ = false;
    each_excess(x, [&](Index, Scalar, Scalar) { outside_ = true; });
  }

  void jacobian(const Scalar* x, View<Scalar> jacobian) override {
    differentiate_correction(x);
    const View<const Scalar> safe = network_.linear().matrix(weights_.shared);
    std::copy_n(safe.data, safe.rows * safe.cols, jacobian.data);
    for (Index step = 0, i = 0; step < shape_.horizon; ++step) {
      if (outside_) differentiate_fade(x, step);
      for (Index j = 0; j < shape_.outputs; ++j, ++i) {
        add_multiple(fades_(step), view(corrections_).row(i), jacobian.row(i), jacobian.cols);
        if (outside_) add_multiple(correction_(i), slope_.data(), jacobian.row(i), jacobian.cols);
      }
    }
  }

  bool has_hessian() const override { return true; }

  /// With fade = 1 / d, its Hessian is 2 slope slope' / fade, plus a diagonal from the cubes in d.
  void add_hessian(const Scalar* x, const Scalar* weights, View<Scalar> hessian) override {
    for (Index i = 0; i < trust_.size(); ++i) values_(i) = weights[i] * fades_(i / shape_.outputs) * trust_(i);
    networks_.add_hessian(x, values_.data(), hessian);
    if (!outside_) return;
    differentiate_correction(x);
    const auto weighted_correction = [&](Index step) {
      return dot(weights + step * shape_.outputs, &correction_(step * shape_.outputs), shape_.outputs);
    };
    for (Index step = 0; step < shape_.horizon; ++step) {
      differentiate_fade(x, step);
      partner_ = slope_ * (weighted_correction(step) / fades_(step));
      for (Index i = step * shape_.outputs; i < (step + 1) * shape_.outputs; ++i) {
        add_multiple(weights[i], view(corrections_).row(i), partner_.data(), hessian.cols);
      }
      multiply_add(transposed(row(slope_)), row(partner_), hessian);
      multiply_add(transposed(row(partner_)), row(slope_), hessian);
    }
    for (Index step = 0; step < shape_.horizon; ++step) seeds_(step) = weighted_correction(step);
    differentiate_fades(x);
    // A cube's second derivative is its first times 2 / e.
    each_excess(x, [&](Index i, Scalar excess, Scalar rise) { hessian(i, i) += slope_(i) * 2 * rise / excess; });
  }

  bool reaches(Index input_step, Index step) const override { return networks_.reaches(input_step, step); }

 private:
  using WindowEvaluator<Scalar>::shape_;

  static View<Scalar> row(RowVector<Scalar>& values) { return {values.data(), 1, values.size()}; }
  View<const Scalar> window(const Scalar* x) const { return {x, 1, slope_.size()}; }

  /// Calls visit(place in the window, excess, its slope) for the present and planned values outside their range.
  template <class Visit>
  void each_excess(const Scalar* x, const Visit& visit) const {
    const RangeFade& fade = network_.fade();
    const auto channels = [&](Index place, Index channel, Index count) {
      for (const Index end = channel + count; channel < end; ++channel, ++place) {
        const Scalar excess = fade.excess(x[place], channel);
        if (excess != 0) visit(place, excess, fade.slope<Scalar>(channel));
      }
    };
    channels(shape_.measured_at(0), 0, shape_.measured);
    for (Index step = 0; step <= shape_.horizon; ++step)
      channels(shape_.inputs_at(step), shape_.measured, shape_.inputs);
  }

  void differentiate_correction(const Scalar* x) {
    networks_.jacobian(x, view(corrections_));
    const View<const Scalar> bold = network_.linear().matrix(network_.bold_weights(weights_).shared);
    for (Index i = 0; i < trust_.size(); ++i) {
      Scalar* const row = view(corrections_).row(i);
      combine_values(row, bold.row(i), row, row, corrections_.cols(),
                     [trust = trust_(i)]<class Packet>(Packet own, Packet other, Packet) {
                       return simd::pmadd(simd::pset1<Packet>(trust), own, other);
                     });
    }
  }

  /// Leaves the gradient of seeds_' fades_ in slope_.
  void differentiate_fades(const Scalar* x) {
    slope_.setZero();
    network_.fade().backward(shape_, network_.strict(), window(x), row(fades_), row(seeds_), row(slope_));
  }
  void differentiate_fade(const Scalar* x, Index step) {
    seeds_.setUnit(step);
    differentiate_fades(x);
  }

  const GuardedCausalDeepONet<Scalar>& network_;
  Weights<Scalar> weights_;
  RecurrentEvaluator<Scalar> networks_;
  RowVector<Scalar> trust_, correction_, values_;  ///< for each value of the forecast
  RowVector<Scalar> fades_, seeds_;                ///< for each step
  RowVector<Scalar> slope_, partner_;              ///< for each value of the window
  Matrix<Scalar> corrections_;                     ///< the correction's Jacobian
  bool outside_ = false;
};

}  // namespace oplearn
