// Lu, Jin, Pang, Zhang and Karniadakis, "Learning nonlinear operators via DeepONet":
// output(u, y) = <branch(u), trunk(y)> + bias, with a set of trunk values and a bias for each channel.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "oplearn/math/short_rows.hpp"
#include "oplearn/nn/basis_combiner.hpp"
#include "oplearn/nn/deeponet_layers.hpp"
#include "oplearn/nn/network.hpp"

namespace oplearn {

/// A DeepONet at queries that all samples share, so the trunk runs once for them all. A row of outputs is
/// points x channels. The same parameters serve a DeepONet at any other queries.
template <class Scalar>
class DeepONet final : public Network<Scalar> {
 public:
  /// `sensors` has the length of each input function. `queries` is points x coordinates, scaled to about -1 to 1.
  DeepONet(const std::vector<Index>& sensors, Matrix<Scalar> queries, Index channels,
           const DeepONetArchitecture& architecture)
      : layers_(sensors, queries.cols(), channels, architecture), queries_(std::move(queries)) {
    require(queries_.size() > 0, "a DeepONet needs query points");
    set_sizes(queries_.rows() * channels, architecture.rank);
  }

  /// POD-DeepONet: a fixed `basis`, (points * channels) x rank, stands for the trunk.
  DeepONet(const std::vector<Index>& sensors, Index channels, const DeepONetArchitecture& architecture,
           Matrix<Scalar> basis)
      : layers_(sensors, 0, channels, architecture), fixed_basis_(std::move(basis)) {
    require(fixed_basis_.rows() > 0 && fixed_basis_.rows() % channels == 0 && fixed_basis_.cols() == architecture.rank,
            "the basis does not fit the channels and the rank");
    set_sizes(fixed_basis_.rows(), architecture.rank);
  }

  const DeepONetLayers& layers() const { return layers_; }
  Index rank() const { return combiner_.rank; }

  void initialise(Scalar* parameters, Random& random) const override { layers_.initialise(parameters, random); }

  Index scratch_size(Index rows) const override {
    return std::max(delta_size(rows) + layers_.branches.scratch_size(rows), shards() * shard_size());
  }

  void share(const Scalar* parameters, Scalar* shared) const override {
    if (!layers_.has_trunk()) copy_entries(view(fixed_basis_), combiner_.basis(shared));
    for_blocks([&](Index, Index first, ConstView<Scalar> points) {
      layers_.trunk.forward(parameters, points, basis_at(shared, first), tape_at(shared, first));
    });
    combiner_.share(shared);
    Scalar* const bias = shared + combiner_.shared_size();
    for (Index i = 0; i < combiner_.values; i += layers_.channels) {
      for (Index c = 0; c < layers_.channels; ++c) bias[i + c] = parameters[layers_.bias_offset + c];
    }
  }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    combiner_.forward(weights.shared, coefficients(weights.parameters, x, scratch), y,
                      weights.shared + combiner_.shared_size());
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const View<Scalar> delta{scratch, x.rows, combiner_.rank};
    scratch += delta_size(x.rows);
    const Index seeds = this->sizes_.parameters;
    combiner_.backward(weights.shared, layers_.branches.coefficients(scratch, x.rows), dy,
                       layers_.has_trunk() ? sink : Sink<Scalar>{}, seeds + bias_size(), delta);
    sink.add_rows(seeds, dy);
    layers_.branches.backward(weights.parameters, x, delta, scratch, sink, dx);
  }

  void backward_shared(Weights<Scalar> weights, Scalar* gradient, Scalar* scratch) const override {
    Scalar* const seeds = gradient + this->sizes_.parameters;
    for (Index i = 0; i < combiner_.values; i += layers_.channels) {
      for (Index c = 0; c < layers_.channels; ++c) gradient[layers_.bias_offset + c] += seeds[i + c];
    }
    // The first shard adds to the gradient itself, and each other one to a sum of its own.
    const auto sum_of = [&](Index shard) { return View<Scalar>{scratch + shard * shard_size(), 1, sum_size()}; };
    for (Index shard = 1; shard < shards(); ++shard) flat(sum_of(shard)).setZero();
    for_blocks([&](Index shard, Index first, ConstView<Scalar> points) {
      layers_.trunk.backward(weights.parameters, points, basis_at(weights.shared, first),
                             basis_at(seeds + bias_size(), first), tape_at(weights.shared, first),
                             sum_of(shard).data + sum_size(), {shard == 0 ? gradient : sum_of(shard).data});
    });
    const Index count = layers_.trunk_parameters;
    for (Index shard = 1; shard < shards(); ++shard) {
      add_multiple(Scalar{1}, sum_of(shard).data, gradient, count);
    }
  }

