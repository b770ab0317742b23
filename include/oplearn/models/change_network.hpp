// What the conventional forecasting networks share.
#pragma once

#include "oplearn/models/forecast_network.hpp"

namespace oplearn {

/// The values of scratch that one window may take in a network that runs step by step.
inline constexpr Index sequence_tape_limit = Index{1} << 22;

/// A network that works on changes from the present: its body reads past measurements as (past - present) / unit,
/// and the forecast is present + unit * body. A slow plant moves little beside its range, and a plain network spends
/// its training on copying the present. With a unit of 0 the body reads and gives levels.
template <class Scalar>
class ChangeNetwork : public ForecastNetwork<Scalar> {
 public:
  ChangeNetwork(const WindowShape& shape, double unit)
      : ForecastNetwork<Scalar>(shape), unit_(static_cast<Scalar>(unit)) {
    if (unit != 0) require_range("the unit of change", unit, 1e-9, 1e9);
  }

  Index scratch_size(Index rows) const final { return Tape(*this, rows, nullptr).arena.used() + body_size(rows); }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const final {
    if (unit_ == 0) return body_forward(weights.parameters, x, y, scratch);
    const WindowShape& shape = this->shape_;
    const Tape tape(*this, x.rows, scratch);
    const Index now = shape.measured_at(0);
    copy_entries(x, tape.x);
    for_each(x.rows, now, shape.measured,
             [&](Index i, Index at, Index j) { tape.x(i, at) = (x(i, at) - x(i, now + j)) / unit_; });
    body_forward(weights.parameters, tape.x, y, tape.body);
    for_each(x.rows, y.cols, shape.outputs,
             [&](Index i, Index at, Index j) { y(i, at) = x(i, now + j) + unit_ * y(i, at); });
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const final {
    if (unit_ == 0) return body_backward(weights.parameters, x, dy, scratch, sink, dx);
    const WindowShape& shape = this->shape_;
    const Tape tape(*this, x.rows, scratch);
    copy_entries(dy, tape.dy);
    flat(tape.dy) *= unit_;
    if (dx.data) flat(tape.dx).setZero();
    body_backward(weights.parameters, tape.x, tape.dy, tape.body, sink, dx.data ? tape.dx : dx);
    if (dx.data == nullptr) return;
    const Index now = shape.measured_at(0);
    for_each(x.rows, now, shape.measured,
             [&](Index i, Index at, Index j) { tape.dx(i, now + j) -= tape.dx(i, at) /= unit_; });
    for_each(x.rows, dy.cols, shape.outputs, [&](Index i, Index at, Index j) { tape.dx(i, now + j) += dy(i, at); });
    add_entries(tape.dx, dx);
  }

 protected:
  /// For the body's last layer. On changes, training starts from the forecast that nothing changes.
  double last_gain() const { return unit_ == 0 ? 1 : 0; }

  virtual Index body_size(Index rows) const = 0;
  virtual void body_forward(const Scalar* parameters, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const = 0;
  virtual void body_backward(const Scalar* parameters, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch,
                             Sink<Scalar> sink, View<Scalar> dx) const = 0;

 private:
  struct Tape {
    Arena<Scalar> arena;
    View<Scalar> x, dx, dy;
    Scalar* body;

    Tape(const ChangeNetwork& net, Index rows, Scalar* scratch)
        : arena(scratch),
          x(arena.take(rows, net.sizes_.inputs)),
          dx(arena.take(rows, net.sizes_.inputs)),
          dy(arena.take(rows, net.sizes_.outputs)),
          body(arena.take(0)) {}
  };

  /// Calls visit(row, column, channel) on the first `count` columns, which run through the channels again and again.
  template <class Visit>
  static void for_each(Index rows, Index count, Index channels, const Visit& visit) {
    for (Index j = 0; j < channels; ++j) {
      for (Index at = j; at < count; at += channels) {
        for (Index i = 0; i < rows; ++i) visit(i, at, j);
      }
    }
  }

  Scalar unit_;
};

}  // namespace oplearn
