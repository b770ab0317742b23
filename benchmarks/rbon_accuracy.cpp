// Prints the mean relative L2 errors of RBON, NRBON and F-RBON, fitted the paper's way and the default way.
// Usage: oplearn_rbon_accuracy [DATA_FOLDER]. Without the folder it runs only the generated problems.
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "../examples/climate_data.hpp"
#include "oplearn/fit/rbon.hpp"
#include "oplearn/io/npy.hpp"
#include "rbon_problems.hpp"

namespace {

using namespace oplearn;
using namespace oplearn::benchmarks;
using Data = OperatorDataset<double>;

struct Test {
  std::string name;
  Data data;
  std::string remark;
};

/// Sizes of 0 are chosen on part of the training functions.
void report(const Data& training, const std::vector<Test>& tests, Index branch_size = 0, Index trunk_size = 0) {
  std::vector<Fitted<OperatorModel<double>>> fits;
  for (const bool paper : {true, false}) {
    for (const RbonVariant variant : {RbonVariant::rbon, RbonVariant::nrbon, RbonVariant::frbon}) {
      fits.push_back(fit(training, RbonOptions{variant, paper, paper ? branch_size : 0, paper ? trunk_size : 0}));
    }
  }
  for (const Test& test : tests) {
    std::printf("| %s |", test.name.c_str());
    for (const auto& fitted : fits) {
      const RelativeError error = evaluate(fitted.model, test.data).error;
      std::printf(" %.1e (%.0e) |", error.mean, error.margin);
    }
    std::printf(" %.2f | %s |\n", fits[3].report.seconds, test.remark.c_str());
    std::fflush(stdout);
  }
}

/// The error of the best combination of the training outputs, which no RBON can beat.
std::string span_bound(const Data& training, const Data& test) {
  Matrix<double> rest = test.outputs;
  deflate(rest, view(singular_values(training.outputs).right));
  return text("lower bound ", std::setprecision(2), relative_error(test.outputs, test.outputs - rest).mean);
}

void generated_problems() {
  {
    auto [training, test, m, n] = paper_wave();
    report(training, {{"Wave, in", std::move(test)}, {"Wave, out", wave_problem(evenly(501, 5, 5.5))}}, m, n);
  }
  {
    const auto [training, test, m, n] = paper_burgers();
    report(training,
           {{"Burgers, in", test},
            {"Burgers, polynomial", burgers_problem(evenly(101, 3.5, 4.5), {.polynomial = true})},
            {"Burgers, amplitudes 5.5 to 7", burgers_problem(evenly(151, 5.5, 7))}},
           m, n);
  }
  const auto [training, test, m, n] = paper_beam();
  const Data other = beam_problem(evenly(180, 1.24, 10.19), 1);
  report(training,
         {{"Beam, in", test},
          {"Beam, same shape", beam_problem(evenly(180, 1.24, 10.19))},
          {"Beam, other shape", other, span_bound(training, other)}},
         m, n);
}

Data read_arrays(const std::filesystem::path& folder, const std::string& part) {
  const auto outputs = read_npy(folder / (part + "_outputs.npy"));
  return {read_npy(folder / (part + "_inputs.npy")).values, unit_grid({outputs.shape.begin() + 1, outputs.shape.end()}),
          outputs.values};
}

void public_problems(const std::filesystem::path& folder) {
  for (const char* name : {"antiderivative", "burgers_random", "darcy"}) {
    report(read_arrays(folder / "operators" / name, "train"),
           {{name, read_arrays(folder / "operators" / name, "test")}});
  }
  for (const bool local : {false, true}) {
    const Data years = climate_years(folder / "climate", local);
    for (const Index count : {2, 5}) {
      const Data past = years.slice(0, years.functions() - count);
      const Data recent = years.slice(past.functions(), count);
      const Matrix<double> means = past.outputs.colwise().mean().replicate(count, 1);
      report(past, {{text(local ? "Local" : "Global", " temperature, last ", count, " years"), recent,
                     text("monthly means ", std::setprecision(3), relative_error(recent.outputs, means).mean)}});
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  std::puts("Mean relative L2 error on the test functions (95% margin), and the seconds of the default RBON's fit.\n");
  std::puts("| Test | Paper RBON | Paper NRBON | Paper F-RBON | Default RBON | Default NRBON | Default F-RBON | s | |");
  std::puts("|---|---|---|---|---|---|---|---|---|");
  generated_problems();
  if (argc > 1) public_problems(argv[1]);
} catch (const Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
