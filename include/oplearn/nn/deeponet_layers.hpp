// The branches and trunk of a DeepONet, whichever way its queries come.
#pragma once

#include <algorithm>
#include <vector>

#include "oplearn/math/short_rows.hpp"
#include "oplearn/nn/mlp.hpp"

namespace oplearn {

struct DeepONetArchitecture {
  std::vector<Index> hidden = {40};        ///< widths in each branch
  std::vector<Index> trunk_hidden = {40};  ///< widths in the trunk
  Index rank = 40;                         ///< products of a branch value and a trunk value in each output
  Activation activation = Activation::tanh;
  bool stacked = false;        ///< a branch of its own for each product
  bool activate_trunk = true;  ///< the activation also follows the trunk's last layer, as published

  static void fields(auto& self, auto&& field) {
    field("hidden", self.hidden);
    field("trunk_hidden", self.trunk_hidden);
    field("rank", self.rank);
    field("activation", self.activation);
    field("stacked", self.stacked);
    field("activate_trunk", self.activate_trunk);
  }
};

/// One branch per input function. Their values are multiplied together (Jin, Meng and Lu's MIONet).
class Branches {
 public:
  Branches() = default;
  /// `sensors` has the length of each input function; they stand side by side in a row.
  Branches(ParameterLayout& layout, const std::vector<Index>& sensors, const DeepONetArchitecture& architecture)
      : rank_(architecture.rank) {
    require_range("the rank", rank_, 1, 1 << 14);
    require_range("the number of input functions", std::ssize(sensors), 1, 64);
    const Stack stack{architecture.stacked ? rank_ : 1, true};
    for (const Index size : sensors) {
      nets_.emplace_back(layout, size, architecture.hidden, rank_ / stack.copies, architecture.activation, stack);
      inputs_ += size;
    }
  }

  const std::vector<Mlp>& nets() const { return nets_; }
  Index inputs() const { return inputs_; }

  /// Later branches start near 1, as a product of small factors has a flat start.
  template <class Scalar>
  void initialise(Scalar* parameters, Random& random) const {
    nets_[0].initialise(parameters, random, 1 / std::sqrt(static_cast<double>(rank_)));
    for (std::size_t f = 1; f < nets_.size(); ++f) {
      nets_[f].initialise(parameters, random, 0.3);
      const Dense& last = nets_[f].layers().back();
      for (Index copy = 0; copy < nets_[f].copies(); ++copy) {
        std::fill_n(last.copy(copy).bias(parameters), last.outputs, Scalar{1});
      }
    }
  }

  Index scratch_size(Index rows) const { return place(std::ssize(nets_), rows) + block(rows) + work_size(rows); }

  /// The coefficients, rows x rank. They lie in the scratch.
  template <class Scalar>
  View<Scalar> coefficients(Scalar* scratch, Index rows) const {
    return {scratch + (nets_.size() > 1 ? 0 : place(0, rows)), rows, rank_};
  }

  template <class Scalar>
  View<Scalar> forward(const Scalar* parameters, ConstView<Scalar> x, Scalar* scratch) const {
    const View<Scalar> product = coefficients(scratch, x.rows);
    for (Index f = 0, first = 0; f < std::ssize(nets_); first += sensors(f++)) {
      const View<Scalar> factor{scratch + place(f, x.rows), x.rows, rank_};
      nets_[f].forward(parameters, x.middle_cols(first, sensors(f)), factor, factor.data + block(x.rows));
      if (f > 0) multiply_values<Scalar>(product.data, factor.data, nullptr, product.data, x.rows * rank_);
      if (f == 0 && product.data != factor.data) copy_values(factor.data, product.data, x.rows * rank_);
    }
    return product;
  }

  /// `d_coefficients` has no gaps between its rows.
  template <class Scalar>
  void backward(const Scalar* parameters, ConstView<Scalar> x, ConstView<Scalar> d_coefficients, Scalar* scratch,
                Sink<Scalar> sink, View<Scalar> dx) const {
    const Index count = std::ssize(nets_);
    const View<Scalar> d_factor{scratch + place(count, x.rows), x.rows, rank_};
    for (Index f = 0, first = 0; f < count; first += sensors(f++)) {
      ConstView<Scalar> delta = d_coefficients;
      for (Index other = 0; other < count; ++other) {
        if (other == f) continue;
        multiply_values<Scalar>(delta.data, scratch + place(other, x.rows), nullptr, d_factor.data, x.rows * rank_);
        delta = d_factor;
      }
      nets_[f].backward(parameters, x.middle_cols(first, sensors(f)), delta, scratch + place(f, x.rows) + block(x.rows),
                        d_factor.data + block(x.rows), sink, dx.data ? dx.middle_cols(first, sensors(f)) : dx);
    }
  }

 private:
  Index sensors(Index f) const { return nets_[f].layers()[0].inputs; }
  Index block(Index rows) const { return Arena<float>::rounded(rows * rank_); }
  /// The scratch holds the product, each branch's values and tape, one derivative, and work.
  Index place(Index f, Index rows) const {
    return block(rows) + (f > 0 ? f * (block(rows) + nets_[0].tape_size(rows)) : 0);
  }
  Index work_size(Index rows) const {
    Index size = 0;
    for (const Mlp& net : nets_) size = std::max(size, net.work_size(rows));
    return size;
  }

