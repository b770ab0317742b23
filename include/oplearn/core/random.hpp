#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <utility>
#include <vector>

#include "oplearn/core/types.hpp"

namespace oplearn {

/// SplitMix64 with its own distributions, because the standard ones differ between standard libraries.
class Random {
 public:
  /// Different streams of one seed are independent.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : state_(mix(mix(seed) + stream)) {}

  std::uint64_t bits() { return mix(state_ += 0x9e3779b97f4a7c15); }
  /// In [low, high).
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * (static_cast<double>(bits() >> 11) * 0x1p-53);
  }
  /// Standard normal, by Box and Muller's method.
  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  /// In [0, count).
  Index below(Index count) { return static_cast<Index>(bits() % static_cast<std::uint64_t>(count)); }

  template <class Scalar = double>
  Matrix<Scalar> normal_matrix(Index rows, Index columns) {
    Matrix<Scalar> values(rows, columns);
    for (Index i = 0; i < values.size(); ++i) values.data()[i] = static_cast<Scalar>(normal());
    return values;
  }
  std::vector<Index> permutation(Index count) {
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), Index{0});
    for (Index i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
    return order;
  }

 private:
  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace oplearn