  /// The branches' values, rows x rank, in the scratch.
  View<Scalar> coefficients(const Scalar* parameters, ConstView<Scalar> x, Scalar* scratch) const {
    return layers_.branches.forward(parameters, x, scratch + delta_size(x.rows));
  }

  /// d output / d input of one sample, by a pass per coefficient instead of one per output. `work` is rank x inputs.
  void input_jacobian(Weights<Scalar> weights, ConstView<Scalar> x, Scalar* scratch, View<Scalar> work,
                      View<Scalar> jacobian) const {
    coefficients(weights.parameters, x, scratch);
    const View<Scalar> unit{scratch, 1, combiner_.rank};
    flat(work).setZero();
    for (Index k = 0; k < unit.cols; ++k) {
      flat(unit).setZero();
      unit(0, k) = 1;
      layers_.branches.backward(weights.parameters, x, unit, scratch + delta_size(1), {}, work.middle_rows(k, 1));
    }
    multiply(combiner_.basis(weights.shared), work, jacobian);
  }

  /// The trunk's derivative in one coordinate of the queries, rank x (points * channels).
  Matrix<Scalar> basis_slope(Weights<Scalar> weights, Index coordinate) const {
    Matrix<Scalar> slopes(combiner_.rank, combiner_.values);
    for_blocks([&](Index, Index first, ConstView<Scalar> points) {
      const Matrix<Scalar> slope = layers_.trunk.slope(weights.parameters, points.rows, coordinate,
                                                       basis_at(weights.shared, first), tape_at(weights.shared, first));
      const Index values = points.rows * layers_.channels;
      transpose(View<const Scalar>{slope.data(), values, combiner_.rank},
                view(slopes).middle_cols(first * layers_.channels, values));
    });
    return slopes;
  }

 private:
  void set_sizes(Index values, Index rank) {
    combiner_ = {values, rank};
    require_range("points x channels x rank", combiner_.seed_count(), 1, Index{1} << 30);
    const Index tapes = layers_.has_trunk() ? blocks() * layers_.trunk.tape_size(block_points()) : 0;
    this->sizes_ = {.inputs = layers_.branches.inputs(),
                    .outputs = values,
                    .parameters = layers_.parameters,
                    .shared = combiner_.shared_size() + bias_size() + tapes,
                    .seeds = bias_size() + (layers_.has_trunk() ? combiner_.seed_count() : 0),
                    .chunk_rows = std::clamp<Index>((1 << 20) / values, 8, 96)};
  }

  Index bias_size() const { return Arena<Scalar>::rounded(combiner_.values); }
  Index delta_size(Index rows) const { return Arena<Scalar>::rounded(rows * combiner_.rank); }
  /// Up to 128 points go through the trunk together, in pairs of equal blocks so that the shards end together.
  Index block_points() const {
    const Index points = std::max<Index>(queries_.rows(), 1);
    return points <= 128 ? points : divide_up(points, 2 * divide_up(points, 256));
  }
  Index blocks() const { return divide_up(queries_.rows(), block_points()); }
  Index shards() const { return std::min<Index>(blocks(), blocks() <= 16 ? 2 : 8); }
  Index sum_size() const { return Arena<Scalar>::rounded(layers_.trunk_parameters); }
  Index shard_size() const {
    return sum_size() + Arena<Scalar>::rounded(layers_.trunk.net().work_size(block_points()));
  }

  template <class T>
  T* basis_at(T* basis, Index point) const {
    return basis + point * layers_.trunk.width();
  }
  template <class T>
  T* tape_at(T* shared, Index point) const {
    return shared + combiner_.shared_size() + bias_size() +
           point / block_points() * layers_.trunk.tape_size(block_points());
  }

  /// Calls body(shard, first point, points) for each block of queries, with the shards in parallel.
  template <class Body>
  void for_blocks(const Body& body) const {
    const Index block = block_points();
    parallel_for(shards(), [&](Index shard) {
      for (Index b = blocks() * shard / shards(); b < blocks() * (shard + 1) / shards(); ++b) {
        body(shard, b * block, view(queries_).middle_rows(b * block, std::min(block, queries_.rows() - b * block)));
      }
    });
  }

