// The arithmetic of a thread block on operands in shared memory: by threads, or by warps on the tensor cores.
#pragma once

#include "cuda/common/launch.cuh"
#include "cuda/gemm/plan.cuh"

namespace shoal::cuda::gemm {

/// The block's work on the next `inner` terms of its sums.
template <class T>
struct Pass {
  const Plan<T>& plan;
  const Window& c;
  int inner;
  bool is_first;
};

/// One product of the block's share. As A conj(B) = conj(conj(A) B), only A's elements and the sums change sign.
template <class T>
struct Product : Pass<T> {
  using V = Value<T>;
  using Pass<T>::plan;
  using Pass<T>::c;

  int matrix;

  template <int count>
  [[nodiscard]] __device__ __forceinline__ Cursor<V, count> rows_of_a(int first, int gap, int k) const {
    return {plan.a.values() + (matrix * plan.a.matrix_step + k * plan.a.col_step), plan.a.row_step, first, gap, c.rows};
  }

  template <int count>
  [[nodiscard]] __device__ __forceinline__ Cursor<V, count> columns_of_b(int first, int gap, int k) const {
    return {plan.b.values() + (matrix * plan.b.matrix_step + k * plan.b.row_step), plan.b.col_step, first, gap, c.cols};
  }

  /// Takes sum(i, j) into row `top + i * gap` and column `column(j)` of C, if they exist.
  template <int high, int wide, class Column, class Sum>
  __device__ __forceinline__ void finish(int top, int gap, Column column, Sum sum) const {
    V* const origin = plan.c.values() + (matrix * plan.c.matrix_step + top);
    const auto write = [&](auto combine) {
#pragma unroll
      for (int j = 0; j < wide; ++j) {
#pragma unroll
        for (int i = 0; i < high; ++i) {
          const V term = plan.alpha * with_sign(sum(i, j), plan.sign_of_sums);
          V& place = origin[column(j) * plan.c.pitch + i * gap];
          if (top + i * gap < c.rows && column(j) < c.cols) place = combine(term, place);
        }
      }
    };
    if (!this->is_first) {
      write([](V term, const V& old) { return old + term; });
    } else if (plan.reads_c) {
      write([&](V term, const V& old) { return multiply_add(plan.beta, old, term); });
    } else {
      write([](V term, const V&) { return term; });
    }
  }
};

/// Calls work(product, i, j) for the tiles of worker `own`, one of a power of two. Tiles at an edge are less work, so
/// the workers take turns at them.
template <class T, class Work>
__device__ __forceinline__ void for_each_tile(const Pass<T>& pass, int own, int workers, Work work) {
  const Plan<T>& plan = pass.plan;
  constexpr unsigned golden_ratio = 0x9e3779b9;  // scatters the first turn over the blocks
  const int tiles = pass.c.matrices * plan.down.value * plan.across.value;
  unsigned turn = own + (workers < warp_size ? blockIdx.x * golden_ratio >> 29 : 0);
#pragma unroll 1
  for (int first = 0; first < tiles; first += workers) {
    const int tile = first + (turn & (workers - 1));
    if (workers < warp_size) ++turn;
    if (tile >= tiles) break;
    const int column = plan.down.quotient(tile);
    const int matrix = plan.across.quotient(column);
    work(Product<T>{pass, matrix}, tile - column * plan.down.value, column - matrix * plan.across.value);
  }
}

/// Each thread sums size x size elements. The tiles interleave, so that neighbouring threads read neighbouring rows.
template <int size, class T>
__device__ __forceinline__ void multiply_by_threads(const Pass<T>& pass) {
  const Plan<T>& plan = pass.plan;
  using V = Value<T>;
  for_each_tile(pass, threadIdx.x, blockDim.x, [&](const Product<T>& product, int top, int left) {
    auto rows = product.template rows_of_a<size>(top, plan.down.value, 0);
    auto columns = product.template columns_of_b<size>(left, plan.across.value, 0);
    V sums[size][size] = {};
#pragma unroll(size == 1 ? 2 : 1)
    for (int k = 0; k < product.inner; ++k) {
      V a[size];
      V b[size];
      rows.next(a, plan.a.col_step, true, plan.sign_of_a);
      columns.next(b, plan.b.row_step, true);
#pragma unroll
      for (int e = 0; e < size * size; ++e) {
        sums[e % size][e / size] = multiply_add(a[e % size], b[e / size], sums[e % size][e / size]);
      }
    }
    product.template finish<size, size>(
        top, plan.down.value, [&](int j) { return left + j * plan.across.value; },
        [&](int i, int j) { return sums[i][j]; });
  });
}

/// A warp's sums for `high` x `wide` groups of 8 x 8 elements. The 16 rows of an mma are two groups of real rows, or
/// the two parts of one complex group: [Re C; Im C] = [Re A; Im A] Re B + [-Im A; Re A] Im B.
template <class V, int high, int wide>
struct Fragments {
  double sums[is_complex<V> ? 2 * high : high][2 * wide] = {};

