// Fits the DeepONet, the MLP and the linear model to arrays.
#pragma once

#include <iomanip>
#include <utility>
#include <vector>

#include "oplearn/fit/mlp_regression.hpp"
#include "oplearn/fit/output_modes.hpp"

namespace oplearn {

/// What a DeepONet's coefficients multiply.
enum class Basis {
  automatic,  ///< a trunk, unless in a fit of two steps it cannot follow the outputs' modes
  trunk,
  pod,  ///< the principal modes of the training outputs, interpolated to other queries
};
constexpr auto names_of(Basis) { return std::array{"auto", "trunk", "pod"}; }

struct DeepONetOptions {
  /// Empty widths and a rank of 0 take defaults that suit the way of fitting.
  std::vector<Index> hidden;
  std::vector<Index> trunk_hidden;
  Index rank = 0;  ///< in a fit of two steps, the most that is used
  Activation activation = Activation::gelu;
  bool stacked = false;
  Basis basis = Basis::automatic;
  /// Train branch and trunk together, as published. Stacked branches, several input functions and functions with
  /// their own queries always do. Otherwise the fit has two steps: the branch to the coefficients of the outputs'
  /// principal modes and the trunk to those modes, each with its last layer solved for exactly.
  bool joint = false;
  double validation_fraction = 0.1;
  TrainOptions training{.iterations = 6000, .learning_rate = 3e-3, .batch_size = 32};
};

struct MlpOptions {
  std::vector<Index> hidden = {256, 256};
  Activation activation = Activation::gelu;
  double validation_fraction = 0.1;
  TrainOptions training{.iterations = 4000, .learning_rate = 3e-3, .batch_size = 32};
};

/// Ridge regression from all sensors to all outputs, with the ridge that has the least leave-one-out error.
struct LinearOptions {
  Index rank = 1024;  ///< the most output modes
  std::uint64_t seed = 0;
  int threads = 0;  ///< 0 means all
};

namespace detail {

/// From the scaled sensors to these targets.
template <class Scalar>
RegressionData<Scalar> branch_regression(const ArrayTraining<Scalar>& training, Matrix<double> targets) {
  const Matrix<Scalar>& inputs = training.data.inputs;
  RegressionData<Scalar> rows{Matrix<Scalar>(inputs.rows(), inputs.cols()), std::move(targets),
                              Vector<double>(inputs.rows()), training.held_out};
  for (Index i = 0; i < inputs.rows(); ++i) {
    training.parts.inputs.apply(view(inputs).row(training.order[i]), view(rows.inputs).row(i), inputs.cols());
    rows.weights[i] = training.weights[training.order[i]];
  }
  return rows;
}

/// The parameters of a perceptron from the sensors to the modes' coefficients or, with `unfold`, to the outputs.
template <class Scalar>
Vector<Scalar> fit_branch(const ArrayTraining<Scalar>& training, const OutputModes& modes, bool unfold,
                          const TrainOptions& options, FitReport& report) {
  const DeepONetArchitecture& architecture = training.parts.dense->architecture;
  const RegressionData<Scalar> rows = branch_regression(training, modes.coefficients);
  MlpFit<Scalar> branch =
      MlpRegression<Scalar>(rows, architecture.hidden, architecture.activation).run(options, report);
  report.training_samples = rows.inputs.rows();
  report.training_loss += modes.lost;
  report.validation_loss += modes.lost;
  if (unfold) branch.last.solution = product(branch.last.solution, modes.basis);
  return branch.parameters();
}

/// The parameters of a trunk whose values are the modes. Its losses in the report are those that it causes in the
/// outputs, and its validation is at points left out.
template <class Scalar>
Vector<Scalar> fit_trunk(const ArrayTraining<Scalar>& training, const OutputModes& modes, TrainOptions options,
                         FitReport& report) {
  const DenseDesign<Scalar>& design = *training.parts.dense;
  const Matrix<Scalar>& queries = training.data.queries;
  const Index rank = modes.basis.rows();
  const RowVector<double> sizes =
      column_sizes(modes.coefficients).cwiseMax(1e-30) * std::sqrt(static_cast<double>(rank));
  const RowVector<double> factors = sizes.replicate(1, training.data.layout.channels);
  const Matrix<double> by_value = transpose_of(modes.basis);
  RegressionData<Scalar> rows{Matrix<Scalar>(queries.rows(), queries.cols()),
                              Matrix<double>(queries.rows(), factors.size()), Vector<double>::Ones(queries.rows()),
                              std::min<Index>(queries.rows() / 10, 256)};
  const std::vector<Index> order = Random(options.seed, 4).permutation(queries.rows());
  for (Index i = 0; i < queries.rows(); ++i) {
    design.coordinates->apply(view(queries).row(order[i]), view(rows.inputs).row(i), queries.cols());
    rows.targets.row(i) =
        RowVector<double>::Map(by_value.data() + order[i] * factors.size(), factors.size()).cwiseProduct(factors);
  }
  options.batch_size *= 8;  // points are many, and each is cheap
  MlpFit<Scalar> trunk = MlpRegression<Scalar>(rows, design.architecture.trunk_hidden, design.architecture.activation)
                             .run(options, report);
  trunk.last.solution = scaled_columns(std::move(trunk.last.solution), factors.cwiseInverse());
  return trunk.parameters();
}

/// Lays out a DeepONet's parameters, with no bias.
template <class Scalar>
Vector<Scalar> joined_parameters(const Vector<Scalar>& trunk, const Vector<Scalar>& branch, Index channels) {
  Vector<Scalar> parameters = Vector<Scalar>::Zero(trunk.size() + branch.size() + channels);
  parameters.head(trunk.size()) = trunk;
  parameters.segment(trunk.size(), branch.size()) = branch;
  return parameters;
}

template <class Scalar>
void use_modes_as_basis(DenseDesign<Scalar>& design, const OutputModes& modes) {
  design.coordinates.reset();
  design.basis = transpose_of(modes.basis).cast<Scalar>();
  design.architecture.rank = modes.basis.rows();
}

inline constexpr double mode_tolerance = 1e-7;

template <class Scalar>
FitReport fit_in_two_steps(ArrayTraining<Scalar>& training, const DeepONetOptions& options) {
  DenseDesign<Scalar>& design = *training.parts.dense;
  const OutputModes modes = output_modes(training, design.architecture.rank, mode_tolerance);
  design.architecture.rank = modes.basis.rows();
  design.architecture.activate_trunk = false;
  FitReport report;
  const Vector<Scalar> branch = fit_branch(training, modes, false, options.training, report);
  Vector<Scalar> trunk;
  bool pod = options.basis == Basis::pod;
  if (!pod) {
    TrainOptions trunk_options = options.training;
    if (options.basis == Basis::automatic || report.stop_reason == StopReason::cancelled) trunk_options.iterations = 0;
    trunk_options.progress = at_fraction(1, options.training.progress);
    FitReport trunk_report;
    trunk = fit_trunk(training, modes, trunk_options, trunk_report);
    if (trunk_report.stop_reason == StopReason::cancelled) report.stop_reason = StopReason::cancelled;
    pod =
        options.basis == Basis::automatic && trunk_report.validation_loss > std::max(1e-6, report.validation_loss / 4);
    if (pod)
      report.notes.emplace_back("a trunk would have raised the error, so the basis is the outputs' principal modes");
    if (!pod) report.training_loss += trunk_report.training_loss;
    if (!pod) report.validation_loss += trunk_report.validation_loss;
  }
  if (pod) use_modes_as_basis(design, modes);
  training.parts.parameters = joined_parameters(pod ? Vector<Scalar>() : trunk, branch, training.data.layout.channels);
  return report;
}

template <class Scalar>
void start_dense_fit(ArrayTraining<Scalar>& training, DenseKind kind, DeepONetArchitecture architecture) {
  training.parts.dense = {kind, std::move(architecture)};
  training.choose_scalers(cycle(training.data.inputs.cols(), training.data.inputs.cols()));
}

}  // namespace detail

template <class Scalar>
Fitted<OperatorModel<Scalar>> fit(const OperatorDataset<Scalar>& data, const DeepONetOptions& options) {
  detail::ArrayTraining<Scalar> training(data, options.validation_fraction, options.training);
  require_range("the rank", options.rank, 0, 1 << 12);
  if (options.basis == Basis::pod) detail::require_shared_queries(data, "a POD basis");
  const bool joint = options.joint || options.stacked || data.has_own_queries() || data.layout.input_shapes.size() > 1;
  using Widths = std::vector<Index>;
  const Widths branch = options.stacked ? Widths{16} : joint ? Widths{64, 64} : Widths{128, 256};
  const Widths trunk = joint ? Widths{64, 64} : Widths{256};
  detail::start_dense_fit(training, DenseKind::deeponet,
                          {.hidden = options.hidden.empty() ? branch : options.hidden,
                           .trunk_hidden = options.trunk_hidden.empty() ? trunk : options.trunk_hidden,
                           .rank = options.rank > 0 ? options.rank
                                   : joint          ? 32
                                                    : 64,
                           .activation = options.activation,
                           .stacked = options.stacked});
  DenseDesign<Scalar>& design = *training.parts.dense;
  design.coordinates = Scaler<Scalar>::of_columns(view(data.queries));
  design.coordinates->scale *= Scalar(std::sqrt(3.0));  // evenly spread points then run from -1 to 1
  if (!joint) return training.finish(detail::fit_in_two_steps(training, options));
  if (options.basis == Basis::pod) {
    detail::use_modes_as_basis(design,
                               detail::output_modes(training, design.architecture.rank, detail::mode_tolerance));
  }
  return training.finish(training.train_network(training.place(), options.training));
}

/// The last layer's weights lie in the span of the training outputs, so the fit works on their modes' coefficients.
template <class Scalar>
Fitted<OperatorModel<Scalar>> fit(const OperatorDataset<Scalar>& data, const MlpOptions& options) {
  detail::ArrayTraining<Scalar> training(data, options.validation_fraction, options.training);
  detail::require_shared_queries(data, "mlp");
  require(!options.hidden.empty(), "mlp needs a hidden layer; without one, use linear");
  detail::start_dense_fit(training, DenseKind::mlp, {.hidden = options.hidden, .activation = options.activation});
  training.place();  // refuses sizes past the limits
  const auto modes = detail::output_modes(training, options.hidden.back() + 1, detail::mode_tolerance);
  FitReport report;
  training.parts.parameters = detail::fit_branch(training, modes, true, options.training, report);
  return training.finish(std::move(report));
}

template <class Scalar>
Fitted<OperatorModel<Scalar>> fit(const OperatorDataset<Scalar>& data, const LinearOptions& options) {
  detail::ArrayTraining<Scalar> training(data, 0, {.seed = options.seed, .threads = options.threads});
  detail::require_shared_queries(data, "linear");
  require_range("the rank", options.rank, 1, 1 << 14);
  require_range("the lesser of sensors and functions", std::min(data.inputs.rows(), data.inputs.cols()), 1, 10000);
  detail::start_dense_fit(training, DenseKind::linear, {.hidden = {}, .trunk_hidden = {}});
  const detail::RegressionData<Scalar> rows = detail::branch_regression(training, {});
  RowSpace space{rows.inputs.template cast<double>()};
  // A map of few sensors has few modes, though noise gives the outputs one for each function.
  const bool few = rows.inputs.cols() < std::min({options.rank, data.functions() / 2, data.outputs.cols() / 2});
  auto modes = few ? detail::reachable_modes(training, space.coordinates, 1e-13)
                   : detail::output_modes(training, options.rank, 1e-13);
  detail::use_modes_as_basis(*training.parts.dense, modes);

  // With more sensors than functions, the regression is on coordinates in the span of the inputs.
  const bool wide = rows.inputs.cols() > rows.inputs.rows();
  if (wide) space = row_space(std::move(space.coordinates), 1e-12, rows.inputs.rows());
  RidgeFit ridge = ridge_regression(std::move(space.coordinates), std::move(modes.coefficients), rows.weights, 1024,
                                    detail::smallest_ridge<Scalar>, modes.outside);
  if (wide) {
    Matrix<double> lift = padded(space.basis, space.basis.rows() + 1, space.basis.cols() + 1);
    lift(lift.rows() - 1, lift.cols() - 1) = 1;
    ridge.solution = transposed_product(view(lift), view(ridge.solution));
  }
  FitReport report{.training_samples = data.functions(),
                   .validation_samples = ridge.errors.size(),
                   .validation_loss = ridge.mean_square() + modes.lost};
  report.curve.push_back({1, 0, missing<>, report.validation_loss});
  const Vector<Scalar> branch = detail::MlpFit<Scalar>{{}, std::move(ridge)}.parameters();
  training.parts.parameters = detail::joined_parameters({}, branch, data.layout.channels);
  return training.finish(std::move(report));
}

}  // namespace oplearn
