// Chooses the kernels for inverse, getrf and solve.
#include "core/instantiate.hpp"
#include "core/scalar.hpp"
#include "cuda/getrs/getrs.hpp"
#include "cuda/lu/elimination.hpp"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace {

constexpr Index most_fused_right_hand_sides = 4;
constexpr Index bytes_that_stay_in_l2 = Index{24} << 20;

/// Above this, too few blocks share a multiprocessor to hide the substitution, and a second pass over memory costs
/// less.
template <Scalar T>
constexpr Index largest_fused = sizeof(T) == 16  ? 48
                                : sizeof(T) == 8 ? 80
                                                 : 112;

/// Above this, the part of the matrices that shared memory has no room for outgrows L2 in a large batch.
template <Scalar T>
constexpr Index largest_resident = sizeof(T) == 16  ? 144
                                   : sizeof(T) == 8 ? 208
                                                    : largest_in_block;

template <Method method, Scalar Arithmetic, Scalar T>
void eliminate(Engine& engine, const Elimination<T>& task) {
  const Index n = task.a.rows;
  // A thread takes twice as long over its matrix as a group of lanes, which shows until the GPU is full.
  const bool few = task.result.count < Index{128} * engine.multiprocessors();
  if (n <= (few ? 3 : largest_in_thread<Arithmetic>)) return eliminate_in_thread<method, Arithmetic>(engine, task);
  if (n <= largest_in_registers<method, Arithmetic>) return eliminate_in_registers<method, Arithmetic>(engine, task);
  const bool fits_in_l2 =
      n <= largest_in_block && task.result.count <= bytes_that_stay_in_l2 / (n * n * Index{sizeof(Arithmetic)});
  if (n <= largest_resident<Arithmetic> || fits_in_l2) return eliminate_in_block<method, Arithmetic>(engine, task);
  eliminate_by_halves<method, Arithmetic>(engine, task);
}

template <Scalar T>
void solve_in_two_steps(Engine& engine, const SolveProblem<T>& problem) {
  const Index n = problem.a.rows;
  engine.for_each_slice(problem.x.count, n * (n + 1) * static_cast<Index>(sizeof(T)), [&](Index first, Index size) {
    const auto factors = engine.allocate<T>(size * n * n);
    const auto integers = engine.allocate<std::int32_t>(size * (n + 1));
    const auto lu = packed(factors.get(), n, n, size, Order::row);
    const auto pivots = packed_vectors(integers.get(), n, size);
    std::int32_t* factor_info = integers.get() + size * n;
    eliminate<Method::lu, T, T>(engine, {problem.a.slice(first, size), lu, {factor_info}, pivots});
    solve_from_factors<T>(
        engine,
        {problem.op, lu, pivots, problem.b.slice(first, size), problem.x.slice(first, size), problem.info + first},
        factor_info);
  });
}

}  // namespace

template <Scalar T>
void run(Engine& engine, const InverseProblem<T>& problem) {
  Elimination<T> task{problem.a, problem.x, problem.report};
  task.least_rcond = problem.in_double ? unit_roundoff<double> : unit_roundoff<T>;
  if (problem.in_double) return eliminate<Method::gauss_jordan, Wide<T>>(engine, task);
  eliminate<Method::gauss_jordan, T>(engine, task);
}

template <Scalar T>
void run(Engine& engine, const GetrfProblem<T>& problem) {
  eliminate<Method::lu, T, T>(engine, {problem.a, problem.lu, problem.report, problem.pivots});
}

template <Scalar T>
void run(Engine& engine, const SolveProblem<T>& problem) {
  const Index sides = problem.b.cols;
  if (sides == 0 || sides > most_fused_right_hand_sides || problem.a.rows > largest_fused<T>) {
    return solve_in_two_steps(engine, problem);
  }
  eliminate<Method::lu, T, T>(engine, {problem.a, problem.x, {problem.info}, {}, problem.b, problem.op});
}

SHOAL_INSTANTIATE_RUN(InverseProblem);
SHOAL_INSTANTIATE_RUN(GetrfProblem);
SHOAL_INSTANTIATE_RUN(SolveProblem);

}  // namespace shoal::cuda
