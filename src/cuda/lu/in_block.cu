// Orders up to 256: a thread block takes a matrix through panels of 16 columns. A panel is eliminated in registers, a
// row to a thread; then each warp updates strips of the other columns on the tensor cores. Rows stay where they are
// until the result is written. Columns that shared memory has no room for live in a workspace, which mostly stays in
// L2.
#include "cuda/common/strip.cuh"
#include "cuda/getrs/row_sweeps.cuh"
#include "cuda/lu/panel.cuh"
#include "cuda/lu/tally.cuh"

namespace shoal::cuda {
namespace {

/// On a multiprocessor, as far as registers go.
template <class V>
constexpr int resident_warps = !is_complex<V>   ? 16
                               : sizeof(V) == 8 ? 12
                                                : 8;

using RowNumber = std::int16_t;

/// How a block keeps its matrix, padded to whole tiles, in column order.
template <class V>
struct Layout {
  int padded;
  int resident;     ///< blocks that fit in the shared memory of a multiprocessor
  int spilled = 0;  ///< the first columns, which LU needs least, go to the workspace
  V* workspace = nullptr;
  int ahead = 0;  ///< how many matrices later the one comes that is fetched to L2 meanwhile

  __host__ __device__ int panel_warps() const { return (padded + warp_size - 1) / warp_size; }
  __host__ __device__ int pitch() const { return strip_pitch(padded); }
  __host__ __device__ int multiplier_pitch() const { return padded + (sizeof(V) == 16 ? 2 : sizeof(V) == 8 ? 4 : 8); }
  __host__ __device__ int shared_values() const {
    return (padded - spilled) * pitch() + strip_width * multiplier_pitch();
  }
  __host__ std::size_t shared_bytes() const { return shared_values() * sizeof(V) + 2 * padded * sizeof(RowNumber); }
};

/// Spills as few columns as let so many blocks share a multiprocessor.
template <class V>
Layout<V> layout_for(const Engine& engine, Index n, int resident) {
  constexpr std::size_t other_bytes = 2048;  // static, and the hardware's own
  Layout<V> layout{static_cast<int>(round_up(n, strip_width)), resident};
  const std::size_t room = (engine.shared_memory_per_block() + other_bytes / 2) / resident;
  while (layout.spilled < layout.padded && layout.shared_bytes() + other_bytes > room) layout.spilled += strip_width;
  return layout;
}

/// A block mostly waits for its pivots, so one more block is worth some columns in L2: the fewer blocks, the more.
template <class V>
Layout<V> plan_layout(const Engine& engine, Index n, Index count, bool may_spill) {
  constexpr double worthwhile_spill = 0.45;  // of the columns, for a second block
  Layout<V> layout = layout_for<V>(engine, n, 1);
  while (true) {
    const Layout<V> tighter = layout_for<V>(engine, n, layout.resident + 1);
    const bool would_run = may_spill && count > Index{layout.resident} * engine.multiprocessors() &&
                           tighter.resident * tighter.panel_warps() <= resident_warps<V>;
    if (tighter.spilled * layout.resident > (would_run ? worthwhile_spill * layout.padded : 0)) return layout;
    layout = tighter;
  }
}

/// V is the type in which the matrix is kept and its panels are eliminated. Updates are in double.
template <Method method, class T, class V>
class BlockElimination {
 public:
  using Tile = StripTile<Wide<V>>;
  using Search = BlockSearch<V, strip_width>;

  __device__ BlockElimination(const Elimination<T>& task, const Layout<V>& layout, Index b)
      : task_(task), layout_(layout), b_(b), n_(static_cast<int>(task.a.rows)) {}

