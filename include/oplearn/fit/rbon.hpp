// Fitting and updating radial basis operator networks.
#pragma once

#include <iomanip>
#include <limits>
#include <memory>
#include <utility>

#include "oplearn/fit/operator_evaluation.hpp"
#include "oplearn/fit/rbon_paper_fit.hpp"
#include "oplearn/fit/rbon_regression.hpp"
#include "oplearn/fit/rbon_search.hpp"

namespace oplearn {

namespace detail {

inline constexpr Index rbon_search_limit = 1000;
inline constexpr Index rbon_default_centres = 2000;

template <class Scalar>
RbonParameters<Scalar> fit_default_rbon(const OperatorDataset<Scalar>& data, const RbonOptions& options,
                                        FitReport& report) {
  const Matrix<double> squares = channel_squares(data);
  const RowVector<double> scales = channel_scales(squares, data.layout.complex_outputs);
  const RowVector<double> weights = function_weights(squares, scales);
  std::vector<Index> sample = Random(options.seed).permutation(data.functions());
  sample.resize(std::min(data.functions(), rbon_search_limit));
  SearchData search{{}, sketch_outputs(data, sample, scales, false), RowVector<double>(std::ssize(sample))};
  for (Index j = 0; j < search.size(); ++j) search.weights[j] = weights[sample[j]];

  RbonProgress progress(options, report);
  const Index centre_limit = options.branch_size > 0 ? options.branch_size : rbon_default_centres;
  const bool normalised = options.variant == RbonVariant::nrbon;
  const double exact = std::max(2e-13, 2.0 * std::numeric_limits<Scalar>::epsilon());
  auto [inputs, settings] = choose_rbon(data.inputs.template cast<double>(), data.layout, sample, search,
                                        {centre_limit, normalised, exact, progress});

  const bool curved = settings.width > 0;
  inputs.span.metric = settings.metric;
  RbonRegression regression({.gaussians = {.normalised = normalised && curved}},
                            {.centre_limit = curved ? centre_limit : 0,
                             .width = curved ? settings.width : 1,
                             .ridge = settings.ridge,
                             .linear_ridge = settings.linear_ridge,
                             .error = settings.error(),
                             .channel_scales = scales},
                            std::move(inputs.span));
  regression.cover(inputs.coordinates, options.seed);
  auto parameters = std::move(regression).solve(inputs.coordinates, weights, data.outputs, {});

  report.notes.push_back(text("chose ", parameters.branch.linear_terms(), " linear terms and ",
                              parameters.branch.gaussians.size(), " Gaussians"));
  if (data.functions() > 1) {
    report.validation_samples = settings.errors.size();
    report.validation_loss = settings.errors.squaredNorm() / static_cast<double>(settings.errors.size());
    report.notes.back() += text(", with a leave-one-out relative error of ", std::setprecision(2), settings.error());
  }
  if (options.variant == RbonVariant::frbon) {
    report.notes.emplace_back("the default fit is the same in the frequency domain, so frbon equals rbon");
  }
  return parameters;
}

template <class Scalar>
void check_rbon_data(const OperatorDataset<Scalar>& data) {
  data.check_sizes();
  require(!data.has_own_queries(), "an RBON needs every function at the same query points, but each has its own; ",
          "interpolate them to shared points or use deeponet");
  require_finite_rows("inputs", data.inputs);
  require_finite_rows("queries", data.queries);
}

}  // namespace detail

template <class Scalar>
Fitted<OperatorModel<Scalar>> fit(const OperatorDataset<Scalar>& data, const RbonOptions& options) {
  const Stopwatch stopwatch;
  const ThreadScope threads(options.threads);
  options.check();
  detail::check_rbon_data(data);
  FitReport report{.training_samples = data.functions()};
  auto parameters =
      options.paper ? detail::PaperFit(data, options).run(report) : detail::fit_default_rbon(data, options, report);
  OperatorModel<Scalar> model(
      std::make_shared<const Rbon<Scalar>>(options.variant, Sampling<Scalar>::of(data), std::move(parameters)));
  report.seconds = stopwatch.seconds();
  return {std::move(model), std::move(report)};
}

/// A default RBON that has also learnt from `data`, without the earlier functions. It keeps the first fit's scales,
/// width and ridges, and adds linear terms and centres where the new functions need them.
template <class Scalar>
Fitted<OperatorModel<Scalar>> update(const OperatorModel<Scalar>& model, const OperatorDataset<Scalar>& data,
                                     int thread_count = 0) {
  const Stopwatch stopwatch;
  const ThreadScope threads(thread_count);
  const auto* rbon = model.template as<Rbon<Scalar>>();
  require(rbon && rbon->parameters().memory,
          "only an RBON from the default fit can be updated; fit again on all the data");
  detail::check_rbon_data(data);
  const Sampling<Scalar>& training = model.training();
  require(data.inputs.cols() == training.layout.sensors() && data.layout.channels == training.layout.channels,
          "the new functions have ", data.inputs.cols(), " input values and ", data.layout.channels,
          " channels but the model has ", training.layout.sensors(), " and ", training.layout.channels);
  require(data.queries.rows() == training.queries.rows() && data.queries.cols() == training.queries.cols() &&
              data.queries == training.queries,
          "the new functions must be given at the model's ", training.queries.rows(), " training queries");

  const RbonParameters<Scalar>& earlier = rbon->parameters();
  const RowVector<double> weights =
      detail::function_weights(detail::channel_squares(data), earlier.memory->channel_scales);
  InputSpan span = *earlier.branch.span;
  const Matrix<double> coordinates = detail::extend_span(span, data.inputs.template cast<double>());
  detail::RbonRegression regression(earlier.branch, *earlier.memory, std::move(span));
  regression.cover(coordinates, earlier.memory->functions);
  auto parameters = std::move(regression).solve(coordinates, weights, data.outputs, earlier.basis);
  FitReport report{.training_samples = data.functions(),
                   .notes = {text("the model now has ", parameters.branch.linear_terms(), " linear terms and ",
                                  parameters.branch.gaussians.size(), " Gaussians, from ", parameters.memory->functions,
                                  " functions")}};
  OperatorModel<Scalar> updated(std::make_shared<const Rbon<Scalar>>(rbon->variant(), training, std::move(parameters)));
  report.seconds = stopwatch.seconds();
  return {std::move(updated), std::move(report)};
}

}  // namespace oplearn
