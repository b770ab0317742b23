// The branch of a radial basis operator network: from an input function to the coefficients of the output basis.
// It works in double precision in every model, because wide Gaussians cancel each other to many digits.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "oplearn/math/dense.hpp"

namespace oplearn {

/// exp(-|x - centre|^2 / (2 spread^2)) for each centre, or these divided by their sum.
struct Gaussians {
  Matrix<double> centres;  ///< one a column
  RowVector<double> spreads;
  bool normalised = false;

  static void fields(auto& self, auto&& field) {
    field("centres", self.centres);
    field("spreads", self.spreads);
    field("normalised", self.normalised);
  }
  Index size() const { return centres.cols(); }
  RowVector<double> exponent_factors() const {
    RowVector<double> factors = spreads;
    for (Index c = 0; c < factors.size(); ++c) factors[c] = -0.5 / (spreads[c] * spreads[c]);
    return factors;
  }

  /// In place. Values below 1e-130 become 0, which keeps their products clear of the slow subnormal numbers.
  template <class Dense>
  static void exponentiate(Dense& exponents) {
    auto values = flat(View<double>{exponents.data(), 1, exponents.size()});
    values = (values.max(-300.0).exp() - 1e-130).max(0.0);
  }

  /// One row per centre and one column per point; `points` holds one point a row.
  Matrix<double> at(const Matrix<double>& points) const {
    Matrix<double> values = squared_distances(transpose_of(centres), transpose_of(points));
    if (size() == 0) return values;
    const RowVector<double> factors = exponent_factors();
    for (Index c = 0; c < size(); ++c) flat(view(values).middle_rows(c, 1)) *= factors[c];
    if (normalised) {  // the largest exponent goes first, or far points would give 0 / 0
      RowVector<double> largest = RowVector<double>::Constant(points.rows(), -infinity<>);
      for (Index c = 0; c < size(); ++c) {
        for (Index j = 0; j < largest.size(); ++j) largest[j] = std::max(largest[j], values(c, j));
      }
      add_entries(repeated_row(largest.data(), size(), largest.size()), view(values), -1);
    }
    exponentiate(values);
    if (!normalised) return values;
    RowVector<double> shares = column_sums(values);
    for (Index j = 0; j < shares.size(); ++j) shares[j] = 1 / shares[j];
    return scaled_columns(std::move(values), shares);
  }
};

/// Coordinates in the span of the training inputs: z = ((u - mean) .* scale) axes, and x = z .* metric.
/// The linear terms see z. The Gaussians see x, and continue linearly outside the box from `low` to `high`.
struct InputSpan {
  RowVector<double> mean, scale;
  Matrix<double> axes;  ///< sensors x rank, with orthonormal columns
  RowVector<double> metric, low, high;

  static void fields(auto& self, auto&& field) {
    field("mean", self.mean);
    field("scale", self.scale);
    field("axes", self.axes);
    field("metric", self.metric);
    field("low", self.low);
    field("high", self.high);
  }
};

/// A few points that stand for the training inputs, in the coordinates z if there is a span.
struct Landmarks {
  Matrix<double> points;  ///< one a column
  double reach = 1;       ///< 95% of the training inputs are this close to a landmark other than themselves

  static void fields(auto& self, auto&& field) {
    field("points", self.points);
    field("reach", self.reach);
  }
};

/// coefficients = [1, z, Gaussians] mixing. The paper's network has no span: no z, and x is the input itself.
struct RbonBranch {
  std::optional<InputSpan> span;
  Gaussians gaussians;
  Matrix<double> mixing;
  Landmarks landmarks;

  static void fields(auto& self, auto&& field) {
    field("span", self.span);
    field("gaussians", self.gaussians);
    field("mixing", self.mixing);
    field("landmarks", self.landmarks);
  }
  Index linear_terms() const { return span ? span->axes.cols() : 0; }
  Index features() const { return 1 + linear_terms() + gaussians.size(); }

