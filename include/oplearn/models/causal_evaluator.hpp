#pragma once

#include <cmath>
#include <vector>

#include "oplearn/models/causal_deeponet.hpp"
#include "oplearn/models/window_evaluator.hpp"
#include "oplearn/nn/mlp_jet.hpp"

namespace oplearn {

/// The published Causal-DeepONet, y = basis (root * branches). The basis is a constant, closed gates are skipped, and
/// each branch is differentiated in its own inputs alone.
template <class Scalar>
class CausalEvaluator final : public WindowEvaluator<Scalar> {
 public:
  CausalEvaluator(const CausalDeepONet<Scalar>& network, Weights<Scalar> weights)
      : WindowEvaluator<Scalar>(network.shape(), network.causal()),
        architecture_(network.architecture()),
        root_(network.root(), weights.parameters),
        branches_(network.branches(), weights.parameters),
        trunk_(network.trunk(), weights.parameters),
        terms_(network.combiner().rank),
        basis_(Matrix<Scalar>::Zero(shape_.forecast_size(), Arena<Scalar>::rounded(terms_))),
        flipped_basis_(terms_, basis_.rows()),
        product_(RowVector<Scalar>::Zero(basis_.cols())),
        seeds_(2, terms_),
        tangents_(std::max(shape_.past_size(), shape_.inputs), terms_),
        flipped_(tangents_.rows(), std::max(basis_.rows(), architecture_.rank)) {
    copy_entries(network.combiner().basis(weights.shared), view(basis_).middle_cols(0, terms_));
    transpose(basis(), view(flipped_basis_));
    for (Index step = 1, open = 0; step <= shape_.horizon; ++step) {
      while (open <= shape_.horizon && reaches(open, step)) ++open;
      open_terms_.insert(open_terms_.end(), shape_.outputs, open * architecture_.rank);
    }
  }

  void forward(const Scalar* x, Scalar* y) override {
    root_.forward(x);
    branches_.forward(x + shape_.past_size());
    scale_columns({root_.outputs(), 1, terms_}, branches_.outputs(), View<Scalar>{product_.data(), 1, terms_});
    for (Index i = 0; i < basis_.rows(); ++i) {
      y[i] = dot(view(basis_).row(i), product_.data(), Arena<Scalar>::rounded(open_terms_[i]));
    }
  }

  void jacobian(const Scalar* /*x*/, View<Scalar> jacobian) override {
    const Index past = shape_.past_size();
    const View<Scalar> from_past = view(flipped_).middle_rows(0, past).middle_cols(0, jacobian.rows);
    scale_columns(root_.differentiate(), branches_.outputs(), view(tangents_));
    multiply(view(tangents_), view(flipped_basis_), from_past);
    std::fill_n(jacobian.data, jacobian.rows * jacobian.cols, Scalar{0});
    transpose(from_past, jacobian);

    scale_columns(branches_.differentiate(), root_.outputs(), view(tangents_));
    for (Index step = 0, first = 0; step <= shape_.horizon; ++step) {
      // Closed gates are skipped in blocks, which keeps the products in whole registers.
      while (first + 8 <= jacobian.rows && open_terms_[first + 7] <= step * architecture_.rank) first += 8;
      const View<Scalar> columns{flipped_.data(), shape_.inputs, jacobian.rows - first};
      const Index rank = architecture_.rank;
      multiply(of_step(view(tangents_), step),
               view(flipped_basis_).middle_rows(step * rank, rank).middle_cols(first, columns.cols), columns);
      transpose(columns, jacobian.middle_rows(first, columns.cols).middle_cols(shape_.inputs_at(step), shape_.inputs));
    }
  }

  bool has_hessian() const override { return true; }

  void add_hessian(const Scalar* /*x*/, const Scalar* weights, View<Scalar> hessian) override {
    const Index past = shape_.past_size();
    const Index future = hessian.rows - past;
    const View<Scalar> of_terms = view(seeds_).middle_rows(0, 1);
    const View<Scalar> of_factor = view(seeds_).middle_rows(1, 1);
    multiply(View<const Scalar>{weights, 1, basis_.rows()}, basis(), of_terms);

    scale_columns(root_.differentiate(), of_terms.data, view(tangents_));
    branches_.differentiate();
    for (Index step = 0; step <= shape_.horizon; ++step) {
      const View<Scalar> root = of_step(view(tangents_).middle_rows(0, past), step);
      const View<Scalar> branch = flipped_branch(branches_.tangents(), step);
      multiply_add(root, branch, hessian.middle_rows(0, past).middle_cols(shape_.inputs_at(step), shape_.inputs));
    }
    transpose(hessian.middle_rows(0, past).middle_cols(past, future), hessian.middle_rows(past, future));

    scale_columns(of_terms, branches_.outputs(), of_factor);
    root_.add_hessian(of_factor.data, hessian, 0);
    scale_columns(of_terms, root_.outputs(), of_factor);
    branches_.add_hessian(of_factor.data, hessian.middle_rows(past, future).middle_cols(past, future),
                          shape_.inputs * (hessian.stride + 1));
  }

  /// At a sample, where a step gate jumps, the rate is that of the side to which the value belongs.
  bool at_time(const Scalar* /*x*/, double time, Scalar* outputs, Scalar* rates) override {
    const auto horizon = static_cast<double>(shape_.horizon);
    const auto query = static_cast<Scalar>(time / horizon);
    const Scalar* trunk = trunk_.forward(&query);
    const Scalar* slope = trunk_.differentiate().data;
    for (Index j = 0; j < shape_.outputs; ++j, trunk += terms_, slope += terms_) {
      double value = 0;
      double rate = 0;
      for (Index k = 0; k < terms_; ++k) {
        const double gate = architecture_.opening(time, k / architecture_.rank);
        value += product_(k) * gate * trunk[k];
        rate += product_(k) * gate * (slope[k] / horizon + architecture_.sharpness * (1 - gate) * trunk[k]);
      }
      outputs[j] = static_cast<Scalar>(value);
      rates[j] = static_cast<Scalar>(rate);
    }
    return true;
  }

  bool reaches(Index input_step, Index step) const override {
    return architecture_.opening(static_cast<double>(step), input_step) > 0;
  }
  bool couples_steps() const override { return false; }

 private:
  using WindowEvaluator<Scalar>::shape_;

  View<const Scalar> basis() const { return view(basis_).middle_cols(0, terms_); }
  template <class T>
  View<T> of_step(View<T> values, Index step) const {
    return values.middle_cols(step * architecture_.rank, architecture_.rank);
  }
  /// One step's part of the branches' tangents, as rank x inputs.
  View<Scalar> flipped_branch(ConstView<Scalar> tangents, Index step) {
    const View<Scalar> flipped{flipped_.data(), architecture_.rank, shape_.inputs};
    transpose(of_step(tangents.middle_rows(0, shape_.inputs), step), flipped);
    return flipped;
  }

  CausalDeepONetArchitecture architecture_;
  MlpJet<Scalar> root_;
  MlpJet<Scalar> branches_;
  MlpJet<Scalar> trunk_;
  Index terms_;           ///< basis functions: steps x rank
  Matrix<Scalar> basis_;  ///< with zeros up to whole registers, like product_
  Matrix<Scalar> flipped_basis_;
  std::vector<Index> open_terms_;  ///< for each value of the forecast
  RowVector<Scalar> product_;
  Matrix<Scalar> seeds_;
  Matrix<Scalar> tangents_;
  Matrix<Scalar> flipped_;
};

}  // namespace oplearn
