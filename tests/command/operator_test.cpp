#include <nlohmann/json.hpp>

#include "command/support.hpp"
#include "oplearn/data/relative_error.hpp"
#include "oplearn/io/npy.hpp"
#include "oplearn/problems/burgers.hpp"

namespace oplearn::testing {

/// Writes NAME_u.npy, NAME_v.npy and NAME_y.npy: Burgers' equation on a grid of `times` x 6 points.
inline OperatorDataset<> write_burgers(const TemporaryFolder& folder, const std::string& name, Index count, double low,
                                       double high, Index times = 21) {
  auto data = burgers_problem(
      Vector<double>::LinSpaced(count, low, high), {},
      grid_points({Vector<double>::LinSpaced(times, 0.2, 0.9), Vector<double>::LinSpaced(6, 0.1, 0.5)}));
  write_npy(folder / (name + "_u.npy"), data.inputs);
  write_npy(folder / (name + "_v.npy"), data.outputs, {count, times, 6});
  write_npy(folder / (name + "_y.npy"), data.queries);
  return data;
}

inline double evaluated_error(const TemporaryFolder& folder, const std::string& arguments) {
  return nlohmann::json::parse(succeeds(folder, "oplearn evaluate --json " + arguments))["relative_error"]["mean"];
}

TEST_CASE("the command fits, predicts, evaluates and inspects operators") {
  const TemporaryFolder folder;
  write_burgers(folder, "train", 60, 1, 3);
  const auto test = write_burgers(folder, "test", 7, 1.1, 2.9);
  const auto fine = write_burgers(folder, "fine", 7, 1.1, 2.9, 32);

  SECTION("on the grid that the array's axes give") {
    succeeds(folder, "oplearn fit --inputs train_u.npy --outputs train_v.npy -o m");
    succeeds(folder, "oplearn predict m --inputs test_u.npy -o p.npy --novelty n.npy");
    const auto predicted = read_npy(folder / "p.npy");
    CHECK(predicted.shape == Shape{7, 21, 6});
    CHECK(relative_error(test.outputs, predicted.values).mean < 1e-6);
    CHECK(read_npy(folder / "n.npy").values.maxCoeff() < 1);
    CHECK(evaluated_error(folder, "m --inputs fine_u.npy --outputs fine_v.npy") < 1e-4);
    CHECK_THAT(succeeds(folder, "oplearn inspect m"), says("rbon") && says("21 x 6 grid"));
    CHECK_THAT(succeeds(folder, "oplearn inspect p.npy"), says("7 x 21 x 6 values"));
  }
  SECTION("with queries, the paper's way") {
    const std::string model = GENERATE("rbon", "nrbon", "frbon");
    succeeds(folder,
             "oplearn fit --inputs train_u.npy --queries train_y.npy --outputs train_v.npy --paper "
             "--branch-size 5 --trunk-size 4 -o m --model " +
                 model);
    CHECK_THAT(succeeds(folder, "oplearn inspect m"), says(model) && says("paper"));
    CHECK(evaluated_error(folder, "m --inputs test_u.npy --outputs test_v.npy") < 0.01);
    succeeds(folder, "oplearn predict m --inputs fine_u.npy --queries fine_y.npy -o p.npy");
    CHECK(relative_error(fine.outputs, read_npy(folder / "p.npy").values).mean < 0.01);
  }
  SECTION("with several input functions and channels") {
    succeeds(folder, "oplearn fit --inputs train_u.npy,train_v.npy --outputs train_v.npy,train_v.npy -o m");
    succeeds(folder, "oplearn predict m --inputs test_u.npy,test_v.npy -o p.npy");
    const auto predicted = read_npy(folder / "p.npy");
    CHECK(predicted.shape == Shape{7, 21, 6, 2});
    CHECK(std::abs(predicted.values(3, 21) / test.outputs(3, 10) - 1) < 1e-6);
    CHECK(evaluated_error(folder, "m --inputs test_u.npy,test_v.npy --outputs p.npy") < 1e-14);
  }
  SECTION("and warns of inputs far from the training ones") {
    write_burgers(folder, "far", 20, 3, 5);
    succeeds(folder, "oplearn fit --inputs train_u.npy --outputs train_v.npy -o m");
    CHECK_THAT(shell(folder, "oplearn predict m --inputs far_u.npy -o p.npy").err, says("19 of 20 inputs lie far"));
  }
}

TEST_CASE("the command writes predictions of many blocks whole, or not at all") {
  const TemporaryFolder folder;
  const Matrix<double> map = Random(1).normal_matrix(3, 4001);
  Matrix<double> inputs = Random(2).normal_matrix(150, 3);
  const Matrix<double> outputs = inputs * map;
  write_npy(folder / "u.npy", inputs);
  write_npy(folder / "v.npy", outputs);
  succeeds(folder, "oplearn fit --inputs u.npy --outputs v.npy --model linear -o m");
  succeeds(folder, "oplearn predict m --inputs u.npy -o p.npy && oplearn predict m --inputs u.npy -o p.csv");
  CHECK(relative_difference(read_npy(folder / "p.npy").values, outputs) < 1e-12);
  CHECK(evaluated_error(folder, "m --inputs u.npy --outputs p.csv") < 1e-14);

  const std::string earlier = contents(folder / "p.npy");
  inputs.row(140).setConstant(1e308);
  write_npy(folder / "huge.npy", inputs);
  CHECK_THAT(refusal(folder, "oplearn predict m --inputs huge.npy -o p.npy"), says("in row 140"));
  CHECK((contents(folder / "p.npy") == earlier));
}

TEST_CASE("the command reads CSV tables and complex arrays") {
  const TemporaryFolder folder;
  folder.write("u.csv", "a,b\n1,0\n0,1\n1,1\n2,5\n3,1\n");
  folder.write("v.csv", "1;-1;2\n1;1;0\n2;0;2\n7;3;4\n4;-2;6\n");
  folder.write("new.csv", "10,20\n");
  succeeds(folder, "oplearn fit --inputs u.csv --outputs v.csv -o m && oplearn predict m --inputs new.csv -o p.npy");
  CHECK(relative_difference(read_npy(folder / "p.npy").values, Matrix<double>{{30, 10, 20}}) < 1e-12);
  succeeds(folder, "oplearn predict m --inputs u.csv -o p.csv");
  CHECK(evaluated_error(folder, "m --inputs u.csv --outputs p.csv") == 0);

  const Matrix<double> parts = Random(1).normal_matrix(20, 6);
  write_npy(folder / "z.npy", parts, {20, 3}, true);
  succeeds(
      folder,
      "oplearn fit --inputs z.npy --outputs z.npy --model frbon -o m && oplearn predict m --inputs z.npy -o p.npy");
  const auto predicted = read_npy(folder / "p.npy");
  CHECK((predicted.complex && predicted.shape == Shape{20, 3}));
  CHECK(relative_difference(predicted.values, parts) < 1e-12);
}

TEST_CASE("the command reads arrays in a .npz archive, compressed or not") {
  const TemporaryFolder folder;
  const std::string name = GENERATE("squares.npz", "squares_uncompressed.npz");  // u = 1..12, v = [u, u^2]
  const std::string archive = contents(OPLEARN_TESTS_DIR "/command/" + name);
  folder.write("a.npz", archive);
  CHECK_THAT(succeeds(folder, "oplearn inspect a.npz"), says("a.npz:v: 12 x 2 values from 1 to 144"));
  succeeds(folder, "oplearn fit --inputs a.npz:u --outputs a.npz:v -o m");
  CHECK(evaluated_error(folder, "m --inputs a.npz:u --outputs a.npz:v") < 1e-3);
  CHECK_THAT(refusal(folder, "oplearn fit --inputs a.npz --outputs a.npz:v -o m"), says("they are u, v"));
  folder.write("short.npz", archive.substr(0, 100));
  CHECK_THAT(refusal(folder, "oplearn inspect short.npz:u"), says("cut short"));
  std::string altered = archive;
  altered[altered.find("PK\3\4", 4) - 8] ^= 4;  // among the first array's values
  folder.write("altered.npz", altered);
  CHECK_THAT(refusal(folder, "oplearn inspect altered.npz:u"), says("altered.npz:u: "));
}

TEST_CASE("the command refuses arrays and settings that do not fit together") {
  const TemporaryFolder folder;
  auto data = write_burgers(folder, "a", 10, 1, 3);
  write_burgers(folder, "b", 7, 1, 3, 5);
  const std::string fit = "oplearn fit -o m --inputs a_u.npy --outputs ";
  CHECK_THAT(refusal(folder, fit + "b_v.npy"), says("10 x 50") && says("7 x 30"));
  CHECK_THAT(refusal(folder, fit + "a_v.npy --queries b_y.npy"), says("30 x 2") && says("126"));
  CHECK_THAT(refusal(folder, fit + "a_v.npy --trunk-size 3"), says("--paper"));
  CHECK_THAT(refusal(folder, fit + "a_v.npy --hidden 3"), says("--hidden does not apply"));
  CHECK_THAT(refusal(folder, fit + "a_v.npy --model rbn"), says("nrbon"));
  CHECK_THAT(refusal(folder, fit + "none.npy"), says("none.npy"));
  data.outputs(4, 2) = missing<>;
  write_npy(folder / "nan.npy", data.outputs);
  CHECK_THAT(refusal(folder, fit + "nan.npy"), says("nan.npy") && says("row 4, column 2"));
  CHECK_FALSE(std::filesystem::exists(folder / "m"));
  succeeds(folder, fit + "a_v.npy");
  CHECK_THAT(refusal(folder, "oplearn predict m --inputs a_v.npy -o p.npy"), says("21 x 6") && says("needs 50"));
}

}  // namespace oplearn::testing
