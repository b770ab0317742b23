#pragma once

#include <algorithm>

#include "oplearn/data/signals.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {

/// How far a window is among the training data, for each step: 1 inside each channel's range, and smoothly less
/// outside it. With e a value's distance from its range over `reach` times the range's width,
///
///   fade_k = 1 / (1 + sum of e^3 over the present measurements + mean over the inputs up to step k of the same sum).
///
/// The cube gives it two continuous derivatives.
struct RangeFade {
  /// Scaled, for the measured channels and then the inputs.
  RowVector<double> lowest;
  RowVector<double> highest;
  double reach = 0.25;

  /// Widens the ranges to hold the rows before `end`.
  template <class Scalar>
  void cover(const Signals<Scalar>& scaled, Index end) {
    const Index measured = scaled.measured.cols();
    if (lowest.size() == 0) {
      lowest.setConstant(measured + scaled.inputs.cols(), infinity<>);
      highest = -lowest;
    }
    for (Index row = 0; row < end; ++row) {
      for (Index j = 0; j < lowest.size(); ++j) {
        const double value = j < measured ? scaled.measured(row, j) : scaled.inputs(row, j - measured);
        if (value < lowest(j)) lowest(j) = value;
        if (value > highest(j)) highest(j) = value;
      }
    }
  }

  /// The signed e of a channel's value, and its slope outside the range.
  template <class Scalar>
  Scalar excess(Scalar value, Index channel) const {
    return (value - std::clamp(value, Scalar(lowest(channel)), Scalar(highest(channel)))) * slope<Scalar>(channel);
  }
  template <class Scalar>
  Scalar slope(Index channel) const {
    return static_cast<Scalar>(1 / (reach * std::max(highest(channel) - lowest(channel), 1.0)));
  }

  /// `fades` is windows x horizon. A `strict` step does not see its own input.
  template <class Scalar>
  void forward(const WindowShape& shape, bool strict, ConstView<Scalar> windows, View<Scalar> fades) const {
    for (Index i = 0; i < windows.rows; ++i) {
      const auto cubes = [&](Index first, Index channel, Index count) {
        Scalar sum = 0;
        for (Index j = 0; j < count; ++j) {
          const Scalar e = std::abs(excess(windows(i, first + j), channel + j));
          sum += e * e * e;
        }
        return sum;
      };
      const Scalar present = 1 + cubes(shape.measured_at(0), 0, shape.measured);
      Scalar planned = strict ? 0 : cubes(shape.inputs_at(0), shape.measured, shape.inputs);
      for (Index k = 0; k < shape.horizon; ++k) {
        const Index last = strict ? k : k + 1;
        planned += cubes(shape.inputs_at(last), shape.measured, shape.inputs);
        fades(i, k) = 1 / (present + planned / static_cast<Scalar>(last + 1));
      }
    }
  }

  /// Adds to d_windows.
  template <class Scalar>
  void backward(const WindowShape& shape, bool strict, ConstView<Scalar> windows, ConstView<Scalar> fades,
                ConstView<Scalar> d_fades, View<Scalar> d_windows) const {
    for (Index i = 0; i < windows.rows; ++i) {
      const auto add = [&](Scalar d_cubes, Index first, Index channel, Index count) {
        for (Index j = 0; j < count; ++j) {
          const Scalar e = excess(windows(i, first + j), channel + j);
          d_windows(i, first + j) += d_cubes * 3 * e * std::abs(e) * slope<Scalar>(channel + j);
        }
      };
      Scalar d_present = 0;
      Scalar d_planned = 0;
      for (Index k = shape.horizon - 1; k >= 0; --k) {
        const Index last = strict ? k : k + 1;
        const Scalar d_denominator = -d_fades(i, k) * fades(i, k) * fades(i, k);
        d_present += d_denominator;
        d_planned += d_denominator / static_cast<Scalar>(last + 1);
        add(d_planned, shape.inputs_at(last), shape.measured, shape.inputs);
      }
      if (!strict) add(d_planned, shape.inputs_at(0), shape.measured, shape.inputs);
      add(d_present, shape.measured_at(0), 0, shape.measured);
    }
  }

  void check(const WindowShape& shape) const {
    require(lowest.size() == shape.measured + shape.inputs && highest.size() == lowest.size() &&
                (lowest.array() <= highest.array()).all() && reach > 0,
            "the training ranges do not fit the model's channels");
  }

  static void fields(auto& self, auto&& field) {
    field("lowest", self.lowest);
    field("highest", self.highest);
    field("reach", self.reach);
  }
};

}  // namespace oplearn