  std::vector<Mlp> nets_;
  Index rank_ = 0;
  Index inputs_ = 0;
};

/// From query points to basis functions: rows of points x (channels * rank), without gaps between them.
class Trunk {
 public:
  Trunk() = default;
  Trunk(ParameterLayout& layout, Index coordinates, Index channels, const DeepONetArchitecture& architecture)
      : activated_(architecture.activate_trunk) {
    require_range("the rank", architecture.rank, 1, 1 << 14);
    net_ = Mlp(layout, coordinates, architecture.trunk_hidden, channels * architecture.rank, architecture.activation);
  }

  const Mlp& net() const { return net_; }
  Index width() const { return net_.layers().back().outputs; }
  Index tape_size(Index points) const {
    return net_.tape_size(points) + (keeps_input() ? Arena<float>::rounded(points * width()) : 0);
  }

  /// For coordinates of about -1 to 1. The first layer's units bend at places spread over that range.
  template <class Scalar>
  void initialise(Scalar* parameters, Random& random) const {
    net_.initialise(parameters, random);
    const Dense& first = net_.layers()[0];
    first.initialise(parameters, random, std::sqrt(static_cast<double>(first.outputs) / 2));
    for (Index j = 0; j < first.outputs; ++j) first.bias(parameters)[j] = static_cast<Scalar>(random.uniform(-1, 1));
  }

  template <class Scalar>
  void forward(const Scalar* parameters, ConstView<Scalar> points, Scalar* basis, Scalar* tape) const {
    Scalar* const z = keeps_input() ? tape + net_.tape_size(points.rows) : basis;
    net_.forward(parameters, points, View<Scalar>{z, points.rows, width()}, tape);
    if (activated_) activate(net_.activation(), z, basis, points.rows * width());
  }

  /// Overwrites `d_basis`. It takes net().work_size() values of `work`.
  template <class Scalar>
  void backward(const Scalar* parameters, ConstView<Scalar> points, const Scalar* basis, Scalar* d_basis,
                const Scalar* tape, Scalar* work, Sink<Scalar> sink, View<Scalar> d_points = {}) const {
    through_activation(basis, tape, d_basis, points.rows);
    net_.backward(parameters, points, View<const Scalar>{d_basis, points.rows, width()}, tape, work, sink, d_points);
  }

  /// After forward(): the derivative of the basis in one coordinate, by carrying a tangent forward.
  template <class Scalar>
  Matrix<Scalar> slope(const Scalar* parameters, Index points, Index coordinate, const Scalar* basis,
                       const Scalar* tape) const {
    const std::vector<Dense>& layers = net_.layers();
    Matrix<Scalar> tangent(points, layers[0].outputs);
    copy_entries(repeated_row(layers[0].weights(parameters).row(coordinate), points, tangent.cols()), view(tangent));
    for (Index l = 1; l < std::ssize(layers); ++l) {
      const auto hidden = net_.hidden_of(tape, l - 1, 0, points);
      scale_by_slope(net_.activation(), hidden.z.data, hidden.a.data, tangent.data(), tangent.size());
      Matrix<Scalar> next(points, layers[l].outputs);
      multiply(view(tangent), layers[l].weights(parameters), view(next));
      tangent.swap(next);
    }
    through_activation(basis, tape, tangent.data(), points);
    return tangent;
  }

 private:
  bool keeps_input() const { return activated_ && needs_input(net_.activation()); }

  template <class Scalar>
  void through_activation(const Scalar* basis, const Scalar* tape, Scalar* delta, Index points) const {
    const Scalar* const z = keeps_input() ? tape + net_.tape_size(points) : basis;
    if (activated_) scale_by_slope(net_.activation(), z, basis, delta, points * width());
  }

  Mlp net_;
  bool activated_ = true;
};

/// Lays out the parameters: the trunk's, the branches', and a bias per channel.
struct DeepONetLayers {
  Trunk trunk;
  Index trunk_parameters = 0;
  Branches branches;
  Index bias_offset = 0;
  Index channels = 1;
  Index parameters = 0;

  /// With no coordinates there is no trunk.
  DeepONetLayers(const std::vector<Index>& sensors, Index coordinates, Index channel_count,
                 const DeepONetArchitecture& architecture)
      : channels(channel_count) {
    require_range("the number of channels", channels, 1, 1 << 20);
    ParameterLayout layout;
    if (coordinates > 0) trunk = Trunk(layout, coordinates, channels, architecture);
    trunk_parameters = layout.size();
    branches = Branches(layout, sensors, architecture);
    bias_offset = layout.add(channels);
    parameters = layout.size();
  }

  bool has_trunk() const { return trunk_parameters > 0; }

  template <class Scalar>
  void initialise(Scalar* values, Random& random) const {
    if (has_trunk()) trunk.initialise(values, random);
    branches.initialise(values, random);
    std::fill_n(values + bias_offset, channels, Scalar{0});
  }
};

}  // namespace oplearn
