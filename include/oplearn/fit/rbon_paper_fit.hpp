// Runs the paper's algorithm on a data set, and chooses its sizes on validation data.
#pragma once

#include <iomanip>
#include <utility>
#include <vector>

#include "oplearn/fit/rbon_paper.hpp"

namespace oplearn::detail {

template <class Scalar>
class PaperFit {
 public:
  PaperFit(const OperatorDataset<Scalar>& data, const RbonOptions& options)
      : data_(data),
        options_(options),
        inputs_(data.inputs.template cast<double>()),
        queries_(data.queries.template cast<double>()) {
    if (options.variant != RbonVariant::frbon || data.layout.complex_outputs) return;
    // The inputs need no transform: it scales all distances alike, and the spreads with them.
    grid_ = data.output_shape();
    require(!grid_.empty(), "frbon transforms real outputs over their grid, but these queries form none; use rbon");
    std::vector<Vector<double>> frequencies;
    for (const Index size : grid_) frequencies.push_back(dft_frequencies(size));
    queries_ = grid_points(frequencies);
  }

  RbonParameters<Scalar> run(FitReport& report) const {
    const auto branch_sizes = candidates(options_.branch_size, options_.branch, data_.functions() * 3 / 4);
    const auto trunk_sizes = candidates(options_.trunk_size, options_.trunk, data_.points());
    auto [branch_size, trunk_size] = std::pair(branch_sizes.back(), trunk_sizes.back());
    if (branch_sizes.size() * trunk_sizes.size() > 1 && data_.functions() >= 4) {
      std::tie(branch_size, trunk_size) = choose_sizes(branch_sizes, trunk_sizes, report);
    }

    const TrunkProjection trunk = project(trunk_size);
    RbonParameters<Scalar> parameters{.trunk_size = trunk.factor.rows()};
    RbonBranch& branch = parameters.branch;
    branch.gaussians = place_branch(inputs_, branch_size);
    if (branch.gaussians.size() < branch_size || parameters.trunk_size < trunk_size) {
      report.notes.push_back(text("there are distinct points for only ", branch.gaussians.size(), " branch and ",
                                  parameters.trunk_size, " trunk centres"));
    }
    const LayerValues values(branch.gaussians, inputs_);
    PaperSolution solution = solve_last_map(values, paper_weights(values, trunk.outputs), trunk);
    parameters.basis = read_out(solution, data_.outputs, data_.layout.complex_outputs).template cast<Scalar>();
    branch.mixing = std::move(solution.mixing);
    const double reach = landmark_reach(branch.gaussians.centres, inputs_);
    branch.landmarks = {branch.gaussians.centres, reach > 0 ? reach : 1};
    return parameters;
  }

 private:
  /// The paper allows up to 15 Gaussians in each layer.
  static std::vector<Index> candidates(Index size, const GivenGaussians& given, Index most) {
    require(size == 0 || given.centres.size() == 0 || size == given.centres.rows(), "a size of ", size,
            " does not agree with the ", given.centres.rows(), " given centres");
    if (size > 0 || given.centres.size() > 0) return {std::max(size, given.centres.rows())};
    std::vector<Index> sizes{1};
    for (const Index next : {2, 3, 4, 6, 8, 11, 15}) {
      if (next <= most) sizes.push_back(next);
    }
    return sizes;
  }

  Gaussians place_branch(const Matrix<double>& inputs, Index size) const {
    const bool spectra = options_.variant == RbonVariant::frbon || data_.layout.complex_inputs;
    return place_gaussians("branch", inputs, size, options_.branch,
                           options_.spread_rule.value_or(spectra ? SpreadRule::scatter : SpreadRule::deviations),
                           options_);
  }

  TrunkProjection project(Index size) const {
    const Gaussians trunk = place_gaussians("trunk", queries_, size, options_.trunk,
                                            options_.spread_rule.value_or(SpreadRule::deviations), options_);
    return project_on_trunk(data_, LayerValues(trunk, queries_), grid_);
  }

  /// Fits every pair of sizes on four fifths of the functions, and measures it on the rest.
  std::pair<Index, Index> choose_sizes(const std::vector<Index>& branch_sizes, const std::vector<Index>& trunk_sizes,
                                       FitReport& report) const {
    const auto order = Random(options_.seed).permutation(data_.functions());
    const auto split = order.begin() + divide_up(data_.functions(), 5);
    const std::vector<Index> held_out(order.begin(), split);
    const std::vector<Index> kept(split, order.end());
    const bool complex = data_.layout.complex_outputs;
    const Matrix<double> squares = channel_squares(data_);
    const RowVector<double> scales = channel_scales(squares, complex);
    const RowVector<double> weights = function_weights(squares, scales);
    const Matrix<double> known = sketch_outputs(data_, kept, scales, complex);
    const Matrix<double> truth = sketch_outputs(data_, held_out, scales, complex);

    const Matrix<double> inputs = rows_of(inputs_, kept);
    std::vector<LayerValues> branches;
    std::vector<Matrix<double>> held_out_features;
    for (const Index size : branch_sizes) {
      const Gaussians gaussians = place_branch(inputs, size);
      branches.emplace_back(gaussians, inputs);
      held_out_features.emplace_back(Matrix<double>::Ones(1 + gaussians.size(), truth.rows()))
          .bottomRows(gaussians.size()) = gaussians.at(rows_of(inputs_, held_out));
    }

    RbonProgress progress(options_, report);
    std::pair best(branch_sizes[0], trunk_sizes[0]);
    double least = infinity<>;
    for (std::size_t n = 0; n < trunk_sizes.size() && !progress.cancelled(); ++n) {
      const TrunkProjection trunk = project(trunk_sizes[n]);
      for (std::size_t m = 0; m < branches.size(); ++m) {
        const PaperSolution solution =
            solve_last_map(branches[m], paper_weights(branches[m], rows_of(trunk.outputs, kept)), trunk);
        const Matrix<double> errors =
            truth - product(transposed_product(view(held_out_features[m]), view(solution.mixing)),
                            read_out(solution, known, complex));
        double error = 0;
        for (Index j = 0; j < errors.rows(); ++j) error += errors.row(j).norm() * weights[held_out[j]];
        error /= static_cast<double>(errors.rows());
        if (error < 0.99 * least) std::tie(least, best) = std::pair(error, std::pair(branch_sizes[m], trunk_sizes[n]));
      }
      progress.advance(1 / static_cast<double>(trunk_sizes.size() - n), least);
    }
    report.validation_samples = truth.rows();
    report.validation_loss = least * least;
    report.notes.push_back(text("chose ", best.first, " branch and ", best.second,
                                " trunk Gaussians, with a relative error of ", std::setprecision(2), least, " on ",
                                truth.rows(), " held-out functions"));
    return best;
  }

  const OperatorDataset<Scalar>& data_;
  const RbonOptions& options_;
  Matrix<double> inputs_;
  Matrix<double> queries_;  ///< the frequencies, if the outputs are transformed
  Shape grid_;              ///< empty unless they are
};

}  // namespace oplearn::detail
