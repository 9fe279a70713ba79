// A 16 x 16 tile of a 16-column strip, in one warp's registers, for the FP64 tensor cores. It is held transposed, so
// that the product's result has the layout of its right operand and goes into the next product without a shuffle.
#pragma once

#include "cuda/common/divisor.cuh"
#include "cuda/common/lanes.cuh"

namespace shoal::cuda {

inline constexpr int strip_width = 16;

/// A column-major array of `rows` rows, a multiple of 16, has no bank conflicts for tiles with this pitch.
constexpr int strip_pitch(int rows) { return rows + 4; }

/// V is double or Complex<double>.
template <class V>
struct StripTile {
  static constexpr int rows_per_lane = 4;

  V at[rows_per_lane][2];  ///< at[s][h] is the element (row(s), column(h))

  __device__ static int row(int s) { return lane_in_warp() % 4 + 4 * s; }
  __device__ static int column(int h) { return lane_in_warp() / 4 + 8 * h; }

  /// Calls visit(element, s, h) for each of this lane's elements.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) {
#pragma unroll
    for (int s = 0; s < rows_per_lane; ++s) {
      visit(at[s][0], s, 0);
      visit(at[s][1], s, 1);
    }
  }

  /// Where row i of a left operand is stored, among 16: in the order in which the tensor cores take the rows.
  __device__ static int operand_slot(int i) { return (i & 8) | (i & 3) << 1 | (i >> 2 & 1); }

  template <class Stored>
  __device__ __forceinline__ static StripTile load(const Stored* corner, int pitch) {
    StripTile tile;
    tile.for_each([=](V& x, int s, int h) { x = V(corner[row(s) + column(h) * pitch]); });
    return tile;
  }

  template <class Stored>
  __device__ __forceinline__ void store(Stored* corner, int pitch) {
    for_each([=](V& x, int s, int h) { corner[row(s) + column(h) * pitch] = Stored(x); });
  }

  /// Adds M X, where m(operand_slot(i), k) is the element (i, k) of the 16 x 16 matrix M.
  template <class Matrix>
  __device__ __forceinline__ void add_product(Matrix m, const StripTile& x) {
    const int g = lane_in_warp() / 4;
#pragma unroll
    for (int s = 0; s < rows_per_lane; ++s) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const V factor = m(g + 8 * half, row(s));
        add_fragment(at[2 * half], at[2 * half + 1], x.at[s], factor);
      }
    }
  }

  /// Replaces the tile by M^-1 times it, by substitution. m(s, k) is the element (row(s), k) of the triangular M,
  /// whose rows from `height` on are zero.
  template <bool lower, bool unit, class Matrix>
  __device__ __forceinline__ void substitute(Matrix m, int height = strip_width) {
#pragma unroll
    for (int block = 0; block < rows_per_lane; ++block) {
      const int own = lower ? block : rows_per_lane - 1 - block;
      Divisor<V> diagonal;
      if constexpr (!unit) diagonal = Divisor<V>(row(own) < height ? m(own, row(own)) : V(1));
      const auto solved = [&](int h) { return unit ? at[own][h] : diagonal.divide(at[own][h]); };
#pragma unroll
      for (int step = 0; step < 4; ++step) {
        const int owner = lower ? step : 3 - step;
        const int k = owner + 4 * own;
        const V left = shuffle(solved(0), owner, 4);
        const V right = shuffle(solved(1), owner, 4);
#pragma unroll
        for (int s = lower ? own : 0; s < (lower ? rows_per_lane : own + 1); ++s) {
          if (s == own && step == 3) continue;
          const V factor = s != own || (lower ? row(s) > k : row(s) < k) ? m(s, k) : V(0);
          at[s][0] = multiply_add(-factor, left, at[s][0]);
          at[s][1] = multiply_add(-factor, right, at[s][1]);
        }
      }
      at[own][0] = solved(0);
      at[own][1] = solved(1);
    }
  }

 private:
  using Pair = V[2];

  __device__ __forceinline__ static void add_fragment(Pair& even, Pair& odd, const Pair& x, V factor) {
    if constexpr (is_complex<V>) {
      mma_16x8x4(even[0].re, odd[0].re, even[1].re, odd[1].re, x[0].re, x[1].re, factor.re);
      mma_16x8x4(even[0].im, odd[0].im, even[1].im, odd[1].im, x[0].re, x[1].re, factor.im);
      mma_16x8x4(even[0].re, odd[0].re, even[1].re, odd[1].re, x[0].im, x[1].im, -factor.im);
      mma_16x8x4(even[0].im, odd[0].im, even[1].im, odd[1].im, x[0].im, x[1].im, factor.re);
    } else {
      mma_16x8x4(even[0], odd[0], even[1], odd[1], x[0], x[1], factor);
    }
  }
};

}  // namespace shoal::cuda
