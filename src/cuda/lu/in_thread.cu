// Orders up to 3: a thread for each matrix, where lanes that share one would spend all their time on exchanges.
#include <array>

#include "cuda/lu/panel.cuh"
#include "cuda/lu/tally.cuh"

namespace shoal::cuda {
namespace {

constexpr int block_size = 256;

/// The largest sum of moduli over a column's entries, in any order of rows and columns.
template <class V, int n>
__device__ __forceinline__ Real<V> largest_column_norm(const PanelRow<V, n> (&rows)[n]) {
  Real<V> largest = 0;
#pragma unroll
  for (int j = 0; j < n; ++j) {
    Real<V> sum = 0;
#pragma unroll
    for (const auto& row : rows) sum = add_to_norm(sum, row.entry[j]);
    largest = sum > largest ? sum : largest;
  }
  return largest;
}

template <class V, int n>
__device__ __forceinline__ int row_of_pivot(const PanelRow<V, n> (&rows)[n], int k) {
  int found = 0;
#pragma unroll
  for (int i = 1; i < n; ++i) found = rows[i].position == k ? i : found;
  return found;
}

template <Method method, class T, class V, int n>
__global__ void __launch_bounds__(block_size) thread_kernel(const __grid_constant__ Elimination<T> task) {
  constexpr bool inverts = method == Method::gauss_jordan;
  const Index b = Index{blockIdx.x} * block_size + threadIdx.x;
  if (b >= task.result.count) return;
  Tally<V> tally;
  FiniteWatch<Real<T>> input_watch;
  PanelRow<V, n> rows[n];
  const MatrixRef<const T> a = matrix_of(task.a, b);
#pragma unroll
  for (int i = 0; i < n; ++i) {
    rows[i].position = i;
#pragma unroll
    for (int j = 0; j < n; ++j) rows[i].entry[j] = V(input_watch.see(a(i, j)));
  }
  tally.note_input(input_watch.all_finite());
  if constexpr (inverts) tally.norm_a = largest_column_norm(rows);
  tally.lifted = inverts && Lift<Real<V>>::is_needed(tally.norm_a);

  ThreadSearch<V, n> search;
  tally.lift(rows);
  eliminate_panel<method>(rows, 0, n, search);
  tally.lift(rows);

  if constexpr (inverts) tally.norm_x = largest_column_norm(rows);
  FiniteWatch<Real<T>> result_watch;
  const MatrixRef<T> result = matrix_of(task.result, b);
#pragma unroll
  for (const auto& row : rows) {
    const int i = n == 1 ? 0 : row.position;
    tally.add_pivot(row.signed_pivot(), i);
    if constexpr (!inverts) task.pivots.vector(b)[i] = row.swapped_with + 1;
#pragma unroll
    for (int j = 0; j < n; ++j)
      result.set(i, inverts ? row_of_pivot(rows, j) : j, result_watch.see(Value<T>(row.entry[j])));
  }
  tally.note_result(result_watch.all_finite());
  tally.template conclude<method>(task, b, 0, 1);
}

}  // namespace

template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_in_thread(Engine& engine, const Elimination<T>& task) {
  using V = Value<Arithmetic>;
  constexpr std::array kernels{thread_kernel<method, T, V, 1>, thread_kernel<method, T, V, 2>,
                               thread_kernel<method, T, V, largest_in_thread>};
  launch(engine, kernels.at(task.a.rows - 1), {ceil_div(task.result.count, block_size), block_size}, task);
}

SHOAL_INSTANTIATE_FACTOR(eliminate_in_thread);
SHOAL_INSTANTIATE_INVERT(eliminate_in_thread);

}  // namespace shoal::cuda
