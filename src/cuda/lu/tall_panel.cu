#include "cuda/lu/tall_panel.hpp"

#include "core/instantiate.hpp"
#include "core/matrix_ref.hpp"
#include "cuda/lu/panel.cuh"

namespace shoal::cuda {
namespace {

constexpr int most_threads = 256;
constexpr int rows_per_thread = 2;  // halves the reads of the pivot row, which otherwise set the pace
constexpr int rows_per_warp = rows_per_thread * warp_size;
constexpr int rows_per_block = rows_per_thread * most_threads;

template <class T>
using Search = ClusterSearch<Value<T>, tall_panel_width<T>>;

/// A warp's rows of the panel pass through this tile, so that global memory is read and written along rows.
template <class T>
struct WarpTile {
  static constexpr int width = tall_panel_width<T>;
  Value<T> at[rows_per_warp][width + 1];

  /// Calls visit(element of the tile, its address in the matrix, whether it is among the `rows` x `columns` that
  /// exist).
  template <class Visit>
  __device__ __forceinline__ void for_each(T* corner, Index ld, int rows, int columns, Visit visit) {
    constexpr int rows_at_once = warp_size / width;
    const int j = lane_in_warp() % width;
    const int top = lane_in_warp() / width;
    Index offset = top * ld + j;
    if (j >= columns) rows = 0;
#pragma unroll 8
    for (int i = 0; i < rows_per_warp; i += rows_at_once, offset += rows_at_once * ld)
      visit(at[top + i][j], corner + offset, top + i < rows);
  }
};

template <Method method, class T>
__global__ void __launch_bounds__(most_threads, sizeof(T) == 4 ? 2 : 1)
    tall_panel_kernel(const Tableau<T> tableau, int first, int columns, int blocks) {
  using V = Value<T>;
  constexpr int width = tall_panel_width<T>;
  const auto n = static_cast<int>(tableau.a.rows);
  const Index b = blockIdx.x / blocks;
  const auto rank = static_cast<int>(blockIdx.x % blocks);
  auto* search_memory = shared_memory<typename Search<T>::Shared>();
  WarpTile<T>& tile = reinterpret_cast<WarpTile<T>*>(search_memory + 1)[warp_in_block()];
  const int top = (method == Method::lu ? first : 0) + (rank * warps_in_block() + warp_in_block()) * rows_per_warp;
  const auto line = [](int r) { return lane_in_warp() + r * warp_size; };
  T* corner = corner_of(tableau.a, b) + top * tableau.a.ld + first;
  std::int32_t* positions = tableau.positions + b * n;

  tile.for_each(corner, tableau.a.ld, n - top, columns,
                [](V& to, const T* from, bool real) { copy_async<sizeof(V)>(&to, from, real); });
  commit_copies();
  PanelRow<V, width> rows[rows_per_thread];
#pragma unroll
  for (int r = 0; r < rows_per_thread; ++r) {
    const int i = top + line(r);
    rows[r].position = i >= n ? no_position : method == Method::lu || first == 0 ? i : positions[i];
  }
  await_copies();
  Search<T> search(search_memory, blocks, rank);
#pragma unroll
  for (int r = 0; r < rows_per_thread; ++r) {
#pragma unroll
    for (int j = 0; j < width; ++j) rows[r].entry[j] = tile.at[line(r)][j];
  }

  eliminate_panel<method>(rows, first, columns, search);

#pragma unroll
  for (int r = 0; r < rows_per_thread; ++r) {
    PanelRow<V, width>& row = rows[r];
    if constexpr (method == Method::gauss_jordan) row.align(columns);
#pragma unroll
    for (int j = 0; j < width; ++j) tile.at[line(r)][j] = row.entry[j];
    if (top + line(r) < n) positions[top + line(r)] = row.position;
    if (!row.is_pivot(first, columns)) continue;
    store(tableau.signed_pivots + b * n + row.position, row.signed_pivot());
    tableau.pivot_rows[b * n + row.position] = top + line(r);
    if constexpr (method == Method::lu) tableau.pivots.vector(b)[row.position] = row.swapped_with + 1;
  }
  __syncwarp();
  tile.for_each(corner, tableau.a.ld, n - top, columns, [](const V& from, T* to, bool real) {
    if (real) store(to, from);
  });
}

/// Row movers take a patch of 32 rows and 32 columns to a block.
constexpr int patch = 32;
constexpr int patch_threads = 256;
constexpr int patch_warps = patch_threads / warp_size;
constexpr int patch_rows_per_warp = patch / patch_warps;

/// Only the panel's pivot rows and the rows that they displace have to move.
template <class T>
__global__ void __launch_bounds__(patch_threads)
    interchange_kernel(const Tableau<T> tableau, int first, int columns, unsigned patches) {
  const auto n = static_cast<int>(tableau.a.rows);
  const Index b = blockIdx.x / patches;
  const auto j = static_cast<int>(blockIdx.x % patches) * patch + lane_in_warp();
  const MatrixRef<T> a{corner_of(tableau.a, b), tableau.a.ld, 1};
  Value<T> arriving[patch_rows_per_warp];
  Value<T> leaving[patch_rows_per_warp];
  int from[patch_rows_per_warp];
  int to[patch_rows_per_warp];
  const auto row = [&](int e) { return first + warp_in_block() + e * patch_warps; };
#pragma unroll
  for (int e = 0; e < patch_rows_per_warp; ++e) {
    const bool real = row(e) < first + columns && j < n;
    from[e] = real ? tableau.pivot_rows[b * n + row(e)] : row(e);
    to[e] = real ? tableau.positions[b * n + row(e)] : no_position;
  }
#pragma unroll
  for (int e = 0; e < patch_rows_per_warp; ++e) {
    if (from[e] != row(e)) arriving[e] = a(from[e], j);
    if (to[e] >= first + columns) leaving[e] = a(row(e), j);
  }
  __syncthreads();
#pragma unroll
  for (int e = 0; e < patch_rows_per_warp; ++e) {
    if (from[e] != row(e)) a.set(row(e), j, arriving[e]);
    if (to[e] >= first + columns) a.set(to[e], j, leaving[e]);
  }
}

template <class T>
__global__ void __launch_bounds__(patch_threads)
    take_kernel(const Tableau<T> tableau, Index first, Index col, const MatrixBatch<T> taken, uint2 patches) {
  const Index b = blockIdx.x / patches.x / patches.y;
  const Index j = blockIdx.x % patches.x * patch + lane_in_warp();
  const Index top = blockIdx.x / patches.x % patches.y * patch + warp_in_block();
  if (j >= taken.cols) return;
  T* places[patch_rows_per_warp];
  Value<T> values[patch_rows_per_warp];
#pragma unroll
  for (int e = 0; e < patch_rows_per_warp; ++e) {
    const Index k = first + min(top + e * patch_warps, taken.rows - 1);
    places[e] = corner_of(tableau.a, b) + tableau.pivot_rows[b * tableau.a.rows + k] * tableau.a.ld + col + j;
    values[e] = load(places[e]);
  }
#pragma unroll
  for (int e = 0; e < patch_rows_per_warp; ++e) {
    if (top + e * patch_warps >= taken.rows) return;
    matrix_of(taken, b).set(top + e * patch_warps, j, values[e]);
    store(places[e], Value<T>(0));
  }
}

}  // namespace

Index tallest_panel(const Engine& engine) {
  return engine.has_clusters() ? Search<double>::most_blocks * rows_per_block : rows_per_block;
}

template <Method method, Scalar T>
void eliminate_tall_panel(Engine& engine, const Tableau<T>& tableau, Index first, Index columns) {
  const Index n = tableau.a.rows;
  const Index count = tableau.a.count;
  const Index rows = method == Method::lu ? n - first : n;
  int blocks = static_cast<int>(ceil_div(rows, rows_per_block));
  if (blocks > 1) {  // the cluster's barrier is paid for, so idle multiprocessors may as well share the rows
    const Index idle = 3 * engine.multiprocessors() / 4 / count;  // clusters never fill them all
    blocks = std::max<int>(blocks, std::min<Index>({idle, Search<T>::most_blocks, ceil_div(rows, 128)}));
  }
  const auto warps = static_cast<int>(ceil_div(rows, blocks * rows_per_warp));
  const std::size_t bytes = sizeof(typename Search<T>::Shared) + warps * sizeof(WarpTile<T>);
  launch(engine, tall_panel_kernel<method, T>, {count * blocks, warps * warp_size, bytes, blocks}, tableau,
         static_cast<int>(first), static_cast<int>(columns), blocks);
  if constexpr (method == Method::lu) {
    const auto patches = static_cast<unsigned>(ceil_div(n, patch));
    launch(engine, interchange_kernel<T>, {count * patches, patch_threads}, tableau, static_cast<int>(first),
           static_cast<int>(columns), patches);
  }
}

template <Scalar T>
void take_pivot_rows(Engine& engine, const Tableau<T>& tableau, Index first, Index col, MatrixBatch<T> taken) {
  const uint2 patches{static_cast<unsigned>(ceil_div(taken.cols, patch)),
                      static_cast<unsigned>(ceil_div(taken.rows, patch))};
  launch(engine, take_kernel<T>, {taken.count * patches.x * patches.y, patch_threads}, tableau, first, col, taken,
         patches);
}

#define DECLARE_LU(T) void eliminate_tall_panel<Method::lu>(Engine&, const Tableau<T>&, Index, Index)
#define DECLARE_INVERSE(T) void eliminate_tall_panel<Method::gauss_jordan>(Engine&, const Tableau<T>&, Index, Index)
#define DECLARE_TAKE(T) void take_pivot_rows(Engine&, const Tableau<T>&, Index, Index, MatrixBatch<T>)
SHOAL_INSTANTIATE(DECLARE_LU);
SHOAL_INSTANTIATE(DECLARE_INVERSE);
SHOAL_INSTANTIATE(DECLARE_TAKE);

}  // namespace shoal::cuda
