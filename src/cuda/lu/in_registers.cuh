// Orders up to 32 to 64, by type: a lane or a group of lanes takes a matrix through one panel, in one pass over memory.
#pragma once

#include <bit>

#include "cuda/getrs/tile_sweeps.cuh"
#include "cuda/lu/panel.cuh"
#include "cuda/lu/tally.cuh"

namespace shoal::cuda {

inline constexpr int register_kernel_threads = 128;

/// One matrix of order n <= width, or n = width for a single lane, in the arithmetic V.
template <Method method, class T, class V, int width, int lanes>
class RegisterElimination {
 public:
  using Tile = GroupTile<V, width, lanes>;
  static constexpr int groups = register_kernel_threads / lanes;
  static constexpr int rounds = Tile::rounds;

  struct Shared {
    PivotRow<V, width> pivot_rows[lanes > 1 ? groups : 1];
    alignas(16) int sources[groups][width];
    typename Tile::Storage tiles[groups];
  };

  __device__ RegisterElimination(const Elimination<T>& task, Index b, bool live) : task_(task), b_(b), live_(live) {}

  __device__ __forceinline__ void run() {
    read();
    auto search = pivot_search();
    tally_.lift(rows_);
    if constexpr (method == Method::lu && width >= least_looped_width) {
      factor_through_tile(search);
    } else {
      eliminate_panel<method>(rows_, 0, n_, search);
    }
    tally_.lift(rows_);
    for_each_row([&](Row& row, int) { tally_.note_pivot(row.pivot, row.position); });
    if (wants_determinant(task_.report)) {
      for_each_row([&](Row& row, int) { tally_.add_to_determinant(row.signed_pivot()); });
    }
    if constexpr (method == Method::gauss_jordan) {
      arrange_inverse();
      tally_.norm_x = largest_column_norm();
      write();
    } else {
      arrange_factors();
      task_.solves() ? solve() : write();
    }
    tally_.template share<method, lanes>(task_.report);
    __syncwarp();
    if (live_) tally_.template conclude<method>(task_, b_, Tile::lane(), lanes);
  }

 private:
  using Row = PanelRow<V, width>;

  /// From here on, an LU that is unrolled waits for its instructions longer than loops take over their extra work.
  static constexpr int least_looped_width = std::is_same_v<V, double> ? 40 : 24;

  __device__ __forceinline__ auto pivot_search() const {
    if constexpr (lanes == 1) {
      return ThreadSearch<V, width>{};
    } else {
      return GroupSearch<V, width, lanes>{shared_memory<Shared>()->pivot_rows + group_};
    }
  }

  /// Calls visit(row, its number) for this lane's rows of the matrix.
  template <class Visit>
  __device__ __forceinline__ void for_each_row(Visit visit) {
#pragma unroll
    for (int r = 0; r < rounds; ++r) {
      if (Tile::line(r) < n_) visit(rows_[r], Tile::line(r));
    }
  }

  __device__ __forceinline__ void read() {
    tile_.start_reading(task_.a, b_);
    if (method == Method::lu && task_.solves() && Tile::lane() < n_)
      prefetch_to_l2(task_.b.matrix(b_) + Tile::lane() * task_.b.row_step());
    Tile::await();
    if constexpr (method == Method::gauss_jordan) {
      tally_.norm_a = largest_column_norm();
      tally_.lifted = group_all<lanes>(Lift<Real<V>>::is_needed(tally_.norm_a));
    }
    FiniteWatch<Real<V>> watch;
#pragma unroll
    for (int r = 0; r < rounds; ++r) {
      rows_[r].position = Tile::line(r) < n_ ? Tile::line(r) : no_position;
#pragma unroll
      for (int j = 0; j < width; ++j) rows_[r].entry[j] = watch.see(tile_(Tile::readable_line(r), j));
    }
    tally_.note_input(watch.all_finite());
  }

  /// Each lane parks its finished entries in its own rows of the tile.
  template <class Search>
  __device__ __forceinline__ void factor_through_tile(Search& search) {
    constexpr int stride = width < 48 ? 4 : 8;
    factor_in_loops<stride>(rows_, 0, n_, search, [&](int r, int k, V value) {
      if (Tile::line(r) < n_) tile_(Tile::line(r), k) = value;
    });
    __syncwarp();
#pragma unroll
    for (int r = 0; r < rounds; ++r) {
#pragma unroll
      for (int j = 0; j < width; ++j) rows_[r].entry[j] = tile_(Tile::readable_line(r), j);
    }
    __syncwarp();
  }

  __device__ __forceinline__ void write() { tally_.note_result(tile_.write(task_.result, b_, live_)); }

  __device__ __forceinline__ Real<V> largest_column_norm() const {
    Real<V> largest = 0;
#pragma unroll
    for (int r = 0; r < rounds; ++r) {
      Real<V> sum = 0;
#pragma unroll
      for (int i = 0; i < width; ++i) sum = add_to_norm(sum, tile_(i, Tile::readable_line(r)));
      largest = sum > largest ? sum : largest;
    }
    return largest;
  }

