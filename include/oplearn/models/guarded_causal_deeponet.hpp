#pragma once

#include <memory>

#include "oplearn/models/causal_linear.hpp"
#include "oplearn/models/range_fade.hpp"
#include "oplearn/models/recurrent_ensemble.hpp"

namespace oplearn {

struct GuardedArchitecture {
  RecurrentEnsembleArchitecture networks;
  RangeFade fade;

  static void fields(auto& self, auto&& field) {
    field("networks", self.networks);
    field("fade", self.fade);
  }
};

/// The default Causal-DeepONet:
///
///   forecast = safe(window) + fade(window) * (bold(window) + trust * networks(window))
///
/// `safe` is linear in the window's changes, so it holds at any level. `bold` is linear too. With the networks, it
/// makes the correction that validation supported, which fades outside the training data. Trust is per output.
/// The parameters are those of safe, bold, trust and the networks, in that order.
template <class Scalar>
class GuardedCausalDeepONet final : public ForecastNetwork<Scalar> {
 public:
  static constexpr const char* kind = "causal-deeponet-guarded";
  using Architecture = GuardedArchitecture;

  GuardedCausalDeepONet(const WindowShape& shape, const Architecture& architecture)
      : ForecastNetwork<Scalar>(shape),
        architecture_(architecture),
        linear_(shape, {strict()}),
        networks_(shape, architecture.networks) {
    architecture.fade.check(shape);
    this->sizes_.parameters = networks_offset() + networks_.sizes().parameters;
    this->sizes_.shared = 2 * linear_.sizes().shared;
    this->sizes_.chunk_rows = networks_.sizes().chunk_rows;
  }

  const CausalLinear<Scalar>& linear() const { return linear_; }
  const RecurrentEnsemble<Scalar>& networks() const { return networks_; }
  const RangeFade& fade() const { return architecture_.fade; }
  bool strict() const { return architecture_.networks.member.gate == Gate::strict; }

  Weights<Scalar> bold_weights(Weights<Scalar> all) const {
    return {all.parameters + linear_.sizes().parameters, all.shared + linear_.sizes().shared};
  }
  const Scalar* trust(Weights<Scalar> all) const { return all.parameters + trust_offset(); }
  Weights<Scalar> network_weights(Weights<Scalar> all) const { return {all.parameters + networks_offset(), nullptr}; }

  void describe(Record& record) const override {
    record.put("kind", std::string(kind));
    record.put("architecture", architecture_);
  }
  bool causal() const override { return true; }

  std::shared_ptr<const ForecastNetwork<Scalar>> adapted_to(const Signals<Scalar>& scaled) const override {
    Architecture wider = architecture_;
    wider.fade.cover(scaled, scaled.rows());
    return std::make_shared<const GuardedCausalDeepONet>(this->shape_, wider);
  }

  /// The networks alone.
  void initialise(Scalar* parameters, Random& random) const override {
    std::fill_n(parameters, trust_offset(), 0);
    std::fill_n(parameters + trust_offset(), this->shape_.outputs, 1);
    networks_.initialise(parameters + networks_offset(), random);
  }

  Index scratch_size(Index rows) const override { return Tape(*this, rows, nullptr).arena.used(); }

  void share(const Scalar* parameters, Scalar* shared) const override {
    linear_.share(parameters, shared);
    linear_.share(parameters + linear_.sizes().parameters, shared + linear_.sizes().shared);
  }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    const Tape tape(*this, x.rows, scratch);
    linear_.forward(weights, x, y, nullptr);
    linear_.forward(bold_weights(weights), x, tape.correction, nullptr);
    networks_.forward(network_weights(weights), x, tape.networks, tape.network_scratch);
    fade().forward(this->shape_, strict(), x, tape.fades);
    for_each_value(x.rows, [&](Index i, Index step, Index output, Index value) {
      tape.correction(i, value) += trust(weights)[output] * tape.networks(i, value);
      y(i, value) += tape.fades(i, step) * tape.correction(i, value);
    });
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const Tape tape(*this, x.rows, scratch);
    flat(tape.d_fades).setZero();
    flat(tape.d_trust).setZero();
    for_each_value(x.rows, [&](Index i, Index step, Index output, Index value) {
      const Scalar d_correction = tape.d_correction(i, value) = dy(i, value) * tape.fades(i, step);
      tape.d_fades(i, step) += dy(i, value) * tape.correction(i, value);
      tape.d_trust(i, output) += d_correction * tape.networks(i, value);
      tape.d_networks(i, value) = d_correction * trust(weights)[output];
    });
    linear_.backward(weights, x, dy, nullptr, sink, dx);
    linear_.backward(bold_weights(weights), x, tape.d_correction, nullptr, sink.from(linear_.sizes().parameters), dx);
    sink.add_rows(trust_offset(), tape.d_trust);
    networks_.backward(network_weights(weights), x, tape.d_networks, tape.network_scratch, sink.from(networks_offset()),
                       dx);
    if (dx.data != nullptr) fade().backward(this->shape_, strict(), x, tape.fades, tape.d_fades, dx);
  }

 private:
  struct Tape {
    Arena<Scalar> arena;
    Scalar* network_scratch;
    View<Scalar> correction, networks, d_correction, d_networks, fades, d_fades, d_trust;

    Tape(const GuardedCausalDeepONet& net, Index rows, Scalar* scratch)
        : arena(scratch), network_scratch(arena.take(net.networks_.scratch_size(rows))) {
      for (auto* part : {&correction, &networks, &d_correction, &d_networks})
        *part = arena.take(rows, net.sizes_.outputs);
      for (auto* part : {&fades, &d_fades}) *part = arena.take(rows, net.shape_.horizon);
      d_trust = arena.take(rows, net.shape_.outputs);
    }
  };

  Index trust_offset() const { return 2 * linear_.sizes().parameters; }
  Index networks_offset() const { return trust_offset() + this->shape_.outputs; }

  template <class Visit>
  void for_each_value(Index rows, const Visit& visit) const {
    for (Index i = 0; i < rows; ++i) {
      for (Index step = 0, value = 0; step < this->shape_.horizon; ++step) {
        for (Index output = 0; output < this->shape_.outputs; ++output) visit(i, step, output, value++);
      }
    }
  }

  Architecture architecture_;
  CausalLinear<Scalar> linear_;
  RecurrentEnsemble<Scalar> networks_;
};

}  // namespace oplearn
