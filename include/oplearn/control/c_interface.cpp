// The one translation unit behind oplearn.h. It forwards to the C++ predictors.
#include <cstdio>
#include <new>
#include <optional>

#include "oplearn/control/oplearn.h"
#include "oplearn/io/forecaster_file.hpp"
#include "oplearn/io/operator_file.hpp"
#include "oplearn/models/checked_operator.hpp"
#include "oplearn/models/forecast_predictor.hpp"

/// It holds either a forecaster or an operator.
struct oplearn_model {
  std::shared_ptr<const oplearn::Forecaster<oplearn_real>> forecaster;
  std::optional<oplearn::ForecastPredictor<oplearn_real>> forecasts;
  std::optional<oplearn::OperatorModel<oplearn_real>> operator_model;
  std::optional<oplearn::CheckedOperator<oplearn_real>> functions;
};

namespace oplearn::c_interface {
namespace {

thread_local char last_error[512];

static_assert(static_cast<int>(Status::wrong_size) == OPLEARN_WRONG_SIZE &&
              static_cast<int>(Status::bad_input) == OPLEARN_BAD_INPUT &&
              static_cast<int>(Status::overflow) == OPLEARN_OVERFLOW &&
              static_cast<int>(Status::unsupported) == OPLEARN_UNSUPPORTED);
oplearn_status code(Status status) { return static_cast<oplearn_status>(status); }

template <class T>
Buffer<T> buffer(T* values, size_t size) {
  return {values, static_cast<Index>(size)};
}

template <class Work>
oplearn_status guarded(const Work& work) noexcept {
  const auto failed = [](oplearn_status status, const char* reason) {
    std::snprintf(last_error, sizeof last_error, "%s", reason);
    return status;
  };
  try {
    work();
    return OPLEARN_OK;
  } catch (const std::bad_alloc&) {
    return failed(OPLEARN_NO_MEMORY, oplearn_status_text(OPLEARN_NO_MEMORY));
  } catch (const std::exception& error) {
    return failed(OPLEARN_REFUSED, error.what());
  }
}

template <class Fill>
oplearn_status create(oplearn_model** result, const Fill& fill) {
  return guarded([&] {
    require(result != nullptr, "the place for the model is null");
    *result = nullptr;
    auto model = std::make_unique<oplearn_model>();
    fill(*model);
    *result = model.release();
  });
}

void restore(const Record& record, oplearn_model& model) {
  if (record.get<std::string>("task") == "forecast") {
    model.forecaster = std::make_shared<const Forecaster<oplearn_real>>(forecaster_from_record<oplearn_real>(record));
    model.forecasts.emplace(model.forecaster);
  } else {
    model.functions.emplace(model.operator_model.emplace(operator_from_record<oplearn_real>(record)));
  }
}

template <class Call>
oplearn_status on_either(oplearn_model* model, const Call& call) {
  if (model == nullptr) return OPLEARN_WRONG_SIZE;
  return code(model->forecasts ? call(*model->forecasts) : call(*model->functions));
}

template <class Member, class Call>
oplearn_status on_only(oplearn_model* model, Member member, const Call& call) {
  if (model == nullptr) return OPLEARN_WRONG_SIZE;
  return model->*member ? code(call(*(model->*member))) : OPLEARN_UNSUPPORTED;
}

oplearn_status write_pattern(const oplearn_model* model, bool of_hessian, unsigned char* pattern, size_t size) {
  oplearn_info info;
  if (oplearn_describe(model, &info) != OPLEARN_OK) return OPLEARN_WRONG_SIZE;
  if (of_hessian && info.has_hessian == 0) return OPLEARN_UNSUPPORTED;
  if (pattern == nullptr || size != (of_hessian ? info.input_size : info.output_size) * info.input_size) {
    return OPLEARN_WRONG_SIZE;
  }
  for (size_t i = 0; i < size; ++i) {
    const auto row = static_cast<Index>(i / info.input_size);
    const auto column = static_cast<Index>(i % info.input_size);
    const auto& forecasts = model->forecasts;
    pattern[i] = !forecasts || (of_hessian ? forecasts->in_hessian(row, column) : forecasts->in_jacobian(row, column));
  }
  return OPLEARN_OK;
}

}  // namespace

extern "C" {

#ifndef OPLEARN_NO_FILES
oplearn_status oplearn_load(const char* path, oplearn_model** model) {
  return create(model, [&](oplearn_model& made) {
    require(path != nullptr, "the path is null");
    const Record record = read_record(path);
    naming_file(path, [&] { restore(record, made); });
  });
}
#endif

oplearn_status oplearn_load_bytes(const void* bytes, size_t size, oplearn_model** model) {
  return create(model, [&](oplearn_model& made) {
    require(bytes != nullptr, "the bytes are null");
    restore(decode_record({static_cast<const char*>(bytes), size}), made);
  });
}

oplearn_status oplearn_clone(const oplearn_model* model, oplearn_model** copy) {
  return create(copy, [&](oplearn_model& made) {
    require(model != nullptr, "the model is null");
    if ((made.forecaster = model->forecaster)) made.forecasts.emplace(made.forecaster);
    if ((made.operator_model = model->operator_model)) made.functions.emplace(*model->functions);
  });
}

oplearn_status oplearn_set_queries(oplearn_model* model, const oplearn_real* queries, size_t size) {
  return guarded([&] {
    require(model != nullptr && queries != nullptr, "the model or the queries are null");
    require(model->functions.has_value(), "a forecaster has no query points; use oplearn_predict_at");
    const auto coordinates = model->functions->coordinates();
    const auto count = static_cast<Index>(std::min<size_t>(size, std::numeric_limits<Index>::max()));
    require_range("the number of query points", count / coordinates, 1, function_size_limit);
    require(count % coordinates == 0, size, " values are not whole points of ", coordinates, " coordinates");
    const View<const oplearn_real> points{queries, count / coordinates, coordinates};
    *model->functions = CheckedOperator<oplearn_real>(*model->operator_model, points.matrix());
  });
}

void oplearn_free(oplearn_model* model) { delete model; }

const char* oplearn_last_error(void) { return last_error; }

const char* oplearn_status_text(oplearn_status status) {
  if (status == OPLEARN_NO_MEMORY) return "out of memory";
  if (status == OPLEARN_REFUSED) return "set-up failed; see oplearn_last_error()";
  return static_cast<unsigned>(status) <= OPLEARN_UNSUPPORTED ? message(static_cast<Status>(status)) : "unknown status";
}

oplearn_status oplearn_describe(const oplearn_model* model, oplearn_info* info) {
  if (model == nullptr || info == nullptr) return OPLEARN_WRONG_SIZE;
  *info = {};
  if (model->functions) {
    info->input_size = model->functions->input_size();
    info->output_size = model->functions->output_size();
    info->coordinates = model->functions->coordinates();
    return OPLEARN_OK;
  }
  const WindowShape& shape = model->forecasts->shape();
  info->input_size = shape.window_size();
  info->output_size = shape.forecast_size();
  info->outputs = shape.outputs;
  info->measured = shape.measured;
  info->inputs = shape.inputs;
  info->history = shape.history;
  info->horizon = shape.horizon;
  info->period = model->forecasts->period();
  info->has_hessian = model->forecasts->has_hessian();
  return OPLEARN_OK;
}

const char* oplearn_channel_name(const oplearn_model* model, size_t channel) {
  if (model == nullptr || !model->forecasts) return nullptr;
  const Forecasting& task = model->forecasts->task();
  for (const auto* names : {&task.outputs, &task.states, &task.inputs}) {
    if (channel < names->size()) return (*names)[channel].c_str();
    channel -= names->size();
  }
  return nullptr;
}

oplearn_status oplearn_predict(oplearn_model* model, const oplearn_real* input, size_t input_size, oplearn_real* output,
                               size_t output_size) {
  return on_either(model, [&](auto& predictor) {
    return predictor.predict(buffer(input, input_size), buffer(output, output_size));
  });
}

oplearn_status oplearn_jacobian(oplearn_model* model, const oplearn_real* input, size_t input_size,
                                oplearn_real* output, size_t output_size, oplearn_real* jacobian,
                                size_t jacobian_size) {
  return on_either(model, [&](auto& predictor) {
    return predictor.jacobian(buffer(input, input_size), buffer(output, output_size), buffer(jacobian, jacobian_size));
  });
}

oplearn_status oplearn_hessian(oplearn_model* model, const oplearn_real* input, size_t input_size,
                               const oplearn_real* weights, size_t weights_size, oplearn_real* hessian,
                               size_t hessian_size) {
  return on_only(model, &oplearn_model::forecasts, [&](auto& predictor) {
    return predictor.hessian(buffer(input, input_size), buffer(weights, weights_size), buffer(hessian, hessian_size));
  });
}

oplearn_status oplearn_jacobian_pattern(const oplearn_model* model, unsigned char* pattern, size_t size) {
  return write_pattern(model, false, pattern, size);
}

oplearn_status oplearn_hessian_pattern(const oplearn_model* model, unsigned char* pattern, size_t size) {
  return write_pattern(model, true, pattern, size);
}

oplearn_status oplearn_predict_at(oplearn_model* model, const oplearn_real* input, size_t input_size, double time,
                                  oplearn_real* outputs, oplearn_real* rates, size_t size) {
  return on_only(model, &oplearn_model::forecasts, [&](auto& predictor) {
    return predictor.predict_at(buffer(input, input_size), time, buffer(outputs, size), buffer(rates, size));
  });
}

oplearn_status oplearn_query_gradient(oplearn_model* model, const oplearn_real* input, size_t input_size,
                                      oplearn_real* gradient, size_t gradient_size) {
  return on_only(model, &oplearn_model::functions, [&](auto& predictor) {
    return predictor.query_gradient(buffer(input, input_size), buffer(gradient, gradient_size));
  });
}

}  // extern "C"

}  // namespace oplearn::c_interface