  /// The row that gave pivot i is row i of the inverse, and its j-th result stands in the column of pivot j's row. The
  /// results are the last n entries; the zeros before them go back to the padding.
  __device__ __forceinline__ void arrange_inverse() {
#pragma unroll
    for (int r = 0; r < rounds; ++r) {
      const int i = Tile::line(r);
      if (Tile::inside(r)) sources_[i < n_ ? rows_[r].position + width - n_ : i - n_] = i;
    }
    __syncwarp();
    constexpr int at_once = width % 4 == 0 ? 4 : 1;
    struct alignas(at_once * sizeof(int)) Columns {
      int at[at_once];
    };
#pragma unroll
    for (int base = 0; base < width; base += at_once) {
      const Columns columns = *reinterpret_cast<const Columns*>(sources_ + base);
      for_each_row([&](Row& row, int) {
#pragma unroll
        for (int e = 0; e < at_once; ++e) tile_(row.position, columns.at[e]) = row.entry[base + e];
      });
    }
    __syncwarp();
  }

  /// A transposed solve gets transposed factors.
  __device__ __forceinline__ void arrange_factors() {
    const bool plain = task_.op == Op::none;
    std::int32_t* const pivots = task_.pivots.vector(b_);
    for_each_row([&](Row& row, int i) {
      V* first = plain ? &tile_(row.position, 0) : &tile_(0, row.position);
#pragma unroll
      for (int j = 0; j < width; ++j) first[j * (plain ? Tile::pitch : 1)] = row.entry[j];
      sources_[row.position] = i;
      if (live_ && !task_.solves()) pivots[row.position] = row.swapped_with + 1;
    });
    __syncwarp();
  }

  __device__ __forceinline__ void solve() {
    const Sides<T> sides{matrix_of(task_.b, b_), matrix_of(task_.result, b_), live_ ? task_.b.cols : 0};
#pragma unroll 1
    for (Index column = 0; column < task_.b.cols; ++column) {
      tally_.note_troubles(solve_across_lanes(tile_, n_, Sweeps::of(task_.op), sources_, sides, column));
    }
  }

  const Elimination<T>& task_;
  const Index b_;
  const bool live_;  ///< false for a group beyond the batch, which only keeps step with its warp
  const int n_ = lanes == 1 ? width : static_cast<int>(task_.a.rows);
  const unsigned group_ = threadIdx.x / lanes;
  const Tile tile_{shared_memory<Shared>()->tiles[group_]};
  int* const sources_ = shared_memory<Shared>()->sources[group_];
  Row rows_[rounds];
  Tally<V> tally_;
};

/// Enough blocks that a thread gets its rows and at least 40 registers more, and a single lane its pivots too. Short
/// rows of complex doubles would spill with so few.
template <class V, int width, int lanes>
constexpr int register_kernel_blocks() {
  const auto values = static_cast<int>(ceil_div(width, lanes) * (width + (lanes == 1 ? 3 : 0)));
  const int spare = sizeof(V) == 16 && width == 8 ? 48 : 40;
  return 512 / (values * static_cast<int>(sizeof(V)) / 4 + spare);
}

template <Method method, class T, class V, int width, int lanes>
__global__ void __launch_bounds__(register_kernel_threads, register_kernel_blocks<V, width, lanes>())
    register_kernel(const __grid_constant__ Elimination<T> task) {
  using Worker = RegisterElimination<method, T, V, width, lanes>;
  const Index b = Index{blockIdx.x} * Worker::groups + threadIdx.x / lanes;
  const bool live = b < task.result.count;
  if (!__any_sync(whole_warp, live)) return;
  Worker(task, live ? b : task.result.count - 1, live).run();
}

/// Several rows to a lane pay where they leave no lane idle, or where rows are so short that the pivot search
/// dominates.
template <class V>
constexpr int lanes_for(int width) {
  if (width < 8) return 1;
  if (width == 12 || (width == 24 && !is_complex<V>)) return width / 3;
  if (width == 8 && std::is_same_v<Real<V>, float>) return width / 2;
  if (width == 48 && sizeof(V) == 4) return width / 3;
  return std::min(warp_size, static_cast<int>(std::bit_ceil(static_cast<unsigned>(width))));
}

/// Launches the first size class that holds the matrices.
template <Method method, class T, class V, int largest, int width, int... wider>
void launch_size_class(Engine& engine, const Elimination<T>& task) {
  if constexpr (width < largest) {
    if (task.a.rows > width) return launch_size_class<method, T, V, largest, wider...>(engine, task);
  }
  constexpr int lanes = lanes_for<V>(width);
  using Worker = RegisterElimination<method, T, V, width, lanes>;
  const Shape shape{ceil_div(task.result.count, Worker::groups), register_kernel_threads,
                    sizeof(typename Worker::Shared)};
  launch(engine, register_kernel<method, T, V, width, lanes>, shape, task);
}

template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_in_thread(Engine& engine, const Elimination<T>& task) {
  launch_size_class<method, T, Value<Arithmetic>, largest_in_thread<Arithmetic>, 1, 2, 3, 4, 5, 6>(engine, task);
}

template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_in_registers(Engine& engine, const Elimination<T>& task) {
  launch_size_class<method, T, Value<Arithmetic>, largest_in_registers<method, Arithmetic>, 8, 12, 16, 24, 32, 40, 48,
                    64>(engine, task);
}

}  // namespace shoal::cuda
