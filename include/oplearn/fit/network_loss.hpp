#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <thread>
#include <vector>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/data/samples.hpp"
#include "oplearn/math/short_rows.hpp"
#include "oplearn/nn/network.hpp"
#include "oplearn/optim/objective.hpp"

namespace oplearn {

/// A network's outputs for every sample, in rows.
template <class Scalar>
Matrix<Scalar> run_network(const Network<Scalar>& network, const Vector<Scalar>& parameters,
                           const Samples<Scalar>& samples) {
  const Vector<Scalar> shared = network.shared_values(parameters);
  return network.run({parameters.data(), shared.data()}, samples.count(),
                     [&](Index sample, Scalar* input) { samples.write_input(sample, input); });
}

/// A network's mean squared error on a batch of samples, plus weight decay.
///
/// The batch is cut into a few shards by its size alone. Each shard takes its rows forward and backward in chunks
/// that stay in cache, into a gradient of its own, and the shards are summed in order.
template <class Scalar>
class NetworkLoss final : public LeastSquaresObjective<Scalar> {
 public:
  /// Starts with all samples as the batch, or with `limit` evenly spread ones if that is fewer and not 0.
  NetworkLoss(const Network<Scalar>& network, const Samples<Scalar>& samples, double weight_decay = 0, Index limit = 0)
      : network_(network),
        sizes_(network.sizes()),
        samples_(samples),
        weight_decay_(weight_decay),
        batch_(limit > 0 ? std::min(limit, samples.count()) : samples.count()) {
    require(samples.count() > 0, "there are no samples to fit");
    for (Index i = 0; i < std::ssize(batch_); ++i) batch_[i] = i * samples.count() / std::ssize(batch_);
  }

  void select(std::span<const Index> batch) {
    batch_.assign(batch.begin(), batch.end());
    passes_ = 0;
    if (kept()) kept_x_.resize(0, 0);
  }

  Index residual_count() const override { return std::ssize(batch_) * sizes_.outputs; }
  double weight_decay() const override { return weight_decay_; }
  double penalty(const Vector<Scalar>& parameters) const {
    return weight_decay_ > 0 ? weight_decay_ * parameters.squaredNorm() : 0;
  }

  double value(const Vector<Scalar>& parameters) override {
    const double value = pass(parameters, false);
    // A fit has several losses that it only looks at now and then, and they must not each hold a long tape.
    if (shards_[0].gradient.size() == 0 && desks_[0].scratch.size() > 1 << 22) desks_ = {};
    return value;
  }

  double value_and_gradient(const Vector<Scalar>& parameters, Vector<Scalar>& gradient) override {
    gradient.resize(sizes_.parameters);
    return value_and_blocks(parameters, [&](Index first, const Scalar* values, Index count) {
      std::copy_n(values, count, gradient.data() + first);
    });
  }

  double value_and_blocks(const Vector<Scalar>& parameters,
                          const typename Objective<Scalar>::BlockConsumer& consume) override {
    const double value = pass(parameters, true);
    if (!shards_stand_alone()) {
      Scalar* const sum = shards_[0].gradient.data();
      for_blocks(sizes_.seeds, [&](Index first, Index count) {
        add_other_shards(sizes_.parameters + first, count, 1, sum + sizes_.parameters + first);
      });
      network_.backward_shared({parameters.data(), desks_[0].shared.data()}, sum, desks_[0].scratch.data());
    }
    const auto scale = static_cast<Scalar>(2.0 / static_cast<double>(residual_count()));
    for_blocks(sizes_.parameters, [&](Index first, Index count) {
      alignas(64) std::array<Scalar, block_size> block;
      flat(View<Scalar>{block.data(), 1, count}) =
          scale * shards_[0].gradient.array().segment(first, count) +
          static_cast<Scalar>(2 * weight_decay_) * parameters.array().segment(first, count);
      add_other_shards(first, count, scale, block.data());
      consume(first, block.data(), count);
    });
    return value;
  }