  void check(Index sensors) const {
    const Index rank = span ? linear_terms() : sensors;
    require((!span || (span->mean.size() == sensors && span->scale.size() == sensors && span->axes.rows() == sensors &&
                       span->metric.size() == rank && span->low.size() == rank && span->high.size() == rank)) &&
                gaussians.centres.rows() == rank && gaussians.spreads.size() == gaussians.size() &&
                mixing.rows() == features() && mixing.cols() > 0 && landmarks.points.rows() == rank &&
                landmarks.points.cols() > 0 && (rank > 0 || (gaussians.size() == 0 && landmarks.points.cols() == 1)),
            "the sizes of the branch do not agree");
    const auto finite = [](const auto&... parts) { return (entries_finite(parts) && ...); };
    require(finite(gaussians.centres, gaussians.exponent_factors(), mixing, landmarks.points) &&
                (!span || finite(span->mean, span->scale, span->axes, span->metric, span->low, span->high)) &&
                landmarks.reach > 0,
            "the branch holds values that are not finite; rescale the data");
  }
};

/// Evaluates a branch, for one thread, without allocating.
class BranchEvaluator {
 public:
  static constexpr Index batch = 16;

  BranchEvaluator(const RbonBranch& branch, Index sensors, bool derivatives)
      : branch_(&branch),
        rank_(branch.gaussians.centres.rows()),
        factors_(branch.gaussians.exponent_factors()),
        inputs_(batch, sensors),
        features_(batch, branch.features()),
        points_(batch, rank_),
        excess_(Matrix<double>::Zero(batch, rank_)),
        coefficients_(batch, branch.mixing.cols()),
        values_(factors_.size()),
        growth_(factors_.size()),
        pull_(factors_.size()),
        distances_(branch.landmarks.points.cols()) {
    if (!derivatives) return;
    feature_slopes_.resize(rank_, factors_.size());
    slopes_.resize(rank_, branch.mixing.cols());
    jacobian_.resize(sensors, branch.mixing.cols());
  }

  /// Of up to `batch` inputs. The result lasts until the next call.
  template <class Scalar>
  View<const double> coefficients(View<const Scalar> inputs) noexcept {
    locate(inputs);
    const View<double> features = view(features_).middle_rows(0, inputs.rows);
    const View<double> gaussians = features.middle_cols(features.cols - values_.size(), values_.size());
    squared_distances(view(points_).middle_rows(0, inputs.rows), view(branch_->gaussians.centres), gaussians);
    for (Index i = 0; i < inputs.rows && values_.size() > 0; ++i) {
      // Each row passes through the same buffer, so its rounding does not depend on its place in the batch.
      multiply_by(gaussians.row(i), factors_, values_.data());
      if (branch_->gaussians.normalised) subtract(values_, values_.maxCoeff());
      Gaussians::exponentiate(values_);
      if (branch_->gaussians.normalised) values_ /= values_.sum();
      growth_.setOnes();
      for (Index j = 0; j < rank_; ++j) {
        if (excess_(i, j) != 0) add_entries(view(log_slopes(i, j)), view(growth_), excess_(i, j));
      }
      multiply_by(values_.data(), growth_, gaussians.row(i));
    }
    multiply(features, view(branch_->mixing), view(coefficients_).middle_rows(0, inputs.rows));
    return view(coefficients_).middle_rows(0, inputs.rows);
  }

  /// d coefficients / d input, sensors x coefficients.
  template <class Scalar>
  View<const double> jacobian(const Scalar* input) noexcept {
    coefficients(View<const Scalar>{input, 1, inputs_.cols()});
    const auto& span = branch_->span;
    for (Index j = 0; j < rank_; ++j) {
      log_slopes(0, j);
      if (excess_(0, j) == 0) {
        multiply_by(pull_.data(), growth_, pull_.data());
        centre_pull();
      }
      combine_values(values_.data(), pull_.data(), pull_.data(), view(feature_slopes_).row(j), pull_.size(),
                     [unit = span ? span->metric[j] : 1]<class Packet>(Packet value, Packet pull, Packet) {
                       return simd::pmul(simd::pmul(value, pull), simd::pset1<Packet>(unit));
                     });
    }
    const Index linear = branch_->linear_terms();
    multiply(view(feature_slopes_), view(branch_->mixing).middle_rows(1 + linear, values_.size()), view(slopes_));
    if (!span) return view(slopes_);
    add_entries(view(branch_->mixing).middle_rows(1, linear), view(slopes_));
    multiply(view(span->axes), view(slopes_), view(jacobian_));
    for (Index s = 0; s < jacobian_.rows(); ++s) flat(view(jacobian_).middle_rows(s, 1)) *= span->scale[s];
    return view(jacobian_);
  }

