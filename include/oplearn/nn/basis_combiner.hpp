#pragma once

#include "oplearn/nn/layout.hpp"

namespace oplearn {

/// The meeting of branch and trunk: y = coefficients basis', with coefficients (samples x rank) from the samples and
/// a basis (values x rank) that all of them share.
struct BasisCombiner {
  Index values = 0;
  Index rank = 0;

  /// The basis and then its transpose, among a network's shared values.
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
    transpose(basis(shared), View<Scalar>{shared + half(), rank, values});
  }

  template <class Scalar>
  void forward(const Scalar* shared, ConstView<Scalar> coefficients, View<Scalar> y) const {
    multiply(coefficients, View<const Scalar>{shared + half(), rank, values}, y);
  }

  /// Writes the derivative in the coefficients, and adds that in the basis to the sink at `seed_offset`.
  template <class Scalar>
  void backward(const Scalar* shared, ConstView<Scalar> coefficients, ConstView<Scalar> dy, Sink<Scalar> sink,
                Index seed_offset, View<Scalar> d_coefficients) const {
    sink.add_product(seed_offset, dy, coefficients);
    multiply(dy, basis(shared), d_coefficients);
  }

 private:
  Index half() const { return Arena<float>::rounded(values * rank); }
};

}  // namespace oplearn
