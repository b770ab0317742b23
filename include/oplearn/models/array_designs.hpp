// Recipes for networks on arrays. Each gives a network for any sampling, and all of those share their parameters.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "oplearn/data/scaler.hpp"
#include "oplearn/models/field_grid.hpp"
#include "oplearn/nn/deeponet.hpp"
#include "oplearn/nn/mlp_network.hpp"

namespace oplearn {

template <class Scalar>
struct Placement {
  std::shared_ptr<const Network<Scalar>> network;
  Matrix<Scalar> queries;  ///< where its outputs are; other queries are interpolated from these
  /// The channel of the input scaler that each sensor takes.
  std::vector<Index> sensor_channels;
  /// The scale of each coordinate, if the network reads the queries through a trunk.
  RowVector<Scalar> trunk_scales;
};

/// The scaler with its channels in a new order, each as often as needed.
template <class Scalar>
Scaler<Scalar> spread_out(const Scaler<Scalar>& scaler, const std::vector<Index>& channels) {
  Scaler<Scalar> result{RowVector<Scalar>(channels.size()), RowVector<Scalar>(channels.size())};
  for (Index i = 0; i < std::ssize(channels); ++i) {
    result.mean[i] = scaler.mean[channels[i]];
    result.scale[i] = scaler.scale[channels[i]];
  }
  return result;
}

/// 0, 1, ..., period - 1, again and again.
inline std::vector<Index> cycle(Index count, Index period) {
  std::vector<Index> values(count);
  for (Index i = 0; i < count; ++i) values[i] = i % period;
  return values;
}

enum class DenseKind { deeponet, mlp, linear };
constexpr auto names_of(DenseKind) { return std::array{"deeponet", "mlp", "linear"}; }

/// Networks whose first layer reads all sensors. `linear` is a DeepONet with a fixed basis and no hidden layer, so
/// that its matrix is stored as two thin factors. `mlp` uses the architecture's `hidden` and `activation` only.
template <class Scalar>
struct DenseDesign {
  DenseKind kind = DenseKind::deeponet;
  DeepONetArchitecture architecture;
  std::optional<Scaler<Scalar>> coordinates;  ///< for a trunk
  Matrix<Scalar> basis;                       ///< (points * channels) x rank, instead of a trunk

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("architecture", self.architecture);
    field("coordinates", self.coordinates);
    field("basis", self.basis);
  }

  std::string name() const { return std::string(name_of(kind)); }
  bool takes_any_input_grid(const Sampling<Scalar>& /*training*/) const { return false; }

  Facts facts() const {
    if (kind == DenseKind::linear) return {{"rank", text(architecture.rank)}};
    Facts facts{{"hidden", join(architecture.hidden)}, {"activation", text(name_of(architecture.activation))}};
    if (kind == DenseKind::mlp) return facts;
    facts.emplace_back("branch", architecture.stacked ? "stacked" : "unstacked");
    facts.emplace_back("rank", text(architecture.rank));
    facts.emplace_back("basis", coordinates ? "a trunk of " + join(architecture.trunk_hidden) + " units" : "POD");
    return facts;
  }

  /// The length of what each branch reads.
  std::vector<Index> branch_sensors(const OperatorLayout& layout) const {
    if (kind != DenseKind::deeponet) return {layout.sensors()};
    std::vector<Index> sensors;
    for (const Shape& shape : layout.input_shapes) sensors.push_back(point_count(shape));
    return sensors;
  }

  Placement<Scalar> place(const Sampling<Scalar>& training, const Sampling<Scalar>& wanted) const {
    const OperatorLayout& layout = training.layout;
    Placement<Scalar> placement{.queries = coordinates ? wanted.queries : training.queries};
    if (coordinates) {
      require(kind == DenseKind::deeponet && basis.rows() == 0, "only a DeepONet without a basis has a trunk");
      coordinates->check(training.queries.cols());
      Matrix<Scalar> scaled = wanted.queries;
      coordinates->apply(scaled.data(), scaled.data(), scaled.size());
      placement.network =
          std::make_shared<DeepONet<Scalar>>(branch_sensors(layout), std::move(scaled), layout.channels, architecture);
      placement.trunk_scales = coordinates->scale;
    } else if (kind == DenseKind::mlp) {
      require(basis.rows() == 0, "an MLP has no basis");
      placement.network = std::make_shared<MlpNetwork<Scalar>>(layout.sensors(), architecture.hidden,
                                                               training.output_size(), architecture.activation);
    } else {
      require(basis.rows() == training.output_size() && entries_finite(basis), "the basis does not fit the queries");
      placement.network =
          std::make_shared<DeepONet<Scalar>>(branch_sensors(layout), layout.channels, architecture, basis);
    }
    placement.sensor_channels = cycle(layout.sensors(), layout.sensors());
    return placement;
  }
};

/// FNO, LNO and LSTM.
template <class Scalar>
struct FieldDesign {
  FieldArchitecture architecture;
  bool all_axes = false;  ///< see FieldGrid

  static void fields(auto& self, auto&& field) {
    field("architecture", self.architecture);
    field("all_axes", self.all_axes);
  }

  std::string name() const { return std::string(name_of(architecture.kind)); }
  FieldGrid<Scalar> grid(const Sampling<Scalar>& training) const {
    return {training, architecture.kind == FieldKind::lstm ? 1 : 2, all_axes};
  }
  bool takes_any_input_grid(const Sampling<Scalar>& training) const {
    return architecture.kind != FieldKind::lstm && grid(training).even();
  }

  Facts facts() const {
    Facts facts{{"hidden channels", text(architecture.channels)}, {"layers", text(architecture.layers)}};
    if (architecture.kind != FieldKind::lstm) facts.emplace_back("frequencies", join(architecture.frequencies, " x "));
    if (architecture.kind == FieldKind::lno) facts.emplace_back("poles", text(architecture.poles));
    facts.emplace_back("head", text(architecture.head, ", ", name_of(architecture.activation)));
    return facts;
  }

  Placement<Scalar> place(const Sampling<Scalar>& training, const Sampling<Scalar>& wanted) const {
    auto placed = grid(training).place(wanted);
    return {std::make_shared<FieldNetwork<Scalar>>(std::move(placed.wiring), architecture), std::move(placed.queries),
            std::move(placed.sensor_channels)};
  }
};

}  // namespace oplearn
