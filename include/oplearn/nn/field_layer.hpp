#pragma once

#include "oplearn/math/short_rows.hpp"
#include "oplearn/nn/lstm.hpp"
#include "oplearn/nn/network.hpp"

namespace oplearn {

/// The part of a block v <- activation(K v + W v + b) that links a field's points: K. A row of `v` is one sample's
/// points x channels, and the rows have no gaps between them.
template <class Scalar>
class FieldLayer {
 public:
  struct Buffers {
    Scalar* tape;  ///< kept from forward() to backward()
    Scalar* work;  ///< shared with other layers
  };
  /// Both are null if only dv is wanted.
  struct Gradient {
    Scalar* parameters;
    Scalar* seeds;
  };

  virtual ~FieldLayer() = default;
  virtual void initialise(Scalar* parameters, Random& random) const = 0;
  virtual Index tape_size(Index rows) const = 0;
  virtual Index work_size(Index rows) const = 0;

  /// Adds K v to `out`.
  virtual void forward(Weights<Scalar> weights, ConstView<Scalar> v, View<Scalar> out, Buffers buffers) const = 0;
  /// Adds to the gradient and to dv.
  virtual void backward(Weights<Scalar> weights, ConstView<Scalar> d_out, Buffers buffers, Gradient gradient,
                        View<Scalar> dv) const = 0;

  /// As in a Network. There is a seed for each shared value.
  virtual Index shared_size() const { return 0; }
  virtual void share(const Scalar* /*parameters*/, Scalar* /*shared*/) const {}
  virtual void backward_shared(Weights<Scalar> /*weights*/, Gradient /*gradient*/) const {}
};

/// An LSTM that runs along the points.
template <class Scalar>
class LstmLayer final : public FieldLayer<Scalar> {
 public:
  using typename FieldLayer<Scalar>::Buffers;
  using typename FieldLayer<Scalar>::Gradient;

  LstmLayer(ParameterLayout& layout, Index points, Index channels)
      : cell_(layout, channels, channels), points_(points) {}

  void initialise(Scalar* parameters, Random& random) const override { cell_.initialise(parameters, random); }
  Index tape_size(Index rows) const override { return cell_.tape_size(rows, points_); }
  Index work_size(Index rows) const override { return std::max(rows * points_ * cell_.width(), cell_.work_size(rows)); }

  void forward(Weights<Scalar> weights, ConstView<Scalar> v, View<Scalar> out, Buffers buffers) const override {
    const View<Scalar> states{buffers.work, v.rows, v.cols};
    cell_.forward(weights.parameters, v, states, buffers.tape);
    add_entries(states, out);
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> d_out, Buffers buffers, Gradient gradient,
                View<Scalar> dv) const override {
    cell_.backward(weights.parameters, d_out, buffers.tape, buffers.work, Sink<Scalar>{gradient.parameters}, dv);
  }

 private:
  Lstm cell_;
  Index points_;
};

}  // namespace oplearn
