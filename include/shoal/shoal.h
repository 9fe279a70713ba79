/* The C interface. Each function does what its namesake in the C++ headers describes, and returns a status where that
 * one throws. Numerical trouble is no error: it goes in `info`. Fortran programs use shoal.f90. */
#ifndef SHOAL_SHOAL_H
#define SHOAL_SHOAL_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum shoal_status {
  SHOAL_SUCCESS = 0,
  SHOAL_NULL_CONTEXT,
  SHOAL_NULL_POINTER,
  SHOAL_UNKNOWN_OPTION,
  SHOAL_NEGATIVE_SIZE,
  SHOAL_NEGATIVE_STRIDE,
  SHOAL_SHORT_LEADING_DIMENSION,
  SHOAL_SHAPE_MISMATCH,
  SHOAL_PIVOT_OUT_OF_RANGE,
  SHOAL_OVERLAPPING_OUTPUT,
  SHOAL_MISALIGNED_POINTER,
  SHOAL_INVALID_VALUE,
  SHOAL_TOO_LARGE,
  SHOAL_NO_GPU,
  SHOAL_OUT_OF_MEMORY,
  SHOAL_RUNTIME_FAILURE
} shoal_status;

/* The cause of this thread's latest failure, valid until its next one. */
const char* shoal_last_error(void);

const char* shoal_version(void);

/* Contexts */

typedef struct shoal_context shoal_context;

shoal_status shoal_create_cpu(int32_t threads, shoal_context** context);
shoal_status shoal_create_gpu(int32_t ordinal, void* stream, shoal_context** context); /* a cudaStream_t */
void shoal_destroy(shoal_context* context); /* with any memory that is still allocated */
int32_t shoal_gpu_count(void);

shoal_status shoal_set_stream(shoal_context* context, void* stream);
shoal_status shoal_set_workspace_limit(shoal_context* context, int64_t bytes);
shoal_status shoal_synchronize(shoal_context* context);

/* Memory on the context's device, in stream order. The operations take memory from any other source as well. */
shoal_status shoal_allocate(shoal_context* context, int64_t bytes, void** memory);
shoal_status shoal_free(shoal_context* context, void* memory);
shoal_status shoal_copy(shoal_context* context, const void* from, int64_t bytes, void* to);

/* Operands. Neither a type nor an order is 0, so one that was left out is refused. Half is for shoal_lra only. */

enum { SHOAL_FLOAT = 1, SHOAL_DOUBLE, SHOAL_COMPLEX_FLOAT, SHOAL_COMPLEX_DOUBLE, SHOAL_HALF, SHOAL_COMPLEX_HALF };
enum { SHOAL_ROW_ORDER = 1, SHOAL_COLUMN_ORDER };

/* Matrix b starts at element offset + b * stride of `data`, or at element `offset` of pointers[b] when `pointers` is
 * given. An input with stride 0, or with count 1, is shared. All matrices of one call have the same type. */
typedef struct shoal_matrices {
  int32_t type;
  int32_t order;
  const void* data;     /* written through when this is a result */
  const void* pointers; /* an array of `count` pointers, in the context's memory */
  int64_t rows;
  int64_t cols;
  int64_t count;
  int64_t ld;
  int64_t stride;
  int64_t offset;
} shoal_matrices;

shoal_matrices shoal_packed(int32_t type, int32_t order, const void* data, int64_t rows, int64_t cols, int64_t count);
shoal_matrices shoal_indirect(int32_t type, int32_t order, const void* pointers, int64_t rows, int64_t cols,
                              int64_t count, int64_t ld);

/* Pivots are int32_t. Eigenvalues are float or double, as the parts of the matrices are. */
typedef struct shoal_vectors {
  const void* data;
  int64_t size;
  int64_t count;
  int64_t stride;
} shoal_vectors;

/* Arrays with one element per matrix, in the context's memory. Only `info` is required. */
typedef struct shoal_report {
  int32_t* info;
  void* sign; /* double, or complex double for complex matrices */
  double* logabsdet;
  double* rcond;
  double* residual; /* asking for it turns the check on */
  double* orthogonality;
} shoal_report;

/* Besides these, 1..n names a pivot that is exactly zero, and n + 1 means singular to working precision. */
enum {
  SHOAL_INFO_GOOD = 0,
  SHOAL_INFO_NOT_FINITE = -1,
  SHOAL_INFO_NOT_HERMITIAN = -2,
  SHOAL_INFO_NO_CONVERGENCE = -3,
  SHOAL_INFO_FAILED_CHECK = -4
};

/* Batch operations */

enum { SHOAL_OP_NONE = 0, SHOAL_OP_TRANSPOSE, SHOAL_OP_CONJUGATE_TRANSPOSE };
enum { SHOAL_PRECISION_DEFAULT = 0, SHOAL_PRECISION_SINGLE, SHOAL_PRECISION_DOUBLE };
enum { SHOAL_TRIANGLE_BOTH = 0, SHOAL_TRIANGLE_LOWER, SHOAL_TRIANGLE_UPPER };