  void linearise(const Vector<Scalar>& parameters,
                 const typename LeastSquaresObjective<Scalar>::RowConsumer& consume) override {
    const Weights<Scalar> weights = share(parameters, desks_[0]);
    // About a megabyte of rows per shard, but enough of them for the consumer's products.
    const Index stride = Arena<Scalar>::rounded(sizes_.parameters + sizes_.seeds + 1) | 16;
    const Index piece = std::clamp<Index>(std::max<Index>((1 << 17) / stride, 128) / sizes_.outputs, 1, chunk_rows());
    const Index block = std::min(piece * shard_count(), std::ssize(batch_));
    rows_.resize(block * sizes_.outputs, stride);
    for (Index start = 0; start < std::ssize(batch_); start += block) {
      const Index count = std::min(block, std::ssize(batch_) - start);
      parallel_blocks(count, piece, [&](Index first, Index size) {
        Desk& desk = desks_[first / piece];
        const Chunk chunk = load(desk, start + first, size);
        const View<Scalar> rows = view(rows_).middle_rows(first * sizes_.outputs, size * sizes_.outputs);
        std::fill_n(rows.data, rows.rows * stride, Scalar{0});
        network_.parameter_jacobian(weights, chunk.x, chunk.y, desk.scratch.data(), rows);
        subtract_targets(desk, start + first, chunk.y);
        for (Index i = 0; i < rows.rows; ++i) {
          rows(i, sizes_.parameters) = chunk.y.data[i];
          if (weighted()) rows.matrix().row(i) *= samples_.error_weights(i % sizes_.outputs);
        }
      });
      consume(view(rows_).middle_rows(0, count * sizes_.outputs).middle_cols(0, sizes_.parameters + 1));
    }
  }

 private:
  static constexpr Index most_shards = 8;
  static constexpr Index block_size = 1024;

  struct alignas(64) Shard {
    Vector<Scalar> gradient;
    alignas(64) double squares = 0;  ///< apart from what other threads read in every step
  };
  /// What one thread works in.
  struct Desk {
    Matrix<Scalar> x, y, target, scratch;
    Vector<Scalar> shared;
  };
  struct Chunk {
    View<Scalar> x, y;
  };

  bool weighted() const { return samples_.error_weights.size() > 0; }
  void weigh(View<Scalar> errors) const {
    if (weighted()) scale_columns(errors, samples_.error_weights.data(), errors);
  }

  /// Every shard adds a gradient to sum, so there are more only when each has much to do.
  Index shard_count() const {
    const Index rows = std::ssize(batch_);
    const Index chunk = sizes_.chunk_rows;
    if (rows < std::clamp<Index>(chunk, 2, 96)) return 1;
    return rows <= 16 * chunk ? 2 : rows <= 64 * chunk ? 4 : most_shards;
  }
  /// About equal chunks, so that none is left with a few rows, but in whole registers where rows may lie in them.
  Index chunk_rows() const {
    const Index rows = divide_up(std::ssize(batch_), shard_count());
    const Index equal = divide_up(rows, std::max<Index>(1, (rows + sizes_.chunk_rows / 2) / sizes_.chunk_rows));
    return sizes_.chunk_rows % 16 == 0 ? std::min(rows, divide_up(equal, 16) * 16) : equal;
  }

  /// Few shared values are computed by each thread sooner than they pass from core to core. Each shard then carries its
  /// own seeds back.
  bool shards_stand_alone() const { return sizes_.shared <= 1 << 14; }

  Weights<Scalar> share(const Vector<Scalar>& parameters, Desk& desk) const {
    if (desk.shared.size() != sizes_.shared) desk.shared.setZero(sizes_.shared);
    network_.share(parameters.data(), desk.shared.data());
    return {parameters.data(), desk.shared.data()};
  }

  /// Calls body(first, count) on blocks of a gradient. That of a single shard stays on its core.
  template <class Body>
  void for_blocks(Index size, const Body& body) const {
    parallel_shares(size, shard_count() > 1 && size > 2 * block_size ? 64 : size + 1, [&](Index start, Index count) {
      for (Index i = 0; i < count; i += block_size) body(start + i, std::min(block_size, count - i));
    });
  }

  void add_other_shards(Index first, Index count, Scalar factor, Scalar* sum) const {
    for (Index s = 1; s < shard_count(); ++s) add_multiple(factor, shards_[s].gradient.data() + first, sum, count);
  }

