// How the arrays of a data set become fields on one or two axes.
//
// The field's axes are those output axes that the largest input also has. Any other axis, of an input or of the
// outputs, counts as channels: an initial state u(x) with outputs u(t, x) is a field on x with a channel per time.
// Inputs cover the same domain as the outputs, and are interpolated linearly if they have other points.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "oplearn/models/operator_model.hpp"
#include "oplearn/nn/field_network.hpp"

namespace oplearn {

template <class Scalar>
class FieldGrid {
 public:
  struct Placed {
    FieldWiring<Scalar> wiring;
    std::vector<Index> sensor_channels;  ///< the input channel of each sensor
    Matrix<Scalar> queries;              ///< where the outputs are
  };

  /// With `all_axes`, inputs are repeated along the output axes that they lack.
  FieldGrid(const Sampling<Scalar>& training, Index axis_limit, bool all_axes) : layout_(training.layout) {
    auto axes = find_grid(training.queries);
    require(axes.has_value(), "this model needs query points that run through a grid, but these are scattered or ",
            "shuffled; sort them or use deeponet");
    axes_ = std::move(*axes);
    nesting_ = nesting_of(axes_);
    for (const Index c : nesting_) shape_.push_back(std::ssize(axes_[c].values));

    const std::vector<Shape> inputs = shapes_of(layout_, shape_);
    lead_ = std::max_element(inputs.begin(), inputs.end(),
                             [](const Shape& a, const Shape& b) { return point_count(a) < point_count(b); }) -
            inputs.begin();
    Shape lead = inputs[lead_];
    if (all_axes || lead.size() >= shape_.size()) lead = shape_;
    if (std::ssize(lead) > axis_limit) lead.erase(lead.begin(), lead.end() - axis_limit);
    field_ = matching_axes(lead, shape_, true);
    for (const Shape& input : inputs) along_.push_back(axes_along(input));
  }

  /// Points along each of the field's axes.
  Shape field_shape() const { return pick(shape_, field_); }
  Index output_channels() const { return point_count(shape_) / point_count(field_shape()) * layout_.channels; }
  /// Whether other resolutions have a meaning.
  bool even() const {
    return std::all_of(field_.begin(), field_.end(), [&](Index a) { return evenly_spaced(axes_[nesting_[a]].values); });
  }
  /// Whether an input has more points than the field along an axis, so that some of its values go unread.
  bool thins_inputs() const {
    const std::vector<Shape> inputs = shapes_of(layout_, shape_);
    for (std::size_t f = 0; f < inputs.size(); ++f) {
      for (std::size_t a = 0; a < field_.size(); ++a) {
        if (size_along(inputs[f], along_[f][a]) > shape_[field_[a]]) return true;
      }
    }
    return false;
  }

  /// The field has the inputs' resolution. If the queries have that too, they say where the inputs' points are.
  Placed place(const Sampling<Scalar>& wanted) const {
    const bool same = wanted.layout.input_shapes == layout_.input_shapes;
    const auto asked = same ? std::nullopt : find_grid(wanted.queries);
    const std::vector<Shape> known = shapes_of(layout_, shape_);
    const std::vector<Shape> inputs = same ? known : shapes_of(wanted.layout, grid_shape(wanted.queries));
    for (std::size_t f = 0; f < inputs.size(); ++f) {
      require(inputs[f].size() == known[f].size() && channel_shape(inputs[f], f) == channel_shape(known[f], f),
              "an input has ", join(inputs[f], " x "), " values but the model was trained on ", join(known[f], " x "),
              ", and only the resolution along its grid may change");
    }
    Placed placed;
    Shape shape = shape_;
    std::vector<GridAxis> axes = axes_;
    for (std::size_t a = 0; a < field_.size(); ++a) {
      const Index c = nesting_[field_[a]];
      const double ratio = static_cast<double>(size_along(inputs[lead_], along_[lead_][a])) /
                           static_cast<double>(size_along(known[lead_], along_[lead_][a]));
      shape[field_[a]] = std::max<Index>(1, std::llround(ratio * static_cast<double>(shape_[field_[a]])));
      require_range("the points of an axis", shape[field_[a]], 1, size_limit);
      placed.wiring.axes.push_back(resize(axes[c].values, shape[field_[a]], asked ? &(*asked)[c].values : nullptr));
    }
    require_range("the number of output values", point_count(shape), 1, size_limit / layout_.channels);
    wire_inputs(inputs, pick(shape, field_), placed);
    wire_outputs(shape, axes, placed);
    return placed;
  }

