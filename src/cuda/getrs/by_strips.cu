// The kernel for many right-hand sides. Each warp keeps 16 of them in shared memory, and the block streams the factors
// past them, 16 rows at a time, into the tensor cores. The arithmetic is double for every type.
#include "core/instantiate.hpp"
#include "cuda/common/strip.cuh"
#include "cuda/getrs/interchanges.cuh"

namespace shoal::cuda {
namespace {

constexpr int most_warps = 8;
constexpr int row_buffers = 2;

template <class T>
constexpr std::size_t shared_bytes(int padded, int warps) {
  return (row_buffers + warps) * strip_width * strip_pitch(padded) * sizeof(T) + 2 * padded * sizeof(int);
}

/// Calls visit(i, j) for this thread's share of a 16 x 16 tile, with adjacent threads adjacent in memory.
template <class Visit>
__device__ __forceinline__ void for_each_in_tile(Order order, int rank, int size, Visit visit) {
  const int minor = rank % strip_width;
  for (int major = rank / strip_width; major < strip_width; major += size / strip_width) {
    visit(order == Order::row ? major : minor, order == Order::row ? minor : major);
  }
}

template <class T>
class StripSolver {
 public:
  __device__ StripSolver(const Substitution<T>& task, Index b, Index first)
      : task_(task), b_(b), first_(first), width_(static_cast<int>(min(Index{strip_width}, task.x.cols - first))) {}

  __device__ __forceinline__ void run() {
    const Sweeps& sweeps = task_.sweeps;
    const int tiles = padded_ / strip_width;
    const int begin = sweeps.lower ? 0 : tiles;
    const int end = sweeps.upper ? 2 * tiles : tiles;
    start_reading_factors(begin);
    bool possible = true;
    if (sweeps.interchange != Interchange::none) {
      possible = tabulate_interchanges(
          task_.pivots.vector(b_), n_, sweeps.interchange, static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x),
          [] { __syncthreads(); }, table_ + padded_, table_);
    }
    start_reading_sides();
    for (int step = begin; step < end; ++step) {
      await_copies();
      __syncthreads();
      if (step + 1 < end) start_reading_factors(step + 1);
      if (width_ > 0) step < tiles ? solve_rows<true>(step) : solve_rows<false>(step);
    }
    __syncwarp();
    const bool x_finite = write_solution();
    raise_troubles(task_, b_, troubles_of(sweeps, b_watch_.all_finite() && possible, x_finite));
  }

 private:
  using Stored = Value<T>;
  using V = Value<Wide<T>>;
  using Tile = StripTile<V>;

  /// The steps go down the tiles of the lower triangle, then up those of the upper.
  __device__ int row_of(int step) const {
    const int row = step * strip_width;
    return row < padded_ ? row : 2 * padded_ - strip_width - row;
  }
  __device__ Stored* rows_buffer(int step) const {
    return shared_memory<Stored>() + step % row_buffers * strip_width * pitch_;
  }
  __device__ int fetched_row(int i, Interchange when) const {
    return task_.sweeps.interchange == when && i < n_ ? table_[i] : i;
  }

  __device__ __forceinline__ void start_reading_factors(int step) const {
    const int row = row_of(step);
    const bool lower = step * strip_width < padded_;
    const int begin = lower ? 0 : row;
    const int end = lower ? row + strip_width : padded_;
    const MatrixRef<const T> m = matrix_of(task_.m, b_);
    for_each_in_tile(task_.m.order, static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x), [&](int i, int j) {
      const T* from = m.data + (row + i) * m.row_step + (begin + j) * m.col_step;
      Stored* to = rows_buffer(step) + Tile::operand_slot(i) * pitch_;
      const int columns = row + i < n_ ? n_ : 0;
#pragma unroll 2
      for (int k = begin + j; k < end; k += strip_width, from += strip_width * m.col_step)
        copy_async<sizeof(T)>(to + k, from, k < columns);
    });
    commit_copies();
  }

