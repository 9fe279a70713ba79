// One matrix of a batch, addressed by logical row and column.
#pragma once

#include "core/scalar.hpp"
#include "shoal/views.hpp"

namespace shoal {

template <class T>
struct MatrixRef {
  T* data;
  Index row_step;
  Index col_step;

  [[nodiscard]] SHOAL_PORTABLE Value<T> operator()(Index i, Index j) const {
    return load(data + i * row_step + j * col_step);
  }
  SHOAL_PORTABLE void set(Index i, Index j, Value<T> value) const { store(data + i * row_step + j * col_step, value); }

  [[nodiscard]] constexpr MatrixRef transposed() const { return {data, col_step, row_step}; }
  [[nodiscard]] constexpr MatrixRef<const T> read_only() const { return {data, row_step, col_step}; }
};

/// The same address. On the GPU it tells the compiler that what is there cannot overlap shared memory.
template <class T>
SHOAL_PORTABLE inline T* in_global_memory(T* address) {
#if defined(__CUDA_ARCH__) && defined(__NVCC__)
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

/// batch.matrix(b), known to be in global memory.
template <class T>
SHOAL_PORTABLE inline T* corner_of(const MatrixBatch<T>& batch, Index b) {
  return in_global_memory(batch.matrix(b));
}

template <class T>
SHOAL_PORTABLE inline MatrixRef<T> matrix_of(const MatrixBatch<T>& batch, Index b) {
  return {corner_of(batch, b), batch.row_step(), batch.col_step()};
}

}  // namespace shoal