  __device__ __forceinline__ void run(typename Search::Shared& search_memory) {
    Search search(&search_memory, layout_.panel_warps());
    read();
    __syncthreads();
    if constexpr (method == Method::gauss_jordan) {
      tally_.norm_a = largest_column_norm();
      tally_.lifted = __syncthreads_and(Lift<Real<V>>::is_needed(tally_.norm_a)) != 0;
      if (tally_.lifted) lift();
    }
    Row rows[1];
    rows[0].position = thread_ < n_ ? thread_ : no_position;
    for (int first = 0; first < n_; first += strip_width) {
      if (first + strip_width >= n_) prefetch_next();
      warp_in_block() < layout_.panel_warps() ? eliminate(rows, first, search) : stand_by(first, search);
      __syncthreads();
      update(first);
      __syncthreads();
    }
    if (thread_ < n_) {
      record_pivot(rows[0]);
    } else if (thread_ < layout_.padded) {
      pivot_rows_[thread_] = positions_[thread_] = static_cast<RowNumber>(thread_);
    }
    __syncthreads();
    if constexpr (method == Method::gauss_jordan) {
      if (tally_.lifted) lift();
      tally_.norm_x = largest_column_norm();
    }
    method == Method::lu&& task_.solves() ? solve() : write();
    tally_.template share_in_block<method>(task_.report);
    tally_.template conclude<method>(task_, b_, thread_, static_cast<int>(blockDim.x));
  }

 private:
  using Row = PanelRow<V, strip_width>;

  /// Columns are adjacent within each strip.
  __device__ V* column(int j) const { return (j < layout_.spilled ? spilled_ : resident_) + j * layout_.pitch(); }

  /// Calls visit(minor, major) for this thread's runs of 16 lines, with adjacent threads adjacent in memory.
  template <class Visit>
  __device__ __forceinline__ void for_each_run(Visit visit) const {
    const int teams = static_cast<int>(blockDim.x) / layout_.padded;
    const int team = thread_ / layout_.padded;
    if (team >= teams) return;
    for (int major = team * strip_width; major < n_; major += teams * strip_width)
      visit(thread_ % layout_.padded, major);
  }

  __device__ __forceinline__ void read() {
    FiniteWatch<Real<T>> watch;
    const bool row_order = task_.a.order == Order::row;
    for_each_run([&](int minor, int major) {
      const T* from = corner_of(task_.a, b_) + major * task_.a.ld + minor;
      const int lines = minor < n_ ? n_ - major : 0;
      Value<T> values[strip_width];
#pragma unroll
      for (int e = 0; e < strip_width; ++e, from += task_.a.ld) values[e] = e < lines ? load(from) : Value<T>(0);
      V* to = row_order ? column(minor) + major : column(major) + minor;
      const int step = row_order ? 1 : layout_.pitch();
#pragma unroll
      for (int e = 0; e < strip_width; ++e) to[e * step] = V(watch.see(values[e]));
    });
    tally_.note_input(watch.all_finite());
  }

  __device__ __forceinline__ void prefetch_next() const {
    constexpr int per_line = 128 / sizeof(T);
    if (layout_.ahead == 0 || b_ + layout_.ahead >= task_.result.count || thread_ >= n_) return;
    const T* line = corner_of(task_.a, b_ + layout_.ahead) + thread_ * task_.a.ld;
    for (int i = 0; i < n_; i += per_line) prefetch_to_l2(line + i);
  }

  /// The inverse has its rows in the order of the pivots and its columns in the opposite permutation.
  __device__ __forceinline__ void write() {
    FiniteWatch<Real<T>> watch;
    const bool row_order = task_.result.order == Order::row;
    for_each_run([&](int minor, int major) {
      if (minor >= n_) return;
      Value<T> values[strip_width];
      const auto source_column = [&](int j) { return column(method == Method::lu ? j : positions_[j]); };
      if (row_order) {
        const V* from = source_column(minor);
#pragma unroll
        for (int e = 0; e < strip_width; ++e) values[e] = Value<T>(from[pivot_rows_[major + e]]);
      } else {
        const int row = pivot_rows_[minor];
#pragma unroll
        for (int e = 0; e < strip_width; ++e) values[e] = Value<T>(source_column(major + e)[row]);
      }
      T* to = corner_of(task_.result, b_) + major * task_.result.ld + minor;
#pragma unroll
      for (int e = 0; e < strip_width; ++e, to += task_.result.ld) {
        if (major + e < n_) store(to, watch.see(values[e]));
      }
    });
    tally_.note_result(watch.all_finite());
  }

