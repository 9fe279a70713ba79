#include "cuda/getrs/permutation.hpp"

#include "core/instantiate.hpp"
#include "cuda/common/lanes.cuh"
#include "cuda/getrs/interchanges.cuh"

namespace shoal::cuda {
namespace {

constexpr int block_size = 256;
constexpr int lines_per_thread = 4;

/// A block traces 256 rows back through the pivots before them, 1024 at a time.
__global__ void tabulate_kernel(VectorBatch<const std::int32_t> pivots, unsigned parts, Interchange when,
                                std::int32_t* table, std::int32_t* troubles) {
  constexpr int at_once = 1024;
  __shared__ __align__(16) int staged[at_once];
  const auto n = static_cast<int>(pivots.size);
  const Index b = blockIdx.x / parts;
  const auto thread = static_cast<int>(threadIdx.x);
  const int top = static_cast<int>(blockIdx.x % parts) * block_size;
  const int i = top + thread;
  bool possible = true;
  int source = checked_pivot(pivots.vector(b), i, n, possible);
  for (int first = top / at_once * at_once; first >= 0; first -= at_once) {
    const int count = min(at_once, top + block_size - first);
    for (int k = thread; k < count; k += block_size)
      staged[k] = checked_pivot(pivots.vector(b), first + k, n, possible);
    __syncthreads();
    source = trace_back(staged, first, count, i, source);
    __syncthreads();
  }
  if (i < n) table[b * n + (when == Interchange::before ? i : source)] = when == Interchange::before ? source : i;
  if (!possible && troubles != nullptr) atomicOr(troubles + b, trouble::input);
}

template <class T>
__global__ void gather_kernel(const Gather<T> task) {
  const MatrixBatch<T>& to = task.to;
  const bool row_order = to.order == Order::row;
  const Index length = row_order ? to.cols : to.rows;
  const Index lines = row_order ? to.rows : to.cols;
  const Index bundles = ceil_div(lines, lines_per_thread);
  const Index item = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  const Index b = item / length / bundles;
  if (b >= to.count) return;
  const Index minor = item % length;
  const Index first = item / length % bundles * lines_per_thread;
  Value<T> values[lines_per_thread];
#pragma unroll
  for (int e = 0; e < lines_per_thread; ++e) {
    const Index major = min(first + e, lines - 1);
    const Index i = row_order ? major : minor;
    values[e] =
        matrix_of(task.from, b)(task.table != nullptr ? task.table[b * to.rows + i] : i, row_order ? minor : major);
  }
  FiniteWatch<Real<T>> watch;
#pragma unroll
  for (int e = 0; e < lines_per_thread; ++e) {
    if (first + e < lines)
      store(corner_of(to, b) + (first + e) * to.ld + minor, conjugate_if(task.conjugate, watch.see(values[e])));
  }
  if (!watch.all_finite()) atomicOr(task.troubles + b, task.trouble);
}

}  // namespace

void tabulate(Engine& engine, VectorBatch<const std::int32_t> pivots, Index count, Interchange when,
              std::int32_t* table, std::int32_t* troubles) {
  const auto parts = static_cast<unsigned>(ceil_div(pivots.size, block_size));
  launch(engine, tabulate_kernel, {count * parts, block_size}, pivots, parts, when, table, troubles);
}

template <Scalar T>
void gather_rows(Engine& engine, const Gather<T>& task) {
  const MatrixBatch<T> by_columns = task.to.order == Order::row ? task.to.transposed() : task.to;
  const Index threads = by_columns.count * by_columns.rows * ceil_div(by_columns.cols, lines_per_thread);
  launch(engine, gather_kernel<T>, {ceil_div(threads, block_size), block_size}, task);
}

#define DECLARE(T) void gather_rows(Engine&, const Gather<T>&)
SHOAL_INSTANTIATE(DECLARE);

}  // namespace shoal::cuda
