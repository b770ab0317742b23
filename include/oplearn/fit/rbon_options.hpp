#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "oplearn/core/report.hpp"
#include "oplearn/models/rbon.hpp"

namespace oplearn {

/// How a cluster of points gives its Gaussian's spread.
enum class SpreadRule {
  deviations,  ///< the sum of the coordinates' standard deviations, as in the authors' code for real data
  scatter,     ///< spread^2 is half the sum of squared deviations, as in their code for complex data
  distance,    ///< the distance to the nearest other centre, after the paper's text
};
constexpr auto names_of(SpreadRule) { return std::array{"deviations", "scatter", "distance"}; }

/// Gaussians placed by hand.
struct GivenGaussians {
  Matrix<double> centres;  ///< one a row, in the units of the data; empty leaves them to k-means
  Vector<double> spreads;  ///< one per centre; empty leaves them to the spread rule
};

struct RbonOptions {
  RbonVariant variant = RbonVariant::rbon;
  /// The paper's algorithm as published, instead of the default, which is more accurate.
  bool paper = false;
  /// Gaussians on the inputs: the paper's M, or the most that the default may use. 0 chooses.
  Index branch_size = 0;

  // These are for the paper's algorithm only.
  Index trunk_size = 0;  ///< Gaussians on the queries, the paper's N; 0 chooses
  Index kmeans_starts = 10;
  /// Empty follows the authors: `scatter` for the branch on spectra and complex inputs, else `deviations`.
  std::optional<SpreadRule> spread_rule;
  GivenGaussians branch, trunk;

  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 uses all
  ProgressCallback progress;

  void check() const {
    require_range("branch_size", branch_size, 0, paper ? 1000 : rbon_centre_limit);
    require_range("trunk_size", trunk_size, 0, 1000);
    require_range("kmeans_starts", kmeans_starts, 1, 1000);
    require(
        paper || (trunk_size == 0 && !spread_rule && branch.centres.size() + trunk.centres.size() == 0),
        "a trunk size, a spread rule and given centres apply only to the paper's algorithm; choose it or drop them");
  }
};

/// Tells the caller of a fit how far it is, and remembers a request to stop.
class RbonProgress {
 public:
  RbonProgress(const RbonOptions& options, FitReport& report) : options_(&options), report_(&report) {}

  bool cancelled() const { return report_->stop_reason == StopReason::cancelled; }
  /// After each candidate, with its relative validation error. The number of candidates is not known beforehand, so
  /// each takes a share of the work that is left.
  void advance(double share, double error) {
    fraction_ += share * (1 - fraction_);
    least_ = std::min(least_, error);
    const Progress progress{fraction_, ++report_->iterations, missing<>, least_ * least_};
    report_->curve.push_back(progress);
    if (options_->progress && !cancelled() && !options_->progress(progress))
      report_->stop_reason = StopReason::cancelled;
  }

 private:
  const RbonOptions* options_;
  FitReport* report_;
  double fraction_ = 0;
  double least_ = infinity<>;
};

}  // namespace oplearn
