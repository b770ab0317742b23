#include <Eigen/SVD>
#include <nlohmann/json.hpp>

#include "operators/suite.hpp"

namespace oplearn::testing {

using ComplexRows = Matrix<std::complex<double>>;

/// Complex least squares through the real matrix [Re, -Im; Im, Re], with Eigen's SVD.
inline ComplexRows literal_solve(const ComplexRows& a, const ComplexRows& b) {
  Eigen::MatrixXd system(2 * a.rows(), 2 * a.cols()), sides(2 * b.rows(), b.cols());
  system << a.real(), -a.imag(), a.imag(), a.real();
  sides << b.real(), b.imag();
  const Index size = std::max(system.rows(), system.cols());
  system.conservativeResizeLike(Eigen::MatrixXd::Zero(size, size));  // a square SVD needs no QR, which compiles slowly
  sides.conservativeResizeLike(Eigen::MatrixXd::Zero(size, b.cols()));
  const Eigen::JacobiSVD<Eigen::MatrixXd, Eigen::NoQRPreconditioner> svd(system,
                                                                         Eigen::ComputeFullU | Eigen::ComputeFullV);
  Eigen::MatrixXd x = svd.matrixU().transpose().lazyProduct(sides);
  for (Index i = 0; i < size; ++i)
    x.row(i) *= svd.singularValues()[i] > 1e-12 * svd.singularValues()[0] ? 1 / svd.singularValues()[i] : 0;
  x = svd.matrixV().lazyProduct(x).eval();
  return x.topRows(a.cols()) + std::complex(0.0, 1.0) * x.middleRows(a.cols(), a.cols());
}

/// Section 2.2 of the paper, word for word: a pseudoinverse per query, their average, and an L x L last map.
inline ComplexRows literal_rbon(const Matrix<double>& inputs, const Matrix<double>& queries, const ComplexRows& outputs,
                                const RbonOptions& options, const Matrix<double>& new_inputs) {
  const Index m = options.branch.centres.rows();
  const Index n = options.trunk.centres.rows();
  const auto gaussian = [](const auto& x, const GivenGaussians& layer, Index i) {
    return std::exp(-(x - layer.centres.row(i)).squaredNorm() / (2 * layer.spreads[i] * layer.spreads[i]));
  };
  const auto design = [&](const Matrix<double>& u, Index query) {
    ComplexRows phi(u.rows(), m * n);
    for (Index j = 0; j < u.rows(); ++j) {
      for (Index k = 0; k < m * n; ++k) {
        phi(j, k) = gaussian(u.row(j), options.branch, k / n) * gaussian(queries.row(query), options.trunk, k % n);
      }
    }
    return phi;
  };
  const bool normalised = options.variant == RbonVariant::nrbon;
  ComplexRows weights = ComplexRows::Zero(m * n, 1);
  for (Index l = 0; l < queries.rows(); ++l) {
    const ComplexRows phi = design(inputs, l);
    ComplexRows target = outputs.col(l);
    for (Index j = 0; normalised && j < target.rows(); ++j) target(j, 0) *= phi.row(j).sum();
    weights += literal_solve(phi, target) / double(queries.rows());
  }
  const auto raw = [&](const Matrix<double>& u) {
    ComplexRows values = ComplexRows::Ones(u.rows(), queries.rows() + 1);
    for (Index l = 0; l < queries.rows(); ++l) {
      const ComplexRows phi = design(u, l);
      values.col(l) = phi.lazyProduct(weights);
      for (Index j = 0; normalised && j < u.rows(); ++j) values(j, l) /= phi.row(j).sum();
    }
    return values;
  };
  return raw(new_inputs).lazyProduct(literal_solve(raw(inputs), outputs));
}

inline RbonOptions given_layers(RbonVariant variant, const Matrix<double>& branch, double branch_spread,
                                const Matrix<double>& trunk, double trunk_spread) {
  return {.variant = variant,
          .paper = true,
          .branch = {branch, Vector<double>::LinSpaced(branch.rows(), branch_spread, 1.5 * branch_spread)},
          .trunk = {trunk, Vector<double>::LinSpaced(trunk.rows(), trunk_spread, 1.5 * trunk_spread)}};
}

TEST_CASE("the factored RBON and NRBON equal the literal algorithm, on real and complex data") {
  const RbonVariant variant = GENERATE(RbonVariant::rbon, RbonVariant::nrbon);
  const Index trunk_size = GENERATE(2, 5);
  const Matrix<double> inputs = Random(1).normal_matrix(14, 4);
  const Matrix<double> others = Random(2).normal_matrix(5, 4);
  const Matrix<double> queries = Random(3).normal_matrix(7, 2);
  const RbonOptions options = given_layers(variant, inputs.topRows(3), 1.5, queries.topRows(trunk_size), 1);
  const ComplexRows outputs = as_complex(Random(4).normal_matrix(14, 14));
  CHECK(relative_difference(fit(Functions(inputs, queries, outputs), options).model.predict(others),
                            as_real(literal_rbon(inputs, queries, outputs, options, others))) < 1e-10);
  const Matrix<double> real = outputs.real();
  CHECK(relative_difference(fit(Functions(inputs, queries, real), options).model.predict(others),
                            literal_rbon(inputs, queries, real.cast<std::complex<double>>(), options, others).real()) <
        1e-10);
}

TEST_CASE("F-RBON on real functions equals the literal algorithm on their spectra") {
  const Shape grid{3, 5};
  const Functions data(Random(1).normal_matrix(14, 7), unit_grid(grid), Random(2).normal_matrix(14, 15));
  const Matrix<double> others = Random(3).normal_matrix(5, 7);
  const auto spectra = [](const Matrix<double>& values, const Shape& shape) {
    ComplexRows transformed = values.cast<std::complex<double>>();
    dft_rows(transformed, shape);
    return transformed;
  };
  const Matrix<double> frequencies = grid_points({dft_frequencies(3), dft_frequencies(5)});
  const Matrix<double> trunk{{0.1, 0.2}, {-0.3, 0}};
  const Matrix<double> centres = data.inputs.topRows(4);
  const auto spectral =
      given_layers(RbonVariant::frbon, as_real(spectra(centres, {7})), 2 * std::sqrt(7.0), trunk, 0.3);
  ComplexRows expected = literal_rbon(as_real(spectra(data.inputs, {7})), frequencies, spectra(data.outputs, grid),
                                      spectral, as_real(spectra(others, {7})));
  dft_rows(expected, grid, true);
  const auto model = fit(data, given_layers(RbonVariant::frbon, centres, 2, trunk, 0.3)).model;
  CHECK(relative_difference(model.predict(others), expected.real()) < 1e-10);
}

/// Complex values come as pairs of columns.
inline Matrix<double> json_matrix(const nlohmann::json& value) {
  if (value.is_object())
    return as_real(json_matrix(value["real"]) + std::complex(0.0, 1.0) * json_matrix(value["imag"]));
  Matrix<double> matrix(value.size(), value[0].size());
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) matrix(i, j) = value[i].is_array() ? value[i][j] : value[i];
  }
  return matrix;
}

