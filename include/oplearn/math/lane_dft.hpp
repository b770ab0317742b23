// Fourier transforms of several lines at once, one in each lane of a register, by Stockham's method.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <numbers>
#include <optional>
#include <vector>

#include "oplearn/math/lanes.hpp"

namespace oplearn::detail {

using Complex = std::complex<double>;

/// Unlike the operator, this spends no time on infinities.
inline Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// A complex value of each line.
struct Phasors {
  using Part = simd::Lanes<double>;
  Part real = 0, imaginary = 0;

  friend Phasors operator+(const Phasors& a, const Phasors& b) { return {a.real + b.real, a.imaginary + b.imaginary}; }
  friend Phasors operator-(const Phasors& a, const Phasors& b) { return {a.real - b.real, a.imaginary - b.imaginary}; }
  friend Phasors operator*(const Phasors& a, double b) { return {a.real * b, a.imaginary * b}; }
  friend Phasors conj(const Phasors& a) { return {a.real, -a.imaginary}; }
  friend Phasors times_i(const Phasors& a) { return {-a.imaginary, a.real}; }
  friend Phasors times(const Phasors& a, const Phasors& b) {
    return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
  }
  friend Phasors times(const Phasors& a, Complex b) { return times(a, Phasors{b.real(), b.imag()}); }

  /// All lanes, from or to values that lie next to each other. The copy lets the compiler use whole registers.
  void load(const Complex* values) {
    std::array<double, Index{2} * Part::size> parts;
#pragma GCC unroll 8
    for (int i = 0; i < Part::size; ++i) {
      parts[i] = values[i].real();
      parts[Part::size + i] = values[i].imag();
    }
    *this = {Part::load(parts.data()), Part::load(parts.data() + Part::size)};
  }
  void store(Complex* values) const {
    const Phasors copy = *this;
#pragma GCC unroll 8
    for (int i = 0; i < Part::size; ++i) values[i] = copy.get(i);
  }

  void set(Index lane, Complex value) {
    reinterpret_cast<double*>(&real)[lane] = value.real();
    reinterpret_cast<double*>(&imaginary)[lane] = value.imag();
  }
  Complex get(Index lane) const {
    return {reinterpret_cast<const double*>(&real)[lane], reinterpret_cast<const double*>(&imaginary)[lane]};
  }
};

/// exp(-2 pi i k / n) for k in [0, n), from two tables of about sqrt(n) values.
class Turns {
 public:
  explicit Turns(Index n) : shift_(static_cast<int>(std::bit_width(static_cast<std::size_t>(n))) / 2) {
    const auto turn = [&](Index k) {
      return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
    };
    for (Index k = 0; k < Index{1} << shift_; ++k) fine_.push_back(turn(k));
    for (Index k = 0; k < n; k += std::ssize(fine_)) coarse_.push_back(turn(2 * k > n ? k - n : k));
  }
  Complex operator()(Index k) const { return times(coarse_[k >> shift_], fine_[k & ((Index{1} << shift_) - 1)]); }

 private:
  int shift_;
  std::vector<Complex> coarse_, fine_;
};

/// Bluestein's method: a transform of any size as a convolution, through transforms of a size with small factors.
class Chirp {
 public:
  static Index padded_size(Index size) {
    Index best = 4 * size;
    for (const Index odd : {1, 3, 5, 9, 15, 25, 27, 45}) {
      best = std::min(best, odd * static_cast<Index>(std::bit_ceil<std::size_t>(divide_up(2 * size - 1, odd))));
    }
    return best;
  }

  /// transform(values) replaces a vector of the padded size with its transform.
  template <class Transform>
  Chirp(Index size, Transform&& transform) : wave_(size), filter_(padded_size(size)) {
    const Turns turns(2 * size);
    const Index padded = std::ssize(filter_);
    for (Index k = 0, square = 0; k < size; square += 2 * k++ + 1) {
      if (square >= 2 * size) square -= 2 * size;
      wave_[k] = turns(square);
      filter_[k] = filter_[k > 0 ? padded - k : 0] = std::conj(wave_[k]) / static_cast<double>(padded);
    }
    transform(filter_);
  }

  /// Transforms the first values of a vector of the padded size.
  template <class Value, class Transform>
  void apply(std::vector<Value>& values, Transform&& transform) const {
    for (std::size_t k = 0; k < wave_.size(); ++k) values[k] = times(values[k], wave_[k]);
    std::fill(values.begin() + std::ssize(wave_), values.end(), Value{});
    transform(values);
    for (std::size_t k = 0; k < filter_.size(); ++k) values[k] = conj(times(values[k], filter_[k]));
    transform(values);
    for (std::size_t k = 0; k < wave_.size(); ++k) values[k] = times(conj(values[k]), wave_[k]);
  }

