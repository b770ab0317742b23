// Networks that keep a vector of channels at every point of a grid: lift, blocks, and a head.
#pragma once

#include <memory>
#include <vector>

#include "oplearn/core/make_as.hpp"
#include "oplearn/math/sparse_map.hpp"
#include "oplearn/nn/fourier_layer.hpp"
#include "oplearn/nn/laplace_layer.hpp"
#include "oplearn/nn/mlp.hpp"
#include "oplearn/nn/normalised_layer.hpp"

namespace oplearn {

/// What links the points.
enum class FieldKind { fno, lno, lstm };
constexpr auto names_of(FieldKind) { return std::array{"fno", "lno", "lstm"}; }

struct FieldArchitecture {
  FieldKind kind = FieldKind::fno;
  Index channels = 1;
  Index layers = 1;
  /// How many frequencies each axis keeps: around 0, or from 0 up on an FNO's last axis.
  std::vector<Index> frequencies;
  Index poles = 0;
  Index head = 1;  ///< the width of the pointwise head
  Activation activation = Activation::gelu;
  double padding = 0;  ///< zeros after each axis, as a share of its length

  static void fields(auto& self, auto&& field) {
    field("kind", self.kind);
    field("channels", self.channels);
    field("layers", self.layers);
    field("frequencies", self.frequencies);
    field("poles", self.poles);
    field("head", self.head);
    field("activation", self.activation);
    field("padding", self.padding);
  }
};

/// How rows of inputs and outputs lie on a grid.
template <class Scalar>
struct FieldWiring {
  std::vector<EvenAxis> axes;  ///< one or two, in lengths of the domain
  Index sensors = 0;
  SparseMap<Scalar> inputs;    ///< from the sensors to points x input channels
  std::vector<Index> outputs;  ///< the place of each output value among points x output channels
};

template <class Scalar>
class FieldNetwork final : public Network<Scalar> {
 public:
  FieldNetwork(FieldWiring<Scalar> wiring, const FieldArchitecture& architecture)
      : wiring_(std::move(wiring)), channels_(architecture.channels), activation_(architecture.activation) {
    require_range("the number of channels", channels_, 1, 1 << 10);
    require_range("the number of layers", architecture.layers, 1, 64);
    require_range("the padding", architecture.padding, 0, 4);
    for (const EvenAxis& axis : wiring_.axes) points_ *= axis.size;
    ParameterLayout layout;
    lift_ = Dense(layout, input_channels() + std::ssize(wiring_.axes), channels_);
    pointwise_ = Dense(layout, channels_, channels_, architecture.layers);
    head_ = Mlp(layout, channels_, {architecture.head}, std::ssize(wiring_.outputs) / points_, activation_);
    const Index values = points_ * (channels_ * architecture.layers + architecture.head);
    require_range("points x (channels x layers + the head's width)", values, 1, 1 << 29);
    for (Index l = 0; l < architecture.layers; ++l) layers_.push_back(make_layer(layout, architecture));
    const Index shared = architecture.layers * layers_[0]->shared_size();
    require_range("the size of the layers' tables", shared, 0, parameter_limit);
    this->sizes_ = {.inputs = wiring_.sensors,
                    .outputs = std::ssize(wiring_.outputs),
                    .parameters = layout.size(),
                    .shared = shared,
                    .seeds = shared,
                    .chunk_rows = std::clamp<Index>((1 << 17) / values, 1, 8)};
  }

  const FieldWiring<Scalar>& wiring() const { return wiring_; }
  const Dense& last_layer() const { return head_.layers().back(); }
  /// After forward() on one sample: what the last layer read at a point. It lasts until the scratch is next used.
  View<Scalar> last_features(const Scalar* parameters, Scalar* scratch, Index point) const {
    const Tape tape(*this, 1, scratch);
    head_.forward(parameters, tape.field(depth()).middle_rows(point, 1), tape.spare_results.middle_rows(0, 1),
                  tape.head);
    return head_.hidden_of(tape.head, 0, 0, 1).a;
  }

  void initialise(Scalar* parameters, Random& random) const override {
    lift_.initialise(parameters, random, std::sqrt(static_cast<double>(channels_) / 4));
    head_.initialise(parameters, random);
    for (Index l = 0; l < depth(); ++l) {
      pointwise_.copy(l).initialise(parameters, random);
      layers_[l]->initialise(parameters, random);
    }
  }

  Index scratch_size(Index rows) const override { return Tape(*this, rows, nullptr).arena.used(); }

  void share(const Scalar* parameters, Scalar* shared) const override {
    for (Index l = 0; l < depth(); ++l) layers_[l]->share(parameters, shared + l * layers_[0]->shared_size());
  }

