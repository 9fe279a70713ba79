// getrs: interchanges, substitution, and a closer look at the few matrices whose solution came out non-finite.
#include "cuda/getrs/getrs.hpp"

#include "core/instantiate.hpp"
#include "core/matrix_ref.hpp"
#include "core/verdict.hpp"
#include "cuda/common/lanes.cuh"
#include "cuda/common/nan_fill.cuh"
#include "cuda/getrs/interchanges.cuh"
#include "cuda/getrs/permutation.hpp"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace {

constexpr int block_size = 256;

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
    checked_pivot(problem.pivots.vector(b), i, n, possible);
  }
  rows_from_zero_pivot = group_max<warp_size>(rows_from_zero_pivot);
  return {__all_sync(whole_warp, possible && watch.all_finite()) != 0,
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
void substitute_large(Engine& engine, Substitution<T> task) {
  const Sweeps sweeps = task.sweeps;
  const MatrixBatch<T> x = task.x;
  const bool before = sweeps.interchange == Interchange::before;
  const bool surely_apart = x.pointers == nullptr && task.b.pointers == nullptr && x.matrix(0) != task.b.matrix(0);
  const bool directly = before && surely_apart;
  const auto table = engine.allocate<std::int32_t>(x.rows * x.count);
  const auto workspace = engine.allocate<T>(directly ? 0 : x.rows * x.cols * x.count);
  task.x = directly ? x : packed(workspace.get(), x.rows, x.cols, x.count, x.cols == 1 ? Order::column : x.order);
  tabulate(engine, task.pivots, x.count, sweeps.interchange, table.get(), task.troubles);
  gather_rows<T>(engine,
                 {task.b, task.x, before ? table.get() : nullptr, sweeps.conjugate, task.troubles, trouble::input});
  task.b = task.x;
  substitute(engine, task);
  if (directly) return;
  gather_rows<T>(engine, {task.x, x, before ? nullptr : table.get(), sweeps.conjugate, task.troubles, trouble::result});
}

}  // namespace

template <Scalar T>
void solve_from_factors(Engine& engine, const GetrsProblem<T>& problem, const std::int32_t* factor_info) {
  const Index n = problem.x.rows;
  const Index count = problem.x.count;
  const auto part = [&](Index first, Index size) -> Substitution<T> {
    const auto lu = problem.lu.slice(first, size);
    return {problem.op == Op::none ? lu : lu.transposed(),
            problem.b.slice(first, size),
            problem.x.slice(first, size),
            Sweeps::of(problem.op),
            problem.info + first,
            problem.pivots.slice(first, size)};
  };
  engine.activate();
  check(cudaMemsetAsync(problem.info, 0, count * sizeof(std::int32_t), engine.stream()), "cudaMemsetAsync");
  if (problem.x.cols > 0 && n <= largest_direct_substitution(problem.x.cols, count)) {
    substitute(engine, part(0, count));
  } else if (problem.x.cols > 0) {
    engine.for_each_slice(count, n * (problem.x.cols + 1) * static_cast<Index>(sizeof(T)),
                          [&](Index first, Index size) { substitute_large(engine, part(first, size)); });
  }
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