  __device__ __forceinline__ void start_reading_sides() const {
    const MatrixRef<const T> b = matrix_of(task_.b, b_);
    for_each_in_tile(task_.b.order, lane_in_warp(), warp_size, [&](int top, int j) {
      const T* column = b.data + (first_ + j) * b.col_step;
      const int rows = j < width_ ? n_ : 0;
#pragma unroll 2
      for (int i = top; i < padded_; i += strip_width) {
        copy_async<sizeof(T)>(strip_ + i + j * pitch_, column + fetched_row(i, Interchange::before) * b.row_step,
                              i < rows);
      }
    });
    commit_copies();
  }

  template <bool lower>
  __device__ __forceinline__ void solve_rows(int step) {
    const int row = row_of(step);
    const Stored* m = rows_buffer(step);
    Tile x = Tile::load(strip_ + row, pitch_);
    x.for_each([&](V& value, int, int) {
      value = lower ? -conjugate_if(task_.sweeps.conjugate, b_watch_.see(value)) : -value;
    });
#pragma unroll 2
    for (int col = lower ? 0 : row + strip_width; col < (lower ? row : padded_); col += strip_width) {
      x.add_product([&](int slot, int k) { return V(m[slot * pitch_ + col + k]); }, Tile::load(strip_ + col, pitch_));
    }
    x.for_each([](V& value, int, int) { value = -value; });
    const auto triangle = [&](int s, int k) { return V(m[Tile::operand_slot(Tile::row(s)) * pitch_ + row + k]); };
    if (lower == task_.sweeps.unit_lower) {
      x.template substitute<lower, true>(triangle);
    } else {
      x.template substitute<lower, false>(triangle, n_ - row);
    }
    x.store(strip_ + row, pitch_);
  }

  __device__ __forceinline__ bool write_solution() const {
    FiniteWatch<Real<T>> watch;
    const MatrixRef<T> x = matrix_of(task_.x, b_);
    for_each_in_tile(task_.x.order, lane_in_warp(), warp_size, [&](int top, int j) {
      if (j >= width_) return;

#pragma unroll 4
      for (int i = top; i < n_; i += strip_width) {
        x.set(i, first_ + j,
              conjugate_if(task_.sweeps.conjugate, watch.see(strip_[fetched_row(i, Interchange::after) + j * pitch_])));
      }
    });
    return watch.all_finite();
  }

  const Substitution<T>& task_;
  const Index b_;
  const Index first_;
  const int width_;  ///< 0 or less for a warp that only helps to read the factors
  const int n_ = static_cast<int>(task_.m.rows);
  const int padded_ = (n_ + strip_width - 1) & -strip_width;
  const int pitch_ = strip_pitch(padded_);
  Stored* const strip_ = shared_memory<Stored>() + (row_buffers + warp_in_block()) * strip_width * pitch_;
  int* const table_ =
      reinterpret_cast<int*>(shared_memory<Stored>() + (row_buffers + warps_in_block()) * strip_width * pitch_);
  FiniteWatch<double> b_watch_;
};

template <class T>
__global__ void __launch_bounds__(most_warps* warp_size, is_complex<T> ? 1 : 2)
    by_strips_kernel(const __grid_constant__ Substitution<T> task, const unsigned parts) {
  const Index strip = Index{blockIdx.x % parts} * warps_in_block() + warp_in_block();
  StripSolver<T>(task, blockIdx.x / parts, strip * strip_width).run();
}

}  // namespace

template <Scalar T>
void substitute_by_strips(Engine& engine, const Substitution<T>& task) {
  const auto padded = static_cast<int>(round_up(task.m.rows, strip_width));
  const Index strips = ceil_div(task.x.cols, strip_width);
  int most = task.x.count * strips > most_warps * engine.multiprocessors() / 2 ? most_warps : most_warps / 2;
  while (shared_bytes<T>(padded, most) > static_cast<std::size_t>(engine.shared_memory_per_block())) --most;
  const Index parts = ceil_div(strips, most);
  const auto warps = static_cast<int>(ceil_div(strips, parts));
  launch(engine, by_strips_kernel<T>, {task.x.count * parts, warps * warp_size, shared_bytes<T>(padded, warps)}, task,
         static_cast<unsigned>(parts));
}

#define DECLARE(T) void substitute_by_strips(Engine&, const Substitution<T>&)
SHOAL_INSTANTIATE(DECLARE);

}  // namespace shoal::cuda
