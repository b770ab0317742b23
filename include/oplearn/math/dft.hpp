// The discrete Fourier transform of any size in O(n log n): X_k = sum_j x_j exp(-2 pi i j k / n).
#pragma once

#include <bit>
#include <complex>
#include <numbers>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

/// A plan for one size, which threads may share. Powers of two are transformed directly, and other sizes as a
/// convolution with a chirp (Bluestein's method).
class Dft {
 public:
  using Complex = std::complex<double>;

  explicit Dft(Index size) : size_(size) {
    require_range("the size of a Fourier transform", size, 1, Index{1} << 30);
    const bool direct = std::has_single_bit(static_cast<std::size_t>(size));
    padded_ = direct ? size : static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(2 * size - 1)));
    for (Index k = 0; k < padded_ / 2; ++k) twiddles_.push_back(turn(k, padded_));
    if (direct) return;
    filter_.resize(padded_);
    for (Index k = 0; k < size; ++k) {
      chirp_.push_back(turn(k * k % (2 * size), 2 * size));
      filter_[k] = filter_[(padded_ - k) % padded_] = std::conj(chirp_[k]) / static_cast<double>(padded_);
    }
    transform_padded(filter_);
  }

  /// In place, on values that lie `stride` apart. The inverse includes the factor 1 / n.
  void transform(Complex* values, Index stride, bool inverse = false) const {
    const auto flip = [&](Complex z) { return inverse ? std::conj(z) : z; };
    std::vector<Complex> work(padded_);
    for (Index k = 0; k < size_; ++k) work[k] = flip(values[k * stride]) * (chirp_.empty() ? 1 : chirp_[k]);
    transform_padded(work);
    if (!chirp_.empty()) {
      for (Index k = 0; k < padded_; ++k) work[k] = std::conj(work[k] * filter_[k]);
      transform_padded(work);
      for (Index k = 0; k < size_; ++k) work[k] = std::conj(work[k]) * chirp_[k];
    }
    for (Index k = 0; k < size_; ++k) values[k * stride] = flip(work[k]) / static_cast<double>(inverse ? size_ : 1);
  }

 private:
  static Complex turn(Index k, Index n) {
    return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
  }

  void transform_padded(std::vector<Complex>& values) const {
    for (Index i = 1, reversed = 0; i < padded_; ++i) {
      Index bit = padded_ / 2;
      for (; (reversed & bit) != 0; bit /= 2) reversed ^= bit;
      reversed ^= bit;
      if (i < reversed) std::swap(values[i], values[reversed]);
    }
    for (Index half = 1, step = padded_ / 2; half < padded_; half *= 2, step /= 2) {
      for (Index first = 0; first < padded_; first += 2 * half) {
        for (Index k = 0; k < half; ++k) {
          const Complex odd = values[first + half + k] * twiddles_[k * step];
          values[first + half + k] = values[first + k] - odd;
          values[first + k] += odd;
        }
      }
    }
  }

  Index size_;
  Index padded_ = 1;
  std::vector<Complex> twiddles_, chirp_, filter_;
};

/// Transforms each row in place over all axes of a grid of the given shape, whose last axis runs fastest.
inline void dft_rows(Matrix<std::complex<double>>& rows, const std::vector<Index>& shape, bool inverse = false) {
  Index stride = rows.cols();
  for (const Index size : shape) {
    const Dft plan(size);
    require(stride % size == 0, "a grid of ", join(shape, " x "), " points does not have ", rows.cols(), " values");
    stride /= size;
    for (Index block = 0; block < rows.size(); block += size * stride) {
      for (Index offset = 0; offset < stride; ++offset) plan.transform(rows.data() + block + offset, stride, inverse);
    }
  }
}

/// The frequency of each value of a transform, in cycles per sample: 0 first, and the negative ones last.
inline Vector<double> dft_frequencies(Index size) {
  Vector<double> frequencies(size);
  for (Index k = 0; k < size; ++k) {
    frequencies[k] = static_cast<double>(2 * k < size ? k : k - size) / static_cast<double>(size);
  }
  return frequencies;
}

}  // namespace oplearn
