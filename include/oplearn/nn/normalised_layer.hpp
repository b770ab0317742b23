#pragma once

#include <cmath>
#include <memory>

#include "oplearn/math/short_rows.hpp"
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
    copy_entries(v, before);
    normalise(before);
    copy_entries({}, after);
    inner_->forward(weights, before, after, inner_buffers(buffers, v.rows));
    normalise(after);
    add_entries(after, out);
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> d_out, Buffers buffers, Gradient gradient,
                View<Scalar> dv) const override {
    const View<Scalar> d_before = fields(buffers.work, dv.rows, 0);
    const View<Scalar> d_after = fields(buffers.work, dv.rows, 1);
    copy_entries(d_out, d_after);
    normalise_backward(fields(buffers.tape, dv.rows, 1), d_after);
    copy_entries({}, d_before);
    inner_->backward(weights, d_after, inner_buffers(buffers, dv.rows), gradient, d_before);
    normalise_backward(fields(buffers.tape, dv.rows, 0), d_before);
    add_entries(d_before, dv);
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
  /// One sample's points x channels, and its spare row at each of those points.
  View<Scalar> field(View<Scalar> values, Index sample) const { return {values.row(sample), points_, channels_}; }
  View<Scalar> spare(View<Scalar> values, Index sample) const {
    return repeated_row(values.row(values.rows) + sample * channels_, points_, channels_);
  }
  Scalar share_of_point() const { return 1 / static_cast<Scalar>(points_); }

  /// Centres b, and leaves the sum of a * b in its spare row.
  void centre_and_correlate(View<Scalar> a, View<Scalar> b, Index i) const {
    const View<Scalar> sum = spare(b, i);
    sum_rows(field(b, i), sum.data);
    add_entries(sum, field(b, i), -share_of_point());
    std::fill_n(sum.data, channels_, Scalar{0});
    multiply_entries(field(a, i), field(b, i), sum, sum);
  }

  /// The spare rows keep the factors.
  void normalise(View<Scalar> values) const {
    for (Index i = 0; i < values.rows; ++i) {
      centre_and_correlate(values, values, i);
      const View<Scalar> factors = spare(values, i);
      for (Index c = 0; c < channels_; ++c)
        factors(0, c) = 1 / std::sqrt(factors(0, c) * share_of_point() + Scalar(1e-5));
      multiply_entries(field(values, i), factors, field(values, i));
    }
  }

  void normalise_backward(View<Scalar> normalised, View<Scalar> delta) const {
    for (Index i = 0; i < delta.rows; ++i) {
      centre_and_correlate(normalised, delta, i);
      for (Index c = 0; c < channels_; ++c) spare(delta, i)(0, c) *= -share_of_point();
      multiply_entries(field(normalised, i), spare(delta, i), field(delta, i), field(delta, i));
      multiply_entries(field(delta, i), spare(normalised, i), field(delta, i));
    }
  }

  std::unique_ptr<const FieldLayer<Scalar>> inner_;
  Index points_;
  Index channels_;
};

}  // namespace oplearn
