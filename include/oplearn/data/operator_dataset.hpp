// Pairs of input and output functions. Rows are functions.
#pragma once

#include <cmath>
#include <complex>
#include <string_view>
#include <utility>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/grid.hpp"
#include "oplearn/core/large_matrix.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/core/random.hpp"
#include "oplearn/core/types.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {

/// What the columns of inputs and outputs mean.
struct OperatorLayout {
  /// The grid of each input function, whose values stand side by side in a row. Empty means one function.
  std::vector<Shape> input_shapes;
  /// Values at each query point; they stand next to each other.
  Index channels = 1;
  /// Complex values are stored as real and imaginary part: a last axis of two, or two channels.
  bool complex_inputs = false;
  bool complex_outputs = false;

  static void fields(auto& self, auto&& field) {
    field("input_shapes", self.input_shapes);
    field("channels", self.channels);
    field("complex_inputs", self.complex_inputs);
    field("complex_outputs", self.complex_outputs);
  }

  Index sensors() const {
    Index count = 0;
    for (const Shape& shape : input_shapes) count += point_count(shape);
    return count;
  }

  void check() const {
    require_range("the number of channels", channels, 1, 1 << 20);
    require_range("the number of input values", sensors(), 1, function_size_limit);
    require(!complex_outputs || channels % 2 == 0, "complex outputs take two channels each, but there are ", channels);
  }
};

/// Refuses NaN and infinity in rows without gaps, and gives the place.
template <class Scalar>
void require_finite_rows(std::string_view name, View<const Scalar> values, Index first_row = 0) {
  parallel_blocks(values.rows * values.cols, 1 << 17, [&](Index first, Index count) {
    if ((RowVector<Scalar>::Map(values.data + first, count) * Scalar{0}).sum() == 0) return;
    while (std::isfinite(values.data[first])) ++first;
    fail("the ", name, " hold ", values.data[first], " in row ", first_row + first / values.cols, ", column ",
         first % values.cols, " (from 0); mend or remove that row");
  });
}
template <class Scalar>
void require_finite_rows(std::string_view name, const Matrix<Scalar>& values) {
  require_finite_rows(name, view(values));
}

/// Real and imaginary parts side by side. A real matrix is only brought to row-major order.
template <class Derived>
Matrix<typename Derived::RealScalar> as_real(const Eigen::DenseBase<Derived>& values) {
  using Real = typename Derived::RealScalar;
  if constexpr (Eigen::NumTraits<typename Derived::Scalar>::IsComplex) {
    const Matrix<std::complex<Real>> rows = values;
    return Eigen::Map<const Matrix<Real>>(reinterpret_cast<const Real*>(rows.data()), rows.rows(), 2 * rows.cols());
  } else {
    return values;
  }
}
template <std::floating_point Real>
Matrix<Real> as_real(Matrix<Real>&& values) {
  return std::move(values);
}

/// The inverse of `as_real`.
template <class Real>
Matrix<std::complex<Real>> as_complex(const Matrix<Real>& parts) {
  require(parts.cols() % 2 == 0, parts.cols(), " columns cannot be pairs of real and imaginary parts");
  using Complex = std::complex<Real>;
  return Eigen::Map<const Matrix<Complex>>(reinterpret_cast<const Complex*>(parts.data()), parts.rows(),
                                           parts.cols() / 2);
}

template <class Scalar = double>
struct OperatorDataset {
  Matrix<Scalar> inputs;  ///< functions x sensors
  /// points x coordinates; or (functions * points) x coordinates, if each function has its own points.
  Matrix<Scalar> queries;
  Matrix<Scalar> outputs;  ///< functions x (points * channels)
  OperatorLayout layout;

  /// Takes any Eigen matrices, real or complex; a `Matrix` that is moved in is not copied.
  /// For a complex matrix, `meaning` counts complex values.
  template <class Inputs, class Queries, class Outputs>
  OperatorDataset(Inputs&& input_rows, Queries&& query_rows, Outputs&& output_rows, OperatorLayout meaning = {})
      : layout(std::move(meaning)) {
    if (layout.input_shapes.empty()) layout.input_shapes = {{input_rows.cols()}};
    if (Eigen::NumTraits<typename std::decay_t<Inputs>::Scalar>::IsComplex) {
      layout.complex_inputs = true;
      for (Shape& shape : layout.input_shapes) shape.push_back(2);
    }
    if (Eigen::NumTraits<typename std::decay_t<Outputs>::Scalar>::IsComplex) {
      layout.complex_outputs = true;
      layout.channels *= 2;
    }
    inputs = as_real(std::forward<Inputs>(input_rows));
    queries = std::forward<Queries>(query_rows);
    outputs = as_real(std::forward<Outputs>(output_rows));
    check();
  }

