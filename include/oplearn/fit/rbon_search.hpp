// Chooses the settings of the default RBON by leave-one-out error: first the best linear model, then Gaussians on top
// of it if they are clearly better, then a metric that stresses the directions in which the operator bends.
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "oplearn/fit/rbon_options.hpp"
#include "oplearn/fit/rbon_span.hpp"
#include "oplearn/fit/rbon_validation.hpp"
#include "oplearn/math/simplex_search.hpp"

namespace oplearn::detail {

struct SearchRules {
  Index centre_limit;
  bool normalised;
  double exact;  ///< an error this small is rounding, and ends the search
  RbonProgress& progress;
};

/// The metric weights each coordinate by its importance to the given power.
inline Vector<double> search_point(double log2_width, double log10_ridge, double log10_linear_share, double power) {
  Vector<double> point(4);
  point << log2_width, log10_ridge, log10_linear_share, power;
  return point;
}

/// Keeps the best of the settings that it tries. The linear share is ridge / linear ridge.
class GaussianSearch {
 public:
  GaussianSearch(SearchData data, RowVector<double> importance, const SearchRules& rules)
      : data_(std::move(data)),
        importance_(std::move(importance)),
        deviations_(column_sizes(data_.coordinates)),
        linear_kernel_(gram_matrix(transpose_of(data_.coordinates))),
        rules_(rules) {}

  const RbonSettings& best() const { return best_; }
  const Vector<double>& best_point() const { return best_point_; }

  void scan() {
    for (int width = -5; width <= 3; ++width) {
      for (const double ridge : {-12.0, -8.0, -5.0, -3.0, -1.0}) cost(search_point(width, ridge, -1, 0));
    }
    // Where the operator is nearly linear, the linear terms must be much freer than the Gaussians.
    for (const double width : {-2.0, 0.0, 2.0}) {
      for (const double ridge : {-8.0, -4.0, -1.0}) cost(search_point(width, ridge, 4, 0));
    }
    refine(Vector<double>(best_point_), search_point(0.7, 1.5, 1.5, 0.4), 90);
  }

  void refine(const Vector<double>& start, const Vector<double>& steps, Index evaluations) {
    simplex_search([&](const Vector<double>& point) { return cost(point); }, start, steps, evaluations, 0.003);
  }

 private:
  double cost(const Vector<double>& point) {
    if (rules_.progress.cancelled()) return infinity<>;
    const double linear_share = std::pow(10, std::clamp(point[2], -6.0, 10.0));
    const double power = std::clamp(point[3], -1.0, 1.0);
    RbonSettings trial{.width = std::exp2(std::clamp(point[0], -8.0, 5.0)),
                       .ridge = std::max(std::pow(10, std::min(point[1], 3.0)), 1e-13 * (1 + linear_share)),
                       .metric = importance_.unaryExpr([&](double value) { return std::pow(value, power); })};
    trial.linear_ridge = trial.ridge / linear_share;
    trial.metric /= trial.metric.cwiseProduct(deviations_).norm();
    Matrix<double> kernel = gaussian_kernel(trial);
    kernel += linear_share * linear_kernel_;
    trial.errors = KernelRegression(std::move(kernel), trial.ridge, data_).errors;
    const double error = trial.error();
    if (error < best_.error()) {
      best_ = std::move(trial);
      best_point_ = search_point(std::log2(best_.width), std::log10(best_.ridge), std::log10(linear_share), power);
    }
    rules_.progress.advance(data_.size() > 300 ? 0.02 : 0.003, error);
    return std::log(error);
  }

  Matrix<double> gaussian_kernel(const RbonSettings& trial) const {
    const Matrix<double> points = scaled_columns(data_.coordinates, trial.metric);
    if (!rules_.normalised && rules_.centre_limit >= data_.size()) {
      return gaussians_of(squared_distances(points, transpose_of(points)), trial.width);
    }
    const PivotedCholesky centres = pick_centres(points, trial.width, trial.ridge / static_cast<double>(points.rows()),
                                                 rules_.centre_limit, Matrix<double>(points.rows(), 0));
    Matrix<double> by_point(points.rows(), centres.factor().cols);
    for (Index i = 0; i < points.rows(); ++i) {
      copy_values(centres.factor().row(i), view(by_point).row(centres.order()[i]), by_point.cols());
    }
    Matrix<double> factor = transpose_of(by_point);
    if (rules_.normalised) {
      const Matrix<double> distances = squared_distances(rows_of(points, centres.pivots()), transpose_of(points));
      const RowVector<double> sums = column_sums(gaussians_of(distances, trial.width));
      factor = scaled_columns(std::move(factor), sums.cwiseMax(1e-100).cwiseInverse());
    }
    return gram_matrix(factor);
  }

