// A fitted map from functions to functions. Each kind of model implements `OperatorKind` and `OperatorPredictor`;
// users hold an `OperatorModel`.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/core/record.hpp"
#include "oplearn/data/operator_dataset.hpp"
#include "oplearn/math/product.hpp"

namespace oplearn {

/// Where functions are sampled: in the training data, or in a prediction.
template <class Scalar>
struct Sampling {
  OperatorLayout layout;
  Matrix<Scalar> queries;  ///< points x coordinates

  static void fields(auto& self, auto&& field) {
    field("layout", self.layout);
    field("queries", self.queries);
  }
  /// Where each function has its own queries, the first function's stand for all.
  static Sampling of(const OperatorDataset<Scalar>& data) { return {data.layout, data.queries_of(0)}; }

  Index output_size() const { return queries.rows() * layout.channels; }

  void check() const {
    layout.check();
    require_range("the number of query coordinates", queries.cols(), 1, grid_axis_limit);
    require_range("the number of query points", queries.rows(), 1, function_size_limit / layout.channels);
    require_finite_rows("queries", queries);
  }
};

/// A model set up for one sampling, for use by one thread. No call allocates, throws or checks sizes: with m sensors,
/// n = points * channels output values and d coordinates, the buffers have the sizes given here. Units are physical.
template <class Scalar>
class OperatorPredictor {
 public:
  virtual ~OperatorPredictor() = default;
  /// For another thread. It shares the tables that set-up computed.
  virtual std::unique_ptr<OperatorPredictor> clone() const = 0;

  /// Any number of functions: rows x m to rows x n. A row's result does not depend on the other rows.
  virtual void predict(View<const Scalar> inputs, View<Scalar> outputs) noexcept = 0;
  /// d output / d input of one function, n x m.
  virtual void input_jacobian(const Scalar* input, View<Scalar> jacobian) noexcept = 0;
  /// The derivative of each output value in the coordinates of its own query point, n x d.
  virtual void query_gradient(const Scalar* input, View<Scalar> gradient) noexcept = 0;
  /// How far the input lies from the training inputs: up to about 1 among them. NaN if the model cannot tell.
  virtual Scalar novelty(const Scalar* /*input*/) noexcept { return missing<Scalar>; }
};

/// Labels and values for people to read.
using Facts = std::vector<std::pair<std::string, std::string>>;

/// What a kind of model provides. It is immutable and always owned by a `shared_ptr`, which its predictors share.
template <class Scalar>
class OperatorKind : public std::enable_shared_from_this<OperatorKind<Scalar>> {
 public:
  virtual ~OperatorKind() = default;
  /// As in model files and on the command line.
  virtual std::string name() const = 0;
  virtual const Sampling<Scalar>& training() const = 0;
  /// Sizes and settings.
  virtual Facts facts() const = 0;
  /// Everything but the values "task", "kind" and "training", which `OperatorModel` adds.
  virtual Record to_record() const = 0;

  /// Whether the inputs may come on grids of another resolution.
  virtual bool takes_any_input_grid() const { return false; }
  /// How many queries repay the set-up of a predictor and its work on a function, if that is many.
  virtual Index least_query_block() const { return 0; }
  /// `sampling` is checked and agrees with `training()` as far as the question above demands.
  /// Without `derivatives`, the predictor's `input_jacobian` and `query_gradient` are never called.
  virtual std::unique_ptr<OperatorPredictor<Scalar>> predictor(const Sampling<Scalar>& sampling,
                                                               bool derivatives) const = 0;
};

/// Immutable and cheap to copy, so threads may share one.
template <class Scalar = double>
class OperatorModel {
 public:
  using Predictor = std::unique_ptr<OperatorPredictor<Scalar>>;

  explicit OperatorModel(std::shared_ptr<const OperatorKind<Scalar>> kind) : kind_(std::move(kind)) {}

