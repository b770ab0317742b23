#pragma once

#include <vector>

#include "oplearn/models/recurrent_ensemble.hpp"
#include "oplearn/nn/mlp_jet.hpp"

namespace oplearn {

/// One SkipMlp of every member of an ensemble, as maps from plain arguments to the next state. What is linear around
/// it in RecurrentBranch (differences of inputs, rates, the state that carries over) is folded into a copy of the
/// weights, and the members run as one stack, so that their short dependent sums overlap in the processor.
template <class Scalar>
class StateMaps {
 public:
  /// From the window up to the inputs at step 0, which all members share.
  static StateMaps of_roots(const RecurrentEnsemble<Scalar>& ensemble, const Scalar* parameters) {
    const RecurrentBranch<Scalar>& member = ensemble.member();
    const auto unfold = [&](ConstView<Scalar> on_features, View<Scalar> on_window) {
      member.changes().backward(ensemble.shape(), on_features, on_window);
    };
    StateMaps maps(ensemble, parameters, member.root(), member.rate(), true, unfold);
    maps.carry_over(ensemble.shape().measured_at(0), ensemble.shape().outputs);
    return maps;
  }

  /// From each member's state, the inputs at a step and, unless the gates are strict, those at the next.
  static StateMaps of_branches(const RecurrentEnsemble<Scalar>& ensemble, const Scalar* parameters) {
    const RecurrentBranch<Scalar>& member = ensemble.member();
    const auto unfold = [&](ConstView<Scalar> on_changes, View<Scalar> on_levels) {
      const Index ahead = on_changes.cols - member.states() - ensemble.shape().inputs;
      copy_entries(on_changes, on_levels);
      add_entries(on_changes.middle_cols(on_changes.cols - ahead, ahead), on_levels.middle_cols(member.states(), ahead),
                  -1);
    };
    StateMaps maps(ensemble, parameters, member.branch(), member.rate(), false, unfold);
    maps.carry_over(0, member.states());
    return maps;
  }

  Index arguments() const { return skip_.inputs; }

  /// Both have a row for each member; shared arguments have a stride of 0.
  void forward(ConstView<Scalar> arguments, View<Scalar> states) {
    const View<const Scalar> bent{jet_.forward(arguments.data), states.rows, states.cols};
    multiply_stacked(arguments, skip_.weights(parameters_.data()), skip_.size(), bent, states);
  }

  /// Prepares tangents() and add_hessian() at these arguments.
  void differentiate(const Scalar* arguments) {
    jet_.forward(arguments);
    const View<const Scalar> bent = jet_.differentiate();
    tangents_ = skip_tangents_;
    for (Index j = 0; j < bent.rows; ++j) add_multiple(Scalar{1}, bent.row(j), view(tangents_).row(j), bent.cols);
  }
  /// Arguments x states.
  View<const Scalar> tangents(Index member) const {
    return view(tangents_).middle_cols(member * skip_.outputs, skip_.outputs);
  }
  /// As MlpJet::add_hessian().
  void add_hessian(const Scalar* weights, View<Scalar> first, Index step) { jet_.add_hessian(weights, first, step); }

 private:
  /// unfold(weights on what the part reads, weights on the arguments) has a row for each unit, and adds to zeros.
  template <class Unfold>
  StateMaps(const RecurrentEnsemble<Scalar>& ensemble, const Scalar* parameters, const SkipMlp& part,
            const RowVector<Scalar>& rate, bool shared_arguments, const Unfold& unfold) {
    std::vector<Index> hidden;
    for (const Dense& layer : part.mlp.layers()) hidden.push_back(layer.outputs);
    hidden.pop_back();
    members_ = ensemble.members();
    ParameterLayout layout;
    const Mlp mlp(layout, part.inputs, hidden, part.outputs, part.mlp.activation(), {members_, shared_arguments});
    skip_ = Dense(layout, part.inputs, part.outputs, members_);
    parameters_.setZero(layout.size());

    Scalar* const own = parameters_.data();
    const auto fold = [&](ConstView<Scalar> from, View<Scalar> to) {
      const Matrix<Scalar> by_unit = from.matrix().transpose();
      Matrix<Scalar> unfolded = Matrix<Scalar>::Zero(from.cols, from.rows);
      unfold(view(by_unit), view(unfolded));
      transpose(view(unfolded), to);
    };
    for (Index i = 0; i < members_; ++i, parameters += ensemble.member().sizes().parameters) {
      for (std::size_t l = 0; l < mlp.layers().size(); ++l) {
        const Dense& layer = part.mlp.layers()[l];
        std::copy_n(parameters + layer.offset, layer.size(), own + mlp.layers()[l].copy(i).offset);
      }
      fold(part.mlp.layers()[0].weights(parameters), mlp.layers()[0].copy(i).weights(own));
      fold(part.linear(parameters), skip_.copy(i).weights(own));
      for (const Dense& last : {mlp.layers().back().copy(i), skip_.copy(i)}) {
        const View<Scalar> with_bias{own + last.offset, last.inputs + 1, last.outputs};
        scale_columns(with_bias, rate.data(), with_bias);
      }
    }
    jet_ = MlpJet<Scalar>(mlp, own);
  }

  /// Adds `count` arguments from `first` on to the first states, which completes the linear part.
  void carry_over(Index first, Index count) {
    skip_tangents_.resize(skip_.inputs, members_ * skip_.outputs);
    for (Index i = 0; i < members_; ++i) {
      const View<Scalar> weights = skip_.copy(i).weights(parameters_.data());
      for (Index j = 0; j < count; ++j) weights(first + j, j) += 1;
      copy_entries(weights, view(skip_tangents_).middle_cols(i * skip_.outputs, skip_.outputs));
    }
    tangents_ = skip_tangents_;
  }

  Index members_ = 0;
  Dense skip_;
  Vector<Scalar> parameters_;
  MlpJet<Scalar> jet_;  ///< it points into parameters_, and cannot be copied
  Matrix<Scalar> skip_tangents_, tangents_;
};

}  // namespace oplearn