  /// The distance to the nearest landmark, including any part outside the span, in units of the landmarks' reach.
  template <class Scalar>
  double novelty(const Scalar* input) noexcept {
    locate(View<const Scalar>{input, 1, inputs_.cols()});
    const View<double> z = branch_->span ? view(features_).middle_cols(1, rank_) : view(points_);
    squared_distances(z.middle_rows(0, 1), view(branch_->landmarks.points), {distances_.data(), 1, distances_.size()});
    double outside = 0;
    for (Index s = 0; branch_->span && s < inputs_.cols(); ++s) {
      outside += std::pow(inputs_(0, s) - dot(view(branch_->span->axes).row(s), z.data, rank_), 2);
    }
    return std::sqrt(*std::min_element(distances_.data(), distances_.data() + distances_.size()) + outside) /
           branch_->landmarks.reach;
  }

 private:
  /// Sets the constant and linear features, the nearest points in the box, and how far the inputs lie beyond those.
  template <class Scalar>
  void locate(View<const Scalar> inputs) noexcept {
    const auto& span = branch_->span;
    for (Index i = 0; i < inputs.rows; ++i) {
      features_(i, 0) = 1;
      std::copy_n(inputs.row(i), inputs.cols, view(span ? inputs_ : points_).row(i));
      if (!span) continue;
      double* const row = view(inputs_).row(i);
      combine_values(row, span->mean.data(), span->scale.data(), row, inputs.cols,
                     [](auto u, auto mean, auto scale) { return simd::pmul(simd::psub(u, mean), scale); });
    }
    if (!span) return;
    const View<double> z = view(features_).middle_rows(0, inputs.rows).middle_cols(1, rank_);
    multiply(view(inputs_), view(span->axes), z);
    for (Index i = 0; i < inputs.rows; ++i) {
      for (Index j = 0; j < rank_; ++j) {
        const double x = z(i, j) * span->metric[j];
        points_(i, j) = std::min(std::max(x, span->low[j]), span->high[j]);
        excess_(i, j) = points_(i, j) == x ? 0 : x - points_(i, j);
      }
    }
  }

  /// d log(Gaussians) / d x_j at point i, whose Gaussians are in `values_`.
  const RowVector<double>& log_slopes(Index i, Index j) noexcept {
    const double* const centres = view(branch_->gaussians.centres).row(j);
    combine_values(centres, factors_.data(), centres, pull_.data(), pull_.size(),
                   [x = points_(i, j)]<class Packet>(Packet centre, Packet factor, Packet) {
                     return simd::pmul(simd::padd(factor, factor), simd::psub(simd::pset1<Packet>(x), centre));
                   });
    centre_pull();
    return pull_;
  }

  /// Normalised Gaussians sum to 1, so their slopes sum to 0.
  void centre_pull() noexcept {
    if (branch_->gaussians.normalised) subtract(pull_, dot(values_.data(), pull_.data(), pull_.size()));
  }
  EIGEN_ALWAYS_INLINE static void multiply_by(const double* from, const RowVector<double>& factors,
                                              double* to) noexcept {
    combine_values(from, factors.data(), from, to, factors.size(),
                   [](auto a, auto b, auto) { return simd::pmul(a, b); });
  }
  static void subtract(RowVector<double>& values, double amount) noexcept {
    double* const all = values.data();
    combine_values(all, all, all, all, values.size(), [=]<class Packet>(Packet value, Packet, Packet) {
      return simd::psub(value, simd::pset1<Packet>(amount));
    });
  }

  const RbonBranch* branch_;
  Index rank_;
  RowVector<double> factors_;
  Matrix<double> inputs_, features_, points_, excess_, coefficients_;
  /// Per Gaussian: its value at the nearest point in the box, and the factor that continues it from there.
  RowVector<double> values_, growth_, pull_;
  RowVector<double> distances_;
  Matrix<double> feature_slopes_, slopes_, jacobian_;
};

}  // namespace oplearn
