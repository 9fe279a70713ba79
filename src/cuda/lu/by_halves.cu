// Large orders: eliminate the left half of the columns, bring the right half up to date by GEMM, and eliminate that.
// Nearly all the work is then in a few large products, and each level of the recursion passes over memory once.
#include "cuda/lu/giant.hpp"
#include "cuda/lu/transfer.cuh"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace {

struct Columns {
  Index first;
  Index size;
};

template <class T>
std::pair<Columns, Columns> halves(Columns whole) {
  const Index cut = split_point(whole.size, tall_panel_width<T>);
  return {{whole.first, cut}, {whole.first + cut, whole.size - cut}};
}

template <class T>
void factor(Engine& engine, const Tableau<T>& tableau, Columns whole) {
  if (whole.size <= tall_panel_width<T>)
    return eliminate_tall_panel<Method::lu>(engine, tableau, whole.first, whole.size);
  const auto [left, right] = halves<T>(whole);
  factor(engine, tableau, left);
  const MatrixBatch<T>& a = tableau.a;
  const Index below = a.rows - right.first;
  const auto u12 = a.block(left.first, right.first, left.size, right.size);
  substitute<T>(engine, {a.block(left.first, left.first, left.size, left.size), u12, u12, {.upper = false}});
  run(engine, GemmProblem<T>{a.block(right.first, left.first, below, left.size), u12,
                             a.block(right.first, right.first, below, right.size), T(-1), T(1)});
  factor(engine, tableau, right);
}

/// Eliminated columns hold their own row operation, which each half then applies to the other.
template <class T>
void invert(Engine& engine, const Tableau<T>& tableau, Columns whole, T* scratch) {
  if (whole.size <= tall_panel_width<T>) {
    return eliminate_tall_panel<Method::gauss_jordan>(engine, tableau, whole.first, whole.size);
  }
  const MatrixBatch<T>& a = tableau.a;
  const auto [left, right] = halves<T>(whole);
  for (const auto& [done, other] : {std::pair(left, right), std::pair(right, left)}) {
    invert(engine, tableau, done, scratch);
    const auto taken = packed(scratch, done.size, other.size, a.count, Order::row);
    take_pivot_rows(engine, tableau, done.first, other.first, taken);
    run(engine, GemmProblem<T>{a.block(0, done.first, a.rows, done.size), taken,
                               a.block(0, other.first, a.rows, other.size), T(1), T(1)});
  }
}

constexpr int conclusion_threads = 256;

template <class R>
__device__ bool is_lifted(const Measure& input) {
  return Lift<R>::is_needed(static_cast<R>(input.norm()));
}

template <class T>
__global__ void lift_kernel(const MatrixBatch<T> a, const Measure* input) {
  if (!is_lifted<Real<T>>(input[blockIdx.x])) return;
  const MatrixRef<T> lines{a.matrix(blockIdx.x), 1, a.ld};
  for (Index j = 0; j < a.rows; ++j) {
    for (Index i = threadIdx.x; i < a.rows; i += blockDim.x) lines.set(i, j, lines(i, j) * Lift<Real<T>>::factor);
  }
}

template <Method method, class T, class Arithmetic>
__global__ void __launch_bounds__(conclusion_threads)
    conclusion_kernel(const Elimination<T> task, const Arithmetic* signed_pivots, const Measure* input,
                      const Measure* result) {
  using V = Value<Arithmetic>;
  const Index b = blockIdx.x;
  const auto n = static_cast<int>(task.a.rows);
  const auto thread = static_cast<int>(threadIdx.x);
  Tally<V> tally;
  tally.lifted = method == Method::gauss_jordan && is_lifted<Real<V>>(input[b]);
  for (int k = thread; k < n; k += conclusion_threads) tally.add_pivot(load(signed_pivots + b * n + k), k);
  tally.note_input(input[b].not_finite == 0);
  tally.note_result(result[b].not_finite == 0);
  tally.norm_a = static_cast<Real<V>>(input[b].norm());
  tally.norm_x = static_cast<Real<V>>(result[b].norm());
  tally.template share_in_block<method>(task.report);
  tally.template conclude<method>(task, b, thread, conclusion_threads);
}

template <Method method, class Arithmetic, class T>
void eliminate_slice(Engine& engine, const Elimination<T>& task) {
  constexpr bool inverts = method == Method::gauss_jordan;
  const Index n = task.a.rows;
  const Index count = task.result.count;
  const bool giant = n > tallest_panel(engine);
  const Order order = giant ? Order::column : Order::row;
  const Index ld = round_up(n, 8);
  // Factors need no copy back, nor its check: an overflow anywhere in them reaches a later pivot.
  const bool in_result = !inverts && task.result.order == order && task.result.pointers == nullptr;

  const auto matrices = engine.allocate<Arithmetic>(in_result ? 0 : count * n * ld);
  const auto signed_pivots = engine.allocate<Arithmetic>(count * n);
  const auto tables = engine.allocate<std::int32_t>(2 * count * n);
  const auto measures = engine.allocate<Measure>(2 * count);
  Measure* of_result = measures.get() + count;
  check(cudaMemsetAsync(measures.get(), 0, 2 * count * sizeof(Measure), engine.stream()), "cudaMemsetAsync");
  Tableau<Arithmetic> tableau{{matrices.get(), n, n, count, order, ld, n * ld},
                              signed_pivots.get(),
                              tables.get(),
                              tables.get() + count * n,
                              task.pivots};
  if constexpr (!inverts) {
    if (in_result) tableau.a = task.result;
  }
  transfer(engine, task.a, tableau.a, measures.get());

  if constexpr (!inverts) {
    giant ? factor_giants(engine, tableau) : factor(engine, tableau, {0, n});
    if (!in_result) transfer<Arithmetic>(engine, tableau.a, task.result, of_result);
  } else {
    const auto lift = [&](MatrixBatch<Arithmetic> batch) {
      launch(engine, lift_kernel<Arithmetic>, {count, conclusion_threads}, batch, measures.get());
    };
    const auto scratch = engine.allocate<Arithmetic>(count * (giant ? n * n : ceil_div(n * n, 4)));
    const auto x = giant ? packed(scratch.get(), n, n, count) : tableau.a;
    lift(tableau.a);
    giant ? invert_giants(engine, tableau, x) : invert(engine, tableau, {0, n}, scratch.get());
    lift(x);
    transfer<Arithmetic>(engine, x, task.result, of_result,
                         giant ? Unscrambling{} : Unscrambling{tableau.pivot_rows, tableau.positions});
  }
  launch(engine, conclusion_kernel<method, T, Arithmetic>, {count, conclusion_threads}, task, signed_pivots.get(),
         measures.get(), of_result);
}

}  // namespace

template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_by_halves(Engine& engine, const Elimination<T>& task) {
  const Index n = task.a.rows;
  const Index elements = n > tallest_panel(engine) ? 2 * n * n : n * n * 4 / 3;
  engine.for_each_slice(
      task.result.count, elements * static_cast<Index>(sizeof(Arithmetic)),
      [&](Index first, Index size) { eliminate_slice<method, Arithmetic>(engine, task.slice(first, size)); });
}

SHOAL_INSTANTIATE_FACTOR(eliminate_by_halves);
SHOAL_INSTANTIATE_INVERT(eliminate_by_halves);

}  // namespace shoal::cuda
