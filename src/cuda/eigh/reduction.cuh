// The steps of the Householder reduction, whatever holds the matrix. A step makes one pass over the lower triangle,
// which applies the last reflector and multiplies by the next column x. The next reflector is a multiple of
// x - beta e_1, so the pass need not wait for beta, and a step has a single sum over the block.
#pragma once

#include "cuda/eigh/arithmetic.cuh"
#include "cuda/eigh/groups.cuh"
#include "cuda/eigh/stages.hpp"

namespace shoal::cuda::eigen {

inline constexpr int most_reducing_warps = 8;

/// Sums each of `count` values over the warp. Lane l gets the sum of value l / (32 / count).
template <int count, int distance = warp_size / 2, class V>
__device__ __forceinline__ V sum_each(V* values, int lane) {
  if constexpr (count == 1) {
    return group_sum<2 * distance>(values[0]);
  } else {
    const bool upper = (lane & distance) != 0;
#pragma unroll
    for (int c = 0; c < count / 2; ++c) {
      const V kept = upper ? values[c + count / 2] : values[c];
      values[c] = kept + shuffle_xor(upper ? values[c] : values[c + count / 2], distance);
    }
    return sum_each<count / 2, distance / 2>(values, lane);
  }
}

/// In shared memory. A pass does A += v w^H + w v^H and then forms A x; x is zero in the rows that are finished.
template <class V>
struct PassVectors {
  V* v;
  V* w;
  V* x;

  __device__ static PassVectors in(V* memory, int length) { return {memory, memory + length, memory + 2 * length}; }
  __device__ PassVectors from(int first) const { return {v + first, w + first, x + first}; }
};

/// One row's elements of A x and of the column that comes next.
template <class V>
struct Gathered {
  V product;
  V column;
};

/// What the block shares in the middle of a step.
template <class V>
struct alignas(16) Board {
  Packet<Real<V>, 2> sums[most_reducing_warps];  ///< each warp's share of x^H x and x^H A x
  Gathered<V> first;
  V first_x;
};

/// A thread's view of its block. The assembler would read both members anew at each use, from slow special registers.
template <class V>
struct Seat {
  Board<V>* board = held_in_register(shared_memory<Board<V>>());
  int thread = shuffle(static_cast<int>(threadIdx.x), lane_in_warp());

  [[nodiscard]] __device__ int lane() const { return thread & (warp_size - 1); }
  [[nodiscard]] __device__ int warp() const { return static_cast<int>(thread / unsigned{warp_size}); }

  /// The shared memory that follows the board.
  [[nodiscard]] __device__ V* memory() const { return reinterpret_cast<V*>(board + 1); }

  /// Zeroes the board and so many elements after it.
  __device__ void clear(int count) const {
    if (thread < most_reducing_warps) board->sums[thread] = {};
    for (int i = thread; i < count; i += static_cast<int>(blockDim.x)) memory()[i] = Real<V>(0);
  }
};

/// The scaled matrix, with zeros beyond its order, and zero throughout if it is flagged.
template <Scalar T>
class Source {
 public:
  /// The whole block must come here. Only a `leader` writes what it found.
  __device__ Source(const Reduction<T>& job, Index b, bool leader)
      : a_(job.problem.matrix(b)), n_(job.problem.order()), to_unit_(0) {
    const Screening screening = screen<4>(Block{}, a_, n_);
    to_unit_ = PowerOfTwo<Real<T>>(-screening.exponent());
    if (screening.info != info::good) n_ = 0;
    if (!leader || threadIdx.x != 0) return;
    job.result.info[b] = screening.info;
    job.result.exponent[b] = screening.exponent();
  }

  __device__ __forceinline__ Value<T> operator()(int i, int j) const {
    const bool inside = i >= 0 && j >= 0 && i < n_ && j < n_;
    const auto x = to_unit_(a_.template at<Value<T>>(inside ? i : 0, inside ? j : 0));
    return inside ? x : Value<T>(0);
  }

 private:
  HermitianRef<T> a_;
  int n_;
  PowerOfTwo<Real<T>> to_unit_;
};

/// Reduces matrix b, whose vectors start as zeros. Up to `warps` warps take `rows` rows a thread, counted from the
/// last. In step j the block calls storage.pass(j), which works on the rows and columns from j on, and
/// storage.share(j); each row's thread then calls storage.gather(j, row).
template <Scalar T, int warps, int rows>
class Reducer {
 public:
  using V = Value<T>;
  using R = Real<T>;

  /// Only a `leader` block writes results.
  __device__ Reducer(const Reduction<T>& job, Seat<V> seat, Index b, bool leader)
      : job_(job),
        seat_(seat),
        first_row_(b * end()),
        leader_(leader),
        kept_(leader ? job.reflectors.matrix(b) : nullptr) {}

