#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "oplearn/core/parallel.hpp"
#include "oplearn/data/samples.hpp"
#include "oplearn/nn/network.hpp"
#include "oplearn/optim/objective.hpp"

namespace oplearn {

/// A network's outputs for every sample, in rows.
template <class Scalar>
Matrix<Scalar> run_network(const Network<Scalar>& network, const Vector<Scalar>& parameters,
                           const Samples<Scalar>& samples) {
  const Vector<Scalar> shared = network.shared_values(parameters);
  return network.run({parameters.data(), shared.data()}, samples.count(),
                     [&](Index sample, Scalar* input, Scalar* output) { samples.fetch(sample, input, output); });
}

/// A network's mean squared error on a batch of samples, plus weight decay.
///
/// The batch is cut into a few shards by its size alone. Each shard takes its rows forward and backward in chunks
/// that stay in cache, into a gradient of its own, and the shards are summed in order.
template <class Scalar>
class NetworkLoss final : public LeastSquaresObjective<Scalar> {
 public:
  /// Starts with all samples as the batch.
  NetworkLoss(const Network<Scalar>& network, const Samples<Scalar>& samples, double weight_decay = 0)
      : network_(network),
        sizes_(network.sizes()),
        samples_(samples),
        weight_decay_(weight_decay),
        shared_(Vector<Scalar>::Zero(sizes_.shared)),
        batch_(samples.count()) {
    require(samples.count() > 0, "there are no samples to fit");
    std::iota(batch_.begin(), batch_.end(), Index{0});
  }

  void select(std::span<const Index> batch) { batch_.assign(batch.begin(), batch.end()); }

  Index residual_count() const override { return std::ssize(batch_) * sizes_.outputs; }
  double weight_decay() const override { return weight_decay_; }
  double penalty(const Vector<Scalar>& parameters) const {
    return weight_decay_ > 0 ? weight_decay_ * parameters.squaredNorm() : 0;
  }

  double value(const Vector<Scalar>& parameters) override { return pass(parameters, false); }

  double value_and_gradient(const Vector<Scalar>& parameters, Vector<Scalar>& gradient) override {
    const double value = pass(parameters, true);
    Vector<Scalar>& sum = shards_[0].gradient;
    const auto add_shards = [&](Index first, Index count) {
      for (Index s = 1; s < shard_count(); ++s) sum.segment(first, count) += shards_[s].gradient.segment(first, count);
    };
    parallel_blocks(sizes_.seeds, sum_block,
                    [&](Index first, Index count) { add_shards(sizes_.parameters + first, count); });
    network_.backward_shared({parameters.data(), shared_.data()}, sum.data(), shards_[0].scratch.data());
    gradient.resize(sizes_.parameters);
    const auto scale = static_cast<Scalar>(2.0 / static_cast<double>(residual_count()));
    parallel_blocks(sizes_.parameters, sum_block, [&](Index first, Index count) {
      add_shards(first, count);
      gradient.segment(first, count) =
          scale * sum.segment(first, count) + static_cast<Scalar>(2 * weight_decay_) * parameters.segment(first, count);
    });
    return value;
  }

  void linearise(const Vector<Scalar>& parameters,
                 const typename LeastSquaresObjective<Scalar>::RowConsumer& consume) override {
    const Weights<Scalar> weights = prepare(parameters);
    // About a megabyte of rows per shard, but enough of them for the consumer's products.
    const Index stride = Arena<Scalar>::rounded(sizes_.parameters + sizes_.seeds + 1) | 16;
    const Index piece = std::clamp<Index>(std::max<Index>((1 << 17) / stride, 128) / sizes_.outputs, 1, chunk_rows());
    const Index block = std::min(piece * shard_count(), std::ssize(batch_));
    rows_.resize(block * sizes_.outputs, stride);
    for (Index start = 0; start < std::ssize(batch_); start += block) {
      const Index count = std::min(block, std::ssize(batch_) - start);
      parallel_blocks(count, piece, [&](Index first, Index size) {
        Shard& shard = shards_[first / piece];
        const Chunk chunk = load(shard, start + first, size);
        const View<Scalar> rows = view(rows_).middle_rows(first * sizes_.outputs, size * sizes_.outputs);
        std::fill_n(rows.data, rows.rows * stride, Scalar{0});
        network_.parameter_jacobian(weights, chunk.x, chunk.y, shard.scratch.data(), rows);
        for (Index i = 0; i < rows.rows; ++i) {
          rows(i, sizes_.parameters) = chunk.y.data[i] - chunk.target.data[i];
          if (weighted()) rows.matrix().row(i) *= samples_.error_weights(i % sizes_.outputs);
        }
      });
      consume(view(rows_).middle_rows(0, count * sizes_.outputs).middle_cols(0, sizes_.parameters + 1));
    }
  }