 private:
  static constexpr Index size_limit = Index{1} << 26;

  static Shape pick(const Shape& values, const std::vector<Index>& places) {
    Shape picked;
    for (const Index place : places) picked.push_back(values[place]);
    return picked;
  }
  static Index size_along(const Shape& input, Index axis) { return axis < 0 ? 1 : input[axis]; }

  static bool evenly_spaced(const std::vector<double>& values) {
    const double step = (values.back() - values.front()) / static_cast<double>(values.size() - 1);
    return values.size() > 1 && std::adjacent_find(values.begin(), values.end(), [&](double a, double b) {
                                  return std::abs(b - a - step) > 0.02 * std::abs(step);
                                }) == values.end();
  }

  /// Where one or two sizes stand among more, in order and as late as can be. If nowhere: the last or the first places.
  static std::vector<Index> matching_axes(const Shape& few, const Shape& many, bool last) {
    std::vector<Index> places(few.size());
    Index unmatched = std::ssize(few);
    for (Index a = std::ssize(many) - 1; a >= 0 && unmatched > 0; --a) {
      if (many[a] == few[unmatched - 1]) places[--unmatched] = a;
    }
    if (unmatched > 0) std::iota(places.begin(), places.end(), last ? std::ssize(many) - std::ssize(few) : 0);
    return places;
  }

  /// Without the axis of real and imaginary parts. A flat row that fills the output grid is taken to lie on it.
  static std::vector<Shape> shapes_of(const OperatorLayout& layout, const Shape& grid) {
    std::vector<Shape> shapes = layout.input_shapes;
    for (Shape& shape : shapes) {
      if (layout.complex_inputs) {
        require(!shape.empty() && shape.back() == 2, "complex inputs need a last axis of two");
        shape.pop_back();
      }
      if (shape.empty()) shape = {1};
      if (shape.size() > 1 || grid.size() < 2 || shape[0] % point_count(grid) != 0) continue;
      const Index channels = shape[0] / point_count(grid);
      shape = grid;
      if (channels > 1) shape.push_back(channels);
    }
    return shapes;
  }

  /// For each of the field's axes, the input's axis that runs along it, or -1.
  std::vector<Index> axes_along(const Shape& input) const {
    if (input.size() >= field_.size()) return matching_axes(field_shape(), input, false);
    std::vector<Index> along(field_.size(), -1);
    along[matching_axes(input, field_shape(), true)[0]] = 0;
    return along;
  }

  /// The input's shape with 1 on the field's axes.
  Shape channel_shape(Shape input, std::size_t f) const {
    for (const Index axis : along_[f]) {
      if (axis >= 0) input[axis] = 1;
    }
    return input;
  }

  /// Gives an axis `size` values. The training points lie at i / their number.
  static EvenAxis resize(std::vector<double>& values, Index size, const std::vector<double>* asked) {
    const auto count = static_cast<double>(values.size());
    if (size == std::ssize(values)) return {size, 0, 1 / count};
    const double origin = values.front();
    const std::array<double, 2> ends{origin, values.back()};
    const bool nested = size % std::ssize(values) == 0 || std::ssize(values) % size == 0;
    const double length = (values.back() - origin) * count / (count - 1);
    if (asked && std::ssize(*asked) == size && evenly_spaced(*asked)) {
      values = *asked;
    } else {
      values = std::vector<double>(size, ends[1]);
      for (Index i = 0; i + 1 < size; ++i) {
        values[i] = origin + (ends[1] - origin) * static_cast<double>(i) / static_cast<double>(size - 1);
      }
    }
    // Arrays without coordinates all run from 0 to 1. If one size divides the other, the coarse grid is every k-th
    // point of the fine one.
    if (nested && ends == std::array{0.0, 1.0} && ends == std::array{values.front(), values.back()}) {
      return {size, 0, 1 / static_cast<double>(size)};
    }
    const double step = size > 1 ? (values.back() - values.front()) / static_cast<double>(size - 1) : length;
    return {size, (values.front() - origin) / length, step / length};
  }

