// Hands a matrix from the working precision to the caller.
#pragma once

#include "lra/elements.hpp"
#include "shoal/lra.hpp"

namespace shoal::lowrank {

template <Scalar T>
struct Delivery {
  MatrixBatch<T> view;
  Buffer<T> storage;
};

/// With Select::rows everything was computed for the transpose, and is transposed back.
template <Scalar T, class V>
Delivery<T> deliver(Engine& engine, Matrix<V> matrix, Select select) {
  Matrix<T> converted;
  if constexpr (std::is_same_v<T, V>) {
    converted = std::move(matrix);
  } else {
    converted = Matrix<T>(engine, matrix.rows, matrix.cols);
    copy(engine, matrix, converted);
  }
  const MatrixBatch<T> view = packed(converted.data, converted.rows, converted.cols, 1);
  return {select == Select::rows ? view.transposed() : view, std::move(converted).release()};
}

}  // namespace shoal::lowrank