  void forward(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch) const override {
    const Tape tape(*this, x.rows, scratch);
    write_features(x, tape.features);
    lift_.forward(weights.parameters, tape.features, tape.field(0));
    for (Index l = 0; l < depth(); ++l) {
      const bool last = l + 1 == depth();
      const View<Scalar> sum = last ? tape.field(l + 1) : tape.sum(l);
      pointwise_.copy(l).forward(weights.parameters, tape.field(l), sum);
      layers_[l]->forward(weights_of(weights, l), by_sample(tape.field(l)), by_sample(sum), tape.buffers(l));
      if (!last) activate(activation_, sum.data, tape.field(l + 1).data, sum.rows * sum.cols);
    }
    tape.for_head_blocks([&](const auto& part) {
      head_.forward(weights.parameters, part(tape.field(depth())), part(tape.results), tape.head);
    });
    const View<Scalar> results = by_sample(tape.results);
    for (Index i = 0; i < y.rows; ++i) {
      for (Index v = 0; v < y.cols; ++v) y(i, v) = results(i, wiring_.outputs[v]);
    }
  }

  /// The sink sums over the samples.
  void backward(Weights<Scalar> weights, ConstView<Scalar> /*x*/, ConstView<Scalar> dy, Scalar* scratch,
                Sink<Scalar> sink, View<Scalar> dx) const override {
    sink.row_stride = 0;
    const Tape tape(*this, dy.rows, scratch);
    const View<Scalar> d_results = by_sample(tape.results);
    for (Index i = 0; i < dy.rows; ++i) {
      for (Index v = 0; v < dy.cols; ++v) d_results(i, wiring_.outputs[v]) = dy(i, v);
    }
    auto [delta, below] = tape.deltas;
    flat(delta).setZero();
    tape.for_head_blocks([&](const auto& part) {
      const View<Scalar> field = part(tape.field(depth()));
      if (field.rows < tape.results.rows) {
        head_.forward(weights.parameters, field, tape.spare_results.middle_rows(0, field.rows), tape.head);
      }
      head_.backward(weights.parameters, field, part(tape.results), tape.head, tape.work, sink, part(tape.deltas[0]));
    });
    for (Index l = depth() - 1; l >= 0; --l) {
      if (l + 1 < depth()) {
        scale_by_slope(activation_, tape.sum(l).data, tape.field(l + 1).data, delta.data, delta.rows * delta.cols);
      }
      pointwise_.copy(l).backward(weights.parameters, tape.field(l), delta, sink, below, false, tape.work);
      layers_[l]->backward(weights_of(weights, l), by_sample(delta), tape.buffers(l), gradient_of(sink.data, l),
                           by_sample(below));
      std::swap(delta, below);
    }
    lift_.backward(weights.parameters, tape.features, delta, sink, dx.data ? tape.d_features : dx, false, tape.work);
    const Index count = input_channels();
    for (Index i = 0; dx.data && i < dx.rows; ++i) {
      for (Index k = 0; k < points_ * count; ++k) {
        wiring_.inputs.add_row(k, tape.d_features(i * points_ + k / count, k % count), dx.row(i));
      }
    }
  }

  void backward_shared(Weights<Scalar> weights, Scalar* gradient, Scalar* /*scratch*/) const override {
    for (Index l = 0; l < depth(); ++l) layers_[l]->backward_shared(weights_of(weights, l), gradient_of(gradient, l));
  }

  /// A sample at a time, so that no sink has to keep samples apart.
  void parameter_jacobian(Weights<Scalar> weights, ConstView<Scalar> x, View<Scalar> y, Scalar* scratch,
                          View<Scalar> rows) const override {
    for (Index i = 0; i < x.rows; ++i) {
      Network<Scalar>::parameter_jacobian(weights, x.middle_rows(i, 1), y.middle_rows(i, 1), scratch,
                                          rows.middle_rows(i * y.cols, y.cols));
    }
  }

 private:
  using Layer = FieldLayer<Scalar>;

  /// Its views have a row for each point of each sample.
  struct Tape {
    Arena<Scalar> arena;
    View<Scalar> features, d_features, results;
    View<Scalar> spare_results;  ///< of a block of the head
    std::array<View<Scalar>, 2> deltas;
    View<Scalar> fields;  ///< each layer's input and its sum, and the head's input
    View<Scalar> layers;
    Scalar *head, *work;

