#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "oplearn/core/parallel.hpp"
#include "oplearn/data/forecast_scores.hpp"
#include "oplearn/data/forecasting.hpp"

namespace oplearn {
namespace detail {

/// Numbers without a sign have the order of their bits, and sorting a byte at a time mispredicts no comparisons.
inline void sort_sizes(std::vector<double>& sizes) {
  std::vector<double> sorted(sizes.size());
  for (int shift = 0; shift < 64; shift += 8) {
    const auto byte_of = [shift](double size) { return std::bit_cast<std::uint64_t>(size) >> shift & 255; };
    std::array<std::size_t, 257> starts{};
    for (const double size : sizes) ++starts[byte_of(size) + 1];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const double size : sizes) sorted[starts[byte_of(size)]++] = size;
    sizes.swap(sorted);
  }
}

}  // namespace detail

/// What a fit learnt about its own errors, from forecasts of rows that were not trained on.
struct HeldOut {
  ForecastScores scores;
  /// Absolute errors, increasing down each column; columns are those of a forecast. At most `rank_limit` evenly spaced
  /// ranks are kept, the largest among them.
  Matrix<double> sorted_errors;

  static constexpr Index rank_limit = 200;

  /// From the errors of each forecast, in rows.
  static HeldOut of(ForecastScores scores, const Matrix<double>& errors) {
    const Index count = errors.rows();
    HeldOut result{std::move(scores), Matrix<double>(std::min(count, rank_limit), errors.cols())};
    const Index kept = result.sorted_errors.rows();
    parallel_for(errors.cols(), [&](Index j) {
      std::vector<double> sizes(count);
      for (Index i = 0; i < count; ++i) sizes[i] = std::abs(errors(i, j));
      detail::sort_sizes(sizes);
      for (Index i = 0; i < kept; ++i) result.sorted_errors(i, j) = sizes[divide_up((i + 1) * count, kept) - 1];
    });
    return result;
  }

  /// The half-widths (horizon x outputs) of intervals that hold the outcome with this probability: the split
  /// conformal quantile of each step.
  Matrix<double> half_widths(double probability) const {
    require(probability > 0 && probability < 1, "the interval's probability is ", probability,
            " but must be between 0 and 1, such as 0.9");
    const auto count = static_cast<double>(scores.forecasts);
    const double level = probability * (count + 1) / count;
    require(level <= 1, "an interval of ", probability, " needs ", std::ceil(probability / (1 - probability)),
            " held-out forecasts and this model had ", scores.forecasts, "; fit on more rows or ask for less");
    const auto rank = static_cast<Index>(std::ceil(level * static_cast<double>(sorted_errors.rows()))) - 1;
    return Eigen::Map<const Matrix<double>>(&sorted_errors(rank, 0), scores.mse.rows(), scores.mse.cols());
  }

  void check(const WindowShape& shape) const {
    bool fits = scores.forecasts > 0 && std::ssize(scores.outputs) == shape.outputs && sorted_errors.rows() > 0 &&
                sorted_errors.cols() == shape.forecast_size();
    for (const Matrix<double>* table : {&scores.mse, &scores.persistence_mse, &scores.variance}) {
      fits = fits && table->rows() == shape.horizon && table->cols() == shape.outputs;
    }
    require(fits, "the held-out errors do not fit the model's horizon and outputs");
  }

  static void fields(auto& self, auto&& field) {
    field("scores", self.scores);
    field("sorted_errors", self.sorted_errors);
  }
};

}  // namespace oplearn