  /// Calls visit(index, the flat index in `channels`) for each value of an array of `shape`, where `channels` is that
  /// shape with some sizes set to 1.
  template <class Visit>
  static void for_values(const Shape& shape, const Shape& channels, const Visit& visit) {
    for (Index i = 0, count = point_count(shape); i < count; ++i) {
      Index channel = 0;
      for (Index a = std::ssize(shape) - 1, rest = i, stride = 1; a >= 0; rest /= shape[a], stride *= channels[a--]) {
        channel += rest % shape[a] % channels[a] * stride;
      }
      visit(i, channel);
    }
  }
  static Index stride_of(const Shape& shape, Index axis) {
    return axis < 0 ? 0 : point_count({shape.begin() + axis + 1, shape.end()});
  }

  void wire_inputs(const std::vector<Shape>& inputs, const Shape& field, Placed& placed) const {
    const Index parts = layout_.complex_inputs ? 2 : 1;
    struct Source {
      Index first;
      std::array<Index, 2> sizes{1, 1}, strides{};
    };
    std::vector<Source> sources;  // one per input channel
    for (std::size_t f = 0; f < inputs.size(); ++f) {
      Shape shape = inputs[f];
      shape.push_back(parts);
      const Shape channels = channel_shape(shape, f);
      const Index before = std::ssize(sources);
      require_range("the number of input values", placed.wiring.sensors + point_count(shape), 1, size_limit);
      require_range("points x input channels", point_count(field) * (before + point_count(channels)), 1, size_limit);
      for_values(shape, channels, [&](Index i, Index channel) {
        placed.sensor_channels.push_back(before + channel);
        if (before + channel < std::ssize(sources)) return;
        Source& source = sources.emplace_back(Source{placed.wiring.sensors + i});
        for (std::size_t a = 0; a < field.size(); ++a) {
          source.sizes[2 - field.size() + a] = size_along(shape, along_[f][a]);
          source.strides[2 - field.size() + a] = stride_of(shape, along_[f][a]);
        }
      });
      placed.wiring.sensors += point_count(shape);
    }
    const std::array<Index, 2> sizes{point_count(field) / field.back(), field.back()};
    for (Index p = 0; p < sizes[0] * sizes[1]; ++p) {
      for (const Source& source : sources) {
        for (Index corner = 0; corner < 4; ++corner) {
          Index sensor = source.first;
          double weight = 1;
          for (int a = 0; a < 2; ++a) {
            const Index spans = std::max<Index>(1, sizes[a] - 1);
            const Index position = (a == 0 ? p / sizes[1] : p % sizes[1]) * (source.sizes[a] - 1);
            const double beyond = static_cast<double>(position % spans) / static_cast<double>(spans);
            const Index side = corner >> a & 1;
            sensor += (position / spans + side) * source.strides[a];
            weight *= side == 1 ? beyond : 1 - beyond;
          }
          placed.wiring.inputs.add(sensor, weight);
        }
        placed.wiring.inputs.end_row();
      }
    }
  }

  void wire_outputs(Shape shape, const std::vector<GridAxis>& axes, Placed& placed) const {
    placed.queries.resize(point_count(shape), std::ssize(axes));
    for (Index a = 0; a < std::ssize(shape); ++a) {
      for (Index i = 0, stride = stride_of(shape, a); i < placed.queries.rows(); ++i) {
        placed.queries(i, nesting_[a]) = static_cast<Scalar>(axes[nesting_[a]].values[i / stride % shape[a]]);
      }
    }
    shape.push_back(layout_.channels);
    Shape channels = shape;
    Shape points(shape.size(), 1);
    for (const Index a : field_) std::swap(channels[a], points[a]);
    const Index width = point_count(channels);
    for_values(shape, channels, [&](Index, Index channel) { placed.wiring.outputs.push_back(channel); });
    for_values(shape, points, [&](Index i, Index point) { placed.wiring.outputs[i] += point * width; });
  }

  OperatorLayout layout_;
  std::vector<GridAxis> axes_;             ///< by coordinate
  std::vector<Index> nesting_;             ///< the coordinate of each output axis, slowest first
  Shape shape_;                            ///< of the outputs
  std::vector<Index> field_;               ///< the output axes that are the field's
  Index lead_ = 0;                         ///< the largest input
  std::vector<std::vector<Index>> along_;  ///< axes_along() of each input
};

}  // namespace oplearn
