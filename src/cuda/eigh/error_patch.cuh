// The warps that multiply the factors of each tile and sum the squares of the result.
#pragma once

#include "cuda/common/lanes.cuh"
#include "cuda/eigh/error_tiles.cuh"

namespace shoal::cuda::eigen {

/// One warp's fragments of a tile. Those of the warps interleave, so the schedulers stay level in a small tile, and in
/// one on the diagonal, whose squares below it are left out.
template <class V>
class Patch {
 public:
  /// The tile's first terms are in this stage.
  __device__ Patch(unsigned warp, Stage<V> first) : warp_(warp), side_(first.side), step_(first.step) {
    const ErrorTile& tile = stage().tile();
    const int rows = (tile.rows - top(0) + row_gap - 1) / row_gap;
    const int columns = (tile.cols - left(0) + square - 1) / square;
    const int squares = (tile.cols + square - 1) / square;
    shape_ = shuffle(tile.on_diagonal() ? -squares : shape_of(rows, columns), 0);
  }

  /// Takes all n terms, and returns the last step.
  __device__ __forceinline__ int add_terms(int n) {
    const ErrorTile& tile = stage().tile();
    const int last = step_ + (n - 1) / depth;
    // The steps that have more to do than multiply.
    const int shift = shuffle(step_ * depth + tile.top, 0);
    const bool with_norms = __any_sync(whole_warp, tile.residual && tile.left == 0);
    const int begin = shuffle(!tile.residual ? last + 1 : with_norms ? step_ : shift / depth, 0);
    const int end = shuffle(with_norms ? last : (shift + tile.rows - 1) / depth, 0);
#pragma unroll 1
    while (true) {
      const int stop = step_ > end ? last : min(max(step_, begin), last);
      multiply_in_shape<high, wide>(stop, stop == last ? (n - 1) % depth + 1 : depth);
      if (step_ >= begin && step_ <= end) subtract_scaled_vectors(shift - step_ * depth);
      if (with_norms) add_squares();
      if (step_ == last) return last;
      advance();
    }
  }

  /// Every lane gets the result.
  __device__ __forceinline__ EigenErrors errors(bool a_conjugated) {
    const ErrorTile& tile = stage().tile();
    if (shape_ < 0) subtract_identity(tile.cols);
    const double sign = a_conjugated || !tile.residual ? -1 : 1;
    double above[2] = {};
    double rest[2] = {};
#pragma unroll
    for (int e = 0; e < high * wide; ++e) {
      Fragment::for_each([&](int half, int side) {
        double& sum = (e / wide / rows_in_square < e % wide ? above : rest)[side];
        sum += squared_modulus(element(e / wide, e % wide, half, side, sign));
      });
    }
    const double mirrors = tile.residual ? 1 : 2;
    const double sum =
        group_sum<warp_size>((above[0] + above[1]) * mirrors + (rest[0] + rest[1]) * (shape_ < 0 ? 1 : mirrors));
    if (!tile.residual) return {0, sum, 0};
    double column = 0;
    if (tile.left == 0) {
      for (const double share : squares_) column = std::fmax(column, group_sum<4>(share));
      column = group_max<warp_size>(column);
    }
    const PowerOfTwo<double> scale(tile.survey.usable_as_stored() ? -2 * tile.survey.exponent : 0);
    return {scale(sum), 0, scale(column)};
  }

 private:
  using Fragment = Accumulator<V>;
  static constexpr int parts = is_complex<V> ? 2 : 1;
  static constexpr int row_gap = 2 * Fragment::rows;
  static constexpr int rows_in_square = square / row_gap;
  static constexpr int wide = Stage<V>::largest_side / square;
  static constexpr int high = wide * rows_in_square;

  __device__ static int g() { return lane_in_warp() / 4; }
  __device__ static int t() { return lane_in_warp() % 4; }
  __device__ int top(int i) const { return i * row_gap + warp_ / 4 * Fragment::rows; }
  __device__ int left(int j) const { return j * square + (warp_ + warp_ / 4 * 2) % 4 * 8; }
  __device__ static constexpr int shape_of(int rows, int columns) { return 8 * rows + columns; }

  __device__ Stage<V> stage() const { return {side_, step_}; }

  __device__ __forceinline__ void advance() {
    ++step_;
    barrier_sync();
  }

  /// `sign` is -1 to conjugate the left factor.
  __device__ __forceinline__ V element(int i, int j, int half, int side, double sign) const {
    const Accumulator<double>(&of)[parts] = sums_[i][j];
    if constexpr (is_complex<V>) {
      return {of[0].low[side] - sign * of[1].high[side], of[1].low[side] + sign * of[0].high[side]};
    } else {
      return of[0].get(half, side);
    }
  }

  __device__ __forceinline__ void subtract(int i, int j, int half, int side, V x, double factor) {
    Accumulator<double>(&of)[parts] = sums_[i][j];
    of[0].set(half, side, of[0].get(half, side) - real_part(x) * factor);
    if constexpr (is_complex<V>) of[1].low[side] -= x.im * factor;
  }

