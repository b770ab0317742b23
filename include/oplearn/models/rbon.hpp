// Radial basis operator networks, fitted the paper's way or the default way: output = branch(input) * basis.
// The paper's trunk and last linear map are both linear in the branch's Gaussians, so fitting folds them into the
// basis, whose rows are functions on the training queries and are interpolated to any others.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "oplearn/core/make_as.hpp"
#include "oplearn/math/interpolation.hpp"
#include "oplearn/models/operator_model.hpp"
#include "oplearn/models/rbon_branch.hpp"

namespace oplearn {

enum class RbonVariant {
  rbon,
  nrbon,  ///< the Gaussians are divided by their sum
  frbon,  ///< fitted in the frequency domain
};
constexpr auto names_of(RbonVariant) { return std::array{"rbon", "nrbon", "frbon"}; }

/// The settings of the default fit, and all that `update` needs of the functions seen so far.
struct RbonMemory {
  Index functions = 0;
  Index centre_limit = 0;
  double width = 1;  ///< of every Gaussian
  double ridge = 1;
  double linear_ridge = 1;
  double error = 0;  ///< the mean relative leave-one-out error when the settings were chosen
  RowVector<double> channel_scales;
  /// Upper triangles, row by row: the Cholesky factor of the Gaussians at their centres, and the normal equations.
  Vector<double> kernel_factor, normal_matrix;

  static void fields(auto& self, auto&& field) {
    field("functions", self.functions);
    field("centre_limit", self.centre_limit);
    field("width", self.width);
    field("ridge", self.ridge);
    field("linear_ridge", self.linear_ridge);
    field("error", self.error);
    field("channel_scales", self.channel_scales);
    field("kernel_factor", self.kernel_factor);
    field("normal_matrix", self.normal_matrix);
  }
};

inline constexpr Index rbon_centre_limit = 10000;

template <class Scalar>
struct RbonParameters {
  RbonBranch branch;
  Matrix<Scalar> basis;  ///< coefficients x (points * channels)
  Shape degrees;         ///< of the interpolation between the training queries
  Index trunk_size = 0;  ///< the paper's N; 0 for the default fit
  std::optional<RbonMemory> memory;

  static void fields(auto& self, auto&& field) {
    field("branch", self.branch);
    field("basis", self.basis);
    field("degrees", self.degrees);
    field("trunk_size", self.trunk_size);
    field("memory", self.memory);
  }
};

template <class Scalar>
class Rbon final : public OperatorKind<Scalar> {
 public:
  /// Checks every size, as the parameters may come from a file. Empty `degrees` are chosen here.
  Rbon(RbonVariant variant, Sampling<Scalar> training, RbonParameters<Scalar> parameters)
      : variant_(variant),
        training_(checked(std::move(training))),
        parameters_(std::move(parameters)),
        interpolator_(training_.queries.template cast<double>()) {
    const auto& [branch, basis, degrees, trunk_size, memory] = parameters_;
    branch.check(training_.layout.sensors());
    require(basis.rows() == branch.mixing.cols() && basis.cols() == training_.output_size(),
            "the size of the output basis does not agree with the branch and the queries");
    require_finite_rows("output basis functions", basis);
    if (degrees.empty()) {
      Matrix<double> scratch;
      parameters_.degrees = interpolator_.choose_degrees(
          training_.queries.template cast<double>(),
          in_double(view(basis).middle_rows(0, std::min<Index>(basis.rows(), 16)), scratch), training_.layout.channels,
          memory ? 0.03 * memory->error : 0);
    }
    interpolator_.check(degrees);
    if (!memory) return;
    const auto triangle = [](Index n) { return n * (n + 1) / 2; };
    require(branch.span && memory->kernel_factor.size() == triangle(branch.gaussians.size()) &&
                memory->normal_matrix.size() == triangle(branch.features()) &&
                memory->channel_scales.size() == training_.layout.channels && memory->functions > 0 &&
                memory->functions < Index{1} << 60 && memory->width > 0 && memory->ridge > 0 &&
                memory->linear_ridge > 0 && memory->error >= 0 && memory->centre_limit >= branch.gaussians.size() &&
                memory->centre_limit <= rbon_centre_limit,
            "the state for updates does not agree with the branch");
  }