  __device__ __forceinline__ void add(const V (&a)[high], const V (&b)[wide]) {
    if constexpr (is_complex<V>) {
#pragma unroll
      for (int e = 0; e < high * wide; ++e) mma(e % high, e / high, a[e % high].re, a[e % high].im, b[e / high].re);
#pragma unroll
      for (int e = 0; e < high * wide; ++e) {
        mma(e % high, e / high, flipped(static_cast<double>(a[e % high].im), sign_bit), a[e % high].re, b[e / high].im);
      }
    } else {
#pragma unroll
      for (int j = 0; j < wide; ++j) mma(0, j, a[0], a[1], b[j]);
    }
  }

  [[nodiscard]] __device__ __forceinline__ V at(int i, int j) const {
    if constexpr (is_complex<V>) {
      return V(Complex<double>(sums[2 * i][j], sums[2 * i + 1][j]));
    } else {
      return static_cast<V>(sums[i][j]);
    }
  }

 private:
  __device__ __forceinline__ void mma(int i, int j, double upper, double lower, double right) {
    mma_16x8x4(sums[2 * i][2 * j], sums[2 * i][2 * j + 1], sums[2 * i + 1][2 * j], sums[2 * i + 1][2 * j + 1], upper,
               lower, right);
  }
};

template <int high, int wide, class T>
__device__ __forceinline__ void multiply_warp_tile(const Product<T>& product, int top, int left) {
  const Plan<T>& plan = product.plan;
  const int group = threadIdx.x % warp_size / 4;
  const int member = threadIdx.x % 4;
  auto rows = product.template rows_of_a<high>(top + group, 8, member);
  auto columns = product.template columns_of_b<wide>(left + group, 8, member);
  Fragments<Value<T>, high, wide> fragments;
  const auto step = [&](bool inside) {
    Value<T> a[high];
    Value<T> b[wide];
    rows.next(a, 4 * plan.a.col_step, inside, plan.sign_of_a);
    columns.next(b, 4 * plan.b.row_step, inside);
    fragments.add(a, b);
  };
#pragma unroll 1
  for (int k = 4; k < product.inner; k += 4) step(true);
  step(member <= ((product.inner - 1) & 3));
  product.template finish<high, 2 * wide>(
      top + group, 8, [&](int j) { return left + 2 * member + j / 2 * 8 + j % 2; },
      [&](int i, int j) { return fragments.at(i, j); });
}

template <class T>
__device__ __forceinline__ void multiply_by_warps(const Pass<T>& pass) {
  const Window& c = pass.c;
  const int warp = __shfl_sync(whole_warp, threadIdx.x / warp_size, 0);  // which the compiler then knows to be uniform
  for_each_tile(pass, warp, blockDim.x / warp_size, [&](const Product<T>& product, int i, int j) {
    const int top = i * warp_tile;
    const int left = j * warp_tile;
    if (top >= c.rows || left >= c.cols) return;
    const bool narrow = c.cols - left <= 8;
    if constexpr (is_complex<T>) {
      if (c.rows - top <= 8) {
        return narrow ? multiply_warp_tile<1, 1>(product, top, left) : multiply_warp_tile<1, 2>(product, top, left);
      }
    }
    return narrow ? multiply_warp_tile<2, 1>(product, top, left) : multiply_warp_tile<2, 2>(product, top, left);
  });
}

}  // namespace shoal::cuda::gemm
