#pragma once

#include <algorithm>

#include "oplearn/models/forecast_network.hpp"
#include "oplearn/nn/basis_combiner.hpp"

namespace oplearn {

struct CausalLinearArchitecture {
  bool strict = false;  ///< whether the input at a step is kept from the forecast for that step

  static void fields(auto& self, auto&& field) { field("strict", self.strict); }
};

/// Each forecast value is a constant plus weights times the part of the window that has acted by then. The parameters
/// are all constants, then those weights value by value, so no weight on a later input exists.
template <class Scalar>
class CausalLinear final : public ForecastNetwork<Scalar> {
 public:
  static constexpr const char* kind = "linear";
  using Architecture = CausalLinearArchitecture;

  CausalLinear(const WindowShape& shape, const Architecture& architecture)
      : ForecastNetwork<Scalar>(shape),
        architecture_(architecture),
        combiner_{shape.forecast_size(), shape.window_size()} {
    require_range("forecast values x window values", combiner_.seed_count(), 1, 1 << 26);
    this->sizes_.parameters = combiner_.values;
    for (Index value = 0; value < combiner_.values; ++value) this->sizes_.parameters += reach(value);
    this->sizes_.shared = combiner_.shared_size();
  }

  void describe(Record& record) const override {
    record.put("kind", std::string(kind));
    record.put("architecture", architecture_);
  }
  bool causal() const override { return true; }

  /// The weights, forecast values x window values.
  View<const Scalar> matrix(const Scalar* shared) const { return combiner_.basis(shared); }

  /// The parameters of a map with a row for each forecast value: the weights, and last the constant.
  Vector<Scalar> parameters_of(const Matrix<double>& map) const {
    Vector<Scalar> parameters(this->sizes_.parameters);
    parameters.head(map.rows()) = map.rightCols(1).template cast<Scalar>();
    for_each_row([&](Index value, Index offset, Index count) {
      parameters.segment(offset, count) = map.row(value).head(count).template cast<Scalar>();
    });
    return parameters;
  }

  void initialise(Scalar* parameters, Random&) const override { std::fill_n(parameters, this->sizes_.parameters, 0); }
  Index scratch_size(Index) const override { return 0; }

  void share(const Scalar* parameters, Scalar* shared) const override {
    for_each_row([&](Index value, Index offset, Index count) {
      std::copy_n(parameters + offset, count, combiner_.basis(shared).row(value));
    });
    combiner_.share(shared);
  }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar*) const override {
    combiner_.forward(weights.shared, x, y);
    y.matrix().rowwise() += Eigen::Map<const RowVector<Scalar>>(weights.parameters, y.cols);
  }

  void backward(Weights<Scalar> weights, ConstView<Scalar> x, ConstView<Scalar> dy, Scalar*, Sink<Scalar> sink,
                View<Scalar> dx) const override {
    sink.add_rows(0, dy);
    for_each_row([&](Index value, Index offset, Index count) {
      sink.add_product(offset, dy.middle_cols(value, 1), x.middle_cols(0, count));
    });
    if (dx.data != nullptr) multiply_add(dy, matrix(weights.shared), dx);
  }

 private:
  /// How many of the window's first values a forecast value reads.
  Index reach(Index value) const {
    return this->shape_.inputs_at(value / this->shape_.outputs + (architecture_.strict ? 1 : 2));
  }

  template <class Visit>
  void for_each_row(const Visit& visit) const {
    for (Index value = 0, offset = combiner_.values; value < combiner_.values; offset += reach(value++)) {
      visit(value, offset, reach(value));
    }
  }

  Architecture architecture_;
  BasisCombiner combiner_;
};

}  // namespace oplearn
