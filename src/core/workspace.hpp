// Batches that live in an engine's workspace.
#pragma once

#include "core/engine.hpp"
#include "shoal/views.hpp"

namespace shoal {

/// A view and the memory behind it.
template <class T>
struct Matrices {
  Buffer<std::remove_const_t<T>> memory;
  MatrixBatch<T> view;

  [[nodiscard]] MatrixBatch<const T> input() const { return view; }
};

/// Packed and uninitialised.
template <class T>
Matrices<T> allocate_matrices(Engine& engine, Index rows, Index cols, Index count, Order order = Order::column) {
  Buffer<T> memory = engine.allocate<T>(rows * cols * count);
  const MatrixBatch<T> view = packed(memory.get(), rows, cols, count, order);
  return {std::move(memory), view};
}

/// With the shape, count and order of `model`.
template <class T, class Other>
Matrices<T> allocate_like(Engine& engine, const MatrixBatch<Other>& model) {
  return allocate_matrices<T>(engine, model.rows, model.cols, model.count, model.order);
}

/// The bytes that one matrix of this shape takes in type T.
template <class T, class Other>
Index matrix_bytes(const MatrixBatch<Other>& model) {
  return bytes_of<T>(model.rows * model.cols);
}

/// Packed matrices in column order, side by side as a single wide one.
template <class T>
constexpr MatrixBatch<T> side_by_side(const MatrixBatch<T>& batch) {
  return packed(batch.data, batch.rows, batch.cols * batch.count, 1);
}

}  // namespace shoal
