// Orders up to 32: part of a warp takes a matrix through one panel, in one pass over memory. A tile in shared memory
// turns either storage order into rows for the elimination and columns for the norms.
#pragma once

#include <bit>

#include "cuda/getrs/row_sweeps.cuh"
#include "cuda/lu/panel.cuh"
#include "cuda/lu/tally.cuh"

namespace shoal::cuda {

/// One matrix of order n <= width, in the arithmetic V.
template <Method method, class T, class V, int width>
class RegisterElimination {
 public:
  static constexpr int threads = 128;
  static constexpr int group_size = static_cast<int>(std::bit_ceil(unsigned{width}));
  static constexpr int groups = threads / group_size;
  static constexpr int pitch = width + 1;

  struct Shared {
    PivotRow<V, width> pivot_rows[groups];
    V tiles[groups][width * pitch];
    alignas(16) int rows[groups][width];
  };

  __device__ RegisterElimination(const Elimination<T>& task, Index b, bool live)
      : task_(task), b_(b), live_(live), n_(static_cast<int>(task.a.rows)) {}

  __device__ __forceinline__ void run() {
    read();
    PanelRow<V, width> row;
    row.position = has_row() ? lane_ : no_position;
#pragma unroll
    for (int j = 0; j < width; ++j) row.entry[j] = tile_[tile_line() + j * pitch];
    if constexpr (method == Method::gauss_jordan) tally_.norm_a = column_norm();

    GroupSearch<V, width, group_size> search{pivot_row_};
    row.template eliminate<method>(0, n_, search);
    if (has_row()) tally_.add_pivot(row.signed_pivot(), row.position);

    if constexpr (method == Method::gauss_jordan) {
      arrange_inverse(row);
      tally_.norm_x = column_norm();
      write();
    } else {
      arrange_factors(row);
      task_.solves() ? solve() : write();
    }
    tally_.template share<method, group_size>(task_.report);
    __syncwarp();
    if (live_) tally_.template conclude<method>(task_, b_, lane_, group_size);
  }

 private:
  __device__ bool has_row() const { return lane_ < n_; }
  __device__ bool in_tile() const { return lane_ < width; }

  /// The tile is padded with zeros to width x width. Lanes beyond it read along with its last line.
  __device__ int tile_line() const { return min(lane_, width - 1); }

  /// This lane's elements in the tile, which is column-major, when adjacent lanes are adjacent in memory.
  struct Line {
    V* first;
    int step;
  };
  __device__ Line line(Order order) const {
    return order == Order::row ? Line{tile_ + lane_ * pitch, 1} : Line{tile_ + lane_, pitch};
  }

  __device__ __forceinline__ void read() {
    if (in_tile()) {
      const T* from = corner_of(task_.a, b_) + lane_;
      const int lines = has_row() ? n_ : 0;
      Value<T> values[width];
#pragma unroll
      for (int j = 0; j < width; ++j, from += task_.a.ld) values[j] = j < lines ? load(from) : Value<T>(0);
      const Line to = line(task_.a.order);
      FiniteWatch<Real<T>> watch;
#pragma unroll
      for (int j = 0; j < width; ++j) to.first[j * to.step] = V(watch.see(values[j]));
      tally_.note_input(watch.all_finite());
    }
    __syncwarp();
  }

  __device__ __forceinline__ void write() {
    if (!has_row() || !live_) return;
    T* to = corner_of(task_.result, b_) + lane_;
    const Line from = line(task_.result.order);
    FiniteWatch<Real<T>> watch;
#pragma unroll
    for (int j = 0; j < width; ++j, to += task_.result.ld) {
      const Value<T> value = watch.see(Value<T>(from.first[j * from.step]));
      if (j < n_) store(to, value);
    }
    tally_.note_result(watch.all_finite());
  }

  __device__ __forceinline__ Real<V> column_norm() const {
    Real<V> sum = 0;
#pragma unroll
    for (int i = 0; i < width; ++i) sum += quick_modulus(tile_[i + tile_line() * pitch]);
    return sum;
  }

