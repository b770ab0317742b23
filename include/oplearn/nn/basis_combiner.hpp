#pragma once

#include "oplearn/core/parallel.hpp"
#include "oplearn/nn/layout.hpp"

namespace oplearn {

/// The meeting of branch and trunk: y = coefficients basis', with coefficients (samples x rank) from the samples and
/// a basis (values x rank) that all of them share.
struct BasisCombiner {
  Index values = 0;
  Index rank = 0;

  /// The basis and then its transpose in panels, among a network's shared values.
  Index shared_size() const { return 2 * half(); }
  /// The derivative in the basis.
  Index seed_count() const { return values * rank; }

  template <class T>
  View<T> basis(T* shared) const {
    return {shared, values, rank};
  }

  /// To be called once the basis is written.
  template <class Scalar>
  void share(Scalar* shared) const {
    parallel_blocks(values, 4 * panel_width, [&](Index start, Index count) {
      for (Index first = start; first < start + count; first += panel_width) {
        const View<Scalar> columns = panel(shared, first);
        transpose(basis(shared).middle_rows(first, columns.cols), columns);
      }
    });
  }

  template <class Scalar>
  void forward(const Scalar* shared, ConstView<Scalar> coefficients, View<Scalar> y,
               const Scalar* bias = nullptr) const {
    for (Index first = 0; first < values; first += panel_width) {
      const View<const Scalar> columns = panel(shared, first);
      multiply(coefficients, columns, y.middle_cols(first, columns.cols), bias ? bias + first : bias);
    }
  }

  /// Writes the derivative in the coefficients, and adds that in the basis to the sink at `seed_offset`.
  template <class Scalar>
  void backward(const Scalar* shared, ConstView<Scalar> coefficients, ConstView<Scalar> dy, Sink<Scalar> sink,
                Index seed_offset, View<Scalar> d_coefficients) const {
    sink.add_product(seed_offset, dy, coefficients);
    multiply(dy, basis(shared), d_coefficients);
  }

 private:
  /// Each panel is read from front to back. Rows of the whole transpose could lie a multiple of a page apart.
  static constexpr Index panel_width = 64;

  template <class T>
  View<T> panel(T* shared, Index first) const {
    return {shared + half() + first * rank, rank, std::min(panel_width, values - first)};
  }
  Index half() const { return Arena<float>::rounded(values * rank); }
};

}  // namespace oplearn