TEST_CASE("the spreads, weights and predictions match the authors' implementation") {
  const std::string name = GENERATE("rbon_4x6", "rbon_5x3", "nrbon_4x6", "frbon_4x6");
  const auto path = public_data("rbon_reference/" + name + ".json");
  if (!path) return;
  INFO(name);
  const auto file = nlohmann::json::parse(read_file(*path, 1 << 20));
  const auto entry = [&](const char* key) { return json_matrix(file.at(key)); };
  const bool complex = name[0] == 'f';
  const Functions data(entry("inputs"), entry("queries"), entry("outputs"), {{}, complex ? 2 : 1, complex, complex});
  const RbonOptions options{.variant = from_name<RbonVariant>(name.substr(0, name.find('_')), "variant"),
                            .paper = true,
                            .branch = {entry("branch_centres")},
                            .trunk = {entry("trunk_centres")}};
  const auto model = fit(data, options).model;
  const Gaussians& branch = model.as<Rbon<double>>()->parameters().branch.gaussians;
  const Gaussians trunk =
      detail::place_gaussians("trunk", data.queries, 0, options.trunk, SpreadRule::deviations, options);
  CHECK(relative_difference(branch.spreads.transpose(), entry("branch_spreads")) < 1e-9);
  CHECK(relative_difference(trunk.spreads.transpose(), entry("trunk_spreads")) < 1e-9);
  CHECK(relative_difference(model.predict(entry("test_inputs")), entry("test_predictions")) < 1e-9);

  const auto projected = detail::project_on_trunk(data, {trunk, data.queries}, {}).outputs;
  const Matrix<double> weights = transpose_of(detail::paper_weights({branch, data.inputs}, projected));
  const auto& expected = file["weights"];
  CHECK(relative_difference(weights.topRows(trunk.size()), json_matrix(complex ? expected["real"] : expected)) < 1e-9);
  if (complex) CHECK(relative_difference(weights.bottomRows(trunk.size()), json_matrix(expected["imag"])) < 1e-9);
}