  /// The row that gave pivot i is row i of the inverse, and its j-th result stands in the column of pivot j's row.
  __device__ __forceinline__ void arrange_inverse(const PanelRow<V, width>& row) {
    // The results are the last n entries. The zeros before them go back to the padding.
    if (in_tile()) rows_[has_row() ? row.position + width - n_ : lane_ - n_] = lane_ * pitch;
    __syncwarp();
    if (has_row()) {
      int columns[width];
#pragma unroll
      for (int j = 0; j < width; ++j) columns[j] = rows_[j];
#pragma unroll
      for (int j = 0; j < width; ++j) tile_[row.position + columns[j]] = row.entry[j];
    }
    __syncwarp();
  }

  __device__ __forceinline__ void arrange_factors(const PanelRow<V, width>& row) {
    if (has_row()) {
      row.template for_each_result<method>(width, [&](int j, V value) { tile_[row.position + j * pitch] = value; });
      rows_[lane_] = row.position;
      if (live_ && !task_.solves()) task_.pivots.vector(b_)[row.position] = row.swapped_with + 1;
    }
    __syncwarp();
  }

  __device__ __forceinline__ void solve() {
    ResidentTiles<V> tiles(tile_, pitch, task_.op);
    const Sides<T> sides{matrix_of(task_.b, b_), matrix_of(task_.result, b_), live_ ? task_.b.cols : 0};
    auto* scratch = reinterpret_cast<SideRow<V, 1>*>(pivot_row_->entry);
    for (Index column = 0; column < task_.b.cols; ++column) {
      tally_.note_troubles(
          solve_by_rows({lane_, group_size}, tiles, n_, Sweeps::of(task_.op), rows_, sides, column, scratch));
    }
  }

  const Elimination<T>& task_;
  const Index b_;
  const bool live_;  ///< false for a group beyond the batch, which only keeps step with its warp
  const int n_;
  const int lane_ = static_cast<int>(threadIdx.x % group_size);
  PivotRow<V, width>* const pivot_row_ = shared_memory<Shared>()->pivot_rows + threadIdx.x / group_size;
  V* const tile_ = shared_memory<Shared>()->tiles[threadIdx.x / group_size];
  int* const rows_ = shared_memory<Shared>()->rows[threadIdx.x / group_size];
  Tally<V> tally_;
};

/// Enough blocks that a thread gets its row and about 48 registers more.
template <class V, int width>
inline constexpr int register_kernel_blocks = 512 / (width * static_cast<int>(sizeof(V)) / 4 + 40);

template <Method method, class T, class V, int width>
__global__ void __launch_bounds__(128, register_kernel_blocks<V, width>)
    register_kernel(const __grid_constant__ Elimination<T> task) {
  using Worker = RegisterElimination<method, T, V, width>;
  const Index b = Index{blockIdx.x} * Worker::groups + threadIdx.x / Worker::group_size;
  const bool live = b < task.result.count;
  if (!__any_sync(whole_warp, live)) return;
  Worker(task, live ? b : task.result.count - 1, live).run();
}

/// Launches the first size class that holds the matrices.
template <Method method, class T, class V, int width, int... wider>
void launch_size_class(Engine& engine, const Elimination<T>& task) {
  if constexpr (sizeof...(wider) > 0) {
    if (task.a.rows > width) return launch_size_class<method, T, V, wider...>(engine, task);
  }
  using Worker = RegisterElimination<method, T, V, width>;
  const Shape shape{ceil_div(task.result.count, Worker::groups), Worker::threads, sizeof(typename Worker::Shared)};
  launch(engine, register_kernel<method, T, V, width>, shape, task);
}

template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_in_registers(Engine& engine, const Elimination<T>& task) {
  launch_size_class<method, T, Value<Arithmetic>, 4, 8, 12, 16, 24, largest_in_registers>(engine, task);
}

}  // namespace shoal::cuda
