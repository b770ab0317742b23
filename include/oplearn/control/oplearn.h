/* The C interface: load a fitted model, predict and differentiate. Compile c_interface.cpp, which lies beside this
 * file, once as C++20 and link with it. docs/c-interface.md has the details.
 *
 * Values are in physical units, matrices are row-major, and each buffer comes with its number of values. No exception
 * leaves a function. A model serves one thread at a time; oplearn_clone() makes one for another. */
#ifndef OPLEARN_H
#define OPLEARN_H

/* NOLINTBEGIN(modernize-use-using) */
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Define OPLEARN_FLOAT in every file or in none. The names differ so that a mixture does not link. */
#ifdef OPLEARN_FLOAT
typedef float oplearn_real;
#define oplearn_load oplearn_load_float
#define oplearn_load_bytes oplearn_load_bytes_float
#define oplearn_predict oplearn_predict_float
#define oplearn_jacobian oplearn_jacobian_float
#else
typedef double oplearn_real;
#endif

typedef struct oplearn_model oplearn_model;

typedef enum oplearn_status {
  OPLEARN_OK = 0,
  OPLEARN_WRONG_SIZE = 1,  /* a pointer is null or a buffer has another size; nothing was written */
  OPLEARN_BAD_INPUT = 2,   /* a value is NaN, infinite or out of range; nothing was written */
  OPLEARN_OVERFLOW = 3,    /* the result is not finite */
  OPLEARN_UNSUPPORTED = 4, /* not for this kind of model */
  OPLEARN_REFUSED = 10,    /* set-up failed; oplearn_last_error() says why */
  OPLEARN_NO_MEMORY = 11
} oplearn_status;

typedef struct oplearn_info {
  size_t input_size, output_size;
  /* A forecaster's input is `measured` channels at steps -history..0, then `inputs` channels at steps
   * -history..horizon. Its output is the first `outputs` measured channels at steps 1..horizon. */
  size_t outputs, measured, inputs, history;
  size_t horizon;     /* 0 for an operator on arrays, like the other values of a forecaster */
  double period;      /* seconds; 0 if unknown */
  size_t coordinates; /* of an operator's query points */
  int has_hessian;
} oplearn_info;

/* Set-up. These allocate. When one fails, *model or *copy is null. */

#ifndef OPLEARN_NO_FILES
oplearn_status oplearn_load(const char* path, oplearn_model** model);
#endif
/* From the bytes of a model file, as in a header from `oplearn export`. They are not needed afterwards. */
oplearn_status oplearn_load_bytes(const void* bytes, size_t size, oplearn_model** model);
oplearn_status oplearn_clone(const oplearn_model* model, oplearn_model** copy);
/* An operator starts at its training queries. `size` is points x coordinates. On failure the old ones stay. */
oplearn_status oplearn_set_queries(oplearn_model* model, const oplearn_real* queries, size_t size);
void oplearn_free(oplearn_model* model);
/* One line on the calling thread's last failed set-up. */
const char* oplearn_last_error(void);

/* The rest neither allocate nor lock. */

const char* oplearn_status_text(oplearn_status status);
oplearn_status oplearn_describe(const oplearn_model* model, oplearn_info* info);
/* The measured channels, then the inputs. Null past the last. */
const char* oplearn_channel_name(const oplearn_model* model, size_t channel);

oplearn_status oplearn_predict(oplearn_model* model, const oplearn_real* input, size_t input_size, oplearn_real* output,
                               size_t output_size);
/* The output, and d output / d input (output_size x input_size). */
oplearn_status oplearn_jacobian(oplearn_model* model, const oplearn_real* input, size_t input_size,
                                oplearn_real* output, size_t output_size, oplearn_real* jacobian, size_t jacobian_size);
/* Of the sum of weights[i] * output[i] (input_size x input_size). */
oplearn_status oplearn_hessian(oplearn_model* model, const oplearn_real* input, size_t input_size,
                               const oplearn_real* weights, size_t weights_size, oplearn_real* hessian,
                               size_t hessian_size);
/* 0 where an entry is zero for every input, and 1 elsewhere. */
oplearn_status oplearn_jacobian_pattern(const oplearn_model* model, unsigned char* pattern, size_t size);
oplearn_status oplearn_hessian_pattern(const oplearn_model* model, unsigned char* pattern, size_t size);
/* A forecaster with a trunk: its outputs at a time in seconds, and their rates. Both have `size` = outputs values. */
oplearn_status oplearn_predict_at(oplearn_model* model, const oplearn_real* input, size_t input_size, double time,
                                  oplearn_real* outputs, oplearn_real* rates, size_t size);
/* An operator: each output value's derivative in its query point (output_size x coordinates). */
oplearn_status oplearn_query_gradient(oplearn_model* model, const oplearn_real* input, size_t input_size,
                                      oplearn_real* gradient, size_t gradient_size);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using) */

#endif