  /// Each shape has its own loop, because an mma that a predicate turns off still takes its time.
  template <int rows, int columns>
  __device__ __forceinline__ void multiply_in_shape(int stop, int terms) {
    if (shape_ == shape_of(rows, columns)) return multiply<rows, columns, false>(stop, terms);
    if constexpr (rows == high) {
      if (shape_ == -columns) return multiply<columns * rows_in_square, columns, true>(stop, terms);
      if constexpr (columns > 1) {
        if (shape_ < 0 || shape_ % 8 < columns) return multiply_in_shape<high, columns - 1>(stop, terms);
      }
    }
    if constexpr (rows > 1) {
      multiply_in_shape<rows - 1, columns>(stop, terms);
    } else {
      while (step_ < stop) advance();
    }
  }

  /// Up to step `stop`, which has so many terms. Each factor is read for the next terms straight after its last use.
  template <int rows, int columns, bool upper>
  __device__ __forceinline__ void multiply(int stop, int terms) {
    constexpr int pitch = Stage<V>::pitch;
#pragma unroll 1
    for (;; advance()) {
      const V* of_rows = &(upper ? stage().right() : stage().left())[top(0) + g()][t()];
      const V* of_columns = &stage().right()[left(0) + g()][t()];
      double a[rows][2];
      V b[columns];
      const auto read_row = [&](int i) {
        const V x = of_rows[i * row_gap * pitch];
        a[i][0] = real_part(x);
        a[i][1] = is_complex<V> ? imag_part(x) : real_part(of_rows[(i * row_gap + 8) * pitch]);
      };
#pragma unroll
      for (int j = 0; j < columns; ++j) b[j] = of_columns[j * square * pitch];
#pragma unroll
      for (int i = 0; i < rows; ++i) read_row(i);
      int remaining = step_ == stop ? terms : depth;
#pragma unroll 1
      do {
        of_rows += 4;
        of_columns += 4;
#pragma unroll
        for (int i = 0; i < rows; ++i) {
#pragma unroll
          for (int j = upper ? i / rows_in_square : 0; j < columns; ++j) {
            sums_[i][j][0].add_product(a[i][0], a[i][1], real_part(b[j]));
            if constexpr (is_complex<V>) sums_[i][j][1].add_product(a[i][0], a[i][1], b[j].im);
            if (i + 1 == (upper ? (j + 1) * rows_in_square : rows)) b[j] = of_columns[j * square * pitch];
          }
          read_row(i);
        }
        remaining -= 4;
      } while (remaining > 0);
      if (step_ == stop) return;
    }
  }

  /// The rows of Z W that this stage holds. The tile's first row is its term `shift`.
  __device__ __forceinline__ void subtract_scaled_vectors(int shift) {
#pragma unroll
    for (int i = 0; i < high; ++i) {
      const int term = shift + top(i);
      if (i >= shape_ / 8 || term < 0 || term >= depth) continue;
#pragma unroll
      for (int j = 0; j < wide; ++j) {
        Fragment::for_each([&](int half, int side) {
          const V* column = stage().right()[left(j) + 2 * t() + side];
          if (j < shape_ % 8) subtract(i, j, half, side, column[term + 8 * half + g()], real_part(column[depth]));
        });
      }
    }
  }

  __device__ __forceinline__ void subtract_identity(int order) {
#pragma unroll
    for (int i = 0; i < high; ++i) {
      Fragment::for_each([&](int half, int side) {
        const int column = left(i / rows_in_square) + 2 * t() + side;
        if (top(i) + 8 * half + g() == column && column < order) subtract(i, i / rows_in_square, half, side, V(1), 1);
      });
    }
  }

  /// Each warp takes the norms of a few rows of A.
  __device__ __forceinline__ void add_squares() {
    if (static_cast<int>(warp_) * Fragment::rows >= stage().tile().rows) return;
#pragma unroll
    for (int k = 0; k < depth; k += 4) {
#pragma unroll
      for (int half = 0; half < Fragment::rows_per_lane; ++half) {
        squares_[half] += squared_modulus(stage().left()[warp_ * Fragment::rows + 8 * half + g()][k + t()]);
      }
    }
  }

  unsigned warp_;
  int side_;
  int step_;
  int shape_;  ///< of the fragments that are needed; on the diagonal, minus the number of squares along it
  double squares_[Fragment::rows_per_lane] = {};
  Accumulator<double> sums_[high][wide][parts];  ///< both parts of the left factor, times each part of the right
};

/// Leaves each warp's part of each tile's errors.
template <class V>
__device__ __forceinline__ void multiply_tiles(int n, int side, bool a_conjugated, int warp, EigenErrors* of_warp) {
  barrier_sync();
#pragma unroll 1
  for (int step = 0;; step = (step + 1) % 2) {
    barrier_sync();
    if (__any_sync(whole_warp, Stage<V>{side, step}.tile().rows == 0)) return;
    Patch<V> patch(warp, {side, step});
    step = patch.add_terms(n);
    const EigenErrors errors = patch.errors(a_conjugated);
    if (lane_in_warp() == 0) of_warp[Stage<V>{side, step}.tile().number * multiplying_warps + warp] = errors;
  }
}

}  // namespace shoal::cuda::eigen
