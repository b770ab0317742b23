#pragma once

#include <algorithm>

#include "oplearn/models/state_maps.hpp"
#include "oplearn/models/window_evaluator.hpp"

namespace oplearn {

/// A RecurrentEnsemble. Derivatives go back through the steps with each step's small local Jacobian, and carry only
/// the columns that belong to later steps, so their cost grows with the square of the horizon, like their size.
template <class Scalar>
class RecurrentEvaluator final : public WindowEvaluator<Scalar> {
 public:
  RecurrentEvaluator(const RecurrentEnsemble<Scalar>& ensemble, Weights<Scalar> weights)
      : WindowEvaluator<Scalar>(ensemble.shape(), true),
        members_(ensemble.members()),
        states_(ensemble.member().states()),
        strict_(ensemble.member().strict()),
        roots_(StateMaps<Scalar>::of_roots(ensemble, weights.parameters)),
        branches_(StateMaps<Scalar>::of_branches(ensemble, weights.parameters)),
        size_(branches_.arguments()),
        arguments_((shape_.horizon + 1) * members_, size_),
        carried_(members_ * size_, Arena<Scalar>::rounded(std::max(shape_.forecast_size(), shape_.window_size()))),
        next_(carried_.rows(), carried_.cols()),
        sums_(roots_.arguments(), carried_.cols()),
        adjoints_(members_, states_),
        bends_(members_ * states_, states_),
        squares_(members_ * size_, size_),
        half_(std::max(roots_.arguments(), size_), states_),
        flipped_(states_, half_.rows()) {}

  void forward(const Scalar* x, Scalar* y) override {
    roots_.forward({x, members_, roots_.arguments(), 0}, at(0).middle_cols(0, states_));
    for (Index step = 0; step < shape_.horizon; ++step) {
      const Scalar* inputs = x + shape_.inputs_at(step);
      for (Index j = states_; j < size_; ++j) {
        for (Index i = 0; i < members_; ++i) at(step)(i, j) = inputs[j - states_];
      }
    }
    for (Index step = 0; step < shape_.horizon; ++step) {
      const View<Scalar> next = at(step + 1).middle_cols(0, states_);
      branches_.forward(at(step), next);
      for (Index j = 0; j < shape_.outputs; ++j) {
        Scalar sum = 0;
        for (Index i = 0; i < members_; ++i) sum += next(i, j);
        *y++ = sum * share();
      }
    }
  }

  /// carried_ holds d forecast / d state for each member, transposed.
  void jacobian(const Scalar* x, View<Scalar> jacobian) override {
    std::fill_n(jacobian.data, jacobian.rows * jacobian.cols, Scalar{0});
    const auto add_columns = [&](View<Scalar> sums, Index first_row, Index first_column) {
      for (Index j = 0; j < sums.rows; ++j) {
        for (Index row = first_row; row < jacobian.rows; ++row) jacobian(row, first_column + j) += sums(j, row);
      }
    };
    carried_.setZero();
    next_.setZero();
    for (Index step = shape_.horizon - 1; step >= 0; --step) {
      const Index first = step * shape_.outputs;
      for (Index i = 0; i < members_; ++i) {
        for (Index j = 0; j < shape_.outputs; ++j) carried_(i * size_ + j, first + j) = share();
      }
      branches_.differentiate(at(step).data);
      add_columns(carry_back(first, jacobian.rows), first, shape_.inputs_at(step));
    }
    roots_.differentiate(x);
    add_columns(carry_to_window(0, jacobian.rows), 0, 0);
  }

  bool has_hessian() const override { return true; }

