/* A fitted model as a CasADi external function, y = model(x), with exact first and second derivatives.
 *
 * CasADi finds derivatives by name: jac_model(x, y) is the Jacobian, adj1_model(x, y, w) is the gradient of w'y, and
 * jac_adj1_model is that gradient's Jacobian, which holds the Hessian. Call model_open() first. The library holds one
 * model and serves one thread. */
#include <oplearn/control/oplearn.h>
#include <stdlib.h>
#include <string.h>

typedef long long casadi_int;

static oplearn_model* loaded;
static casadi_int n, m; /* inputs and outputs */
static double *zeros, *outputs, *dense;
/* As CasADi stores them: rows, columns, where each column starts, and the row of each entry. */
static casadi_int *x_pattern, *y_pattern, *jacobian_pattern, *flipped_pattern, *hessian_pattern, *empty_pattern;

/* Entry (i, j) is there if mask[i * row_step + j * column_step] is set. */
static int compress(casadi_int** pattern, casadi_int rows, casadi_int columns, const unsigned char* mask,
                    casadi_int row_step, casadi_int column_step) {
  free(*pattern);
  casadi_int* made = *pattern = calloc(3 + columns + rows * columns, sizeof(casadi_int));
  if (made == NULL) return 0;
  made[0] = rows;
  made[1] = columns;
  for (casadi_int j = 0, count = 0; j < columns; made[3 + j++] = count) {
    for (casadi_int i = 0; i < rows; ++i) {
      if (mask[i * row_step + j * column_step]) made[3 + columns + count++] = i;
    }
  }
  return 1;
}

/* From `dense`, with the same steps. */
static void gather(const casadi_int* pattern, casadi_int row_step, casadi_int column_step, double* entries) {
  const casadi_int *starts = pattern + 2, *rows = starts + pattern[1] + 1;
  for (casadi_int j = 0; j < pattern[1] && entries != NULL; ++j) {
    for (casadi_int k = starts[j]; k < starts[j + 1]; ++k) entries[k] = dense[rows[k] * row_step + j * column_step];
  }
}

/* Returns null, or why it failed. */
const char* model_open(const char* path, oplearn_info* info) {
  const unsigned char all = 1, none = 0;
  if (loaded != NULL) return "this library already holds a model";
  if (oplearn_load(path, &loaded) != OPLEARN_OK) return oplearn_last_error();
  oplearn_describe(loaded, info);
  n = (casadi_int)info->input_size;
  m = (casadi_int)info->output_size;
  zeros = calloc(n + m, sizeof(double));
  outputs = calloc(m, sizeof(double));
  dense = calloc(n * (n + m), sizeof(double));
  unsigned char* mask = calloc(n * (n + m), 1);
  int made = zeros && outputs && dense && mask;
  if (made) {
    oplearn_jacobian_pattern(loaded, mask, m * n);
    oplearn_hessian_pattern(loaded, mask + m * n, n * n);
    made = compress(&x_pattern, n, 1, &all, 0, 0) && compress(&y_pattern, m, 1, &all, 0, 0) &&
           compress(&jacobian_pattern, m, n, mask, n, 1) && compress(&flipped_pattern, n, m, mask, 1, n) &&
           compress(&hessian_pattern, n, n, mask + m * n, n, 1) && compress(&empty_pattern, n, m, &none, 0, 0);
  }
  free(mask);
  return made ? NULL : "out of memory";
}

const char* model_channel(size_t channel) { return oplearn_channel_name(loaded, channel); }

/* CasADi passes null for an argument of zeros, and for a result that it does not want. */
static const double* given(const double* values) { return values != NULL ? values : zeros; }
static int differentiate(const double* x) {
  return oplearn_jacobian(loaded, given(x), n, outputs, m, dense, m * n) != OPLEARN_OK;
}

#define LIST(...) \
  { __VA_ARGS__ }
#define FUNCTION(name, inputs, input_patterns, results, result_patterns)                                   \
  casadi_int name##_n_in(void) { return inputs; }                                                          \
  casadi_int name##_n_out(void) { return results; }                                                        \
  const casadi_int* name##_sparsity_in(casadi_int i) { return ((casadi_int*[])LIST input_patterns)[i]; }   \
  const casadi_int* name##_sparsity_out(casadi_int i) { return ((casadi_int*[])LIST result_patterns)[i]; } \
  int name(const double** arg, double** res, casadi_int* iw, double* w, int memory)

FUNCTION(model, 1, (x_pattern), 1, (y_pattern)) {
  (void)iw, (void)w, (void)memory;
  return res[0] != NULL && oplearn_predict(loaded, given(arg[0]), n, res[0], m) != OPLEARN_OK;
}

FUNCTION(jac_model, 2, (x_pattern, y_pattern), 1, (jacobian_pattern)) {
  (void)iw, (void)w, (void)memory;
  if (differentiate(arg[0])) return 1;
  gather(jacobian_pattern, n, 1, res[0]);
  return 0;
}

FUNCTION(adj1_model, 3, (x_pattern, y_pattern, y_pattern), 1, (x_pattern)) {
  (void)iw, (void)w, (void)memory;
  if (res[0] == NULL) return 0;
  if (differentiate(arg[0])) return 1;
  memset(res[0], 0, n * sizeof(double));
  for (casadi_int i = 0; i < m; ++i) {
    for (casadi_int j = 0; j < n; ++j) res[0][j] += given(arg[2])[i] * dense[i * n + j];
  }
  return 0;
}

FUNCTION(jac_adj1_model, 4, (x_pattern, y_pattern, y_pattern, x_pattern), 3,
         (hessian_pattern, empty_pattern, flipped_pattern)) {
  (void)iw, (void)w, (void)memory;
  if (res[0] != NULL && oplearn_hessian(loaded, given(arg[0]), n, given(arg[2]), m, dense, n * n) != OPLEARN_OK)
    return 1;
  gather(hessian_pattern, n, 1, res[0]);
  if (res[2] != NULL && differentiate(arg[0])) return 1;
  gather(flipped_pattern, 1, n, res[2]);
  return 0;
}