  static std::shared_ptr<const Rbon> from_record(const Record& record) {
    return std::make_shared<const Rbon>(record.get<RbonVariant>("kind"), record.get<Sampling<Scalar>>("training"),
                                        record.get<RbonParameters<Scalar>>(""));
  }
  Record to_record() const override {
    Record record;
    record.put("", parameters_);
    return record;
  }

  RbonVariant variant() const { return variant_; }
  const RbonParameters<Scalar>& parameters() const { return parameters_; }
  std::string name() const override { return std::string(name_of(variant_)); }
  const Sampling<Scalar>& training() const override { return training_; }

  Facts facts() const override {
    const auto& [branch, basis, degrees, trunk_size, memory] = parameters_;
    Facts facts{{"method", memory ? "default" : "paper"}, {"branch size", text(branch.gaussians.size())}};
    if (memory) {
      facts.emplace_back("linear terms", text(branch.linear_terms()));
      facts.emplace_back("functions seen", text(memory->functions));
    } else {
      facts.emplace_back("trunk size", text(trunk_size));
    }
    facts.emplace_back("parameters",
                       text(branch.gaussians.centres.size() + branch.gaussians.size() + branch.mixing.size() +
                            basis.size() + (branch.span ? branch.span->axes.size() : 0)));
    facts.emplace_back("basis functions", text(basis.rows()));
    facts.emplace_back("interpolation degrees", join(degrees));
    return facts;
  }

  std::unique_ptr<OperatorPredictor<Scalar>> predictor(const Sampling<Scalar>& sampling,
                                                       bool derivatives) const override {
    return make_as<OperatorPredictor<Scalar>, Predictor>(*this, sampling.queries, derivatives);
  }

 private:
  class Predictor final : public OperatorPredictor<Scalar> {
   public:
    Predictor(const Rbon& model, const Matrix<Scalar>& queries, bool derivatives)
        : owner_(model.shared_from_this()),
          branch_(model.parameters_.branch, model.training_.layout.sensors(), derivatives),
          basis_(view(model.parameters_.basis)),
          sensors_(model.training_.layout.sensors()),
          coefficients_(model.parameters_.basis.size() > cached_values ? 256 : BranchEvaluator::batch, basis_.rows) {
      const bool known = queries.rows() == model.training_.queries.rows() && queries == model.training_.queries;
      if (known && !derivatives) return;
      tables_ = std::make_shared<const std::vector<Matrix<Scalar>>>(model.interpolated_basis(queries, derivatives));
      if (!known) basis_ = view(tables_->front());
      if (!derivatives) return;
      slopes_.resize(basis_.rows, sensors_);
      row_.resize(1, basis_.cols);
    }

    std::unique_ptr<OperatorPredictor<Scalar>> clone() const override {
      return make_as<OperatorPredictor<Scalar>, Predictor>(*this);
    }

    void predict(View<const Scalar> inputs, View<Scalar> outputs) noexcept override {
      for (Index first = 0; first < inputs.rows; first += coefficients_.rows()) {
        const Index count = std::min(coefficients_.rows(), inputs.rows - first);
        combine(coefficients(inputs.middle_rows(first, count)), outputs.middle_rows(first, count));
      }
    }

    void input_jacobian(const Scalar* input, View<Scalar> jacobian) noexcept override {
      const View<const double> slopes = branch_.jacobian(input);
      for (Index k = 0; k < slopes.cols; ++k) {
        for (Index s = 0; s < sensors_; ++s) slopes_(k, s) = static_cast<Scalar>(slopes(s, k));
      }
      multiply(transposed(basis_), view(slopes_), jacobian);
    }

    void query_gradient(const Scalar* input, View<Scalar> gradient) noexcept override {
      const View<Scalar> weights = coefficients({input, 1, sensors_});
      for (Index a = 0; a < gradient.cols; ++a) {
        multiply(weights, view((*tables_)[1 + a]), view(row_));
        for (Index i = 0; i < row_.cols(); ++i) gradient(i, a) = row_(0, i);
      }
    }

