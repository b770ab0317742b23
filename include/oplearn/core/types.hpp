#pragma once

#include <Eigen/Core>
#include <limits>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "oplearn needs Eigen 3.4 or newer");

namespace oplearn {

using Index = Eigen::Index;

/// Row-major, because a row is a sample or a function and is read whole.
template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
template <class Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;
template <class Scalar>
using RowVector = Eigen::Matrix<Scalar, 1, Eigen::Dynamic>;

/// Marks a value that was not measured.
template <class Scalar = double>
inline constexpr Scalar missing = std::numeric_limits<Scalar>::quiet_NaN();
template <class Scalar = double>
inline constexpr Scalar infinity = std::numeric_limits<Scalar>::infinity();

constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

}  // namespace oplearn
