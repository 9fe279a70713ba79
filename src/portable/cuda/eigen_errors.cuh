// |AZ - ZW|_F and |Z^H Z - I|_F on the FP64 tensor cores, for a matrix that fits in shared memory with its vectors.
// Each is then read once, for the survey and both products.
#pragma once

#include "core/eigen.hpp"
#include "cuda/common/accumulator.cuh"
#include "cuda/common/cursor.cuh"
#include "portable/cuda/resident.cuh"

namespace shoal::cuda {

/// One matrix and its vectors, for a team of whole warps. A warp takes `across` tiles of 8 columns at a time.
template <Scalar T, int across>
class ResidentPairs {
 public:
  using V = Value<Wide<T>>;

  /// A is read along its lines, so `a_` holds the transpose of one in row order.
  __device__ ResidentPairs(Team team, const Eigenpairs<T>& pairs, Index b, V* memory)
      : team_(team), pairs_(pairs), b_(b), a_(memory, n()), z_(a_.after(n()), n()) {
    a_.start_reading(team, lines_of_a(), b);
    z_.start_reading(team, pairs.z, b);
    if (team.rank < m()) prefetch_to_l2(pairs.w.vector(b) + team.rank);
    commit_copies();
    await_copies();
    z_.widen(team, pairs.z, b);
    team.sync();
  }

  /// Until `measure` is called.
  [[nodiscard]] __device__ HermitianRef<T> matrix() const {
    return {by_rows() ? a_.as_read().transposed() : a_.as_read(), pairs_.triangle};
  }

  /// Every member gets the result.
  __device__ __forceinline__ EigenErrors measure(EigenSurvey survey) const {
    const bool rewritten = !survey.usable_as_stored();
    const PowerOfTwo<double> before(rewritten ? -survey.exponent : 0);
    const PowerOfTwo<double> after(rewritten ? 0 : -2 * survey.exponent);
    if (rewritten) {
      make_hermitian(before);
    } else if constexpr (sizeof(V) > sizeof(T)) {
      team_.sync();
      a_.widen(team_, lines_of_a(), b_);
      team_.sync();
    }
    EigenErrors errors;
    int top = team_.rank / warp_size * Tile::rows;  // the warps take the patches in turn, column by column
#pragma unroll 1
    for (int left = 0; left < m(); left += 8 * across, top -= (n() + Tile::rows - 1) & -Tile::rows) {
#pragma unroll 1
      for (; top < n(); top += team_.size / warp_size * Tile::rows) {
        const bool meets_upper_triangle = top < min(left + 8 * across, m());
        if (across < 2 || meets_upper_triangle) {
          add_patch<true>(top, left, before, errors);
        } else {
          add_patch<false>(top, left, before, errors);
        }
      }
    }
    errors = errors.of_all(team_);
    return {after(errors.residual), errors.departure, after(errors.column)};
  }

 private:
  using Tile = Accumulator<V>;
  static constexpr int high = Tile::rows_per_lane;

  __device__ int n() const { return pairs_.order(); }
  __device__ int m() const { return pairs_.pairs(); }

  __device__ bool by_rows() const { return pairs_.a.order == Order::row; }
  __device__ MatrixBatch<const T> lines_of_a() const { return by_rows() ? pairs_.a.transposed() : pairs_.a; }

  /// A member has an element and its mirror image to itself.
  __device__ __forceinline__ void make_hermitian(PowerOfTwo<double> to_unit) const {
    constexpr int height = 4;
    team_.sync();
    for (int j = team_.rank / height; j < n(); j += team_.size / height) {
      for (int i = j + team_.rank % height; i < n(); i += height) {
        const V x = to_unit(matrix().template at<V>(i, j));
        a_(j, i) = by_rows() ? x : conjugate(x);
        a_(i, j) = by_rows() ? conjugate(x) : x;
      }
    }
    team_.sync();
  }

  /// Adds the lane's share of this patch of AZ - ZW, and `with_gram` of the upper triangle of Z^H Z - I.
  template <bool with_gram>
  __device__ __forceinline__ void add_patch(int top, int left, PowerOfTwo<double> scale, EigenErrors& errors) const {
    const int g = lane_in_warp() / 4;
    const int t = lane_in_warp() % 4;
    Cursor<V, high> rows_of_a(&a_(t, 0), a_.pitch(), top + g, 8, n());  // a row is the conjugate of a column
    Cursor<V, high> rows_of_adjoint(&z_(t, 0), z_.pitch(), top + g, 8, m());
    Cursor<V, across> columns(&z_(t, 0), z_.pitch(), left + g, 8, m());
    Tile products[across];
    Tile grams[across];
    double squares[high] = {};
    const auto step = [&](bool inside) {
      V x[high];
      V y[across];
      rows_of_a.next(x, 4, inside, by_rows() ? 0 : sign_bit);
      columns.next(y, 4, inside);
#pragma unroll
      for (int half = 0; half < high; ++half) squares[half] += squared_modulus(x[half]);
#pragma unroll
      for (int tile = 0; tile < across; ++tile) products[tile].add_product(x, y[tile]);
      if constexpr (with_gram) {
        rows_of_adjoint.next(x, 4, inside, sign_bit);
#pragma unroll
        for (int tile = 0; tile < across; ++tile) grams[tile].add_product(x, y[tile]);
      }
    };
#pragma unroll 2
    for (int k = 4; k < n(); k += 4) step(true);
    step(t <= ((n() - 1) & 3));

    if (left == 0) {
      for (const double share : squares) errors.column = std::fmax(errors.column, group_sum<4>(share));
    }
    const Real<T>* const w = pairs_.w.vector(b_);
#pragma unroll
    for (int column = 0; column < 2 * across; ++column) {
      const int j = left + 8 * (column / 2) + 2 * t + column % 2;
      const double value = scale(static_cast<double>(w[min(j, m() - 1)]));
#pragma unroll
      for (int half = 0; half < high; ++half) {
        const int i = top + 8 * half + g;
        const V residual = products[column / 2].get(half, column % 2) - z_(min(i, n() - 1), min(j, m() - 1)) * value;
        errors.residual += i < n() && j < m() ? squared_modulus(residual) : 0;
        if constexpr (with_gram) {
          const double departure = squared_modulus(grams[column / 2].get(half, column % 2) - V(i == j ? 1 : 0));
          errors.departure += i <= j && j < m() ? (i == j ? 1 : 2) * departure : 0;
        }
      }
    }
  }

  Team team_;
  const Eigenpairs<T>& pairs_;
  Index b_;
  Resident<T> a_;
  Resident<T> z_;
};

}  // namespace shoal::cuda
