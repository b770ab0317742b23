// All that an optimiser sees.
#pragma once

#include <functional>

#include "oplearn/math/product.hpp"

namespace oplearn {

template <class Scalar>
class Objective {
 public:
  virtual ~Objective() = default;
  virtual double value(const Vector<Scalar>& parameters) = 0;
  virtual double value_and_gradient(const Vector<Scalar>& parameters, Vector<Scalar>& gradient) = 0;

  /// Takes the first index, the values and their number. It may change those parameters, and may run on any thread.
  using BlockConsumer = std::function<void(Index, const Scalar*, Index)>;
  /// Returns the value, and hands over the gradient in blocks that are still in cache.
  virtual double value_and_blocks(const Vector<Scalar>& parameters, const BlockConsumer& consume) {
    Vector<Scalar> gradient(parameters.size());
    const double result = value_and_gradient(parameters, gradient);
    consume(0, gradient.data(), gradient.size());
    return result;
  }
};

/// An objective whose value is mean(residuals^2) + weight_decay * |parameters|^2.
template <class Scalar>
class LeastSquaresObjective : public Objective<Scalar> {
 public:
  /// Each row holds a residual's derivatives in the parameters and, last, the residual itself.
  using RowConsumer = std::function<void(View<const Scalar>)>;

  virtual Index residual_count() const = 0;
  virtual double weight_decay() const = 0;
  /// Hands over every row, a block at a time.
  virtual void linearise(const Vector<Scalar>& parameters, const RowConsumer& consume) = 0;
};

}  // namespace oplearn