    Scalar novelty(const Scalar* input) noexcept override { return static_cast<Scalar>(branch_.novelty(input)); }

   private:
    static constexpr Index cached_values = 1 << 19;

    /// A basis that does not stay in cache is read once for many rows, or else along a few of its rows at a time.
    void combine(View<Scalar> weights, View<Scalar> outputs) const noexcept {
      if (basis_.rows * basis_.cols <= cached_values) return multiply(weights, basis_, outputs);
      const bool many = outputs.rows >= 24;
      const Index width = many ? 192 : 1024, depth = many ? basis_.rows : 16;
      for (Index j = 0; j < outputs.cols; j += width) {
        const View<Scalar> part = outputs.middle_cols(j, std::min(width, outputs.cols - j));
        copy_entries({}, part);
        for (Index k = 0; k < basis_.rows; k += depth) {
          const View<const Scalar> some =
              basis_.middle_rows(k, std::min(depth, basis_.rows - k)).middle_cols(j, part.cols);
          const LeftFactor<Scalar> left = weights.middle_cols(k, some.rows);
          many ? add_packed_product(left, some, part) : multiply_add(left, some, part);
        }
      }
    }

    View<Scalar> coefficients(View<const Scalar> inputs) noexcept {
      for (Index first = 0; first < inputs.rows; first += BranchEvaluator::batch) {
        const Index count = std::min(BranchEvaluator::batch, inputs.rows - first);
        const View<const double> exact = branch_.coefficients(inputs.middle_rows(first, count));
        std::transform(exact.data, exact.row(exact.rows), view(coefficients_).row(first),
                       [](double c) { return static_cast<Scalar>(c); });
      }
      return view(coefficients_).middle_rows(0, inputs.rows);
    }

    std::shared_ptr<const OperatorKind<Scalar>> owner_;
    std::shared_ptr<const std::vector<Matrix<Scalar>>> tables_;
    BranchEvaluator branch_;
    View<const Scalar> basis_;
    Index sensors_;
    Matrix<Scalar> coefficients_, slopes_, row_;
  };

  static Sampling<Scalar> checked(Sampling<Scalar> sampling) {
    sampling.check();
    return sampling;
  }

  /// The basis at the queries and, if asked, its derivative along each coordinate.
  std::vector<Matrix<Scalar>> interpolated_basis(const Matrix<Scalar>& queries, bool derivatives) const {
    const Index rank = parameters_.basis.rows();
    const Index channels = training_.layout.channels;
    Matrix<Scalar> columns(parameters_.basis.cols(), rank);
    transpose(view(parameters_.basis), view(columns));
    const View<const Scalar> by_point{columns.data(), training_.queries.rows(), channels * rank};
    std::vector<Matrix<Scalar>> tables(derivatives ? 1 + queries.cols() : 1);
    for (auto& table : tables) table.resize(rank, queries.rows() * channels);
    parallel_blocks(queries.rows(), 256, [&](Index first, Index count) {
      const Matrix<double> points = queries.middleRows(first, count).template cast<double>();
      std::vector<Matrix<Scalar>> sums(tables.size(), Matrix<Scalar>::Zero(count, channels * rank));
      Stencil stencil;
      for (Index q = 0; q < count; ++q) {
        interpolator_.stencil(view(points).row(q), parameters_.degrees, stencil);
        for (std::size_t t = 0; t < tables.size(); ++t) {
          for (std::size_t i = 0; i < stencil.points.size(); ++i) {
            add_multiple(static_cast<Scalar>(stencil.weights[i * (1 + points.cols()) + t]),
                         by_point.row(stencil.points[i]), view(sums[t]).row(q), by_point.cols);
          }
        }
      }
      for (std::size_t t = 0; t < tables.size(); ++t) {
        transpose({sums[t].data(), count * channels, rank},
                  view(tables[t]).middle_cols(first * channels, count * channels));
      }
    });
    return tables;
  }

  RbonVariant variant_;
  Sampling<Scalar> training_;
  RbonParameters<Scalar> parameters_;
  Interpolator interpolator_;
};

}  // namespace oplearn
