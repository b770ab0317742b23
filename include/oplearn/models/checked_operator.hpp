#pragma once

#include "oplearn/core/status.hpp"
#include "oplearn/models/operator_model.hpp"

namespace oplearn {

/// An operator model at fixed queries, for one function at a time in real time. After the constructor no call
/// allocates, locks or throws, and bad input gives a status. A copy shares the tables and serves another thread.
template <class Scalar = double>
class CheckedOperator {
 public:
  using In = Buffer<const Scalar>;
  using Out = Buffer<Scalar>;

  /// At the training queries.
  explicit CheckedOperator(const OperatorModel<Scalar>& model) : CheckedOperator(model, model.training().queries) {}
  CheckedOperator(const OperatorModel<Scalar>& model, const Matrix<Scalar>& queries)
      : predictor_(model.predictor(queries)),
        inputs_(model.training().layout.sensors()),
        outputs_(queries.rows() * model.training().layout.channels),
        coordinates_(queries.cols()) {}
  CheckedOperator(const CheckedOperator& other)
      : predictor_(other.predictor_->clone()),
        inputs_(other.inputs_),
        outputs_(other.outputs_),
        coordinates_(other.coordinates_) {}
  CheckedOperator(CheckedOperator&&) noexcept = default;
  CheckedOperator& operator=(CheckedOperator&&) noexcept = default;

  Index input_size() const { return inputs_; }
  /// Points x channels.
  Index output_size() const { return outputs_; }
  Index coordinates() const { return coordinates_; }

  [[nodiscard]] Status predict(In input, Out output) noexcept {
    return checked(input, output, 1, [&] {
      predictor_->predict({input.data, 1, inputs_}, {output.data, 1, outputs_});
    });
  }

  /// The output, and d output / d input (output_size x input_size).
  [[nodiscard]] Status jacobian(In input, Out output, Out jacobian) noexcept {
    if (!jacobian.holds(outputs_ * inputs_)) return Status::wrong_size;
    if (const Status status = predict(input, output); status != Status::ok) return status;
    predictor_->input_jacobian(input.data, {jacobian.data, outputs_, inputs_});
    return result_status(jacobian);
  }

  /// The derivative of each output value in the coordinates of its own query point (output_size x coordinates).
  [[nodiscard]] Status query_gradient(In input, Out gradient) noexcept {
    return checked(input, gradient, coordinates_, [&] {
      predictor_->query_gradient(input.data, {gradient.data, outputs_, coordinates_});
    });
  }

 private:
  template <class Work>
  Status checked(In input, Out result, Index columns, const Work& work) const {
    if (!result.holds(outputs_ * columns)) return Status::wrong_size;
    if (const Status status = input_status(input, inputs_); status != Status::ok) return status;
    work();
    return result_status(result);
  }

  typename OperatorModel<Scalar>::Predictor predictor_;
  Index inputs_, outputs_, coordinates_;
};

}  // namespace oplearn