  DeepONetLayers layers_;
  Matrix<Scalar> queries_;
  Matrix<Scalar> fixed_basis_;
  BasisCombiner combiner_;
};

/// A DeepONet for samples that have their own queries: a row of inputs is the sensors and then points x coordinates.
/// It has the parameters of the DeepONet above.
template <class Scalar>
class OwnQueryDeepONet final : public Network<Scalar> {
 public:
  OwnQueryDeepONet(const std::vector<Index>& sensors, Index points, Index coordinates, Index channels,
                   const DeepONetArchitecture& architecture)
      : layers_(sensors, coordinates, channels, architecture),
        points_(points),
        coordinates_(coordinates),
        rank_(architecture.rank) {
    require(points > 0 && coordinates > 0, "a DeepONet needs query points");
    require_range("points x channels x rank", points * channels * rank_, 1, Index{1} << 30);
    this->sizes_ = {.inputs = layers_.branches.inputs() + points * coordinates,
                    .outputs = points * channels,
                    .parameters = layers_.parameters,
                    .chunk_rows = std::clamp<Index>(1024 / points, 1, 32)};
  }

  void initialise(Scalar* parameters, Random& random) const override { layers_.initialise(parameters, random); }

  Index scratch_size(Index rows) const override { return Tape(*this, rows, nullptr).arena.used(); }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    const Tape tape(*this, x.rows, scratch);
    const View<Scalar> coefficients = layers_.branches.forward(weights.parameters, x, tape.branches);
    for (Index i = 0; i < x.rows; ++i) {
      layers_.trunk.forward(weights.parameters, queries_of(x, i), tape.bases.row(i), tape.trunks.row(i));
      for (Index v = 0; v < y.cols; ++v) {
        y(i, v) = weights.parameters[layers_.bias_offset + v % layers_.channels] +
                  (flat(basis_of(tape, i).middle_rows(v, 1)) * flat(coefficients.middle_rows(i, 1))).sum();
      }
    }
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar* scratch, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    const Tape tape(*this, x.rows, scratch);
    const View<Scalar> coefficients = layers_.branches.coefficients(tape.branches, x.rows);
    for (Index i = 0; i < x.rows; ++i) {
      const Sink<Scalar> own = sink.data ? Sink<Scalar>{sink.data + i * sink.row_stride} : sink;
      own.add_rows(layers_.bias_offset, {dy.row(i), points_, layers_.channels});
      multiply(dy.middle_rows(i, 1), basis_of(tape, i), tape.d_coefficients.middle_rows(i, 1));
      multiply(transposed(dy.middle_rows(i, 1)), coefficients.middle_rows(i, 1), tape.d_basis);
      layers_.trunk.backward(weights.parameters, queries_of(x, i), tape.bases.row(i), tape.d_basis.data,
                             tape.trunks.row(i), tape.work, own, dx.data ? queries_of(dx, i) : dx);
    }
    layers_.branches.backward(weights.parameters, x, tape.d_coefficients, tape.branches, sink, dx);
  }

 private:
  struct Tape {
    Arena<Scalar> arena;
    Scalar *branches, *work;
    View<Scalar> bases, trunks, d_basis, d_coefficients;

    Tape(const OwnQueryDeepONet& net, Index rows, Scalar* scratch)
        : arena(scratch),
          branches(arena.take(net.layers_.branches.scratch_size(rows))),
          work(arena.take(net.layers_.trunk.net().work_size(net.points_))),
          bases(arena.take(rows, net.sizes_.outputs * net.rank_)),
          trunks(arena.take(rows, net.layers_.trunk.tape_size(net.points_))),
          d_basis(arena.take(net.sizes_.outputs, net.rank_)),
          d_coefficients(arena.take(rows, net.rank_)) {}
  };

  template <class T>
  View<T> queries_of(View<T> x, Index sample) const {
    return {x.row(sample) + layers_.branches.inputs(), points_, coordinates_};
  }
  View<Scalar> basis_of(const Tape& tape, Index sample) const {
    return {tape.bases.row(sample), this->sizes_.outputs, rank_};
  }

  DeepONetLayers layers_;
  Index points_;
  Index coordinates_;
  Index rank_;
};

}  // namespace oplearn