  SearchData data_;
  RowVector<double> importance_, deviations_;
  Matrix<double> linear_kernel_;
  const SearchRules& rules_;
  RbonSettings best_;
  Vector<double> best_point_ = search_point(0, -1, -1, 0);
};

/// Gradients in the coordinates, one a row, of the Gaussian part of a fit to `data`, less their mean: they span the
/// directions in which the fit is not linear. Each is that of a random combination of the outputs at one function.
inline Matrix<double> bending_gradients(const SearchData& data, const RbonSettings& settings) {
  constexpr Index draws = 6;
  const Index count = data.size();
  const Matrix<double> points = scaled_columns(data.coordinates, settings.metric);
  const Matrix<double> gaussians = gaussians_of(squared_distances(points, transpose_of(points)), settings.width);
  const Matrix<double> kernel =
      gaussians + settings.ridge / settings.linear_ridge * gram_matrix(transpose_of(data.coordinates));
  const Matrix<double> coefficients = KernelRegression(kernel, settings.ridge, data).coefficients;
  if (coefficients.size() == 0) return {};

  // At x_j the gradient is sum_i coefficient_i gaussian_ij (x_i - x_j), up to a factor.
  const Matrix<double> outputs = transpose_of(coefficients);
  const Matrix<double> shares = scaled_columns(outputs, column_sums(gaussians)) - product(outputs, gaussians);
  const Matrix<double> mean_jacobian = product(shares, points) / static_cast<double>(count);
  Matrix<double> gradients(draws * count, points.cols());
  Random random(0);
  for (Index draw = 0; draw < draws; ++draw) {
    const Matrix<double> combinations = random.normal_matrix(count, outputs.rows());
    Matrix<double> terms = product(combinations, outputs).cwiseProduct(gaussians);
    for (Index j = 0; j < count; ++j) terms(j, j) -= terms.row(j).sum();
    gradients.middleRows(draw * count, count) = product(terms, points) - product(combinations, mean_jacobian);
  }
  gradients = scaled_columns(std::move(gradients), settings.metric);
  return gradients / std::max(gradients.norm(), 1e-300);
}

struct RbonChoice {
  PrincipalInputs inputs;
  RbonSettings settings;
};

/// Turns the axes towards the directions of bending, for as long as that helps. The directions are learnt on three
/// quarters of the functions and judged on the others, as their own leave-one-out errors would flatter them.
inline void learn_metric(RbonChoice& choice, SearchData data, Vector<double> point, const SearchRules& rules) {
  const Index rank = data.coordinates.cols();
  const Index learners = data.size() * 3 / 4;
  if (rank < 2 || rank > rotation_limit || data.size() < 40) return;
  point[3] = 0.3;
  for (int round = 0; round < 4 && !rules.progress.cancelled(); ++round) {
    const Matrix<double> gradients = bending_gradients(data.head(learners), choice.settings);
    if (gradients.size() == 0) return;
    const Matrix<double> rotation = transpose_of(principal_axes(gram_matrix(gradients)));
    const RowVector<double> importance = column_sums(product(gradients, rotation).cwiseAbs2()).cwiseMax(1e-14);
    data.coordinates = product(data.coordinates, rotation);
    GaussianSearch search(data, importance, rules);
    search.refine(point, search_point(-0.5, -1.5, 1.5, 0.15), data.size() > 300 ? 18 : 60);
    RbonSettings trial = search.best();
    if (trial.errors.size() == 0) return;
    trial.errors = search.best().errors.tail(data.size() - learners);
    if (!trial.clearly_beats(choice.settings, 0.9)) return;
    choice.inputs.rotate(rotation);
    choice.settings = std::move(trial);
    point = search.best_point();
  }
}

/// `sample` lists the rows of the inputs whose targets and weights are in `data`.
inline RbonChoice choose_settings(PrincipalInputs inputs, const std::vector<Index>& sample, SearchData data,
                                  const SearchRules& rules) {
  data.coordinates = rows_of(inputs.coordinates, sample);
  RbonChoice choice{std::move(inputs), best_linear_settings(data)};
  rules.progress.advance(0, choice.settings.error());
  if (choice.settings.error() < rules.exact || data.size() < 4 || data.coordinates.norm() == 0) return choice;

  // A broad search on a few functions, where a trial costs little, and then a local one on all. The floor keeps a
  // negative power from blowing up axes that hold only noise.
  const RowVector<double> deviations = column_sizes(data.coordinates).cwiseMax(1e-3);
  GaussianSearch broad(data.head(std::min<Index>(data.size(), 300)), deviations, rules);
  broad.scan();
  GaussianSearch local(data, deviations, rules);
  if (data.size() > 300) local.refine(broad.best_point(), search_point(-0.4, -1, -1, 0.25), 35);
  const GaussianSearch& search = data.size() > 300 ? local : broad;
  if (!search.best().clearly_beats(choice.settings)) return choice;
  choice.settings = search.best();
  learn_metric(choice, std::move(data), search.best_point(), rules);
  return choice;
}

inline RbonChoice choose_rbon(const Matrix<double>& inputs, const OperatorLayout& layout,
                              const std::vector<Index>& sample, const SearchData& data, const SearchRules& rules) {
  RbonChoice choice = choose_settings({inputs, layout, false}, sample, data, rules);
  // Sensors of very different sizes may be in different units, or the small ones may hold only noise.
  if (choice.settings.error() < rules.exact || choice.inputs.imbalance < 5 || rules.progress.cancelled()) return choice;
  PrincipalInputs balanced(inputs, layout, true);
  if (balanced.coordinates.cols() < 2) return choice;
  RbonChoice other = choose_settings(std::move(balanced), sample, data, rules);
  return std::move(other.settings.clearly_beats(choice.settings, 0.8) ? other : choice);
}

}  // namespace oplearn::detail
