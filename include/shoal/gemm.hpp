// C = alpha op(A) op(B) + beta C.
#pragma once

#include "shoal/context.hpp"
#include "shoal/views.hpp"

namespace shoal {

template <Scalar T>
struct GemmOptions {
  Op op_a = Op::none;
  Op op_b = Op::none;
  T alpha = 1;
  T beta = 0;  ///< C is not read when this is 0
  Precision precision = Precision::data;
};

/// With `info`, one element per matrix, non-finite input and overflow are flagged. Without it, they spread as in BLAS.
template <Scalar T>
void gemm(Context& context, Input<T> a, Input<T> b, MatrixBatch<T> c, const GemmOptions<T>& options = {},
          std::int32_t* info = nullptr);

}  // namespace shoal
