#pragma once

#include "oplearn/data/forecasting.hpp"
#include "oplearn/math/short_rows.hpp"

namespace oplearn {

/// A window as changes: the present sample keeps its levels, and every other holds the change between it and its
/// neighbour towards the present, over that channel's usual change. Changes stay in range when levels drift, and
/// they are far less alike than neighbouring levels.
template <class Scalar>
struct ChangeFeatures {
  /// Root mean square change from one sample to the next, in scaled units.
  RowVector<Scalar> measured;
  RowVector<Scalar> inputs;

  /// Of the first features.cols values of each window.
  void forward(const WindowShape& shape, ConstView<Scalar> windows, View<Scalar> features) const {
    for_each(shape, features.cols, [&](Index at, Index later, Index earlier, Scalar factor) {
      for (Index i = 0; i < windows.rows; ++i) {
        features(i, at) = earlier < 0 ? windows(i, at) : (windows(i, later) - windows(i, earlier)) * factor;
      }
    });
  }

  /// The same with a column for each window.
  void forward_columns(const WindowShape& shape, ConstView<Scalar> windows, View<Scalar> features) const {
    for_each(shape, features.rows, [&](Index at, Index later, Index earlier, Scalar factor) {
      if (earlier < 0) return copy_values(windows.row(at), features.row(at), windows.cols);
      combine_values(windows.row(later), windows.row(earlier), windows.row(at), features.row(at), windows.cols,
                     [factor]<class Packet>(Packet a, Packet b, Packet) {
                       return simd::pmul(simd::psub(a, b), simd::pset1<Packet>(factor));
                     });
    });
  }

  /// Adds the transpose of forward(): it carries derivatives, or linear weights, from features to windows.
  void backward(const WindowShape& shape, ConstView<Scalar> d_features, View<Scalar> d_windows) const {
    for_each(shape, d_features.cols, [&](Index at, Index later, Index earlier, Scalar factor) {
      for (Index i = 0; i < d_features.rows; ++i) {
        d_windows(i, later) += d_features(i, at) * factor;
        if (earlier >= 0) d_windows(i, earlier) -= d_features(i, at) * factor;
      }
    });
  }

  template <class To>
  ChangeFeatures<To> cast() const {
    return {measured.template cast<To>(), inputs.template cast<To>()};
  }

  void check(const WindowShape& shape) const {
    require(measured.size() == shape.measured && inputs.size() == shape.inputs && (measured.array() > 0).all() &&
                (inputs.array() > 0).all(),
            "the usual changes do not fit the model's channels");
  }

  static void fields(auto& self, auto&& field) {
    field("measured", self.measured);
    field("inputs", self.inputs);
  }

 private:
  /// Feature `at` is (window[later] - window[earlier]) * factor. A level has no earlier value: that index is -1.
  template <class Visit>
  void for_each(const WindowShape& shape, Index count, const Visit& visit) const {
    Index at = 0;
    for (const RowVector<Scalar>* usual : {&measured, &inputs}) {
      const Index width = usual->size();
      for (Index step = -shape.history; at < (usual == &measured ? shape.measured_at(1) : count); ++step) {
        for (Index j = 0; j < width; ++j, ++at) {
          const Index later = step < 0 ? at + width : at;
          step == 0 ? visit(at, at, Index{-1}, Scalar{1}) : visit(at, later, later - width, 1 / (*usual)(j));
        }
      }
    }
  }
};

}  // namespace oplearn
