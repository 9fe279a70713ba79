// op(A) X = B, from the factors or from A.
#include "core/instantiate.hpp"
#include "cpu/lu.hpp"
#include "cpu/operations.hpp"

namespace shoal::cpu {
namespace {

template <Scalar T>
std::int32_t without_result(Dense<T> x, std::int32_t code) {
  fill(x, not_a_number<Value<T>>());
  return code;
}

/// Returns `info`. The factors come from a finite matrix: if they overflowed, their pivots or the solution show it.
template <Scalar T>
std::int32_t solve_one(Substitution<T>& substitution, const Factors<T>& factors, Op op, Dense<const T> b, Dense<T> x) {
  if (!all_finite(b)) return without_result(x, info::not_finite);
  if (factors.zero_pivot != 0) return without_result(x, factors.zero_pivot);
  copy(b, x);
  substitution.solve(factors, op, x);
  return factors.finite && all_finite(x) ? info::good : info::failed_check;
}

}  // namespace

template <Scalar T>
void run(Engine& engine, const GetrsProblem<T>& problem) {
  const Index n = problem.x.rows;
  engine.parallel_blas(problem.x.count, lu_cost<T>(n, problem.x.cols), [&](Index begin, Index end) {
    Substitution<T> substitution(engine, n);
    for (Index b = begin; b < end; ++b) {
      const Factors<T> factors(dense(problem.lu, b), problem.pivots.vector(b));
      const Dense<T> x = dense(problem.x, b);
      problem.info[b] = all_finite(factors.lu) ? solve_one(substitution, factors, problem.op, dense(problem.b, b), x)
                                               : without_result(x, info::not_finite);
    }
  });
}

template <Scalar T>
void run(Engine& engine, const SolveProblem<T>& problem) {
  const Index n = problem.x.rows;
  engine.parallel_blas(problem.x.count, lu_cost<T>(n, n / 3 + problem.x.cols), [&](Index begin, Index end) {
    Factorization<T> factorization(engine, n);
    Substitution<T> substitution(engine, n);
    for (Index b = begin; b < end; ++b) {
      const Dense<const T> a = dense(problem.a, b);
      const Dense<T> x = dense(problem.x, b);
      const auto load_matrix = [&] { copy(a, factorization.matrix()); };
      load_matrix();
      problem.info[b] = all_finite(factorization.matrix()) ? solve_one(substitution, factorization.factor(load_matrix),
                                                                       problem.op, dense(problem.b, b), x)
                                                           : without_result(x, info::not_finite);
    }
  });
}

SHOAL_INSTANTIATE_RUN(GetrsProblem);
SHOAL_INSTANTIATE_RUN(SolveProblem);

}  // namespace shoal::cpu
