// Marks a result that has no value.
#pragma once

#include "core/scalar.hpp"
#include "shoal/views.hpp"

namespace shoal::cuda {

/// Shared among `size` threads, of which this is number `rank`.
template <class T>
__device__ __forceinline__ void fill_with_nan(const MatrixBatch<T>& batch, Index b, int rank, int size) {
  const Index lines = batch.order == Order::row ? batch.rows : batch.cols;
  const Index length = batch.order == Order::row ? batch.cols : batch.rows;
#pragma unroll 1
  for (Index line = 0; line < lines; ++line) {
#pragma unroll 1
    for (Index i = rank; i < length; i += size) store(batch.matrix(b) + line * batch.ld + i, not_a_number<Value<T>>());
  }
}

}  // namespace shoal::cuda
