#pragma once

#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

#include "oplearn/core/error.hpp"
#include "oplearn/core/types.hpp"

namespace oplearn {

/// Errors per step ahead (rows) and output (columns), in physical units, beside those of persistence: the forecast
/// that nothing changes.
struct ForecastScores {
  std::vector<std::string> outputs;
  Index forecasts = 0;
  Matrix<double> mse;
  Matrix<double> persistence_mse;
  Matrix<double> variance;  ///< of the measurements

  /// NaN where the measurements are constant.
  Matrix<double> r2() const { return explained(mse); }
  Matrix<double> persistence_r2() const { return explained(persistence_mse); }

  static void fields(auto& self, auto&& field) {
    field("outputs", self.outputs);
    field("forecasts", self.forecasts);
    field("mse", self.mse);
    field("persistence_mse", self.persistence_mse);
    field("variance", self.variance);
  }

 private:
  Matrix<double> explained(const Matrix<double>& error) const {
    return (variance.array() > 0).select(1 - error.array() / variance.array(), missing<>);
  }
};

/// A table per output. Of a long horizon it shows a dozen steps; the mean is over all.
inline std::ostream& operator<<(std::ostream& stream, const ForecastScores& scores) {
  const Matrix<double> r2 = scores.r2();
  const Matrix<double> persistence_r2 = scores.persistence_r2();
  const auto line = [&](const auto& step, const auto& a, const auto& b, const auto& c, const auto& d) {
    stream << text(std::setprecision(4), std::setw(6), step, std::setw(12), a, std::setw(12), b, std::setw(18), c,
                   std::setw(17), d, '\n');
  };
  const Index steps = scores.mse.rows();
  for (Index j = 0; j < scores.mse.cols(); ++j) {
    stream << scores.outputs[j] << ", " << scores.forecasts << " forecasts\n";
    line("step", "MSE", "R2", "persistence MSE", "persistence R2");
    for (Index k = 0; k < steps; ++k) {
      if (steps > 24 && k > 0 && k + 1 < steps && (k + 1) % divide_up(steps, 12) != 0) continue;
      line(k + 1, scores.mse(k, j), r2(k, j), scores.persistence_mse(k, j), persistence_r2(k, j));
    }
    line("mean", scores.mse.col(j).mean(), r2.col(j).mean(), scores.persistence_mse.col(j).mean(),
         persistence_r2.col(j).mean());
  }
  return stream;
}

}  // namespace oplearn
