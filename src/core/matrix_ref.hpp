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

template <class T>
constexpr MatrixRef<T> matrix_of(const MatrixBatch<T>& batch, Index b) {
  return {batch.matrix(b), batch.row_step(), batch.col_step()};
}

}  // namespace shoal
