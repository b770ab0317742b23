#pragma once

#include "oplearn/core/random.hpp"

namespace oplearn::speed {

/// From -1 to 1. benchmarks/peers/splitmix.py gives the same values.
inline Matrix<double> uniform_matrix(std::uint64_t seed, Index rows, Index columns) {
  Random random(seed);
  Matrix<double> values(rows, columns);
  for (Index i = 0; i < values.size(); ++i) values.data()[i] = random.uniform(-1, 1);
  return values;
}

}  // namespace oplearn::speed
