// A surrogate for Burgers' equation: from the initial state to the solution at any time and place.
#include <iostream>

#include "oplearn/fit/rbon.hpp"
#include "oplearn/problems/burgers.hpp"

int main() {
  using oplearn::Matrix;
  using oplearn::Vector;

  // 200 solutions on a grid of 81 times by 50 positions, from u(0, x) = a sin(pi x).
  const auto solutions = oplearn::burgers_problem(Vector<double>::LinSpaced(200, 0.1, 5));
  const auto [training, test] = oplearn::split_at_random(solutions, 0.8);
  const auto [model, report] = oplearn::fit(training, oplearn::RbonOptions{});
  std::cout << "Fitted in " << report.seconds << " s: " << report.notes[0] << '\n' << oplearn::evaluate(model, test);

  // The model also answers between the grid's points.
  const Matrix<double> place{{0.1234, 0.3456}};
  const auto exact = oplearn::burgers_problem(Vector<double>::Constant(1, 2.5), {}, place);
  std::cout << "u(0.1234, 0.3456) is " << model.predict(exact.inputs, place) << ", and exactly " << exact.outputs
            << '\n';

  // A novelty well above 1 warns of inputs unlike the training ones. An update learns them without the old data.
  const auto larger = oplearn::burgers_problem(Vector<double>::LinSpaced(5, 5.5, 6.9));
  const auto updated = oplearn::update(model, oplearn::burgers_problem(Vector<double>::LinSpaced(50, 5, 7))).model;
  for (const auto& surrogate : {model, updated}) {
    std::cout << "Larger amplitudes: novelty " << surrogate.novelty(larger.inputs).mean() << ", "
              << oplearn::evaluate(surrogate, larger);
  }
}