/* Zeros, or a null pointer in place of the whole, are the defaults. */
typedef struct shoal_options {
  int32_t op;        /* on A. For shoal_inverse, SHOAL_OP_TRANSPOSE writes the transpose of the inverse. */
  int32_t op_b;      /* on B, in shoal_gemm */
  int32_t precision; /* by default the data's, but double for shoal_inverse */
  int32_t triangle;  /* of a Hermitian A */
  double threshold;  /* the limit on the residual */
} shoal_options;

shoal_status shoal_inverse(shoal_context* context, const shoal_matrices* a, const shoal_matrices* x,
                           const shoal_report* report, const shoal_options* options);

shoal_status shoal_getrf(shoal_context* context, const shoal_matrices* a, const shoal_matrices* lu,
                         const shoal_vectors* pivots, const shoal_report* report, const shoal_options* options);

shoal_status shoal_getrs(shoal_context* context, const shoal_matrices* lu, const shoal_vectors* pivots,
                         const shoal_matrices* b, const shoal_matrices* x, const shoal_report* report,
                         const shoal_options* options);

shoal_status shoal_solve(shoal_context* context, const shoal_matrices* a, const shoal_matrices* b,
                         const shoal_matrices* x, const shoal_report* report, const shoal_options* options);

/* `alpha` and `beta` point to host scalars of the matrices' type. `info` may be null. */
shoal_status shoal_gemm(shoal_context* context, const void* alpha, const shoal_matrices* a, const shoal_matrices* b,
                        const void* beta, const shoal_matrices* c, int32_t* info, const shoal_options* options);

shoal_status shoal_eigh(shoal_context* context, const shoal_matrices* a, const shoal_vectors* w,
                        const shoal_matrices* z, const shoal_report* report, const shoal_options* options);

shoal_status shoal_eigvalsh(shoal_context* context, const shoal_matrices* a, const shoal_vectors* w,
                            const shoal_report* report, const shoal_options* options);

shoal_status shoal_eigcheck(shoal_context* context, const shoal_matrices* a, const shoal_vectors* w,
                            const shoal_matrices* z, const shoal_report* report, const shoal_options* options);

shoal_status shoal_compare(shoal_context* context, const shoal_matrices* ours, const shoal_matrices* theirs,
                           double tolerance, double* deviation, int32_t* info);

/* The low-rank approximation, in shoal::cluster */

enum { SHOAL_SELECT_COLUMNS = 0, SHOAL_SELECT_ROWS };
enum { SHOAL_METHOD_AUTOMATIC = 0, SHOAL_METHOD_FAST, SHOAL_METHOD_EXACT };
enum { SHOAL_SCHEME_AUTOMATIC = 0, SHOAL_SCHEME_LIMBS, SHOAL_SCHEME_CRT };
enum { SHOAL_CHECK_PROBES = 0, SHOAL_CHECK_FULL };

/* Zeros, or a null pointer in place of the whole, are the defaults. */
typedef struct shoal_lra_options {
  int32_t select;
  int32_t method;
  int32_t scheme;
  int32_t check;
  double tolerance;
  double absolute_tolerance;
  int64_t max_rank;
  int64_t oversample;
  int64_t memory;
  uint64_t seed;
} shoal_lra_options;

/* Collectives in place on the context's memory, ordered on its stream; each returns 0 for success. A null pointer in
 * place of the whole is a process that works alone. */
typedef struct shoal_communicator {
  int32_t rank;
  int32_t size;
  void* user; /* the first argument of each call */
  int (*sum_double)(void* user, double* values, int64_t count);
  int (*sum_int64)(void* user, int64_t* values, int64_t count);
  int (*max_double)(void* user, double* values, int64_t count);
  int (*broadcast)(void* user, void* bytes, int64_t count); /* from rank 0 */
} shoal_communicator;

typedef struct shoal_lra_result {
  int64_t rank;
  const int64_t* indices; /* on the host */
  const double* decay;    /* on the host */
  double error;
  int32_t info;
  int32_t method;
  shoal_matrices x; /* in the context's memory */
  void* owner;      /* of those three arrays */
} shoal_lra_result;

shoal_status shoal_lra(shoal_context* context, const shoal_matrices* panel, const shoal_lra_options* options,
                       const shoal_communicator* ranks, shoal_lra_result* result);

/* U diag(s) Vh of that approximation: `u` has the panel's rows, `vh` its columns, and `s` is on the host. */
shoal_status shoal_lra_svd(shoal_context* context, const shoal_matrices* panel, const shoal_lra_result* result,
                           const shoal_communicator* ranks, const shoal_matrices* u, double* s,
                           const shoal_matrices* vh);

/* Call it before the context is destroyed. */
void shoal_lra_free(shoal_lra_result* result);

#ifdef __cplusplus
}
#endif

#endif
