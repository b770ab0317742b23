#pragma once

#include <cmath>

#include "oplearn/core/error.hpp"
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
    using Sums = Eigen::Array<double, 1, Eigen::Dynamic>;
    const auto average = [&](const auto& term) {
      Sums sum = Sums::Zero(values.cols);
      Sums count = sum;
      for (Index i = 0; i < values.rows; ++i) {
        for (Index j = 0; j < values.cols; ++j) {
          const bool present = !std::isnan(values(i, j));
          sum(j) += present ? term(values(i, j), j) : 0;
          count(j) += present;
        }
      }
      return Sums(sum / count.max(1));
    };
    const Sums centre = average([](double value, Index) { return value; });
    Sums spread = average([&](double value, Index j) { return (value - centre(j)) * (value - centre(j)); }).sqrt();
    const double rounding = std::max(4.0 * std::numeric_limits<Scalar>::epsilon(), 1e-10);
    for (Index j = 0; j < values.cols; ++j) {
      require(spread(j) < std::numeric_limits<Scalar>::max(), "the values are too large to scale");
      if (spread(j) <= rounding * std::abs(centre(j))) spread(j) = centre(j) == 0 ? 1 : std::abs(centre(j));
    }
    return {centre.cast<Scalar>(), spread.cast<Scalar>()};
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
};

}  // namespace oplearn