TEST_CASE("each spread rule matches a calculation by hand, and a lone point takes the distance to the next centre") {
  const Matrix<double> points{{0, 0}, {2, 4}, {13, 7}};
  const Clusters clusters = clusters_around(points, Matrix<double>{{1, 2}, {13, 7}, {13, 107}});
  const auto matches = [&](SpreadRule rule, double first) {
    return relative_difference(detail::cluster_spreads(points, clusters, rule), Eigen::RowVector3d(first, 13, 100)) <
           1e-15;
  };
  CHECK(matches(SpreadRule::deviations, std::sqrt(2) + std::sqrt(8)));
  CHECK(matches(SpreadRule::scatter, std::sqrt(5)));
  CHECK(matches(SpreadRule::distance, 13));
}

TEST_CASE("the paper's sizes are chosen on held-out functions") {
  const Functions data = smooth_functions(100, 1);
  const auto [model, report] = fit(data, RbonOptions{.paper = true, .kmeans_starts = 2});
  const double error = evaluate(model, smooth_functions(50, 2)).error.mean;
  CHECK(report.validation_samples == 20);
  CHECK(error < 3 * std::sqrt(report.validation_loss));
  CHECK(error < 0.2 * evaluate(fit(data, paper_rbon(RbonVariant::rbon, 2, 2)).model, data).error.mean);
}

TEST_CASE("the paper's fit copes with too many centres and far inputs, and refuses bad settings") {
  const Functions data = smooth_functions(3, 1).select({0, 1, 2, 0, 1, 2});
  const auto [model, report] = fit(data, paper_rbon(RbonVariant::nrbon, 10, 30));
  CHECK_THAT(report.notes.at(0), says("only 3 branch and 16 trunk"));
  CHECK(evaluate(model, data).error.mean < 1e-10);
  CHECK(model.predict(1e6 * data.inputs).allFinite());
  CHECK_THROWS_WITH(fit(data, RbonOptions{.trunk_size = 3}), says("paper"));
  CHECK_THROWS_WITH(fit(data, paper_rbon(RbonVariant::rbon, 1 << 20, 3)), says("branch_size"));
  CHECK_THROWS_WITH(fit(data, RbonOptions{.paper = true, .branch = {unit_grid({4})}}), says("16 values"));
  CHECK_THROWS_WITH(update(model, data), says("default fit"));
  const Functions scattered(data.inputs, Random(1).normal_matrix(16, 2), data.outputs);
  CHECK_THROWS_WITH(fit(scattered, paper_rbon(RbonVariant::frbon, 2, 2)), says("grid"));
}

}  // namespace oplearn::testing
