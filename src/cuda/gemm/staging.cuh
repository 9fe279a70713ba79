// Moves a thread block's share of one operand between global and shared memory, 16 bytes at a time where it can.
// A line is a column of a matrix in column order, or a row of one in row order.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/scalar.hpp"
#include "cuda/common/hardware.cuh"
#include "shoal/views.hpp"

namespace shoal::cuda::gemm {

inline constexpr int vector_bytes = 16;

/// A size to divide indices by, with a multiplication. Exact while index times size is under 2^31.
struct Extent {
  int value;
  unsigned reciprocal;

  explicit Extent(Index size = 1)
      : value(static_cast<int>(size)), reciprocal(static_cast<unsigned>(ceil_div(Index{1} << 31, size))) {}

  [[nodiscard]] __device__ int quotient(int x) const { return static_cast<int>(__umulhi(2 * x, reciprocal)); }
};

/// A block's share of an operand: the same window of `matrices` matrices.
struct Window {
  Index first;
  int matrices;
  Index row;
  int rows;
  Index col;
  int cols;
};

/// How the lines of a window lie in global memory.
enum class Spacing {
  none,    ///< they follow each other without gaps, there and in shared memory
  even,    ///< a leading dimension apart, from one matrix to the next too
  listed,  ///< each matrix has its address in a table
};

/// The threads of a block laid over lines: `across` of them share a line, and `lines` lines are moved at once.
struct Raster {
  Extent across;
  int lines = 1;

  Raster() = default;
  Raster(Index pieces_per_line, int threads)
      : across(std::min<Index>(pieces_per_line, threads)), lines(threads / across.value) {}
};

template <class T>
struct Stage {
  static constexpr int vector_width = vector_bytes / sizeof(T);

  MatrixBatch<const T> source;
  Spacing spacing;
  bool aligned;  ///< every line starts on a vector's boundary, if every address in the table does
  Extent lines;  ///< of one matrix's window, away from the edge
  Raster by_vector;
  Raster by_element;

  // The place in shared memory: the starts in bytes, the steps in elements.
  int start;
  int table_start;
  int pitch;
  int row_step;
  int col_step;
  int matrix_step;  ///< 0 for an operand that the batch shares

  [[nodiscard]] __device__ Value<T>* values() const {
    return reinterpret_cast<Value<T>*>(shared_memory<char>() + start);
  }

  /// Fills the table, and says whether this thread's entries are aligned.
  [[nodiscard]] __device__ bool list_addresses(const Window& window) const {
    if (spacing != Spacing::listed) return true;
    std::uintptr_t bits = 0;
    for (int b = threadIdx.x; b < matrices(window); b += blockDim.x) {
      table()[b] = source.matrix(window.first + b);
      bits |= reinterpret_cast<std::uintptr_t>(table()[b]);
    }
    return bits % vector_bytes == 0;
  }

  /// Calls move(shared, global, size) on pieces that cover the window. The size in bytes is an integral_constant.
  template <class Move>
  __device__ __forceinline__ void for_each_piece(const Window& window, bool tables_aligned, Move move) const {
    const bool by_rows = source.order == Order::row;
    int length = by_rows ? window.cols : window.rows;
    int count = lines_of(window) + (matrices(window) - 1) * lines.value;
    if (spacing == Spacing::none) {
      length *= count;
      count = 1;
    }
    if (vector_width > 1 && aligned && length % vector_width == 0 && (tables_aligned || spacing != Spacing::listed)) {
      walk<vector_width>(window, by_vector, length, count, move);
    } else {
      walk<1>(window, by_element, length, count, move);
    }
  }

 private:
  [[nodiscard]] __device__ const T** table() const {
    return reinterpret_cast<const T**>(shared_memory<char>() + table_start);
  }
  [[nodiscard]] __device__ int matrices(const Window& window) const { return matrix_step == 0 ? 1 : window.matrices; }
  [[nodiscard]] __device__ int lines_of(const Window& window) const {
    return source.order == Order::row ? window.rows : window.cols;
  }
  [[nodiscard]] __device__ Index corner(const Window& window) const {
    return source.order == Order::row ? window.row * source.ld + window.col : window.col * source.ld + window.row;
  }

  /// Calls step() for each position up to `end`, four at a time while it can.
  template <class Step>
  __device__ __forceinline__ static void repeat(int position, int end, int increment, Step step) {
#pragma unroll 1
    for (; position + 3 * increment < end; position += 4 * increment) {
#pragma unroll
      for (int i = 0; i < 4; ++i) step();
    }
#pragma unroll 1
    for (; position < end; position += increment) step();
  }

  template <int width, class Move>
  __device__ __forceinline__ void walk(const Window& window, const Raster& raster, int length, int count,
                                       Move move) const {
    constexpr std::integral_constant<int, width * sizeof(T)> size;
    const int first_line = raster.across.quotient(threadIdx.x);
    const int x_step = raster.across.value * width;
    if (first_line >= min(raster.lines, count)) return;
#pragma unroll 1
    for (int x = (threadIdx.x - first_line * raster.across.value) * width; x < length; x += x_step) {
      Value<T>* here = values() + (first_line * pitch + x);
      if (spacing == Spacing::listed) {
#pragma unroll 2
        for (int line = first_line; line < count; line += raster.lines, here += raster.lines * pitch) {
          const int b = lines.quotient(line);
          const int own_line = line - b * lines.value;
          if (own_line < lines_of(window)) move(here, table()[b] + (corner(window) + x) + own_line * source.ld, size);
        }
        continue;
      }
      const T* there = source.data + window.first * source.stride + corner(window) + first_line * source.ld + x;
      const auto steps = [&](int shared_step, Index global_step) {
        return [&, shared_step, global_step] {
          move(here, there, size);
          here += shared_step;
          there += global_step;
        };
      };
      if (spacing == Spacing::none) return repeat(x, length, x_step, steps(x_step, x_step));
      repeat(first_line, count, raster.lines, steps(raster.lines * pitch, raster.lines * source.ld));
    }
  }
};

template <class T>
__device__ __forceinline__ void start_reading(const Stage<T>& stage, const Window& window, bool tables_aligned) {
  stage.for_each_piece(window, tables_aligned,
                       []<class Size>(Value<T>* to, const T* from, Size) { copy_async<Size::value>(to, from); });
}

template <class T>
__device__ __forceinline__ void write_back(const Stage<T>& stage, const Window& window, bool tables_aligned) {
  stage.for_each_piece(window, tables_aligned, []<class Size>(const Value<T>* from, const T* to, Size) {
    using Piece = std::conditional_t<Size::value == sizeof(T), Value<T>, int4>;
    *reinterpret_cast<Piece*>(const_cast<T*>(to)) = *reinterpret_cast<const Piece*>(from);
  });
}

}  // namespace shoal::cuda::gemm