  Index functions() const { return inputs.rows(); }
  /// Of each function.
  Index points() const { return outputs.cols() / layout.channels; }
  bool has_own_queries() const { return queries.rows() != points(); }
  Matrix<Scalar> queries_of(Index function) const {
    return queries.middleRows(has_own_queries() ? function * points() : 0, points());
  }
  /// The grid of the shared queries; empty if there is none.
  Shape output_shape() const { return has_own_queries() ? Shape{} : grid_shape(queries); }

  /// Cheap, so that every fit can call it: the members may have changed since the constructor's `check`.
  void check_sizes() const {
    require(functions() > 0, "the data has no functions");
    layout.check();
    require(outputs.rows() == functions(), "the inputs are ", functions(), " x ", inputs.cols(), " and the outputs ",
            outputs.rows(), " x ", outputs.cols(), ", but both need one row per function");
    require(layout.sensors() == inputs.cols(), "the input shapes hold ", layout.sensors(),
            " values but the inputs have ", inputs.cols(), " columns");
    require(points() > 0 && outputs.cols() % layout.channels == 0, "the outputs have ", outputs.cols(),
            " columns, which is not a positive multiple of their ", layout.channels, " channels");
    require(queries.rows() == points() || queries.rows() == points() * functions(), "the queries are ", queries.rows(),
            " x ", queries.cols(), " but need one row for each of the ", points(), " points (", outputs.cols(),
            " output columns, ", layout.channels, " per point)");
    require_range("the number of query coordinates", queries.cols(), 1, grid_axis_limit);
  }

  void check() const {
    check_sizes();
    require_finite_rows("inputs", inputs);
    require_finite_rows("queries", queries);
    require_finite_rows("outputs", outputs);
  }

  /// The functions in the given rows.
  OperatorDataset select(const std::vector<Index>& rows) const {
    const Index count = std::ssize(rows);
    Matrix<Scalar> some_inputs(count, inputs.cols());
    Matrix<Scalar> some_outputs = large_matrix<Scalar>(count, outputs.cols());
    Matrix<Scalar> some_queries = has_own_queries() ? Matrix<Scalar>(count * points(), queries.cols()) : queries;
    for (Index i = 0; i < count; ++i) {
      require_range("a function's row", rows[i], 0, functions() - 1);
      some_inputs.row(i) = inputs.row(rows[i]);
      some_outputs.row(i) = outputs.row(rows[i]);
      if (has_own_queries()) some_queries.middleRows(i * points(), points()) = queries_of(rows[i]);
    }
    return {std::move(some_inputs), std::move(some_queries), std::move(some_outputs), layout};
  }

  /// `count` functions from `first` on.
  OperatorDataset slice(Index first, Index count) const {
    require_range("the number of functions to take", count, 1, functions());
    std::vector<Index> rows(count);
    std::iota(rows.begin(), rows.end(), first);
    return select(rows);
  }

  template <class To>
  OperatorDataset<To> cast() const {
    return {inputs.template cast<To>(), queries.template cast<To>(), outputs.template cast<To>(), layout};
  }
};

template <class Inputs, class Queries, class Outputs>
OperatorDataset(Inputs&&, Queries&&, Outputs&&, OperatorLayout = {})
    -> OperatorDataset<typename std::decay_t<Outputs>::RealScalar>;

/// A random `fraction` of the functions, and the rest.
template <class Scalar>
std::pair<OperatorDataset<Scalar>, OperatorDataset<Scalar>> split_at_random(const OperatorDataset<Scalar>& data,
                                                                            double fraction, std::uint64_t seed = 0) {
  require_range("the fraction to split at", fraction, 0, 1);
  const auto order = Random(seed).permutation(data.functions());
  const auto middle = order.begin() + static_cast<Index>(fraction * static_cast<double>(order.size()) + 1e-9);
  require(middle != order.begin() && middle != order.end(), "splitting ", order.size(), " functions at ", fraction,
          " leaves one part empty");
  return {data.select({order.begin(), middle}), data.select({middle, order.end()})};
}

}  // namespace oplearn
