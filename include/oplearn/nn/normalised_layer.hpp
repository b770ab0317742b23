#pragma once

#include <cmath>
#include <memory>

#include "oplearn/nn/field_layer.hpp"

namespace oplearn {

/// Another layer between two instance normalisations, which bring each channel of each sample to a mean of 0 and a
/// variance of 1 over the points.
template <class Scalar>
class NormalisedLayer final : public FieldLayer<Scalar> {
 public:
  using typename FieldLayer<Scalar>::Buffers;
  using typename FieldLayer<Scalar>::Gradient;

  NormalisedLayer(std::unique_ptr<const FieldLayer<Scalar>> inner, Index points, Index channels)
      : inner_(std::move(inner)), points_(points), channels_(channels) {}

  void initialise(Scalar* parameters, Random& random) const override { inner_->initialise(parameters, random); }
  Index tape_size(Index rows) const override { return 2 * block(rows) + inner_->tape_size(rows); }
  Index work_size(Index rows) const override { return 2 * block(rows) + inner_->work_size(rows); }
  Index shared_size() const override { return inner_->shared_size(); }
  void share(const Scalar* parameters, Scalar* shared) const override { inner_->share(parameters, shared); }
  void backward_shared(Weights<Scalar> weights, Gradient gradient) const override {
    inner_->backward_shared(weights, gradient);
  }

  void forward(Weights<Scalar> weights, ConstView<Scalar> v, View<Scalar> out, Buffers buffers) const override {
    const View<Scalar> before = fields(buffers.tape, v.rows, 0);
    const View<Scalar> after = fields(buffers.tape, v.rows, 1);
    flat(before) = flat(v);
    normalise(before);
    flat(after).setZero();
    inner_->forward(weights, before, after, inner_buffers(buffers, v.rows));
    normalise(after);
    flat(out) += flat(after);
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> d_out, Buffers buffers, Gradient gradient,
                View<Scalar> dv) const override {
    const View<Scalar> d_before = fields(buffers.work, dv.rows, 0);
    const View<Scalar> d_after = fields(buffers.work, dv.rows, 1);
    flat(d_after) = flat(d_out);
    normalise_backward(fields(buffers.tape, dv.rows, 1), d_after);
    flat(d_before).setZero();
    inner_->backward(weights, d_after, inner_buffers(buffers, dv.rows), gradient, d_before);
    normalise_backward(fields(buffers.tape, dv.rows, 0), d_before);
    flat(dv) += flat(d_before);
  }

 private:
  /// A block is the fields, and then a row of channels for each sample.
  Index block(Index rows) const { return Arena<Scalar>::rounded(rows * (points_ + 1) * channels_); }
  View<Scalar> fields(Scalar* buffer, Index rows, Index index) const {
    return {buffer + index * block(rows), rows, points_ * channels_};
  }
  Buffers inner_buffers(Buffers buffers, Index rows) const {
    return {buffers.tape + 2 * block(rows), buffers.work + 2 * block(rows)};
  }
  auto point(View<Scalar> values, Index sample, Index p) const {
    return flat(View<Scalar>{values.row(sample) + p * channels_, 1, channels_});
  }
  auto spare(View<Scalar> values, Index sample) const { return point(values, values.rows, sample); }

  void centre(View<Scalar> values, Index i) const {
    auto mean = spare(values, i);
    mean.setZero();
    for (Index p = 0; p < points_; ++p) mean += point(values, i, p);
    mean /= static_cast<Scalar>(points_);
    for (Index p = 0; p < points_; ++p) point(values, i, p) -= mean;
  }
  /// Leaves the mean of a * b in the spare row of b.
  void correlate(View<Scalar> a, View<Scalar> b, Index i) const {
    auto mean = spare(b, i);
    mean.setZero();
    for (Index p = 0; p < points_; ++p) mean += point(a, i, p) * point(b, i, p);
    mean /= static_cast<Scalar>(points_);
  }

  /// The spare rows keep the factors.
  void normalise(View<Scalar> values) const {
    for (Index i = 0; i < values.rows; ++i) {
      centre(values, i);
      correlate(values, values, i);
      for (Scalar& factor : spare(values, i)) factor = 1 / std::sqrt(factor + Scalar(1e-5));
      for (Index p = 0; p < points_; ++p) point(values, i, p) *= spare(values, i);
    }
  }

  void normalise_backward(View<Scalar> normalised, View<Scalar> delta) const {
    for (Index i = 0; i < delta.rows; ++i) {
      centre(delta, i);
      correlate(normalised, delta, i);
      for (Index p = 0; p < points_; ++p) {
        point(delta, i, p) = (point(delta, i, p) - point(normalised, i, p) * spare(delta, i)) * spare(normalised, i);
      }
    }
  }

  std::unique_ptr<const FieldLayer<Scalar>> inner_;
  Index points_;
  Index channels_;
};

}  // namespace oplearn
