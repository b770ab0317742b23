// Burgers' equation u_t + u u_x = viscosity u_xx on 0 < x < 1, with u = 0 at both ends.
#pragma once

#include <cmath>
#include <numbers>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/data/operator_dataset.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {

struct BurgersSettings {
  /// The initial state is amplitude * x (1 - x) rather than amplitude * sin(pi x).
  bool polynomial = false;
  double viscosity = 0.01;
  /// The equation's time is this multiple of a query's. The RBON authors' data corresponds to 1 / viscosity.
  double time_scale = 100;
};

/// The RBON paper's 50 positions.
inline Vector<double> burgers_positions() { return Vector<double>::LinSpaced(50, 0.0001, 0.4901); }

/// The RBON paper's grid of (t, x): 81 times from 0.1 to 0.9 by those positions.
inline Matrix<double> burgers_queries() {
  return grid_points({Vector<double>::LinSpaced(81, 0.1, 0.9), burgers_positions()});
}

/// From the initial state at `burgers_positions` to u at the queries (t, x), by the Cole-Hopf transformation:
/// u = -2 viscosity h_x / h, where h solves the heat equation and is summed as a cosine series.
inline OperatorDataset<double> burgers_problem(const Vector<double>& amplitudes, const BurgersSettings& settings = {},
                                               Matrix<double> queries = burgers_queries()) {
  constexpr double pi = std::numbers::pi;
  constexpr Index nodes = 4096;  // of the midpoint rule for the series' coefficients
  const double viscosity = settings.viscosity;
  require(queries.cols() == 2 && queries.rows() > 0, "the queries need two columns, t and x");
  require_range("the viscosity", viscosity, 1e-4, 1e4);
  const double diffusion = viscosity * settings.time_scale;
  const double earliest = diffusion * queries.col(0).minCoeff();
  require(earliest >= 1e-4, "the series needs viscosity * time_scale * t of at least 1e-4, but it is ", earliest);
  const Index modes = 2 + static_cast<Index>(std::sqrt(40 / earliest) / pi);  // later ones have decayed by exp(-40)

  Vector<double> integrals(nodes);  // of the initial state's shape
  Matrix<double> cosines(nodes, modes);
  for (Index i = 0; i < nodes; ++i) {
    const double s = (static_cast<double>(i) + 0.5) / nodes;
    integrals[i] = settings.polynomial ? s * s * (3 - 2 * s) / 6 : (1 - std::cos(pi * s)) / pi;
    for (Index n = 0; n < modes; ++n) cosines(i, n) = n == 0 ? 0.5 : std::cos(pi * static_cast<double>(n) * s);
  }
  Matrix<double> heat_modes(modes, queries.rows());
  Matrix<double> flux_modes(modes, queries.rows());
  for (Index n = 0; n < modes; ++n) {
    const double wave_number = pi * static_cast<double>(n);
    for (Index i = 0; i < queries.rows(); ++i) {
      const double decay = std::exp(-diffusion * wave_number * wave_number * queries(i, 0));
      heat_modes(n, i) = decay * std::cos(wave_number * queries(i, 1));
      flux_modes(n, i) = 2 * viscosity * wave_number * decay * std::sin(wave_number * queries(i, 1));
    }
  }

  const Vector<double> x = burgers_positions();
  const Vector<double> state =
      x.unaryExpr([&](double s) { return settings.polynomial ? s * (1 - s) : std::sin(pi * s); });
  Matrix<double> inputs(amplitudes.size(), x.size());
  Matrix<double> outputs = large_matrix<double>(amplitudes.size(), queries.rows());
  Matrix<double> start(1, nodes), series(1, modes), heat(1, queries.rows());
  for (Index j = 0; j < amplitudes.size(); ++j) {
    inputs.row(j) = amplitudes[j] * state.transpose();
    start.row(0) = (integrals.transpose() * (-amplitudes[j] / (2 * viscosity))).array().exp();
    multiply(view(start), view(cosines), view(series));
    multiply(view(series), view(heat_modes), view(heat));
    multiply(view(series), view(flux_modes), view(outputs).middle_rows(j, 1));
    require(heat.minCoeff() > 1e-9 * series(0, 0), "the series loses its digits at amplitude ", amplitudes[j],
            "; raise the viscosity or the times");
    outputs.row(j).array() /= heat.row(0).array();
  }
  return {std::move(inputs), std::move(queries), std::move(outputs)};
}

}  // namespace oplearn