  __device__ __forceinline__ Real<V> largest_column_norm() const {
    Real<V> largest = 0;
    for (int first = warp_in_block() * 8; first < n_; first += warps_in_block() * 8) {
      const V* values = column(first + Tile::column(0));
      Real<V> sum = 0;
      for (int tile = 0; tile < n_; tile += strip_width) {
#pragma unroll
        for (int s = 0; s < Tile::rows_per_lane; ++s) sum = add_to_norm(sum, values[tile + Tile::row(s)]);
      }
      largest = max(largest, group_sum<4>(sum));
    }
    return largest;
  }

  __device__ __forceinline__ void lift() const {
#pragma unroll 1
    for (int j = 0; j < n_ && thread_ < n_; ++j) column(j)[thread_] = column(j)[thread_] * Lift<Real<V>>::factor;
    __syncthreads();
  }

  /// Leaves in `multipliers_` what each row adds of each pivot row.
  __device__ __forceinline__ void eliminate(Row (&rows)[1], int first, Search& search) const {
    Row& row = rows[0];
    const int columns = min(strip_width, n_ - first);
    const int pitch = layout_.pitch();
    V* own = column(first) + min(thread_, layout_.padded - 1);  // a thread beyond the padding has no part in the result
#pragma unroll
    for (int j = 0; j < strip_width; ++j) row.entry[j] = own[j * pitch];
    eliminate_panel<method>(rows, first, columns, search);
    if (thread_ >= layout_.padded) return;
    if constexpr (method == Method::gauss_jordan) row.align(columns);
    if (row.is_pivot(first, columns)) pivot_rows_[row.position] = static_cast<RowNumber>(thread_);
    V* multipliers = multipliers_ + (thread_ & -strip_width) + Tile::operand_slot(thread_);
    const bool below = row.position >= first + columns;
#pragma unroll
    for (int k = 0; k < strip_width; ++k) {
      const V value = row.entry[k];
      own[k * pitch] = value;
      multipliers[k * layout_.multiplier_pitch()] = method == Method::gauss_jordan ? value : below ? -value : V(0);
    }
  }

  __device__ __forceinline__ void stand_by(int first, Search& search) const {
#pragma unroll 1
    for (int left = searches_in_panel<method>(min(strip_width, n_ - first)); left > 0; --left) search.stand_by();
  }

  /// Takes the panel's pivot rows out of a strip. LU leaves them there as rows of U; Gauss-Jordan leaves zeros.
  __device__ __forceinline__ Tile take_pivot_rows(V* strip, int first) const {
    int rows[Tile::rows_per_lane];
#pragma unroll
    for (int s = 0; s < Tile::rows_per_lane; ++s)
      rows[s] = first + Tile::row(s) < n_ ? pivot_rows_[first + Tile::row(s)] : no_position;
    const auto place = [&](int s, int h) -> V& { return strip[rows[s] + Tile::column(h) * layout_.pitch()]; };
    Tile taken;
    taken.for_each([&](auto& x, int s, int h) { x = Wide<V>(rows[s] != no_position ? place(s, h) : V(0)); });
    if constexpr (method == Method::lu) {
      const V* panel = column(first);
      taken.template substitute<true, true>(
          [&](int s, int k) { return Wide<V>(panel[rows[s] + k * layout_.pitch()]); });
    }
    taken.for_each([&](auto& x, int s, int h) {
      if (rows[s] != no_position) place(s, h) = method == Method::lu ? V(x) : V(0);
    });
    __syncwarp();
    return taken;
  }

  __device__ __forceinline__ void update(int first) const {
    const int strips = method == Method::lu ? (layout_.padded - first) / strip_width : layout_.padded / strip_width;
    for (int later = 1 + warp_in_block(); later < strips; later += warps_in_block()) {
      const int j = first + later * strip_width;
      V* strip = column(j < layout_.padded ? j : j - layout_.padded);
      const Tile pivot_rows = take_pivot_rows(strip, first);
      Tile next = Tile::load(strip, layout_.pitch());
      for (int tile = 0; tile < n_; tile += strip_width) {
        Tile current = next;
        if (tile + strip_width < n_) next = Tile::load(strip + tile + strip_width, layout_.pitch());
        current.add_product(
            [&](int slot, int k) { return Wide<V>(multipliers_[tile + slot + k * layout_.multiplier_pitch()]); },
            pivot_rows);
        current.store(strip + tile, layout_.pitch());
      }
    }
  }

