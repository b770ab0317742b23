#include <nlohmann/json.hpp>

#include "command/support.hpp"
#include "oplearn/core/random.hpp"
#include "oplearn/io/npy.hpp"

namespace oplearn::testing {

/// NAME_u.npy holds sums of a sine and a cosine, and NAME_v.npy those as they decay, at three times.
inline void write_decays(const TemporaryFolder& folder, const std::string& name, Index points) {
  const Matrix<double> amplitudes = Random(points).normal_matrix(40, 2);
  Matrix<double> inputs(40, points), outputs(40, 3 * points);
  for (Index i = 0; i < points; ++i) {
    const double x = 2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(points);
    inputs.col(i) = amplitudes.col(0) * std::sin(x) + amplitudes.col(1) * std::cos(x);
  }
  outputs << inputs, 0.8 * inputs, 0.5 * inputs;
  write_npy(folder / (name + "_u.npy"), inputs);
  write_npy(folder / (name + "_v.npy"), outputs, {40, 3, points});
}

TEST_CASE("the command fits every network on arrays, and trains it further") {
  const TemporaryFolder folder;
  write_decays(folder, "a", 8);
  const auto [settings, fact] = GENERATE(table<std::string, std::string>({
      {"deeponet --basis pod --hidden 16 --iterations 100", "POD"},
      {"deeponet --paper --stacked --rank 8 --hidden 4 --trunk-hidden 24 --iterations 1500", "a trunk of 24"},
      {"mlp --hidden 16,12 --iterations 100", "16, 12"},
      {"linear", "rank"},
      {"fno --channels 6 --modes 3 --layers 2 --padding 0 --all-axes --iterations 200", "3 x 3"},
      {"lno --channels 4 --modes 2 --iterations 100", "poles"},
      {"lstm --hidden 6,6 --iterations 100", "layers"},
  }));
  const auto error = [&](const std::string& model) -> double {
    const std::string line = "oplearn evaluate --json --inputs a_u.npy --outputs a_v.npy " + model;
    return nlohmann::json::parse(succeeds(folder, line))["relative_error"]["mean"];
  };
  succeeds(folder, "oplearn fit --inputs a_u.npy --outputs a_v.npy -o m --model " + settings);
  CHECK_THAT(succeeds(folder, "oplearn inspect m"), says(settings.substr(0, settings.find(' '))) && says(fact));
  CHECK(error("m") < 0.2);
  succeeds(folder, "oplearn fit --inputs a_u.npy --outputs a_v.npy --from m --iterations 20 -o further");
  CHECK(error("further") < 0.2);
}

TEST_CASE("the command's FNO answers at the resolution of its inputs") {
  const TemporaryFolder folder;
  write_decays(folder, "a", 8);
  write_decays(folder, "fine", 16);
  succeeds(folder, "oplearn fit --inputs a_u.npy --outputs a_v.npy -o m --model fno --iterations 300");
  succeeds(folder, "oplearn predict m --inputs fine_u.npy -o p.npy");
  const auto predicted = read_npy(folder / "p.npy");
  REQUIRE(predicted.shape == std::vector<Index>{40, 3, 16});
  CHECK(relative_difference(predicted.values, read_npy(folder / "fine_v.npy").values) < 0.1);
}

TEST_CASE("the command refuses settings that a network on arrays has no use for") {
  const TemporaryFolder folder;
  write_decays(folder, "a", 8);
  const std::string fit = "oplearn fit --inputs a_u.npy --outputs a_v.npy -o m --model ";
  CHECK_THAT(refusal(folder, fit + "fno --hidden 8"), says("--hidden does not apply to fno"));
  CHECK_THAT(refusal(folder, fit + "fno --modes 6"), says("8 points has 1 to 5"));
  CHECK_THAT(refusal(folder, fit + "linear --iterations 8"), says("--iterations does not apply"));
  CHECK_THAT(refusal(folder, fit + "deeponet --basis svd"), says("auto, trunk, pod"));
  CHECK_THAT(refusal(folder, fit + "lstm --hidden 4,8"), says("one width"));
}

}  // namespace oplearn::testing