  std::string name() const { return kind_->name(); }
  Facts facts() const { return kind_->facts(); }
  const Sampling<Scalar>& training() const { return kind_->training(); }
  /// The model behind this one, or null if it is of another kind.
  template <class Kind>
  const Kind* as() const {
    return dynamic_cast<const Kind*>(kind_.get());
  }

  Record to_record() const {
    Record record = kind_->to_record();
    record.put("task", std::string("operator"));
    record.put("kind", name());
    record.put("training", training());
    return record;
  }

  /// For real-time use and derivatives. Empty `input_shapes` are those of the training data.
  Predictor predictor(const Matrix<Scalar>& queries, const std::vector<Shape>& input_shapes = {}) const {
    return kind_->predictor(sampling(queries, input_shapes), true);
  }
  Predictor predictor() const { return predictor(training().queries); }

  /// functions x (points * channels). Empty `input_shapes` are those of the training data.
  Matrix<Scalar> predict(const Matrix<Scalar>& inputs, const Matrix<Scalar>& queries,
                         const std::vector<Shape>& input_shapes = {}) const {
    Job job(*this, inputs, sampling(queries, input_shapes));
    require(inputs.rows() <= prediction_size_limit / job.values, inputs.rows(), " functions of ", job.values,
            " values exceed the limit of ", prediction_size_limit, "; predict fewer at a time");
    Matrix<Scalar> outputs = large_matrix<Scalar>(inputs.rows(), job.values);
    job.run(view(inputs), view(outputs));
    return outputs;
  }
  /// At the training queries.
  Matrix<Scalar> predict(const Matrix<Scalar>& inputs) const { return predict(inputs, training().queries); }

  /// The same for some functions at a time, so that the outputs take little memory: use(first function, outputs).
  template <class Use>
  void predict_in_blocks(const Matrix<Scalar>& inputs, const Matrix<Scalar>& queries,
                         const std::vector<Shape>& input_shapes, const Use& use) const {
    Job job(*this, inputs, sampling(queries, input_shapes));
    const Index block = std::max<Index>(job.least_functions(), (1 << 18) / job.values);
    Matrix<Scalar> outputs = large_matrix<Scalar>(std::min(block, inputs.rows()), job.values);
    for (Index first = 0; first < inputs.rows(); first += block) {
      const View<Scalar> some = view(outputs).middle_rows(0, std::min(block, inputs.rows() - first));
      job.run(view(inputs).middle_rows(first, some.rows), some);
      use(first, View<const Scalar>(some));
    }
  }

  /// Of each row: how far it lies from the training inputs, up to about 1 among them. NaN if the model cannot tell.
  Vector<Scalar> novelty(const Matrix<Scalar>& inputs) const {
    check_inputs(inputs, training().layout);
    const Predictor worker = kind_->predictor(training(), false);
    Vector<Scalar> distances(inputs.rows());
    for (Index i = 0; i < inputs.rows(); ++i) distances[i] = worker->novelty(view(inputs).row(i));
    return distances;
  }

 private:
  static constexpr Index query_block = 1 << 14;
  static constexpr Index prediction_size_limit = Index{1} << 33;

  static std::string describe(const std::vector<Shape>& shapes) {
    std::vector<std::string> parts;
    parts.reserve(shapes.size());
    for (const Shape& shape : shapes) parts.push_back(join(shape, " x "));
    return join(parts, " and ");
  }

  static void check_inputs(const Matrix<Scalar>& inputs, const OperatorLayout& layout) {
    if (inputs.cols() != layout.sensors()) {
      fail("the inputs are ", inputs.rows(), " x ", inputs.cols(), " but the model needs one row of ", layout.sensors(),
           " values per function");
    }
    require_finite_rows("inputs", inputs);
  }

