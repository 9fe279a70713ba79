// getrs: interchanges, substitution, and a closer look at the few matrices whose solution came out non-finite.
#include "cuda/getrs/getrs.hpp"

#include "core/instantiate.hpp"
#include "core/matrix_ref.hpp"
#include "core/verdict.hpp"
#include "cuda/common/lanes.cuh"
#include "cuda/common/nan_fill.cuh"
#include "cuda/getrs/interchanges.cuh"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace {

constexpr int block_size = 256;
constexpr Index largest_traced_in_place = 16;

/// Row i goes to positions[i], and row sources[i] comes to i.
struct Permutations {
  std::int32_t* positions;
  std::int32_t* sources;
};

__global__ void permutation_kernel(VectorBatch<const std::int32_t> pivots, Index count, Permutations to,
                                   std::int32_t* troubles) {
  const Index n = pivots.size;
  const Index element = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (element >= count * n) return;
  const Index b = element / n;
  const auto row = static_cast<int>(element % n);
  bool possible = true;
  const int position = trace_row(pivots.vector(b), static_cast<int>(n), row, possible);
  to.positions[element] = position;
  to.sources[b * n + position] = row;
  if (row == 0) troubles[b] = possible ? 0 : trouble::input;
}

/// to(i, :) = from(rows[i], :), or from(i, :) without `rows`. Raises `trouble` for a non-finite element.
template <class T>
__global__ void gather_kernel(MatrixBatch<const T> from, MatrixBatch<T> to, const std::int32_t* rows, bool conjugated,
                              std::int32_t* troubles, std::int32_t trouble) {
  constexpr int lines_per_thread = 4;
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
    values[e] = matrix_of(from, b)(rows != nullptr ? rows[b * to.rows + i] : i, row_order ? minor : major);
  }
  FiniteWatch<Real<T>> watch;
#pragma unroll
  for (int e = 0; e < lines_per_thread; ++e) {
    if (first + e < lines)
      store(to.matrix(b) + (first + e) * to.ld + minor, conjugate_if(conjugated, watch.see(values[e])));
  }
  if (!watch.all_finite()) atomicOr(troubles + b, trouble);
}

template <class T>
void gather(Engine& engine, MatrixBatch<const T> from, MatrixBatch<T> to, const std::int32_t* rows, bool conjugated,
            std::int32_t* troubles, std::int32_t trouble) {
  const bool row_order = to.order == Order::row;
  const Index threads = to.count * (row_order ? to.cols * ceil_div(to.rows, 4) : to.rows * ceil_div(to.cols, 4));
  launch(engine, gather_kernel<T>, {ceil_div(threads, block_size), block_size}, from, to, rows, conjugated, troubles,
         trouble);
}

/// What one warp finds wrong with the factors and pivots of matrix b.
template <class T>
__device__ Findings examine_factors(const GetrsProblem<T>& problem, Index b) {
  const auto n = static_cast<int>(problem.lu.rows);
  const T* lu = problem.lu.matrix(b);
  FiniteWatch<Real<T>> watch;
  int rows_from_zero_pivot = 0;
  bool possible = true;
  for (int i = lane_in_warp(); i < n; i += warp_size) {
#pragma unroll 8
    for (Index j = 0; j < n; ++j) watch.see(load(lu + i + j * problem.lu.ld));
    if (load(lu + i + i * problem.lu.ld) == Value<T>(0)) rows_from_zero_pivot = max(rows_from_zero_pivot, n - i);
  }
  trace_row(problem.pivots.vector(b), n, 0, possible);
  rows_from_zero_pivot = group_max<warp_size>(rows_from_zero_pivot);
  return {possible && __all_sync(whole_warp, watch.all_finite()),
          rows_from_zero_pivot == 0 ? 0 : n + 1 - rows_from_zero_pivot};
}

