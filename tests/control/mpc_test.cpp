#include "oplearn/control/mpc.hpp"

#include "control/random_models.hpp"
#include "oplearn/control/simulated_model.hpp"
#include "support/testing.hpp"

namespace oplearn::testing {

/// y' = 0.8 y + 0.2 (gain tanh(u) + d) + leak.
inline double mpc_plant(double y, double u, double d, double gain = 2, double leak = 0) {
  return 0.8 * y + 0.2 * (gain * std::tanh(u) + d) + leak;
}

inline ForecastPredictor<double> mpc_plant_model() {
  return simulated_model({.outputs = {"y"}, .inputs = {"d", "u"}, .horizon = 8}, 1,
                         [](double* y, const double* inputs) { *y = mpc_plant(*y, inputs[1], inputs[0]); });
}

inline MpcOptions mpc_plant_options() {
  return {.inputs = {{.name = "u", .lower = -1, .upper = 1.5, .initial = 0, .rate = 0.2, .move = 0.1}},
          .outputs = {{.name = "y", .reference = 1}}};
}

inline bool within_limits(const Matrix<double>& plan, const MpcOptions& options) {
  bool within = true;
  for (Index i = 0; i < plan.size(); ++i) {
    const Manipulated& input = options.inputs[i % plan.cols()];
    const double before = i < plan.cols() ? input.initial : plan(i - plan.cols());
    within &=
        plan(i) >= input.lower && plan(i) <= input.upper && std::abs(plan(i) - before) <= input.rate * (1 + 1e-12);
  }
  return within;
}

/// A search without derivatives. It moves each run of steps of each input together, and those directions reach every
/// feasible plan.
template <class Cost>
Matrix<double> search_runs(Matrix<double> plan, const MpcOptions& options, const Cost& cost) {
  double best = cost(plan);
  for (double share = 0.1; share > 1e-6;) {
    const double before = best;
    for (Index i = 0; i < plan.size(); ++i) {
      const Index first = i / plan.cols();
      const Manipulated& input = options.inputs[i % plan.cols()];
      for (Index length = 1; first + length <= plan.rows(); ++length) {
        for (const double sign : {-1, 1}) {
          Matrix<double> trial = plan;
          trial.col(i % plan.cols()).segment(first, length).array() += sign * share * (input.upper - input.lower);
          if (!within_limits(trial, options) || cost(trial) >= best) continue;
          best = cost(plan = trial);
        }
      }
    }
    if (best == before) share /= 3;
  }
  return plan;
}

TEST_CASE("A step's plan is the one that a search without derivatives finds", "[mpc]") {
  const WindowShape shape{.outputs = 2, .measured = 3, .inputs = 3, .history = 1, .horizon = 5};
  const Index moves = GENERATE(5, 2);
  for (const Forecaster<double>& model : random_forecasters(shape)) {
    CAPTURE(model.to_record().get<std::string>("kind"), moves);
    const Scaler<double>& u = model.parts().scalers.inputs;
    const Scaler<double>& y = model.parts().scalers.measured;
    MpcOptions options{.moves = moves, .tolerance = 1e-9};
    for (const Index j : {2, 0}) {
      const double unit = u.scale(j);
      options.inputs.push_back({text("u", j), u.mean(j) - 0.3 * unit, u.mean(j) + 0.2 * unit, u.mean(j), 0.12 * unit,
                                0.5 / unit / unit, 1 / unit / unit, u.mean(j) + 0.1 * unit,
                                (j == 0 ? -0.4 : 0.4) / unit});
    }
    options.outputs = {{.name = "y1", .reference = y.mean(1) + y.scale(1), .tracking = std::pow(y.scale(1), -2)},
                       {.name = "y0", .lower = y.mean(0), .upper = y.mean(0), .violation = std::pow(y.scale(0), -2)}};
    options.outputs[1].upper += 0.05 * y.scale(0);
    const Vector<double> disturbances = u.mean(1) + 0.3 * u.scale(1) * Random(2).normal_matrix(6, 1).array();

    const Matrix<double> measured = y.mean.replicate(2, 1);
    const auto cost = [&](const Matrix<double>& plan) {
      Matrix<double> inputs = u.mean.replicate(7, 1);
      inputs.col(1) << disturbances(0), disturbances;
      double sum = 0;
      for (Index k = 0; k <= 5; ++k) {
        for (Index j = 0; j < 2; ++j) {
          const Manipulated& input = options.inputs[j];
          const double value = inputs(k + 1, 2 - 2 * j) = plan(std::min(k, moves - 1), j);
          if (k == 5) continue;
          sum += input.effort * std::pow(value - input.rest, 2) + input.price * (value - input.lower) +
                 input.move * std::pow(value - inputs(k, 2 - 2 * j), 2);
        }
      }
      const Matrix<double> forecast = model.predict(measured, inputs);
      const auto& [tracked, banded] = std::tie(options.outputs[0], options.outputs[1]);
      for (Index k = 0; k < 5; ++k) {
        sum += tracked.tracking * std::pow(forecast(k, 1) - tracked.reference, 2) +
               banded.violation *
                   std::pow(std::max({0.0, banded.lower - forecast(k, 0), forecast(k, 0) - banded.upper}), 2);
      }
      return sum;
    };

    Mpc<double> mpc(model, options);
    std::array<double, 2> first{};
    REQUIRE(mpc.step(y.mean, disturbances, first) == Status::ok);
    CHECK(first == std::array{mpc.plan()(0), mpc.plan()(1)});
    CHECK(within_limits(mpc.plan(), options));
    double at_lower = 0;
    for (const Manipulated& input : options.inputs) at_lower += 5 * input.price * input.lower;
    CHECK(std::abs(mpc.cost() - at_lower - cost(mpc.plan())) < 1e-9);
    const Matrix<double> start = RowVector<double>{{u.mean(2), u.mean(0)}}.replicate(moves, 1);
    CHECK(std::abs(cost(mpc.plan()) - cost(search_runs(start, options, cost))) < 1e-4);
  }
}

/// The output after 150 samples of a plant that is weaker than its model, and leaks.
inline double settled_output(const MpcOptions& options) {
  Mpc<double> mpc(mpc_plant_model(), options);
  std::array y{0.0};
  std::array u{0.0};
  for (int sample = 0; sample < 150; ++sample) {
    REQUIRE(mpc.step(y, std::array{0.3}, u) == Status::ok);
    y[0] = mpc_plant(y[0], u[0], 0.3, 1.6, -0.05);
  }
  return y[0];
}

TEST_CASE("The controller removes steady offset", "[mpc]") {
  MpcOptions options = mpc_plant_options();
  CHECK(std::abs(settled_output(options) - 1) < 1e-4);
  options.offset_gain = 0;
  CHECK(std::abs(settled_output(options) - 1) > 0.05);
}

TEST_CASE("A priced input rides the soft bound, and acts ahead of a schedule", "[mpc]") {
  MpcOptions options = mpc_plant_options();
  options.inputs[0].price = 0.1;
  options.outputs = {{.name = "y", .lower = 0.5, .violation = 1e4}};
  CHECK(std::abs(settled_output(options) - 0.5) < 1e-3);

  options.outputs[0].lower = -infinity<>;
  Mpc<double> mpc(mpc_plant_model(), options);
  mpc.schedule().lower(7) = 1.2;
  std::array u{0.0};
  REQUIRE(mpc.step(std::array{0.0}, std::array{0.0}, u) == Status::ok);
  CHECK(u[0] > 0.1);
  CHECK(std::abs(mpc.forecast()(7) - 1.2) < 1e-3);
}

TEST_CASE("The default tolerance holds from a start far outside a stiff band", "[mpc]") {
  MpcOptions options = mpc_plant_options();
  options.inputs[0].rate = infinity<>;
  options.inputs[0].price = 1;
  options.outputs = {{.name = "y", .lower = 1, .violation = 1e8}};
  const auto cost = [&] {
    Mpc<double> mpc(mpc_plant_model(), options);
    std::array u{0.0};
    REQUIRE(mpc.step(std::array{1.1}, std::array{0.0}, u) == Status::ok);
    return mpc.cost();
  };
  const double usual = cost();
  options.tolerance = 1e-10;
  CHECK(usual < 1.001 * cost());
}

TEST_CASE("An iteration cap gives feasible plans that improve, and a warm start needs fewer", "[mpc]") {
  MpcOptions options = mpc_plant_options();
  std::array u{0.0};
  double last = infinity<>;
  for (options.iterations = 0; options.iterations < 3; ++options.iterations) {
    Mpc<double> mpc(mpc_plant_model(), options);
    CHECK(mpc.step(std::array{-1.0}, std::array{0.0}, u) == Status::iteration_limit);
    CHECK(within_limits(mpc.plan(), options));
    CHECK(mpc.cost() < std::exchange(last, mpc.cost()));
  }
  Mpc<double> mpc(mpc_plant_model(), mpc_plant_options());
  REQUIRE(mpc.step(std::array{-1.0}, std::array{0.0}, u) == Status::ok);
  const Index cold = mpc.iterations();
  REQUIRE(mpc.step(std::array{mpc_plant(-1, u[0], 0)}, std::array{0.0}, u) == Status::ok);
  CHECK(mpc.iterations() < cold);
}

TEST_CASE("On bad input the controller carries on with its plan", "[mpc]") {
  Mpc<double> mpc(mpc_plant_model(), mpc_plant_options());
  const std::array zero{0.0};
  std::array u{7.0};
  CHECK(mpc.step(std::array{missing<>}, zero, u) == Status::bad_input);
  CHECK(u[0] == 0);
  REQUIRE(mpc.step(zero, zero, u) == Status::ok);
  const Matrix<double> plan = mpc.plan();
  CHECK(mpc.step(std::array{missing<>}, zero, u) == Status::bad_input);
  CHECK(u[0] == plan(1));
  CHECK(mpc.step(zero, std::vector<double>(10), u) == Status::wrong_size);
  CHECK(u[0] == plan(2));
  mpc.schedule().upper(3) = missing<>;
  CHECK(mpc.step(zero, zero, u) == Status::bad_input);
  mpc.schedule().upper(3) = 5;
  CHECK(mpc.step(zero, zero, {}) == Status::wrong_size);
  CHECK(mpc.step(std::array{1e200}, zero, u) != Status::ok);
  CHECK(u[0] == plan(4));
}

TEST_CASE("A sensor's glitch barely moves the offsets", "[mpc]") {
  const auto model = random_model<CausalDeepONet>({1, 1, 1, 0, 4}, {});
  const auto& [y, u] = model.parts().scalers;
  const auto offsets_after = [&model, y = y.mean(0), u = u.mean(0)](double glitch) {
    Mpc<double> mpc(model, {{{"u0", u - 1, u + 1, u}}, {{"y0", y}}});
    for (int sample = 0; sample < 12; ++sample) {
      REQUIRE(mpc.observe(std::array{sample == 6 ? y + glitch : y}, std::array{u}) == Status::ok);
    }
    return mpc.offsets();
  };
  const double moved = (offsets_after(1e9) - offsets_after(0)).cwiseAbs().maxCoeff() / y.scale(0);
  CHECK((moved > 0 && moved < 0.3));
}

TEST_CASE("The controller takes over from where the actuator really is", "[mpc]") {
  Mpc<double> mpc(mpc_plant_model(), mpc_plant_options());
  CHECK(mpc.disturbances() == std::vector<std::string>{"d"});
  const std::array zero{0.0};
  std::array u{0.0};
  REQUIRE(mpc.observe(zero, std::array{0.0, -0.9}) == Status::ok);
  REQUIRE(mpc.step(zero, zero, u) == Status::ok);
  CHECK(std::abs(u[0] + 0.7) < 1e-9);
  REQUIRE(mpc.set_applied(std::array{-5.0}) == Status::ok);
  REQUIRE(mpc.step(zero, zero, u) == Status::ok);
  CHECK(u[0] == -1);
}

TEST_CASE("Bad controller options are named", "[mpc]") {
  const auto refuses = [](const std::string& part, const std::function<void(MpcOptions&)>& change) {
    MpcOptions options = mpc_plant_options();
    change(options);
    CHECK_THROWS_WITH(Mpc<double>(mpc_plant_model(), options), says(part));
  };
  refuses("no input 'v'; it has d, u", [](MpcOptions& options) { options.inputs[0].name = "v"; });
  refuses("named twice", [](MpcOptions& options) { options.outputs.push_back({"y"}); });
  refuses("finite bounds", [](MpcOptions& options) { options.inputs[0].upper = infinity<>; });
  refuses("initial value", [](MpcOptions& options) { options.inputs[0].initial = missing<>; });
  refuses("move weight of 'u'", [](MpcOptions& options) { options.inputs[0].move = -1; });
  refuses("moves is 9", [](MpcOptions& options) { options.moves = 9; });
}

}  // namespace oplearn::testing
