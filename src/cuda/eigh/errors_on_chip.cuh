// |AZ - ZW|_F and |Z^H Z - I|_F on the FP64 tensor cores, for a matrix that fits in shared memory with its vectors.
// Each is then read once, for the survey and both products.
#pragma once

#include "core/eigen.hpp"
#include "cuda/common/cursor.cuh"
#include "cuda/common/lanes.cuh"
#include "cuda/eigh/arithmetic.cuh"

namespace shoal::cuda::eigen {

/// A matrix in shared memory, in column order. Each element has room for its value in double.
template <Scalar T>
class Resident {
 public:
  using V = Value<Wide<T>>;

  /// An odd multiple of 4, which keeps a fragment's elements in different banks.
  static constexpr int pitch_for(int rows) { return (rows + 3) / 4 * 4 | 4; }

  __device__ Resident(V* memory, int rows) : data_(memory), pitch_(pitch_for(rows)) {}

  [[nodiscard]] __device__ int pitch() const { return pitch_; }
  [[nodiscard]] __device__ V& operator()(int i, int j) const { return data_[i + j * pitch_]; }

  /// The elements as they were read, before they are widened.
  [[nodiscard]] __device__ MatrixRef<const T> as_read() const {
    constexpr int room = sizeof(V) / sizeof(T);
    return {reinterpret_cast<const T*>(data_), room, room * pitch_};
  }

  template <class Group>
  __device__ __forceinline__ void start_reading(Group group, const MatrixBatch<const T>& source, Index b) const {
    for_each_own(group, source, corner_of(source, b), [](V* to, const T* from) { copy_async<sizeof(T)>(to, from); });
  }

  /// Each member converts what it has read.
  template <class Group>
  __device__ __forceinline__ void widen(Group group, const MatrixBatch<const T>& source, Index b) const {
    if constexpr (sizeof(V) > sizeof(T)) {
      for_each_own(group, source, corner_of(source, b), [](V* x, const T*) { *x = V(load(reinterpret_cast<T*>(x))); });
    }
  }

 private:
  /// Neighbouring members take 8 elements of a line of the source, so that a transposition meets few bank conflicts.
  template <class Group, class Visit>
  __device__ __forceinline__ void for_each_own(Group group, const MatrixBatch<const T>& source, const T* corner,
                                               Visit visit) const {
    constexpr int run = 8;
    const bool by_rows = source.order == Order::row;
    const auto length = static_cast<int>(by_rows ? source.cols : source.rows);
    const auto lines = static_cast<int>(by_rows ? source.rows : source.cols);
    const int along = by_rows ? pitch_ : 1;
    const int first = group.rank & (run - 1);
#pragma unroll 1
    for (int line = group.rank / run; line < lines; line += group.size / run) {
      V* to = data_ + (line * (by_rows ? 1 : pitch_) + first * along);
      const T* from = corner + line * source.ld + first;
#pragma unroll 1
      for (int x = first; x < length; x += 4 * run, to += 4 * run * along, from += 4 * run) {
#pragma unroll
        for (int e = 0; e < 4 * run; e += run) {
          if (x + e < length) visit(to + e * along, from + e);
        }
      }
    }
  }

  V* data_;
  int pitch_;
};

/// One matrix and its vectors, for a group of whole warps. A warp takes `across` tiles of 8 columns at a time.
template <Scalar T, int across, class Group>
class ResidentPairs {
 public:
  using V = Value<Wide<T>>;

  /// A is read along its lines, so `a_` holds the transpose of one in row order.
  __device__ ResidentPairs(Group group, const Eigenpairs<T>& pairs, Index b, V* memory)
      : group_(group), pairs_(pairs), b_(b), a_(memory, n()), z_(memory + n() * a_.pitch(), n()) {
    a_.start_reading(group, by_rows() ? pairs.a.transposed() : pairs.a, b);
    z_.start_reading(group, pairs.z, b);
    if (group.rank < m()) prefetch_to_l2(pairs.w.vector(b) + group.rank);
    commit_copies();
    await_copies();
    z_.widen(group, pairs.z, b);
    group.sync();
  }

  /// Until `measure` is called.
  [[nodiscard]] __device__ HermitianRef<T> matrix() const {
    return {by_rows() ? a_.as_read().transposed() : a_.as_read(), pairs_.triangle};
  }

  /// Every member gets the result.
  __device__ __forceinline__ EigenErrors measure(EigenSurvey survey) const {
    const bool rewritten = sizeof(V) > sizeof(T) || !survey.usable_as_stored();
    const PowerOfTwo<double> before(rewritten ? -survey.exponent : 0);
    const PowerOfTwo<double> after(rewritten ? 0 : -2 * survey.exponent);
    if (rewritten) make_hermitian(before);
    EigenErrors errors;
    int top = group_.rank / warp_size * Tile::rows;
#pragma unroll 1
    for (int left = 0; left < m(); left += 8 * across, top -= (n() + Tile::rows - 1) & -Tile::rows) {
#pragma unroll 1
      for (; top < n(); top += group_.size / warp_size * Tile::rows) {
        const bool meets_upper_triangle = top < min(left + 8 * across, m());
        if (across < 2 || meets_upper_triangle) {
          add_patch<true>(top, left, before, errors);
        } else {
          add_patch<false>(top, left, before, errors);
        }
      }
    }
    return {after(group_.sum(errors.residual)), group_.sum(errors.departure), after(group_.max(errors.column))};
  }

 private:
  using Tile = Accumulator<V>;
  static constexpr int high = Tile::rows_per_lane;

  __device__ int n() const { return pairs_.order(); }
  __device__ int m() const { return pairs_.pairs(); }

  __device__ bool by_rows() const { return pairs_.a.order == Order::row; }

  /// A member has an element and its mirror image to itself.
  __device__ __forceinline__ void make_hermitian(PowerOfTwo<double> to_unit) const {
    constexpr int height = 4;
    group_.sync();
    for (int j = group_.rank / height; j < n(); j += group_.size / height) {
      for (int i = j + group_.rank % height; i < n(); i += height) {
        const V x = to_unit(matrix().template at<V>(i, j));
        a_(j, i) = by_rows() ? x : conjugate(x);
        a_(i, j) = by_rows() ? conjugate(x) : x;
      }
    }
    group_.sync();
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
    const auto add_products = [](Tile(&tiles)[across], const V(&x)[high], const V(&y)[across]) {
#pragma unroll
      for (int tile = 0; tile < across; ++tile) {
        tiles[tile].add_product(real_part(x[0]), is_complex<V> ? imag_part(x[0]) : real_part(x[high - 1]), y[tile]);
      }
    };
    const auto step = [&](bool inside) {
      V x[high];
      V y[across];
      rows_of_a.next(x, 4, inside, by_rows() ? 0 : sign_bit);
      columns.next(y, 4, inside);
#pragma unroll
      for (int half = 0; half < high; ++half) squares[half] += squared_modulus(x[half]);
      add_products(products, x, y);
      if constexpr (with_gram) {
        rows_of_adjoint.next(x, 4, inside, sign_bit);
        add_products(grams, x, y);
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

  Group group_;
  const Eigenpairs<T>& pairs_;
  Index b_;
  Resident<T> a_;
  Resident<T> z_;
};

}  // namespace shoal::cuda::eigen
