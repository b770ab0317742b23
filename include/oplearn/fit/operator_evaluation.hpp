#pragma once

#include <iomanip>
#include <ostream>
#include <vector>

#include "oplearn/data/relative_error.hpp"
#include "oplearn/models/operator_model.hpp"

namespace oplearn {

struct OperatorEvaluation {
  Index functions = 0;
  RelativeError error;                  ///< over all channels together
  std::vector<RelativeError> channels;  ///< of each channel alone; a complex channel counts once
};

inline std::ostream& operator<<(std::ostream& stream, const RelativeError& error) {
  stream << text(std::setprecision(3), error.mean);
  if (std::isnan(error.margin)) return stream;
  return stream << text(std::setprecision(2), " +- ", error.margin, std::setprecision(3), " (median ", error.median,
                        ", worst ", error.worst, ")");
}

inline std::ostream& operator<<(std::ostream& stream, const OperatorEvaluation& evaluation) {
  stream << "relative L2 error on " << evaluation.functions << (evaluation.functions == 1 ? " function" : " functions")
         << ": " << evaluation.error << '\n';
  for (std::size_t c = 0; evaluation.channels.size() > 1 && c < evaluation.channels.size(); ++c) {
    stream << "  channel " << c << ": " << evaluation.channels[c] << '\n';
  }
  return stream;
}

template <class Scalar>
OperatorEvaluation evaluate(const OperatorModel<Scalar>& model, const OperatorDataset<Scalar>& data) {
  data.check_sizes();
  const OperatorLayout& layout = model.training().layout;
  require(data.layout.channels == layout.channels, "the outputs have ", data.layout.channels,
          " channels but the model has ", layout.channels);
  const Index parts = layout.complex_outputs ? 2 : 1;
  Matrix<double> errors = Matrix<double>::Zero(data.functions(), layout.channels / parts);  // squared
  Matrix<double> norms = errors;
  const auto add = [&](Index first, View<const Scalar> values) {
    const auto predicted = values.matrix();
    parallel_blocks(values.rows, 1 + 16384 / predicted.cols(), [&](Index start, Index some) {
      for (Index i = first + start; i < first + start + some; ++i) {
        if (errors.cols() == 1) {
          const auto truth = data.outputs.row(i).template cast<double>();
          errors(i, 0) = (truth - predicted.row(i - first).template cast<double>()).squaredNorm();
          norms(i, 0) = truth.squaredNorm();
          continue;
        }
        for (Index j = 0; j < predicted.cols(); j += layout.channels) {
          for (Index c = 0; c < layout.channels; ++c) {
            const double truth = data.outputs(i, j + c), error = truth - predicted(i - first, j + c);
            errors(i, c / parts) += error * error;
            norms(i, c / parts) += truth * truth;
          }
        }
      }
    });
  };
  if (!data.has_own_queries()) model.predict_in_blocks(data.inputs, data.queries, data.layout.input_shapes, add);
  for (Index j = 0; data.has_own_queries() && j < data.functions(); ++j) {
    add(j, view(model.predict(data.inputs.row(j), data.queries_of(j), data.layout.input_shapes)));
  }
  OperatorEvaluation evaluation{data.functions(), summarise_errors(errors.rowwise().sum(), norms.rowwise().sum())};
  for (Index c = 0; c < errors.cols(); ++c)
    evaluation.channels.push_back(summarise_errors(errors.col(c), norms.col(c)));
  return evaluation;
}

}  // namespace oplearn