  template <class Storage>
  __device__ __forceinline__ void run(Storage& storage) {
#pragma unroll 1
    for (int j = 0; j < end(); ++j) {
      __syncthreads();
      storage.pass(j);
      __syncthreads();
      storage.share(j);
      // A warp goes on for a tile beyond its last row, for the zeros that the reflectors have there.
      const bool busy = seat_.warp() < warps && end() + tile_side > j + seat_.warp() * warp_size;
      Gathered<V> gathered[rows] = {};
      if (busy) post_sums(j, storage, gathered);
      __syncthreads();
      if (busy) reflect(j, storage.vectors(), gathered);
    }
  }

  /// Writes the last reflector, which is empty, and returns the largest element of the tridiagonal matrix.
  __device__ double finish() const {
    if (kept_ != nullptr && seat_.thread < tile_side) kept_[job_.reflectors.place(row(0), end() - 1)] = R(0);
    if (kept_ != nullptr && seat_.thread == 0) job_.reflectors.tau[first_row_ + end() - 1] = R(0);
    double size = 0;
    for (int r = 0; r < rows && row(r) >= 0; ++r) {
      const TridiagonalRow own = job_.result.rows[first_row_ + row(r)];
      size = std::fmax(size, std::fmax(std::fabs(own.diagonal), std::fabs(own.above)));
    }
    size = Block::max(size);
    return size == 0 ? 1 : size;
  }

 private:
  __device__ int end() const { return job_.reflectors.padded; }
  __device__ int row(int r) const { return end() - 1 - seat_.thread - r * static_cast<int>(blockDim.x); }

  template <class Storage>
  __device__ __forceinline__ void post_sums(int j, const Storage& storage, Gathered<V>* gathered) const {
    R sums[2] = {};
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      if (row(r) >= j) gathered[r] = storage.gather(j, row(r));
    }
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      sums[0] += squared_modulus(x_[r]);
      sums[1] += real_dot(x_[r], gathered[r].product);
      if (row(r) != j) continue;
      seat_.board->first = gathered[r];
      seat_.board->first_x = x_[r];
    }
    const R total = sum_each<2>(sums, seat_.lane());
    if ((seat_.lane() & 15) == 0) seat_.board->sums[seat_.warp()].at[seat_.lane() >> 4] = total;
  }

  /// Turns x into reflector j - 1, and column j into the next x.
  __device__ __forceinline__ void reflect(int j, PassVectors<V> vectors, const Gathered<V>* gathered) {
    const Board<V>& board = *seat_.board;
    R squared = board.sums[0].at[0];
    R dot = board.sums[0].at[1];
#pragma unroll
    for (int warp = 1; warp < warps; ++warp) {
      const auto share = board.sums[warp];
      squared += share.at[0];
      dot += share.at[1];
    }
    const Gathered<V> first = board.first;
    const Reflector<V> h(board.first_x, squared);
    dot = (dot + h.beta * (h.beta * real_part(first.column) - 2 * real_part(first.product))) * squared_modulus(h.scale);
    const auto update = [&](V v, Gathered<V> own) {
      return -update_vector(h.tau, v, (own.product - own.column * h.beta) * h.scale, dot);
    };
    const V first_w = conjugate(update(V(1), first));
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const int i = row(r);
      if (i < ((max(j, 1) - 1) & -tile_side)) break;
      const V v = i == j ? V(1) : x_[r] * h.scale;
      const V w = update(v, gathered[r]);
      const V next = multiply_add(v, first_w, gathered[r].column + w);
      x_[r] = i > j ? next : V(0);
      vectors.v[i] = v;
      vectors.w[i] = w;
      vectors.x[i] = x_[r];
      if (kept_ != nullptr && j > 0) kept_[job_.reflectors.place(i, j - 1)] = v;
      if (i != j || !leader_) continue;
      job_.result.rows[first_row_ + j] = {real_part(next), h.beta};
      if (kept_ != nullptr && j > 0) job_.reflectors.tau[first_row_ + j - 1] = h.tau;
    }
  }

  const Reduction<T>& job_;
  Seat<V> seat_;
  Index first_row_;
  bool leader_;
  V* kept_;
  V x_[rows] = {};
};

/// All that a block does for its part of matrix b.
template <int warps, int rows, Scalar T, class Storage>
__device__ __forceinline__ void reduce(const Reduction<T>& job, Seat<Value<T>> seat, Storage& storage, Index b,
                                       bool leader) {
  storage.load(Source<T>(job, b, leader));
  Reducer<T, warps, rows> reducer(job, seat, b, leader);
  reducer.run(storage);
  if (!leader) return;
  const double size = reducer.finish();
  if (seat.thread == 0) job.result.size[b] = size;
}

}  // namespace shoal::cuda::eigen
