#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/math/short_rows.hpp"

namespace oplearn {

/// scaled = (value - mean) / scale, per channel.
template <class Scalar>
struct Scaler {
  RowVector<Scalar> mean;
  RowVector<Scalar> scale;

  /// The mean and standard deviation of each column, leaving out NaN. A column that is constant up to rounding gets
  /// its own size as the scale, so that its unit does not matter and noise in it is not blown up.
  static Scaler of_columns(ConstView<Scalar> values) {
    const std::vector<double> centre = averages(values, [](double value, Index) { return value; });
    const std::vector<double> variance =
        averages(values, [&](double value, Index j) { return (value - centre[j]) * (value - centre[j]); });
    const double rounding = std::max(4.0 * std::numeric_limits<Scalar>::epsilon(), 1e-10);
    Scaler scaler{RowVector<Scalar>(values.cols), RowVector<Scalar>(values.cols)};
    for (Index j = 0; j < values.cols; ++j) {
      const double spread = std::sqrt(variance[j]), size = std::abs(centre[j]);
      require(spread < std::numeric_limits<Scalar>::max(), "the values are too large to scale");
      scaler.mean[j] = static_cast<Scalar>(centre[j]);
      scaler.scale[j] = static_cast<Scalar>(spread > rounding * size ? spread : size == 0 ? 1 : size);
    }
    return scaler;
  }

  Index channels() const { return mean.size(); }

  /// These take `count` values that run through the channels again and again. `from` may be `to`.
  void apply(const Scalar* from, Scalar* to, Index count) const {
    for (Index i = 0; i < count; i += channels()) {
      standardise(from + i, mean.data(), scale.data(), to + i, channels());
    }
  }
  void undo(const Scalar* from, Scalar* to, Index count) const {
    for (Index i = 0; i < count; i += channels()) {
      multiply_values(from + i, scale.data(), mean.data(), to + i, channels());
    }
  }

  /// For `count` samples side by side, which then go through vector registers together.
  Scaler repeated(Index count) const {
    Scaler longer{RowVector<Scalar>(count * channels()), RowVector<Scalar>(count * channels())};
    for (Index i = 0; i < longer.channels(); ++i) {
      longer.mean[i] = mean[i % channels()];
      longer.scale[i] = scale[i % channels()];
    }
    return longer;
  }

  Scaler head(Index count) const { return {mean.head(count), scale.head(count)}; }

  /// For one that was read from a file.
  void check(Index expected_channels) const {
    require(mean.size() == expected_channels && scale.size() == expected_channels && entries_finite(mean) &&
                entries_finite(scale) &&
                std::all_of(scale.data(), scale.data() + scale.size(), [](Scalar s) { return s > 0; }),
            "a scaler does not fit the model's channels");
  }

  static void fields(auto& self, auto&& field) {
    field("mean", self.mean);
    field("scale", self.scale);
  }

 private:
  /// Of term(value, column) in each column, leaving out NaN.
  template <class Term>
  static std::vector<double> averages(ConstView<Scalar> values, const Term& term) {
    constexpr Index tile = 128;  // rows, which stay in cache while one column after another is summed
    const Index piece = tile * divide_up(std::max(values.rows / 16, (1 << 17) / (values.cols + 1)) + 1, tile);
    std::vector<std::pair<double, Index>> parts(divide_up(values.rows, piece) * values.cols);
    parallel_blocks(values.rows, piece, [&](Index start, Index rows) {
      std::vector<std::pair<double, Index>> sums(values.cols);
      for (Index first = start; first < start + rows; first += tile) {
        for (Index j = 0; j < values.cols; ++j) {
          auto [sum, count] = sums[j];
          for (Index i = first; i < std::min(first + tile, start + rows); ++i) {
            if (std::isnan(values(i, j))) continue;
            sum += term(values(i, j), j);
            ++count;
          }
          sums[j] = {sum, count};
        }
      }
      std::copy(sums.begin(), sums.end(), parts.begin() + start / piece * values.cols);
    });
    std::vector<double> means(values.cols);
    for (Index j = 0; j < values.cols; ++j) {
      Index count = 0;
      for (Index i = j; i < std::ssize(parts); i += values.cols) {
        means[j] += parts[i].first;
        count += parts[i].second;
      }
      means[j] /= static_cast<double>(std::max<Index>(count, 1));
    }
    return means;
  }
};

}  // namespace oplearn
