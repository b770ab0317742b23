// Every trained network on arrays: DeepONet, MLP, linear, FNO, LNO and LSTM.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "oplearn/core/make_as.hpp"
#include "oplearn/math/interpolation.hpp"
#include "oplearn/models/array_predictor.hpp"

namespace oplearn {

template <class Scalar>
struct ArrayNetworkParts {
  /// One of the two.
  std::optional<DenseDesign<Scalar>> dense;
  std::optional<FieldDesign<Scalar>> field;
  Scaler<Scalar> inputs;
  Scaler<Scalar> outputs;  ///< by channel
  Vector<Scalar> parameters;
  Index points = 0;  ///< training queries; with a trunk, no other size would show that they are damaged
  Shape degrees;     ///< of the interpolation between the network's queries; empty with a trunk

  static void fields(auto& self, auto&& each) {
    each("dense", self.dense);
    each("field", self.field);
    each("inputs", self.inputs);
    each("outputs", self.outputs);
    each("parameters", self.parameters);
    each("points", self.points);
    each("degrees", self.degrees);
  }

  template <class Question>
  auto ask_design(const Question& question) const {
    require(dense.has_value() != field.has_value(), "the model must have exactly one network");
    return dense ? question(*dense) : question(*field);
  }
  Placement<Scalar> place(const Sampling<Scalar>& training, const Sampling<Scalar>& wanted) const {
    return ask_design([&](const auto& design) { return design.place(training, wanted); });
  }
  bool has_trunk() const { return dense && dense->coordinates; }
};

template <class Scalar>
class ArrayNetwork final : public OperatorKind<Scalar> {
 public:
  /// Checks every size, as the parts may come from a file.
  ArrayNetwork(Sampling<Scalar> training, ArrayNetworkParts<Scalar> parts)
      : training_(std::move(training)), parts_(std::move(parts)) {
    training_.check();
    require(parts_.points == training_.queries.rows(), "the number of training queries has changed");
    if (parts_.dense) parts_.inputs.check(training_.layout.sensors());
    parts_.outputs.check(training_.layout.channels);
    const Placement<Scalar> placement = parts_.place(training_, training_);
    parts_.inputs.check(1 + *std::max_element(placement.sensor_channels.begin(), placement.sensor_channels.end()));
    require(parts_.parameters.size() == placement.network->sizes().parameters && entries_finite(parts_.parameters),
            "the parameters do not fit the network");
    if (!parts_.has_trunk()) interpolator_.emplace(training_.queries.template cast<double>()).check(parts_.degrees);
  }

  /// Null if the record holds another kind of model.
  static std::shared_ptr<const ArrayNetwork> from_record(const Record& record) {
    const auto kind = record.get<std::string>("kind");
    const auto among = [&](const auto& names) { return std::find(names.begin(), names.end(), kind) != names.end(); };
    if (!among(names_of(DenseKind{})) && !among(names_of(FieldKind{}))) return nullptr;
    return std::make_shared<const ArrayNetwork>(record.get<Sampling<Scalar>>("training"),
                                                record.get<ArrayNetworkParts<Scalar>>(""));
  }
  Record to_record() const override {
    Record record;
    record.put("", parts_);
    return record;
  }

  const ArrayNetworkParts<Scalar>& parts() const { return parts_; }
  const Sampling<Scalar>& training() const override { return training_; }
  /// With the values of a fixed basis, which are fitted too.
  Index parameter_count() const { return parts_.parameters.size() + (parts_.dense ? parts_.dense->basis.size() : 0); }

  std::string name() const override {
    return parts_.ask_design([](const auto& design) { return design.name(); });
  }
  Facts facts() const override {
    Facts facts = parts_.ask_design([](const auto& design) { return design.facts(); });
    facts.emplace_back("parameters", text(parameter_count()));
    return facts;
  }
  bool takes_any_input_grid() const override {
    return parts_.ask_design([&](const auto& design) { return design.takes_any_input_grid(training_); });
  }

  /// Without a trunk, the network gives all of its own points for each block.
  Index least_query_block() const override { return parts_.has_trunk() ? 0 : 16 * parts_.points; }

  std::unique_ptr<OperatorPredictor<Scalar>> predictor(const Sampling<Scalar>& sampling,
                                                       bool derivatives) const override {
    const Placement<Scalar> placement = parts_.place(training_, sampling);
    const Network<Scalar>& network = *placement.network;
    const auto tables = std::make_shared<ArrayTables<Scalar>>(ArrayTables<Scalar>{
        this->shared_from_this(), parts_.parameters.data(), placement.network, network.shared_values(parts_.parameters),
        spread_out(parts_.inputs, placement.sensor_channels),
        spread_out(parts_.outputs, cycle(network.sizes().outputs, parts_.outputs.channels()))});
    if (!parts_.has_trunk()) interpolate(placement.queries, sampling.queries, derivatives, *tables);
    for (Index a = 0; derivatives && a < placement.trunk_scales.size(); ++a) {
      const Weights<Scalar> weights{tables->parameters, tables->shared.data()};
      tables->trunk_slopes.push_back(static_cast<const DeepONet<Scalar>&>(network).basis_slope(weights, a) /
                                     placement.trunk_scales[a]);
    }
    return make_as<OperatorPredictor<Scalar>, ArrayPredictor<Scalar>>(tables, derivatives);
  }

 private:
  static bool same(const Matrix<Scalar>& a, const Matrix<Scalar>& b) { return a.rows() == b.rows() && a == b; }

  void interpolate(const Matrix<Scalar>& from, const Matrix<Scalar>& to, bool derivatives,
                   ArrayTables<Scalar>& tables) const {
    const bool moves = !same(from, to);
    if (!moves && !derivatives) return;
    Shape degrees = parts_.degrees;
    std::optional<Interpolator> resized;
    if (!same(from, training_.queries)) {
      resized.emplace(from.template cast<double>());
      const auto axes = find_grid(from);
      require(axes.has_value(), "the grid is too fine for the precision of its coordinates");
      for (Index a = 0; a < from.cols(); ++a) degrees[a] = std::min(degrees[a], std::ssize((*axes)[a].values) - 1);
    }
    const Index channels = training_.layout.channels;
    tables.interpolation_slopes.resize(derivatives ? to.cols() : 0);
    Stencil stencil;
    for (Index q = 0; q < to.rows(); ++q) {
      const RowVector<double> query = to.row(q).template cast<double>();
      (resized ? resized : interpolator_)->stencil(query.data(), degrees, stencil);
      for (Index t = moves ? 0 : 1; t <= std::ssize(tables.interpolation_slopes); ++t) {
        SparseMap<Scalar>& map = t == 0 ? tables.interpolation : tables.interpolation_slopes[t - 1];
        for (Index c = 0; c < channels; ++c) {
          for (Index i = 0; i < std::ssize(stencil.points); ++i) {
            map.add(stencil.points[i] * channels + c, stencil.weights[i * (1 + to.cols()) + t]);
          }
          map.end_row();
        }
      }
    }
  }

  Sampling<Scalar> training_;
  ArrayNetworkParts<Scalar> parts_;
  std::optional<Interpolator> interpolator_;
};

}  // namespace oplearn
