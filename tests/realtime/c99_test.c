/* The C interface from C99, on the models that the lists in the working folder name. */
#include <math.h>
#include <oplearn/control/oplearn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_EXPORT
#include "exported_forecaster.h"
#include "exported_operator.h"
#endif

#define CHECK(condition) check((condition), #condition, __LINE__)
#define ROOM 64

static char path[256];

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d, %s: %s failed (%s)\n", line, path, condition, oplearn_last_error());
  exit(1);
}

static int near(const double* actual, const double* expected, size_t count, double tolerance) {
  double error = 0, size = 0;
  for (size_t i = 0; i < count; ++i) {
    error += fabs(actual[i] - expected[i]);
    size += fabs(expected[i]);
  }
  return error <= tolerance * size;
}

static void check_jacobian(oplearn_model* model, double* x, size_t n, size_t m) {
  static double jacobian[ROOM * ROOM], differences[ROOM * ROOM];
  static unsigned char pattern[ROOM * ROOM];
  double above[ROOM], below[ROOM];
  CHECK(oplearn_jacobian(model, x, n, above, m, jacobian, m * n) == OPLEARN_OK);
  CHECK(oplearn_jacobian_pattern(model, pattern, m * n) == OPLEARN_OK);
  for (size_t j = 0; j < n; ++j) {
    const double value = x[j];
    x[j] = value + 1e-5;
    CHECK(oplearn_predict(model, x, n, above, m) == OPLEARN_OK);
    x[j] = value - 1e-5;
    CHECK(oplearn_predict(model, x, n, below, m) == OPLEARN_OK);
    x[j] = value;
    for (size_t i = 0; i < m; ++i) {
      differences[i * n + j] = (above[i] - below[i]) / 2e-5;
      CHECK(pattern[i * n + j] || differences[i * n + j] == 0);
    }
  }
  CHECK(near(jacobian, differences, m * n, 1e-3));
  CHECK(oplearn_jacobian(model, x, n, above, m, jacobian, m * n - 1) == OPLEARN_WRONG_SIZE);
}

static void check_queries(oplearn_model* model, const double* x, size_t n) {
  const double queries[] = {0.43, 0.43001, 0.42999}, bad = NAN;
  double y[3], gradient[3];
  CHECK(oplearn_set_queries(model, queries, 3) == OPLEARN_OK);
  CHECK(oplearn_set_queries(model, &bad, 1) == OPLEARN_REFUSED);
  CHECK(oplearn_predict(model, x, n, y, 3) == OPLEARN_OK);
  CHECK(oplearn_query_gradient(model, x, n, gradient, 3) == OPLEARN_OK);
  y[0] = (y[1] - y[2]) / 2e-5;
  CHECK(near(gradient, y, 1, 1e-3));
}

/* `embedded`, if there is one, is the list's first model. */
static void check_list(const char* name, oplearn_model* embedded) {
  FILE* list = fopen(name, "r");
  int count = 0;
  CHECK(list != NULL);
  for (; fscanf(list, "%255s", path) == 1; ++count) {
    oplearn_model* model;
    oplearn_info info;
    double x[ROOM], y[ROOM], expected[ROOM];
    CHECK(oplearn_load(path, &model) == OPLEARN_OK);
    CHECK(oplearn_describe(model, &info) == OPLEARN_OK);
    const size_t n = info.input_size, m = info.output_size;
    CHECK(n <= ROOM && m <= ROOM);
    for (size_t i = 0; i < n + m; ++i) CHECK(fscanf(list, "%lf", i < n ? &x[i] : &expected[i - n]) == 1);
    CHECK(oplearn_predict(model, x, n, y, m) == OPLEARN_OK);
    CHECK(near(y, expected, m, 1e-7));
    if (embedded != NULL && count == 0) {
      CHECK(oplearn_predict(embedded, x, n, expected, m) == OPLEARN_OK);
      CHECK(near(y, expected, m, 0));
    }
    check_jacobian(model, x, n, m);
    if (info.horizon > 0) {
      CHECK(info.period == 60 && strcmp(oplearn_channel_name(model, 3), "u0") == 0 && !oplearn_channel_name(model, 5));
      CHECK(oplearn_set_queries(model, x, 1) == OPLEARN_REFUSED);
    } else {
      check_queries(model, x, n);
    }
    oplearn_free(model);
  }
  CHECK(count >= 5);
  fclose(list);
  oplearn_free(embedded);
}

static void check_refusals(void) {
  oplearn_model* model = (oplearn_model*)path;
  double value = 0;
  CHECK(oplearn_load("absent.safetensors", &model) == OPLEARN_REFUSED);
  CHECK(model == NULL && strstr(oplearn_last_error(), "absent.safetensors") != NULL);
  CHECK(oplearn_load(NULL, &model) == OPLEARN_REFUSED);
  CHECK(oplearn_load("forecasters0.safetensors", NULL) == OPLEARN_REFUSED);
  CHECK(oplearn_load_bytes("not a model", 11, &model) == OPLEARN_REFUSED);
  CHECK(oplearn_predict(NULL, &value, 1, &value, 1) == OPLEARN_WRONG_SIZE);
  CHECK(strstr(oplearn_status_text(OPLEARN_BAD_INPUT), "NaN") != NULL);
}

/* With an argument, the working folder holds models from tests/saved_models, and not those that were exported. */
int main(int argc, char** argv) {
  oplearn_model *forecaster = NULL, *functions = NULL;
  if (argc > 1 && strcmp(argv[1], "saved") == 0) {
    check_list("forecasters.txt", NULL);
    check_list("operators.txt", NULL);
    return 0;
  }
#ifdef WITH_EXPORT
  oplearn_info info;
  CHECK(exported_forecaster_load(&forecaster) == OPLEARN_OK);
  CHECK(oplearn_describe(forecaster, &info) == OPLEARN_OK);
  CHECK(info.input_size == EXPORTED_FORECASTER_INPUT_SIZE && info.output_size == EXPORTED_FORECASTER_OUTPUT_SIZE);
  CHECK(exported_operator_load(&functions) == OPLEARN_OK);
#endif
  check_list("forecasters.txt", forecaster);
  check_list("operators.txt", functions);
  check_refusals();
  return 0;
}