/// Turns the trouble bits in `info` into its codes. Each warp takes `share` matrices and visits the troubled ones.
template <class T>
__global__ void settle_kernel(const GetrsProblem<T> problem, const std::int32_t* factor_info, int share) {
  const Index first = (Index{blockIdx.x} * warps_in_block() + warp_in_block()) * share;
  const Index own = first + lane_in_warp();
  const bool live = lane_in_warp() < share && own < problem.x.count;
  const std::int32_t own_troubles = live ? problem.info[own] : 0;
  const bool suspect =
      live && (own_troubles != 0 || problem.x.cols == 0 || (factor_info != nullptr && factor_info[own] != 0));
  for (unsigned left = __ballot_sync(whole_warp, suspect); left != 0; left &= left - 1) {
    const int lane = __ffs(static_cast<int>(left)) - 1;
    const Index b = first + lane;
    const std::int32_t troubles = shuffle(own_troubles, lane);
    Findings findings = factor_info == nullptr ? examine_factors(problem, b)
                                               : Findings{factor_info[b] != info::not_finite, max(factor_info[b], 0),
                                                          false, factor_info[b] == info::good};
    findings.input_finite = findings.input_finite && (troubles & trouble::input) == 0;
    findings.result_finite = findings.result_finite && (troubles & trouble::result) == 0;
    const std::int32_t code = verdict(findings, problem.x.rows);
    if (lane_in_warp() == lane) problem.info[b] = code;
    if (!has_result(code, problem.x.rows)) fill_with_nan(problem.x, b, lane_in_warp(), warp_size);
  }
}

/// Substitution by halves needs the right-hand sides in the order of the factors' rows, and in one place.
template <class T>
void substitute_large(Engine& engine, Substitution<T> task, Permutations permutations) {
  const Sweeps sweeps = task.sweeps;
  const MatrixBatch<T> x = task.x;
  const bool before = sweeps.interchange == Interchange::before;
  const bool surely_apart = x.pointers == nullptr && task.b.pointers == nullptr && x.matrix(0) != task.b.matrix(0);
  const bool directly = before && surely_apart;
  const auto workspace = engine.allocate<T>(directly ? 0 : x.rows * x.cols * x.count);
  task.x = directly ? x : packed(workspace.get(), x.rows, x.cols, x.count, x.cols == 1 ? Order::column : x.order);
  gather(engine, task.b, task.x, before ? permutations.sources : nullptr, sweeps.conjugate, task.troubles,
         trouble::input);
  task.b = task.x;
  substitute(engine, task);
  if (directly) return;
  gather<T>(engine, task.x, x, before ? nullptr : permutations.positions, sweeps.conjugate, task.troubles,
            trouble::result);
}

template <class T>
void substitute_slice(Engine& engine, const GetrsProblem<T>& problem) {
  const Index n = problem.x.rows;
  const Index count = problem.x.count;
  const auto m = problem.op == Op::none ? problem.lu : problem.lu.transposed();
  Substitution<T> task{m, problem.b, problem.x, Sweeps::of(problem.op), problem.info, nullptr, problem.pivots};
  if (n <= largest_traced_in_place || problem.x.cols == 0) {
    check(cudaMemsetAsync(problem.info, 0, count * sizeof(std::int32_t), engine.stream()), "cudaMemsetAsync");
    if (problem.x.cols > 0) substitute_by_rows(engine, task);
    return;
  }
  const auto tables = engine.allocate<std::int32_t>(2 * n * count);
  const Permutations permutations{tables.get(), tables.get() + n * count};
  launch(engine, permutation_kernel, {ceil_div(n * count, block_size), block_size}, problem.pivots, count, permutations,
         problem.info);
  task.positions = permutations.positions;
  if (n <= largest_direct_substitution(problem.x.cols, count)) return substitute(engine, task);
  substitute_large(engine, task, permutations);
}

}  // namespace

template <Scalar T>
void solve_from_factors(Engine& engine, const GetrsProblem<T>& problem, const std::int32_t* factor_info) {
  const Index n = problem.x.rows;
  const Index count = problem.x.count;
  const Index copied_columns = n > largest_by_strips ? problem.x.cols : 0;
  const auto bytes_per_matrix = static_cast<Index>(n * (2 * sizeof(std::int32_t) + copied_columns * sizeof(T)));
  engine.activate();
  engine.for_each_slice(count, bytes_per_matrix, [&](Index first, Index size) {
    substitute_slice<T>(engine, {problem.op, problem.lu.slice(first, size), problem.pivots.slice(first, size),
                                 problem.b.slice(first, size), problem.x.slice(first, size), problem.info + first});
  });
  const int share = n > largest_by_strips ? 1 : warp_size;
  launch(engine, settle_kernel<T>, {ceil_div(count, share * block_size / warp_size), block_size}, problem, factor_info,
         share);
}

template <Scalar T>
void run(Engine& engine, const GetrsProblem<T>& problem) {
  solve_from_factors(engine, problem, nullptr);
}

#define DECLARE(T) void solve_from_factors(Engine&, const GetrsProblem<T>&, const std::int32_t*)
SHOAL_INSTANTIATE(DECLARE);
SHOAL_INSTANTIATE_RUN(GetrsProblem);

}  // namespace shoal::cuda