 private:
  std::vector<Complex> wave_, filter_;
};

/// A plan for one size, which threads may share.
class LaneDft {
 public:
  using Buffer = std::vector<Phasors>;

  explicit LaneDft(Index size) : size_(size) {
    const bool direct = factorise(size);
    if (!direct) factorise(Chirp::padded_size(size));
    const Turns turns(buffer_size());
    for (Index k = 0; k < buffer_size(); ++k) twiddles_[k] = turns(k);
    if (direct) return;
    chirp_.emplace(size, [&](std::vector<Complex>& line) {
      Buffer values(line.size()), spare(line.size());
      for (std::size_t k = 0; k < line.size(); ++k) values[k] = {line[k].real(), line[k].imag()};
      run_passes(values, spare);
      for (std::size_t k = 0; k < line.size(); ++k) line[k] = values[k].get(0);
    });
  }

  Index size() const { return size_; }
  Index buffer_size() const { return std::ssize(twiddles_); }

  /// Of the first size() values. Both buffers have buffer_size().
  void transform(Buffer& values, Buffer& spare) const {
    if (!chirp_) return run_passes(values, spare);
    chirp_->apply(values, [&](Buffer& padded) { run_passes(padded, spare); });
  }

 private:
  static constexpr int radix_limit = 47;  // a larger prime factor is faster as a convolution

  bool factorise(Index size) {
    twiddles_.resize(size);
    radices_.clear();
    for (; size % 4 == 0; size /= 4) radices_.push_back(4);
    for (int radix = 2; radix <= radix_limit; ++radix) {
      for (; size % radix == 0; size /= radix) radices_.push_back(radix);
    }
    return size == 1;
  }

  void run_passes(Buffer& values, Buffer& spare) const {
    Index done = 1;
    for (const int radix : radices_) {
      const auto run = radix == 4   ? &LaneDft::pass<4>
                       : radix == 2 ? &LaneDft::pass<2>
                       : radix == 3 ? &LaneDft::pass<3>
                       : radix == 5 ? &LaneDft::pass<5>
                                    : &LaneDft::pass<0>;
      (this->*run)(values.data(), spare.data(), done, radix);
      values.swap(spare);
      done *= radix;
    }
  }

  /// `done` is the product of the earlier radices. A `Radix` of 0 stands for any odd one.
  template <int Radix>
  [[gnu::flatten]] void pass(const Phasors* from, Phasors* to, Index done, int any_radix) const {
    const int radix = Radix > 0 ? Radix : any_radix;
    const Index apart = buffer_size() / radix;
    const Complex* const twiddles = twiddles_.data();
    std::array<Phasors, (Radix > 0 ? Radix : radix_limit) / 2> sums, differences;
    for (Index first = 0; first < apart; first += done) {
      for (Index i = 0; i < done; ++i) {
        const auto in = [&](int r) { return from[first + i + r * apart]; };
        Phasors* const results = to + first * radix + i;
        const auto out = [&](int k, const Phasors& value) { results[k * done] = times(value, twiddles[first * k]); };
        if constexpr (Radix == 2) {
          const Phasors a = in(0), b = in(1);
          results[0] = a + b;
          out(1, a - b);
        } else if constexpr (Radix == 4) {
          const Phasors a = in(0) + in(2), b = in(0) - in(2), c = in(1) + in(3), d = times_i(in(1) - in(3));
          results[0] = a + c;
          out(1, b - d);
          out(2, a - c);
          out(3, b + d);
        } else {
          const Phasors start = in(0);
          Phasors total = start;
#pragma GCC unroll 2
          for (int r = 0; r < radix / 2; ++r) {
            sums[r] = in(r + 1) + in(radix - 1 - r);
            differences[r] = in(r + 1) - in(radix - 1 - r);
            total = total + sums[r];
          }
          results[0] = total;
#pragma GCC unroll 2
          for (int k = 1; k <= radix / 2; ++k) {
            Phasors even = start, odd;
#pragma GCC unroll 2
            for (int r = 0, turn = k; r < radix / 2; ++r, turn += turn + k < radix ? k : k - radix) {
              even = even + sums[r] * twiddles[turn * apart].real();
              odd = odd + differences[r] * twiddles[turn * apart].imag();
            }
            out(k, even + times_i(odd));
            out(radix - k, even - times_i(odd));
          }
        }
      }
    }
  }

  Index size_;
  std::vector<int> radices_;
  std::vector<Complex> twiddles_;
  std::optional<Chirp> chirp_;
};

}  // namespace oplearn::detail
