// Views of batches in the caller's memory: host memory for a CPU context, device memory for a GPU context.
#pragma once

#include <type_traits>

#include "shoal/types.hpp"

namespace shoal {

/// `count` matrices of one shape. Matrix b starts at `data + offset + b * stride`, or at `pointers[b] + offset` when
/// `pointers` is given. An input with stride 0, or with count 1, is shared by the whole batch.
template <class T>
struct MatrixBatch {
  T* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index count = 0;
  Order order = Order::column;
  Index ld = 0;      ///< elements from one column (one row, in row order) to the next
  Index stride = 0;  ///< elements from one matrix to the next
  Index offset = 0;  ///< elements
  T* const* pointers = nullptr;

  [[nodiscard]] constexpr bool shared() const { return count == 1 || (pointers == nullptr && stride == 0); }
  [[nodiscard]] constexpr Index row_step() const { return order == Order::row ? ld : 1; }
  [[nodiscard]] constexpr Index col_step() const { return order == Order::row ? 1 : ld; }

  /// The first element of matrix b. Reads `pointers`, so call it where that array lives.
  [[nodiscard]] constexpr T* matrix(Index b) const {
    const Index which = count == 1 ? 0 : b;
    return (pointers != nullptr ? pointers[which] : data + which * stride) + offset;
  }

  /// The same memory, read as the transposed matrices.
  [[nodiscard]] constexpr MatrixBatch transposed() const {
    return {data, cols, rows, count, order == Order::row ? Order::column : Order::row, ld, stride, offset, pointers};
  }

  /// Matrices first .. first + size - 1. A shared matrix stays shared.
  [[nodiscard]] constexpr MatrixBatch slice(Index first, Index size) const {
    if (count == 1) return *this;
    MatrixBatch part = *this;
    part.count = size;
    if (pointers != nullptr) {
      part.pointers += first;
    } else {
      part.data += first * stride;
    }
    return part;
  }

  /// The height x width block of every matrix whose corner is (row, col).
  [[nodiscard]] constexpr MatrixBatch block(Index row, Index col, Index height, Index width) const {
    return {data, height, width, count, order, ld, stride, offset + row * row_step() + col * col_step(), pointers};
  }

  template <class Const>
  // NOLINTNEXTLINE(google-explicit-constructor): as T* becomes const T*
  requires(std::is_same_v<Const, const T> && !std::is_const_v<T>) constexpr operator MatrixBatch<Const>() const {
    return {data, rows, cols, count, order, ld, stride, offset, pointers};
  }
};

/// `count` vectors of `size` adjacent elements, `stride` elements apart. Sharing is as for matrices.
template <class T>
struct VectorBatch {
  T* data = nullptr;
  Index size = 0;
  Index count = 0;
  Index stride = 0;

  [[nodiscard]] constexpr T* vector(Index b) const { return count == 1 ? data : data + b * stride; }

  [[nodiscard]] constexpr VectorBatch slice(Index first, Index length) const {
    return count == 1 ? *this : VectorBatch{data + first * stride, size, length, stride};
  }

  /// The vectors as size x 1 matrices.
  [[nodiscard]] constexpr MatrixBatch<T> as_columns() const {
    return {data, size, 1, count, Order::column, size, stride};
  }

  template <class Const>
  // NOLINTNEXTLINE(google-explicit-constructor): as T* becomes const T*
  requires(std::is_same_v<Const, const T> && !std::is_const_v<T>) constexpr operator VectorBatch<Const>() const {
    return {data, size, count, stride};
  }
};

/// An input of an operation. It takes its scalar type from the call's other arguments, so a mutable view converts.
template <class T>
using Input = std::type_identity_t<MatrixBatch<const T>>;

/// Matrices stored one after another without padding.
template <class T>
constexpr MatrixBatch<T> packed(T* data, Index rows, Index cols, Index count, Order order = Order::column) {
  return {data, rows, cols, count, order, order == Order::row ? cols : rows, rows * cols};
}

/// Matrices reached through an array of pointers.
template <class T>
constexpr MatrixBatch<T> indirect(T* const* pointers, Index rows, Index cols, Index count, Index ld,
                                  Order order = Order::column) {
  return {nullptr, rows, cols, count, order, ld, 0, 0, pointers};
}

/// Vectors stored one after another without padding.
template <class T>
constexpr VectorBatch<T> packed_vectors(T* data, Index size, Index count) {
  return {data, size, count, size};
}

}  // namespace shoal
