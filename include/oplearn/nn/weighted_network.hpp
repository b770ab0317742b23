#pragma once

#include "oplearn/nn/network.hpp"

namespace oplearn {

/// Another network times a weight that comes as one more input, the last. With targets that are multiplied by the same
/// weights, the mean squared error becomes a weighted one.
template <class Scalar>
class WeightedNetwork final : public Network<Scalar> {
 public:
  explicit WeightedNetwork(const Network<Scalar>& inner) : inner_(inner) {
    this->sizes_ = inner.sizes();
    ++this->sizes_.inputs;
  }

  void initialise(Scalar* parameters, Random& random) const override { inner_.initialise(parameters, random); }
  Index scratch_size(Index rows) const override { return 2 * block(rows) + inner_.scratch_size(rows); }
  void share(const Scalar* parameters, Scalar* shared) const override { inner_.share(parameters, shared); }
  void backward_shared(Weights<Scalar> weights, Scalar* gradient, Scalar* scratch) const override {
    inner_.backward_shared(weights, gradient, scratch);
  }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    const View<Scalar> plain{scratch, y.rows, y.cols};
    inner_.forward(weights, unweighted(x), plain, scratch + 2 * block(x.rows));
    weigh(x, plain, y);
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const View<Scalar> delta{scratch + block(x.rows), dy.rows, dy.cols};
    weigh(x, dy, delta);
    inner_.backward(weights, unweighted(x), delta, scratch + 2 * block(x.rows), sink, dx.data ? unweighted(dx) : dx);
    for (Index i = 0; dx.data && i < x.rows; ++i) {
      for (Index v = 0; v < dy.cols; ++v) dx(i, x.cols - 1) += dy(i, v) * scratch[i * dy.cols + v];
    }
  }

  void parameter_jacobian(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch,
                          View<Scalar> rows) const override {
    inner_.parameter_jacobian(weights, unweighted(x), y, scratch, rows);
    weigh(x, y, y);
    for (Index row = 0; row < rows.rows; ++row) flat(rows.middle_rows(row, 1)) *= x(row / y.cols, x.cols - 1);
  }

 private:
  Index block(Index rows) const { return Arena<Scalar>::rounded(rows * this->sizes_.outputs); }
  template <class T>
  static View<T> unweighted(View<T> x) {
    return x.middle_cols(0, x.cols - 1);
  }
  static void weigh(ConstView<Scalar> x, ConstView<Scalar> from, View<Scalar> to) {
    for (Index i = 0; i < x.rows; ++i) flat(to.middle_rows(i, 1)) = x(i, x.cols - 1) * flat(from.middle_rows(i, 1));
  }

  const Network<Scalar>& inner_;
};

}  // namespace oplearn