 private:
  static constexpr Index sum_block = 1 << 13;

  struct alignas(64) Shard {
    Matrix<Scalar> x, y, target;
    Vector<Scalar> scratch, gradient;
    double squares = 0;
  };
  struct Chunk {
    View<Scalar> x, y, target;
  };

  bool weighted() const { return samples_.error_weights.size() > 0; }
  void weigh(View<Scalar> errors) const {
    if (weighted()) errors.matrix().array().rowwise() *= samples_.error_weights.array();
  }

  /// Every shard adds a gradient to sum, so there are more only when each has much to do.
  Index shard_count() const {
    const Index rows = std::ssize(batch_);
    const Index chunk = sizes_.chunk_rows;
    if (rows < std::max<Index>(2, chunk)) return 1;
    return rows <= 16 * chunk ? 2 : rows <= 64 * chunk ? 4 : 8;
  }
  /// Equal chunks, so that none is left with a few rows.
  Index chunk_rows() const {
    const Index rows = divide_up(std::ssize(batch_), shard_count());
    return divide_up(rows, std::max<Index>(1, (rows + sizes_.chunk_rows / 2) / sizes_.chunk_rows));
  }

  Weights<Scalar> prepare(const Vector<Scalar>& parameters) {
    if (std::ssize(shards_) < shard_count()) shards_.resize(shard_count());
    network_.share(parameters.data(), shared_.data());
    return {parameters.data(), shared_.data()};
  }

  Chunk load(Shard& shard, Index first, Index count) const {
    if (shard.x.rows() < count) {
      shard.x.resize(count, sizes_.inputs);
      shard.y.resize(count, sizes_.outputs);
      shard.target.resize(count, sizes_.outputs);
      shard.scratch.setZero(network_.scratch_size(count));
    }
    const Chunk chunk{view(shard.x).middle_rows(0, count), view(shard.y).middle_rows(0, count),
                      view(shard.target).middle_rows(0, count)};
    samples_.gather(std::span(batch_).subspan(first, count), chunk.x, chunk.target);
    return chunk;
  }

  /// Leaves in each shard the sum of residual times derivative, if that is asked for.
  double pass(const Vector<Scalar>& parameters, bool with_gradient) {
    const Weights<Scalar> weights = prepare(parameters);
    const Index shards = shard_count();
    const Index step = chunk_rows();
    parallel_for(shards, [&](Index index) {
      Shard& shard = shards_[index];
      shard.squares = 0;
      if (with_gradient) shard.gradient.setZero(sizes_.parameters + sizes_.seeds);
      const Index end = std::ssize(batch_) * (index + 1) / shards;
      for (Index first = std::ssize(batch_) * index / shards; first < end; first += step) {
        const Chunk chunk = load(shard, first, std::min(step, end - first));
        network_.forward(weights, chunk.x, chunk.y, shard.scratch.data());
        flat(chunk.y) -= flat(chunk.target);
        weigh(chunk.y);
        shard.squares += flat(chunk.y).square().sum();
        if (!with_gradient) continue;
        weigh(chunk.y);
        network_.backward(weights, chunk.x, chunk.y, shard.scratch.data(), {shard.gradient.data()}, {});
      }
    });
    double squares = 0;
    for (Index index = 0; index < shards; ++index) squares += shards_[index].squares;
    return squares / static_cast<double>(residual_count()) + penalty(parameters);
  }

  const Network<Scalar>& network_;
  NetworkSizes sizes_;
  const Samples<Scalar>& samples_;
  double weight_decay_;
  Vector<Scalar> shared_;
  std::vector<Index> batch_;
  std::vector<Shard> shards_;
  Matrix<Scalar> rows_;
};

}  // namespace oplearn