  Sampling<Scalar> sampling(const Matrix<Scalar>& queries, const std::vector<Shape>& input_shapes) const {
    Sampling<Scalar> wanted{training().layout, queries};
    require(queries.cols() == training().queries.cols(), "the queries are ", queries.rows(), " x ", queries.cols(),
            " but the model needs one row of ", training().queries.cols(), " coordinates per point");
    const auto& known = training().layout.input_shapes;
    // One flat row of the right length stands for whatever the model was trained on.
    if (!input_shapes.empty() && input_shapes != known &&
        input_shapes != std::vector<Shape>{{wanted.layout.sensors()}}) {
      const auto same_axes = [](const Shape& a, const Shape& b) { return a.size() == b.size(); };
      require(kind_->takes_any_input_grid() &&
                  std::equal(known.begin(), known.end(), input_shapes.begin(), input_shapes.end(), same_axes),
              "each input has ", describe(input_shapes), " values but this ", name(), " model needs ", describe(known));
      wanted.layout.input_shapes = input_shapes;
    }
    wanted.check();
    return wanted;
  }

  /// One for each thread, made when first needed.
  struct Predictors {
    Sampling<Scalar> where;
    std::vector<Predictor> each;
    std::atomic<bool> in_use = false;

    Predictors& at(Sampling<Scalar> wanted) {
      if (wanted.layout.input_shapes != where.layout.input_shapes || wanted.queries.rows() != where.queries.rows() ||
          !std::equal(wanted.queries.data(), wanted.queries.data() + wanted.queries.size(), where.queries.data())) {
        each.clear();
      }
      where = std::move(wanted);
      return *this;
    }
  };

  /// Predictions at one sampling: by the kept predictors, by its own, or by new ones for each block of many queries.
  class Job {
   public:
    Job(const OperatorModel& model, const Matrix<Scalar>& inputs, Sampling<Scalar> whole)
        : values(whole.output_size()), model_(model) {
      check_inputs(inputs, whole.layout);
      // With inputs at another resolution, the queries together tell where their points are, so they stay in one piece.
      in_pieces_ = whole.layout.input_shapes == model.training().layout.input_shapes &&
                   whole.queries.rows() > std::max(query_block, model.training().queries.rows());
      predictors_ =
          &(values <= query_block && !model.kept_->in_use.exchange(true) ? *model.kept_ : own_).at(std::move(whole));
    }
    ~Job() { predictors_->in_use.store(false, std::memory_order_release); }

    /// For a run() that repays its set-up.
    Index least_functions() const { return in_pieces_ ? 512 : 64; }

    void run(View<const Scalar> inputs, View<Scalar> outputs) {
      if (!in_pieces_) return model_.predict_block(*predictors_, inputs, outputs);
      const Sampling<Scalar>& whole = predictors_->where;
      const Index channels = whole.layout.channels, piece = std::max(query_block, model_.kind_->least_query_block());
      parallel_blocks(whole.queries.rows(), piece, [&](Index first, Index count) {
        model_.predict_block(Predictors().at({whole.layout, whole.queries.middleRows(first, count)}), inputs,
                             outputs.middle_cols(first * channels, count * channels));
      });
    }

    const Index values;  ///< of one function

   private:
    const OperatorModel& model_;
    Predictors own_;
    Predictors* predictors_;
    bool in_pieces_;
  };

  void predict_block(Predictors& predictors, View<const Scalar> inputs, View<Scalar> outputs) const {
    const Index least = divide_up(2048, inputs.cols + outputs.cols);  // few short rows are not worth another thread
    const Index share = std::max(least, divide_up(inputs.rows, ThreadScope::available()));
    std::vector<Predictor>& each = predictors.each;
    if (each.empty()) each.push_back(kind_->predictor(predictors.where, false));
    while (std::ssize(each) * share < inputs.rows) each.push_back(each[0]->clone());
    parallel_blocks(inputs.rows, share, [&](Index first, Index count) {
      each[first / share]->predict(inputs.middle_rows(first, count), outputs.middle_rows(first, count));
    });
  }

  std::shared_ptr<const OperatorKind<Scalar>> kind_;
  /// From the last predict() with few queries, as making them can take longer than the call.
  std::shared_ptr<Predictors> kept_ = std::make_shared<Predictors>();
};

}  // namespace oplearn