  __device__ __forceinline__ void record_pivot(const Row& row) {
    positions_[thread_] = static_cast<RowNumber>(row.position);
    tally_.add_pivot(row.signed_pivot(), row.position);
    if (method == Method::lu && !task_.solves()) task_.pivots.vector(b_)[row.position] = row.swapped_with + 1;
  }

  /// Puts the rows of the factors in their places, then gives each warp its own right-hand sides.
  __device__ __forceinline__ void solve() {
    V* lu = column(0);
    for (int first = 0; first < n_; first += strip_width) {
      V values[strip_width];
#pragma unroll
      for (int j = 0; j < strip_width; ++j)
        values[j] = thread_ < n_ ? lu[thread_ + (first + j) * layout_.pitch()] : V(0);
      __syncthreads();
#pragma unroll
      for (int j = 0; j < strip_width; ++j) {
        if (thread_ < n_) lu[positions_[thread_] + (first + j) * layout_.pitch()] = values[j];
      }
    }
    __syncthreads();
    ResidentTiles<V> tiles(lu, layout_.pitch(), task_.op);
    const Sides<T> sides{matrix_of(task_.b, b_), matrix_of(task_.result, b_), task_.b.cols};
    auto* scratch = reinterpret_cast<SideRow<V, 1>*>(multipliers_) + warp_in_block() * layout_.padded;
    for (Index side = warp_in_block(); side < sides.columns; side += warps_in_block()) {
      tally_.note_troubles(
          solve_by_rows(Crew{0, 1}, tiles, n_, Sweeps::of(task_.op), pivot_rows_, sides, side, scratch));
    }
  }

  const Elimination<T>& task_;
  const Layout<V>& layout_;
  const Index b_;
  const int n_;
  const int thread_ = static_cast<int>(threadIdx.x);
  V* const multipliers_ = shared_memory<V>();
  V* const spilled_ = layout_.workspace + Index{blockIdx.x} * layout_.spilled * layout_.pitch();
  V* const resident_ = multipliers_ + (strip_width * layout_.multiplier_pitch() - layout_.spilled * layout_.pitch());
  RowNumber* const pivot_rows_ = reinterpret_cast<RowNumber*>(multipliers_ + layout_.shared_values());
  RowNumber* const positions_ = pivot_rows_ + layout_.padded;
  Tally<V> tally_;
};

template <Method method, class T, class V>
__global__ void __launch_bounds__(resident_warps<V>* warp_size, 1)
    block_kernel(const __grid_constant__ Elimination<T> task, const __grid_constant__ Layout<V> layout) {
  using Worker = BlockElimination<method, T, V>;
  __shared__ typename Worker::Search::Shared search_memory;
  for (Index b = blockIdx.x; b < task.result.count; b += gridDim.x) {
    Worker(task, layout, b).run(search_memory);
    __syncthreads();
  }
}

}  // namespace

template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_in_block(Engine& engine, const Elimination<T>& task) {
  using V = Value<Arithmetic>;
  Layout<V> layout = plan_layout<V>(engine, task.a.rows, task.result.count, !task.solves());
  const int threads =
      warp_size * std::clamp(resident_warps<V> / layout.resident, layout.panel_warps(), layout.padded / strip_width);
  const Index wave = Index{layout.resident} * engine.multiprocessors();
  const Index blocks = layout.spilled > 0 ? std::min(task.result.count, wave) : task.result.count;
  const auto workspace =
      layout.spilled > 0 ? engine.allocate<V>(blocks * layout.spilled * layout.pitch()) : Buffer<V>();
  layout.workspace = workspace.get();
  layout.ahead = static_cast<int>(wave);
  launch(engine, block_kernel<method, T, V>, {blocks, threads, layout.shared_bytes()}, task, layout);
}

SHOAL_INSTANTIATE_FACTOR(eliminate_in_block);
SHOAL_INSTANTIATE_INVERT(eliminate_in_block);

}  // namespace shoal::cuda
