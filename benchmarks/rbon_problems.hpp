// The RBON paper's problems, with its split of the functions and its sizes.
#pragma once

#include <vector>

#include "oplearn/problems/beam.hpp"
#include "oplearn/problems/burgers.hpp"
#include "oplearn/problems/wave.hpp"

namespace oplearn::benchmarks {

struct PaperProblem {
  OperatorDataset<double> training;
  OperatorDataset<double> test;
  Index branch_size;
  Index trunk_size;
};

inline Vector<double> evenly(Index count, double low, double high) {
  return Vector<double>::LinSpaced(count, low, high);
}

/// 60% of the parameters train and 26% test, at random. The paper chose its sizes on the other 14%.
template <class Generator>
PaperProblem paper_split(const Generator& generate, const Vector<double>& parameters, Index branch_size,
                         Index trunk_size) {
  const Index count = parameters.size();
  const Vector<double> shuffled = parameters(Random(0).permutation(count));
  return {generate(shuffled.head(count * 60 / 100)), generate(shuffled.tail(count - count * 74 / 100)), branch_size,
          trunk_size};
}

inline PaperProblem paper_wave() {
  return paper_split([](const Vector<double>& slopes) { return wave_problem(slopes); }, evenly(3001, 1, 4), 4, 11);
}
inline PaperProblem paper_burgers() {
  return paper_split([](const Vector<double>& sizes) { return burgers_problem(sizes); }, evenly(491, 0.1, 5), 15, 9);
}
inline PaperProblem paper_beam() {
  return paper_split([](const Vector<double>& sizes) { return beam_problem(sizes); }, evenly(200, 0.05, 10), 15, 4);
}

}  // namespace oplearn::benchmarks
