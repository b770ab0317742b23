#pragma once

#include <string>
#include <vector>

#include "oplearn/models/change_network.hpp"
#include "oplearn/nn/lstm.hpp"

namespace oplearn {

struct LstmForecastArchitecture {
  std::vector<Index> hidden = {16};  ///< the width of each LSTM layer
  double change_unit = 0;            ///< see ChangeNetwork; the fit sets it

  static void fields(auto& self, auto&& field) {
    field("hidden", self.hidden);
    field("change_unit", self.change_unit);
  }
};

/// LSTM layers that run from -history to the horizon, and a linear head on steps 1 and later. Each step reads the
/// present measurements, its own measurements if it lies in the past, and its own inputs.
template <class Scalar>
class LstmForecast final : public ChangeNetwork<Scalar> {
 public:
  static constexpr const char* kind = "lstm";
  using Architecture = LstmForecastArchitecture;

  LstmForecast(const WindowShape& shape, const Architecture& architecture)
      : ChangeNetwork<Scalar>(shape, architecture.change_unit), architecture_(architecture) {
    require_range("the number of LSTM layers", std::ssize(architecture.hidden), 1, 64);
    ParameterLayout layout;
    Index width = 2 * shape.measured + shape.inputs;
    Index step_values = 0;
    for (const Index next : architecture.hidden) {
      layers_.emplace_back(layout, width, next);
      step_values += 3 * width + 9 * next;
      width = next;
    }
    require_range("history and horizon x the values of an LSTM's step", shape.span() * step_values, 1,
                  sequence_tape_limit);
    head_ = Dense(layout, width, shape.outputs);
    this->sizes_.parameters = layout.size();
  }

  void describe(Record& record) const override {
    record.put("kind", std::string(kind));
    record.put("architecture", architecture_);
  }
  bool causal() const override { return true; }

  void initialise(Scalar* parameters, Random& random) const override {
    for (const Lstm& layer : layers_) layer.initialise(parameters, random);
    head_.initialise(parameters, random, this->last_gain());
  }

 private:
  /// The sequence that goes into a layer, or into the head, and what that keeps and works in.
  struct Stage {
    View<Scalar> x, dx;
    Scalar *tape, *work;
    Index end;  ///< of this stage in the scratch
  };

  Stage stage(Index index, Index rows, Scalar* scratch) const {
    Arena<Scalar> arena(scratch);
    const Index steps = this->shape_.span();
    for (Index l = 0;; ++l) {
      const bool last = l == std::ssize(layers_);
      const Index columns = steps * (last ? head_.inputs : layers_[l].inputs());
      const Stage found{arena.take(rows, columns), arena.take(rows, columns),
                        arena.take(last ? 0 : layers_[l].tape_size(rows, steps)),
                        arena.take(last ? head_.size() : layers_[l].work_size(rows)), arena.used()};
      if (l == index) return found;
    }
  }

  /// Calls link(column of the window, column of the first sequence, count) for all that the sequence holds.
  template <class Link>
  void for_each_link(const Link& link) const {
    const WindowShape& shape = this->shape_;
    for (Index k = -shape.history, at = 0; k <= shape.horizon; ++k, at += layers_[0].inputs()) {
      link(shape.measured_at(0), at, shape.measured);
      if (k < 0) link(shape.measured_at(k), at + shape.measured, shape.measured);
      link(shape.inputs_at(k), at + 2 * shape.measured, shape.inputs);
    }
  }

  View<Scalar> state_for(View<Scalar> sequence, Index forecast_step) const {
    return sequence.middle_cols((this->shape_.history + 1 + forecast_step) * head_.inputs, head_.inputs);
  }

  Index body_size(Index rows) const override { return stage(std::ssize(layers_), rows, nullptr).end; }

  void body_forward(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    Stage below = stage(0, x.rows, scratch);
    flat(below.x).setZero();
    for_each_link([&](Index from, Index to, Index count) {
      copy_entries(x.middle_cols(from, count), below.x.middle_cols(to, count));
    });
    for (Index l = 0; l < std::ssize(layers_); ++l) {
      const Stage above = stage(l + 1, x.rows, scratch);
      layers_[l].forward(parameters, below.x, above.x, below.tape);
      below = above;
    }
    for (Index k = 0; k < this->shape_.horizon; ++k) {
      head_.forward(parameters, state_for(below.x, k), y.middle_cols(k * head_.outputs, head_.outputs));
    }
  }

  void body_backward(const Scalar* parameters, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch,
                     Sink<Scalar> sink, View<Scalar> dx) const override {
    Stage above = stage(std::ssize(layers_), x.rows, scratch);
    flat(above.dx).setZero();
    for (Index k = 0; k < this->shape_.horizon; ++k) {
      head_.backward(parameters, state_for(above.x, k), dy.middle_cols(k * head_.outputs, head_.outputs), sink,
                     state_for(above.dx, k), false, above.work);
    }
    for (Index l = std::ssize(layers_) - 1; l >= 0; --l) {
      const Stage below = stage(l, x.rows, scratch);
      const bool wanted = l > 0 || dx.data;
      if (wanted) flat(below.dx).setZero();
      layers_[l].backward(parameters, above.dx, below.tape, below.work, sink, wanted ? below.dx : dx);
      above = below;
    }
    if (dx.data == nullptr) return;
    for_each_link([&](Index from, Index to, Index count) {
      add_entries(above.dx.middle_cols(to, count), dx.middle_cols(from, count));
    });
  }

  Architecture architecture_;
  std::vector<Lstm> layers_;
  Dense head_;
};

}  // namespace oplearn