  bool kept() const { return kept_x_.rows() > 0; }
  /// A batch that comes a second time is kept, if it fits in cache.
  void keep_batch() {
    const Index rows = std::ssize(batch_);
    if (++passes_ != 2 || rows * (sizes_.inputs + sizes_.outputs) > 1 << 18) return;
    kept_x_.resize(rows, sizes_.inputs);
    kept_target_.resize(rows, sizes_.outputs);
    samples_.write_inputs(batch_.data(), view(kept_x_));
    samples_.write_targets(batch_.data(), view(kept_target_));
  }

  Chunk load(Desk& desk, Index first, Index count) {
    if (desk.x.rows() < count) {
      desk.x.resize(count, sizes_.inputs);
      desk.y.resize(count, sizes_.outputs);
      desk.target.resize(std::min(count, divide_up(block_size, sizes_.outputs)), sizes_.outputs);
      desk.scratch = large_matrix<Scalar>(1, network_.scratch_size(count));
    }
    const Chunk chunk{kept() ? view(kept_x_).middle_rows(first, count) : view(desk.x).middle_rows(0, count),
                      view(desk.y).middle_rows(0, count)};
    if (!kept()) samples_.write_inputs(&batch_[first], chunk.x);
    return chunk;
  }

  /// Targets are made a few at a time, so that they never leave the first cache.
  void subtract_targets(Desk& desk, Index first, View<Scalar> y) const {
    if (kept()) return add_multiple(Scalar{-1}, view(kept_target_).row(first), y.data, y.rows * y.cols);
    for (Index i = 0; i < y.rows; i += desk.target.rows()) {
      const View<Scalar> targets = view(desk.target).middle_rows(0, std::min(desk.target.rows(), y.rows - i));
      samples_.write_targets(&batch_[first + i], targets);
      add_multiple(Scalar{-1}, targets.data, y.row(i), targets.rows * y.cols);
    }
  }

  /// Leaves in each shard the sum of residual times derivative, if that is asked for.
  double pass(const Vector<Scalar>& parameters, bool with_gradient) {
    keep_batch();
    const Index threads = std::min<Index>(shard_count(), ThreadScope::available());
    if (!shards_stand_alone()) share(parameters, desks_[0]);
    const std::thread::id caller = std::this_thread::get_id();
    parallel_for(threads, [&parameters, this, threads, caller, with_gradient](Index thread) {
      // What no helper came for goes on at the caller's desk, as it would on one thread.
      const Index place = std::this_thread::get_id() == caller ? 0 : thread;
      const Weights<Scalar> weights = shards_stand_alone() && place == thread
                                          ? share(parameters, desks_[place])
                                          : Weights<Scalar>{parameters.data(), desks_[0].shared.data()};
      for (Index s = thread; s < shard_count(); s += threads) pass_shard(weights, s, desks_[place], with_gradient);
    });
    double squares = 0;
    for (Index s = 0; s < shard_count(); ++s) squares += shards_[s].squares;
    return squares / static_cast<double>(residual_count()) + penalty(parameters);
  }

  void pass_shard(Weights<Scalar> weights, Index index, Desk& desk, bool with_gradient) {
    Vector<Scalar>& gradient = shards_[index].gradient;
    if (with_gradient) gradient.setZero(sizes_.parameters + sizes_.seeds);
    const Index step = chunk_rows();
    const Index end = std::ssize(batch_) * (index + 1) / shard_count();
    double squares = 0;
    for (Index first = std::ssize(batch_) * index / shard_count(); first < end; first += step) {
      const Chunk chunk = load(desk, first, std::min(step, end - first));
      network_.forward(weights, chunk.x, chunk.y, desk.scratch.data());
      subtract_targets(desk, first, chunk.y);
      weigh(chunk.y);
      squares += flat(chunk.y).square().sum();
      if (!with_gradient) continue;
      weigh(chunk.y);
      network_.backward(weights, chunk.x, chunk.y, desk.scratch.data(), {gradient.data()}, {});
    }
    if (with_gradient && shards_stand_alone()) network_.backward_shared(weights, gradient.data(), desk.scratch.data());
    shards_[index].squares = squares;
  }

  const Network<Scalar>& network_;
  NetworkSizes sizes_;
  const Samples<Scalar>& samples_;
  double weight_decay_;
  std::vector<Index> batch_;
  std::array<Shard, most_shards> shards_;
  std::array<Desk, most_shards> desks_;
  Matrix<Scalar> kept_x_, kept_target_, rows_;
  alignas(64) Index passes_ = 0;  ///< over this batch
};

}  // namespace oplearn
