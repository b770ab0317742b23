#pragma once

#include "oplearn/models/forecast_network.hpp"
#include "oplearn/models/recurrent_branch.hpp"

namespace oplearn {

struct RecurrentEnsembleArchitecture {
  RecurrentBranchArchitecture member;
  Index members = 1;

  static void fields(auto& self, auto&& field) {
    field("member", self.member);
    field("members", self.members);
  }
};

/// The mean of several RecurrentBranch networks, whose parameters lie one after another. Their states carry over
/// from one forecast to the next, so it simulates for as long as there are inputs.
template <class Scalar>
class RecurrentEnsemble final : public ForecastNetwork<Scalar> {
 public:
  static constexpr const char* kind = "causal-deeponet-simulator";
  using Architecture = RecurrentEnsembleArchitecture;

  RecurrentEnsemble(const WindowShape& shape, const Architecture& architecture)
      : ForecastNetwork<Scalar>(shape), architecture_(architecture), member_(shape, architecture.member) {
    require_range("the number of members", architecture.members, 1, 64);
    ParameterLayout layout;
    layout.add(member_.sizes().parameters, architecture.members);
    this->sizes_.parameters = layout.size();
    this->sizes_.chunk_rows = member_.sizes().chunk_rows;
  }

  const Architecture& architecture() const { return architecture_; }
  const RecurrentBranch<Scalar>& member() const { return member_; }
  Index members() const { return architecture_.members; }

  void describe(Record& record) const override {
    record.put("kind", std::string(kind));
    record.put("architecture", architecture_);
  }
  bool causal() const override { return true; }

  void initialise(Scalar* parameters, Random& random) const override {
    for (Index i = 0; i < members(); ++i) member_.initialise(parameters + offset_of(i), random);
  }

  Index scratch_size(Index rows) const override { return Tape(*this, rows, nullptr).arena.used(); }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    average(y, scratch, [&](Index i, View<Scalar> part, Scalar* member_scratch) {
      member_.forward({weights.parameters + offset_of(i), nullptr}, x, part, member_scratch);
    });
  }

  void continue_forecast(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch,
                         Matrix<Scalar>& states) const override {
    const bool fresh = states.size() == 0;
    states.resize(members(), member_.states());
    average(y, scratch, [&](Index i, View<Scalar> part, Scalar* member_scratch) {
      member_.resume(weights.parameters + offset_of(i), x, part, member_scratch, view(states).middle_rows(i, 1), fresh);
    });
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const Tape tape(*this, x.rows, scratch);
    tape.part.matrix() = dy.matrix() / static_cast<Scalar>(members());
    for (Index i = 0; i < members(); ++i) {
      member_.backward({weights.parameters + offset_of(i), nullptr}, x, tape.part, tape.members + i * tape.member_size,
                       sink.from(offset_of(i)), dx);
    }
  }

 private:
  struct Tape {
    Arena<Scalar> arena;
    Index member_size;
    Scalar* members;
    View<Scalar> part;

    Tape(const RecurrentEnsemble& net, Index rows, Scalar* scratch)
        : arena(scratch),
          member_size(net.member_.scratch_size(rows)),
          members(arena.take(net.members() * member_size)),
          part(arena.take(rows, net.sizes_.outputs)) {}
  };

  Index offset_of(Index member) const { return member * member_.sizes().parameters; }

  template <class Run>
  void average(View<Scalar> y, Scalar* scratch, const Run& run) const {
    const Tape tape(*this, y.rows, scratch);
    y.matrix().setZero();
    for (Index i = 0; i < members(); ++i) {
      run(i, tape.part, tape.members + i * tape.member_size);
      y.matrix() += tape.part.matrix() / static_cast<Scalar>(members());
    }
  }

  Architecture architecture_;
  RecurrentBranch<Scalar> member_;
};

}  // namespace oplearn
