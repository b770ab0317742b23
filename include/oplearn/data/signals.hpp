#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "oplearn/core/large_matrix.hpp"
#include "oplearn/core/parallel.hpp"
#include "oplearn/data/forecasting.hpp"
#include "oplearn/data/row_set.hpp"
#include "oplearn/data/scaler.hpp"
#include "oplearn/data/time_series.hpp"

namespace oplearn {

/// Refuses data at another sample period. Jittered stamps give only an estimate of it, and 0, unknown, goes with any.
inline void require_same_period(double expected, double actual, const char* whose) {
  require(expected == 0 || actual == 0 || std::abs(actual - expected) <= 0.03 * expected, whose, " sample period is ",
          expected, " s but this log's is ", actual, " s; resample the log (--resample)");
}

template <class Scalar>
struct SignalScalers {
  Scaler<Scalar> measured;
  Scaler<Scalar> inputs;

  static void fields(auto& self, auto&& field) {
    field("measured", self.measured);
    field("inputs", self.inputs);
  }
};

/// A task's channels, from one log or from several end to end.
template <class Scalar>
struct Signals {
  Forecasting task;
  double period = 0;
  Matrix<Scalar> measured;      ///< rows x (outputs, further states)
  Matrix<Scalar> inputs;        ///< rows x inputs
  std::vector<bool> continues;  ///< per row: false at the start of a log and after a gap

  Signals(std::span<const TimeSeries<Scalar>> logs, Forecasting forecasting) : task(std::move(forecasting)) {
    require(!logs.empty(), "there is no log");
    const WindowShape shape = WindowShape::of(task, 0);
    Index total = 0;
    for (const TimeSeries<Scalar>& log : logs) {
      log.check();
      require_same_period(period, log.period, "the first log's");
      if (period == 0) period = log.period;
      total += log.rows();
    }
    measured = large_matrix<Scalar>(total, shape.measured);
    inputs = large_matrix<Scalar>(total, shape.inputs);
    continues.reserve(total);
    for (const TimeSeries<Scalar>& log : logs) append(log);
  }

  Index rows() const { return measured.rows(); }

  /// Statistics of the rows before `end`.
  SignalScalers<Scalar> scalers(Index end) const {
    return {Scaler<Scalar>::of_columns(view(measured).middle_rows(0, end)),
            Scaler<Scalar>::of_columns(view(inputs).middle_rows(0, end))};
  }

  void scale(const SignalScalers<Scalar>& by) {
    const auto scale_rows = [](const Scaler<Scalar>& scaler, Matrix<Scalar>& values) {
      const Index most = values.rows() / 32 * 32 * values.cols();
      scaler.repeated(32).apply(values.data(), values.data(), most);
      scaler.apply(values.data() + most, values.data() + most, values.size() - most);
    };
    scale_rows(by.measured, measured);
    scale_rows(by.inputs, inputs);
  }

  /// Adds rows that repeat the last inputs and have no measurements.
  void hold_inputs(Index count) {
    const Index end = rows();
    measured.conservativeResize(end + count, Eigen::NoChange);
    inputs.conservativeResize(end + count, Eigen::NoChange);
    continues.resize(end + count, true);
    measured.bottomRows(count).setConstant(missing<Scalar>);
    for (Index row = end; row < rows(); ++row) inputs.row(row) = inputs.row(end - 1);
  }

  /// The rows at which a window of this shape has all its values and no gap. With `scored`, the outputs over its
  /// horizon must be there too.
  RowSet origins(const WindowShape& shape, bool scored) const {
    RowSet found;
    if (is_unbroken()) {
      found.add(shape.history, rows() - shape.horizon);
      return found;
    }
    // How many rows in a run, up to the present one, have these values.
    Index with_inputs = 0;
    Index with_outputs = 0;
    Index with_measured = 0;
    const auto extend = [&](Index& run, Index row, const Scalar* values, Index count) {
      bool present = true;
      for (Index j = 0; j < count; ++j) present &= !std::isnan(values[j]);
      run = present ? (continues[row] ? run : 0) + 1 : 0;
    };
    for (Index last = 0; last < rows(); ++last) {
      const Index origin = last - shape.horizon;
      extend(with_inputs, last, view(inputs).row(last), shape.inputs);
      extend(with_outputs, last, view(measured).row(last), shape.outputs);
      if (origin >= 0) extend(with_measured, origin, view(measured).row(origin), shape.measured);
      if (with_inputs >= shape.span() && with_measured > shape.history && (!scored || with_outputs >= shape.span())) {
        found.add(origin, origin + 1);
      }
    }
    return found;
  }

  /// The scored origins, or an error that says why there are none.
  RowSet require_origins(const WindowShape& shape) const {
    RowSet found = origins(shape, true);
    if (found.empty()) fail_for_lack_of_rows(shape);
    return found;
  }

  [[noreturn]] void fail_for_lack_of_rows(const WindowShape& shape) const {
    const std::vector<std::string> names = task.channels();
    for (Index j = 0; j < std::ssize(names) && rows() > 0; ++j) {
      const auto column = j < shape.measured ? measured.col(j) : inputs.col(j - shape.measured);
      require(!column.array().isNaN().all(), "column '", names[j], "' has no values");
    }
    fail("too few rows: a forecast over ", shape.horizon, " steps needs ", shape.span(),
         " rows in a run without a gap or a missing value, and the log has ",
         rows() < shape.span() ? text("only ", rows()) : text("no such run in its ", rows(), " rows"));
  }

  void write_window(const WindowShape& shape, Index origin, Scalar* window) const {
    const Index first = origin - shape.history;
    window = std::copy_n(view(measured).row(first), shape.measured_at(1), window);
    std::copy_n(view(inputs).row(first), shape.span() * shape.inputs, window);
  }
  void write_outcome(const WindowShape& shape, Index origin, Scalar* outcome) const {
    for (Index step = 1; step <= shape.horizon; ++step) {
      for (Index j = 0; j < shape.outputs; ++j) *outcome++ = measured(origin + step, j);
    }
  }

 private:
  /// Without a gap or a missing value, which is quick to see.
  bool is_unbroken() const {
    return rows() > 0 && !std::isnan(flat(view(measured)).sum() + flat(view(inputs)).sum()) &&
           std::find(continues.begin() + 1, continues.end(), false) == continues.end();
  }

  void append(const TimeSeries<Scalar>& log) {
    std::vector<Index> columns;
    for (const std::string& name : task.channels()) {
      const Index column = log.channel(name);
      require(std::find(columns.begin(), columns.end(), column) == columns.end(), "column '", log.names[column],
              "' is named twice among the outputs, states and inputs");
      columns.push_back(column);
    }
    const auto start = std::ssize(continues);
    continues.resize(start + log.rows(), true);
    for (Index row = 0; row < log.rows(); ++row) {
      if (!log.continues(row)) continues[start + row] = false;
    }
    parallel_blocks(log.rows(), 1 << 16, [&](Index first, Index count) {
      for (Index row = first; row < first + count; ++row) {
        for (Index j = 0; j < std::ssize(columns); ++j) {
          const Scalar value = log.values(row, columns[j]);
          if (std::isinf(value)) fail("column '", log.names[columns[j]], "' is infinite in row ", log.file_row(row));
          (j < measured.cols() ? measured(start + row, j) : inputs(start + row, j - measured.cols())) = value;
        }
      }
    });
  }
};

}  // namespace oplearn
