// A driven Euler-Bernoulli beam: u_xxxx + u_tt = f.
#pragma once

#include <cmath>

#include "oplearn/data/operator_dataset.hpp"

namespace oplearn {

/// A grid of (t, x): 51 times up to 1 by 17 positions up to 1.6.
inline Matrix<double> beam_queries() {
  return grid_points({Vector<double>::LinSpaced(51, 0, 1), Vector<double>::LinSpaced(17, 0, 1.6)});
}

/// From the force f = amplitude exp(-decay x) (1 - 10^2) sin(10 t) to the steady response, both at the queries (t, x).
inline OperatorDataset<double> beam_problem(const Vector<double>& amplitudes, double decay = 0.05,
                                            Matrix<double> queries = beam_queries()) {
  require(queries.cols() == 2, "the queries need two columns, t and x");
  Matrix<double> forces(amplitudes.size(), queries.rows());
  for (Index i = 0; i < queries.rows(); ++i) {
    forces.col(i) = amplitudes * (std::exp(-decay * queries(i, 1)) * (1 - 100) * std::sin(10 * queries(i, 0)));
  }
  Matrix<double> responses = forces / (std::pow(decay, 4) - 100);
  OperatorLayout layout;
  if (const Shape shape = grid_shape(queries); !shape.empty()) layout.input_shapes = {shape};
  return {std::move(forces), std::move(queries), std::move(responses), layout};
}

}  // namespace oplearn