  /// For each member, adjoints_ holds the gradient of the weighted sum in the state and bends_ its Hessian there.
  /// carried_ holds the mixed derivatives in the state and the later inputs.
  void add_hessian(const Scalar* x, const Scalar* weights, View<Scalar> hessian) override {
    const auto add_both_ways = [&](View<Scalar> sums, Index first_row, Index first_column) {
      for (Index j = 0; j < sums.rows; ++j) {
        for (Index column = first_column; column < hessian.cols; ++column) {
          hessian(first_row + j, column) += sums(j, column);
          hessian(column, first_row + j) += sums(j, column);
        }
      }
    };
    for (Matrix<Scalar>* part : {&carried_, &next_, &adjoints_, &bends_}) part->setZero();
    const Index inputs = size_ - states_;
    for (Index step = shape_.horizon - 1; step >= 0; --step) {
      const Index first = shape_.inputs_at(step);
      for (Index i = 0; i < members_; ++i) {
        add_multiple(share(), weights + step * shape_.outputs, view(adjoints_).row(i), shape_.outputs);
      }
      branches_.differentiate(at(step).data);
      squares_.setZero();
      branches_.add_hessian(adjoints_.data(), view(squares_), size_ * size_);
      add_both_ways(carry_back(first, hessian.cols), first, first);
      for (Index i = 0; i < members_; ++i) {
        const View<const Scalar> tangents = branches_.tangents(i);
        const View<Scalar> square = view(squares_).middle_rows(i * size_, size_);
        add_bend(tangents, i, square);
        copy_entries(square, of_member(bends_, i));
        add_entries(square.middle_cols(states_, inputs), of_member(carried_, i).middle_cols(first, inputs));
        add_entries(square.middle_rows(states_, inputs).middle_cols(states_, inputs),
                    hessian.middle_rows(first, inputs).middle_cols(first, inputs));
        for (Index j = 0; j < states_; ++j) half_(0, j) = dot(tangents.row(j), view(adjoints_).row(i), states_);
        adjoints_.row(i) = half_.row(0);
      }
    }
    roots_.differentiate(x);
    roots_.add_hessian(adjoints_.data(), hessian, 0);
    add_both_ways(carry_to_window(shape_.past_size(), hessian.cols), 0, shape_.past_size());
    for (Index i = 0; i < members_; ++i) add_bend(roots_.tangents(i), i, hessian);
  }

  bool reaches(Index input_step, Index step) const override { return input_step + (strict_ ? 1 : 0) <= step; }

 private:
  using WindowEvaluator<Scalar>::shape_;

  Scalar share() const { return 1 / static_cast<Scalar>(members_); }
  /// Each member's state and inputs at a step.
  View<Scalar> at(Index step) { return view(arguments_).middle_rows(step * members_, members_); }
  View<Scalar> of_member(Matrix<Scalar>& rows, Index member) const {
    return view(rows).middle_rows(member * (rows.rows() / members_), states_);
  }

  /// Columns [first, end) of a matrix like carried_, widened to whole registers: the columns around them are zero.
  static View<Scalar> columns_of(Matrix<Scalar>& rows, Index first, Index end) {
    constexpr Index lanes = simd::widest<Scalar>;
    first -= first % lanes;
    return view(rows).middle_cols(first, divide_up(end, lanes) * lanes - first);
  }

  /// Takes carried_ back over a step. Returns the rows of the step's inputs, summed over the members.
  View<Scalar> carry_back(Index first, Index end) {
    const View<Scalar> later = columns_of(carried_, first, end);
    const View<Scalar> earlier = columns_of(next_, first, end);
    for (Index i = 0; i < members_; ++i) {
      multiply(branches_.tangents(i), later.middle_rows(i * size_, states_), earlier.middle_rows(i * size_, size_));
    }
    for (Index j = states_; j < size_; ++j) {
      sum_rows({earlier.row(j), members_, earlier.cols, size_ * earlier.stride}, earlier.row(j));
    }
    carried_.swap(next_);
    return view(carried_).middle_rows(states_, size_ - states_);
  }

  /// The same over the roots, for the first values of the window.
  View<Scalar> carry_to_window(Index first, Index end) {
    const View<Scalar> later = columns_of(carried_, first, end);
    sums_.setZero();
    for (Index i = 0; i < members_; ++i) {
      multiply_add(roots_.tangents(i), later.middle_rows(i * size_, states_), columns_of(sums_, first, end));
    }
    return view(sums_);
  }

  /// square += tangents bends tangents'.
  void add_bend(View<const Scalar> tangents, Index member, View<Scalar> square) {
    const View<Scalar> half = view(half_).middle_rows(0, tangents.rows);
    const View<Scalar> flipped = view(flipped_).middle_cols(0, tangents.rows);
    multiply(tangents, of_member(bends_, member), half);
    transpose(tangents, flipped);
    multiply_add(half, flipped, square.middle_rows(0, tangents.rows).middle_cols(0, tangents.rows));
  }

  Index members_;
  Index states_;
  bool strict_;
  StateMaps<Scalar> roots_;
  StateMaps<Scalar> branches_;
  Index size_;  ///< a branch's arguments
  Matrix<Scalar> arguments_;
  Matrix<Scalar> carried_, next_, sums_;
  Matrix<Scalar> adjoints_, bends_, squares_, half_, flipped_;
};

}  // namespace oplearn
