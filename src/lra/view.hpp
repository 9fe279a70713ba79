// A single matrix in the engine's memory: any steps, and optionally a list of chosen rows or columns.
#pragma once

#include <algorithm>
#include <type_traits>

#include "core/engine.hpp"
#include "core/scalar.hpp"
#include "shoal/views.hpp"

namespace shoal::lowrank {

/// The type that BLAS and the public interface have for double or Complex<double>.
template <class V>
using Standard = std::conditional_t<is_complex<V>, std::complex<double>, double>;

template <class V>
struct View {
  V* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index row_step = 1;
  Index col_step = 0;
  const Index* row_list = nullptr;
  const Index* col_list = nullptr;

  [[nodiscard]] constexpr V* column(Index j) const { return data + (col_list != nullptr ? col_list[j] : j) * col_step; }

  [[nodiscard]] constexpr V& operator()(Index i, Index j) const {
    return column(j)[(row_list != nullptr ? row_list[i] : i) * row_step];
  }

  [[nodiscard]] constexpr View transposed() const { return {data, cols, rows, col_step, row_step, col_list, row_list}; }

  /// This and the next two need a view without a list of rows.
  [[nodiscard]] constexpr View row_range(Index first, Index count) const {
    return {data + first * row_step, count, cols, row_step, col_step, nullptr, col_list};
  }
  [[nodiscard]] constexpr View upside_down() const {
    return {data + std::max<Index>(rows - 1, 0) * row_step, rows, cols, -row_step, col_step, nullptr, col_list};
  }
  [[nodiscard]] constexpr View pick_rows(const Index* list, Index count) const {
    return {data, count, cols, row_step, col_step, list, col_list};
  }

  [[nodiscard]] constexpr View col_range(Index first, Index count) const {
    return transposed().row_range(first, count).transposed();
  }
  [[nodiscard]] constexpr View pick_cols(const Index* list, Index count) const {
    return transposed().pick_rows(list, count).transposed();
  }

  [[nodiscard]] constexpr View<const V> read_only() const {
    return {data, rows, cols, row_step, col_step, row_list, col_list};
  }

  // NOLINTBEGIN(google-explicit-constructor): as V* becomes const V*
  template <class Const>
  requires(std::is_same_v<Const, const V> && !std::is_const_v<V>) constexpr operator View<Const>() const {
    return read_only();
  }
  // NOLINTEND(google-explicit-constructor)
};

/// An input, which takes its type from the call's other arguments.
template <class V>
using In = std::type_identity_t<View<const V>>;

template <class V>
constexpr View<V> column_major(V* data, Index rows, Index cols) {
  return {data, rows, cols, 1, std::max<Index>(rows, 1)};
}

template <class T>
constexpr View<T> view_of(const MatrixBatch<T>& matrix) {
  return {matrix.matrix(0), matrix.rows, matrix.cols, matrix.row_step(), matrix.col_step()};
}

/// A view that owns its memory.
template <class V>
class Matrix : public View<V> {
 public:
  Matrix() = default;

  /// Uninitialised, in column order, without padding.
  Matrix(Engine& engine, Index height, Index width) : memory_(engine.allocate<V>(height * width)) {
    static_cast<View<V>&>(*this) = column_major(memory_.get(), height, width);
  }

  [[nodiscard]] View<V> view() const { return static_cast<const View<V>&>(*this); }
  [[nodiscard]] Buffer<V> release() && { return std::move(memory_); }

 private:
  Buffer<V> memory_;
};

}  // namespace shoal::lowrank