    Tape(const FieldNetwork& net, Index rows, Scalar* scratch) : arena(scratch) {
      const Index points = rows * net.points_;
      const Layer& layer = *net.layers_[0];
      features = arena.take(points, net.lift_.inputs);
      d_features = arena.take(points, net.lift_.inputs);
      results = arena.take(points, net.last_layer().outputs);
      const Index width = net.head_.widest();
      const Index block =
          net.points_ * width <= 1 << 20 ? points : std::min(points, std::max<Index>(64, (1 << 15) / width));
      spare_results = arena.take(block, results.cols);
      for (View<Scalar>& delta : deltas) delta = arena.take(points, net.channels_);
      fields = arena.take(2 * net.depth(), Arena<Scalar>::rounded(points * net.channels_));
      layers = arena.take(net.depth(), Arena<Scalar>::rounded(layer.tape_size(rows)));
      head = arena.take(net.head_.tape_size(block));
      work = arena.take(
          std::max({layer.work_size(rows), net.head_.work_size(block), net.lift_.size(), net.pointwise_.size()}));
    }
    /// The head's tape for a large field would outweigh all else. So it holds one block of points, which a backward
    /// pass computes again. Calls body(part), where part(values) gives a block's rows.
    template <class Body>
    void for_head_blocks(const Body& body) const {
      for (Index first = 0; first < results.rows; first += spare_results.rows) {
        body([&](View<Scalar> values) {
          return values.middle_rows(first, std::min(spare_results.rows, values.rows - first));
        });
      }
    }
    View<Scalar> at(Index index) const { return {fields.row(index), deltas[0].rows, deltas[0].cols}; }
    View<Scalar> field(Index l) const { return at(l); }
    View<Scalar> sum(Index l) const { return at(layers.rows + 1 + l); }
    typename Layer::Buffers buffers(Index l) const { return {layers.row(l), work}; }
  };

  Index depth() const { return std::ssize(layers_); }
  Index input_channels() const { return wiring_.inputs.rows() / points_; }
  View<Scalar> by_sample(View<Scalar> values) const {
    return {values.data, values.rows / points_, points_ * values.cols};
  }
  Weights<Scalar> weights_of(Weights<Scalar> weights, Index l) const {
    return {weights.parameters, weights.shared + l * layers_[0]->shared_size()};
  }
  typename Layer::Gradient gradient_of(Scalar* gradient, Index l) const {
    return {gradient, gradient ? gradient + this->sizes_.parameters + l * layers_[0]->shared_size() : nullptr};
  }

  std::unique_ptr<const Layer> make_layer(ParameterLayout& layout, const FieldArchitecture& architecture) const {
    if (architecture.kind == FieldKind::lstm)
      return make_as<const Layer, LstmLayer<Scalar>>(layout, points_, channels_);
    const Index count = std::ssize(wiring_.axes);
    require(std::ssize(architecture.frequencies) == count, "there must be a number of frequencies for each axis");
    std::array<EvenAxis, 2> axes;
    std::array<Band, 2> bands;
    const double period = 1 + architecture.padding;
    for (Index a = 0; a < count; ++a) {
      require_range("the number of frequencies", architecture.frequencies[a], 1, 1 << 13);
      axes[2 - count + a] = {wiring_.axes[a].size, wiring_.axes[a].first / period, wiring_.axes[a].step / period};
      bands[2 - count + a] = Band::centred(architecture.frequencies[a]);
    }
    if (architecture.kind == FieldKind::fno) {
      bands[1].lowest = 0;  // the other half of a real field's spectrum mirrors this one
      return make_as<const Layer, FourierLayer<Scalar>>(layout, axes, bands, channels_);
    }
    auto layer =
        make_as<const Layer, LaplaceLayer<Scalar>>(layout, axes, bands, channels_, architecture.poles, count == 2);
    if (count == 1) return layer;
    return make_as<const Layer, NormalisedLayer<Scalar>>(std::move(layer), points_, channels_);
  }

  /// At each point, the inputs and then the coordinates, with about unit variance.
  void write_features(ConstView<Scalar> x, View<Scalar> features) const {
    const Index count = input_channels();
    const EvenAxis& last = wiring_.axes.back();
    const auto scaled = [](double position) { return static_cast<Scalar>(3.5 * (position - 0.5)); };
    for (Index i = 0; i < x.rows; ++i) {
      for (Index line = 0, p = 0; p < points_; ++line) {
        for (Index j = 0; j < last.size; ++j, ++p) {
          Scalar* const row = features.row(i * points_ + p);
          for (Index c = 0; c < count; ++c) row[c] = wiring_.inputs.row_times(p * count + c, x.row(i));
          row[count] = scaled(last.at(j));
          if (wiring_.axes.size() == 2) row[count + 1] = scaled(wiring_.axes[0].at(line));
        }
      }
    }
  }

  FieldWiring<Scalar> wiring_;
  Index channels_;
  Activation activation_;
  Index points_ = 1;
  Dense lift_;
  Dense pointwise_;  ///< a copy for each layer
  Mlp head_;
  std::vector<std::unique_ptr<const Layer>> layers_;
};

}  // namespace oplearn
