#include <nlohmann/json.hpp>

#include "command/support.hpp"
#include "oplearn/core/random.hpp"

namespace oplearn::testing {

/// A first-order plant whose output has this name.
inline void write_compared_log(const TemporaryFolder& folder, const std::string& output = "y") {
  std::string csv = output + ",u\n";
  Random random(0);
  for (double row = 0, y = 0; row < 200; ++row) {
    const double u = random.normal();
    csv += text(y, ',', u, '\n');
    y = 0.9 * y + u;
  }
  folder.write("log.csv", csv);
}

/// Functions on 6 points, and their outer products with a ramp on 4.
inline void write_compared_arrays(const TemporaryFolder& folder) {
  std::string inputs, outputs, queries;
  Random random(0);
  for (int function = 0; function < 40; ++function) {
    std::vector<double> u, v;
    for (int i = 0; i < 6; ++i) {
      u.push_back(random.normal());
      for (int j = 1; j <= 4; ++j) {
        v.push_back(j * u.back());
        if (function == 0) queries += text(i, ',', j, '\n');
      }
    }
    inputs += join(u, ",") + "\n";
    outputs += join(v, ",") + "\n";
  }
  folder.write("u.csv", inputs);
  folder.write("v.csv", outputs);
  folder.write("y.csv", queries);
}

inline const std::string compared_log = " log.csv --outputs y --inputs u --horizon 3 ";

TEST_CASE("compare scores what fit and evaluate give for the size that it prints", "[compare]") {
  const TemporaryFolder folder;
  write_compared_log(folder);
  const auto json = nlohmann::json::parse(succeeds(
      folder, "oplearn compare" + compared_log +
                  "--models deeponet,mlp --grid hidden=2,default --grid mlp:hidden=1,6x6 --grid stacked=false,true "
                  "--history 0 --iterations 200 --seed 3 --json"));
  const auto& best = json["models"][0];
  CHECK(best["name"] == "mlp");
  CHECK(best["tried"].size() == 2);
  CHECK(json["models"][1]["tried"].size() == 4);
  REQUIRE(best["size"] == "--hidden 6,6 --history 0 --iterations 200");

  succeeds(folder,
           "oplearn fit" + compared_log + "--rows :70% -o m --seed 3 --model mlp " + best["size"].get<std::string>());
  const auto scores = nlohmann::json::parse(succeeds(folder, "oplearn evaluate m log.csv --rows 70%: --json"));
  CHECK(best["scores"]["outputs"][0]["mse"] == scores["outputs"][0]["mse"]);
}

TEST_CASE("compare writes one page, in which names stay text", "[compare]") {
  const TemporaryFolder folder;
  write_compared_log(folder, "<b>y&z</b>");
  const std::string table =
      succeeds(folder,
               "mv log.csv '<i>.csv' && oplearn compare '<i>.csv' --outputs '<b>y&z</b>' --inputs u "
               "--horizon 3 --no-search --iterations 20 --report page.html");
  for (const char* name : {"causal-deeponet", "linear", "\ndeeponet", "mlp", "rnn", "lstm", "persistence"}) {
    CHECK_THAT(table, says(name));
  }
  const std::string page = contents(folder / "page.html");
  CHECK_THAT(page, says("Error against step") && says("Forecasts against measurements") && says("Training curves"));
  CHECK_THAT(page, says("&#60;b&#62;y&#38;z") && !says("<b>") && !says("<i>"));
  CHECK_THAT(page, !says("<script") && !says("href=") && !says("src=") && !says("nan,"));
}

TEST_CASE("compare takes arrays, and shows their fields", "[compare]") {
  const TemporaryFolder folder;
  write_compared_arrays(folder);
  const std::string line = "oplearn compare --inputs u.csv --outputs v.csv --models paper-rbon,rbon ";
  const auto json = nlohmann::json::parse(succeeds(folder, line + "--queries y.csv --json --report page.html"));
  CHECK(json["models"][0]["name"] == "rbon");
  CHECK(json["models"][0]["error"] < 1e-4);
  CHECK(json["models"][0]["scores"]["functions"] == 12);
  CHECK(json["models"][1]["tried"].size() == 9);
  CHECK_THAT(contents(folder / "page.html"), says("paper-rbon minus truth"));

  CHECK_THAT(succeeds(folder, line + "--no-search --test-inputs u.csv --test-outputs v.csv --report page.html"),
             says("Fitted to 40 functions, and scored on 40"));
  CHECK_THAT(contents(folder / "page.html"), says("Prediction minus truth"));
  CHECK_THAT(succeeds(folder, "oplearn compare --inputs u.csv --outputs v.csv --iterations 5"),
             says("linear") && says("deeponet") && says("--hidden"));
  CHECK_THAT(refusal(folder, line + "--test-inputs u.csv"), says("together"));
}

TEST_CASE("compare refuses mistakes before it fits", "[compare]") {
  const TemporaryFolder folder;
  write_compared_log(folder);
  const auto refused = [&](const std::string& options) {
    return refusal(folder, "oplearn compare" + compared_log + "--iterations 1000000000 " + options);
  };
  CHECK_THAT(refused("--models mlp,tree"), says("'tree'"));
  CHECK_THAT(refused("--models mlp,mlp"), says("twice"));
  CHECK_THAT(refused("--models mlp,paper-lstm"), says("--paper does not apply"));
  CHECK_THAT(refused("--models mlp --rank 3"), says("--rank does not apply to mlp"));
  CHECK_THAT(refused("--models mlp --grid rnn:hidden=3"), says("not among the models"));
  CHECK_THAT(refused("--models mlp --grid hidden"), says("must be like"));
  CHECK_THAT(refused("--models mlp --grid hidden=3,big"), says("--hidden big"));
  CHECK_THAT(refused("--models mlp --grid colour=3"), says("--colour 3"));
  CHECK_THAT(refused("--models mlp --grid activation=tanh,cosh"), says("'cosh'"));
  CHECK_THAT(refused("--models mlp --test 1"), says("test fraction"));
  CHECK_THAT(refused("--models mlp --test 0.01"), says("2 test rows"));
  CHECK_THAT(refused("--models mlp --report log.csv"), says("also being read"));
}

}  // namespace oplearn::testing
