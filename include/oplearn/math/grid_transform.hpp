// The Fourier transform of a field at a few frequencies, as matrix products. It works at any grid size and for any
// period, and its adjoint is a transpose.
#pragma once

#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "oplearn/core/error.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {

/// Evenly spaced points, in periods. If they cover less than one period, the rest counts as zeros.
struct EvenAxis {
  Index size = 1;
  double first = 0;
  double step = 1;

  double at(Index i) const { return first + step * static_cast<double>(i); }
};

/// Consecutive frequencies, in cycles per period.
struct Band {
  Index lowest = 0;
  Index count = 1;

  /// Around 0, as in a DFT of this size.
  static Band centred(Index count) { return {-(count / 2), count}; }
};

/// A field is points x channels, on two axes of which the first may have one point. Its spectrum is two rows, the real
/// and the imaginary parts, of modes x channels. The scale makes the transform of a whole period unitary.
template <class Scalar>
class GridTransform {
 public:
  GridTransform(const std::array<EvenAxis, 2>& axes, const std::array<Band, 2>& bands, Index channels)
      : channels_(channels), modes_(bands[0].count * bands[1].count) {
    for (int a = 0; a < 2; ++a) require_range("modes x points of an axis", bands[a].count * axes[a].size, 1, 1 << 26);
    outer_.resize(2 * bands[0].count, 2 * axes[0].size);
    for_waves(axes[0], bands[0], [&](Index k, Index i, Scalar real, Scalar imaginary) {
      outer_(k, 2 * i) = outer_(bands[0].count + k, 2 * i + 1) = real;
      outer_(bands[0].count + k, 2 * i) = imaginary;
      outer_(k, 2 * i + 1) = -imaginary;
    });
    inner_.resize(2 * bands[1].count, axes[1].size);
    for_waves(axes[1], bands[1], [&](Index k, Index i, Scalar real, Scalar imaginary) {
      inner_(k, i) = real;
      inner_(bands[1].count + k, i) = imaginary;
    });
  }

  Index modes() const { return modes_; }
  Index points() const { return lines() * inner_.cols(); }
  Index work_size() const { return lines() * inner_.rows() * channels_; }

  void forward(const Scalar* field, View<Scalar> spectrum, Scalar* work) const {
    for (Index i = 0; i < lines(); ++i) multiply(view(inner_), line(field, i), line_spectrum(work, i));
    for (Index part = 0; part < 2; ++part) multiply(outer(part), halfway(work), by_outer_mode(spectrum.row(part)));
  }

  /// field += the real part of the inverse transform.
  void add_adjoint(ConstView<Scalar> spectrum, Scalar* field, Scalar* work) const {
    multiply(transposed(outer(0)), by_outer_mode(spectrum.row(0)), halfway(work));
    multiply_add(transposed(outer(1)), by_outer_mode(spectrum.row(1)), halfway(work));
    for (Index i = 0; i < lines(); ++i) multiply_add(transposed(view(inner_)), line_spectrum(work, i), line(field, i));
  }

 private:
  /// Frequencies that the points are too far apart for are left out, as they would alias.
  template <class Store>
  static void for_waves(const EvenAxis& axis, const Band& band, const Store& store) {
    for (Index k = 0; k < band.count; ++k) {
      const auto frequency = static_cast<double>(band.lowest + k);
      const double size = std::abs(frequency * axis.step) > 0.5 + 1e-6 ? 0 : std::sqrt(std::abs(axis.step));
      for (Index i = 0; i < axis.size; ++i) {
        const std::complex<double> wave = std::polar(size, -2 * std::numbers::pi * frequency * axis.at(i));
        store(k, i, static_cast<Scalar>(wave.real()), static_cast<Scalar>(wave.imag()));
      }
    }
  }

  Index lines() const { return outer_.cols() / 2; }
  Index line_width() const { return inner_.rows() / 2 * channels_; }
  View<const Scalar> outer(Index part) const {
    return view(outer_).middle_rows(part * outer_.rows() / 2, outer_.rows() / 2);
  }
  template <class T>
  View<T> line(T* field, Index i) const {
    return {field + i * inner_.cols() * channels_, inner_.cols(), channels_};
  }
  View<Scalar> line_spectrum(Scalar* work, Index i) const {
    return {work + 2 * i * line_width(), inner_.rows(), channels_};
  }
  View<Scalar> halfway(Scalar* work) const { return {work, 2 * lines(), line_width()}; }
  template <class T>
  View<T> by_outer_mode(T* part) const {
    return {part, outer_.rows() / 2, line_width()};
  }

  Index channels_;
  Index modes_;
  Matrix<Scalar> outer_;  ///< complex to complex along the first axis: (part, mode) x (point, part)
  Matrix<Scalar> inner_;  ///< real to complex along the second: (part, mode) x point
};

}  // namespace oplearn
