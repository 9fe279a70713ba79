// P A = L U.
#include <numeric>

#include "core/instantiate.hpp"
#include "cpu/lu.hpp"
#include "cpu/operations.hpp"

namespace shoal::cpu {
namespace {

template <Scalar T>
void factor_one(Factorization<T>& factorization, Dense<const T> a, Dense<T> lu, std::int32_t* pivots,
                const Report<T>& report) {
  const Index n = a.rows;
  const auto load_matrix = [&] { copy(a, factorization.matrix()); };
  Findings findings{.input_finite = all_finite(a)};
  Determinant<Value<Wide<T>>> determinant;
  if (findings.input_finite) {
    load_matrix();
    const Factors<T> factors = factorization.factor(load_matrix);
    findings.zero_pivot = factors.zero_pivot;
    findings.result_finite = all_finite(factors.lu);
    if (wants_determinant(report)) determinant = factors.determinant();
    copy(factors.lu, lu);
    std::copy_n(factors.pivots, n, pivots);
  } else {
    fill(lu, not_a_number<Value<T>>());
    std::iota(pivots, pivots + n, 1);
  }
  *report.info = verdict(findings, n);
  if (wants_determinant(report)) determinant.write(findings, report.sign, report.logabsdet);
}

}  // namespace

template <Scalar T>
void run(Engine& engine, const GetrfProblem<T>& problem) {
  const Index n = problem.lu.rows;
  engine.parallel_blas(problem.lu.count, lu_cost<T>(n, n / 3), [&](Index begin, Index end) {
    Factorization<T> factorization(engine, n);
    for (Index b = begin; b < end; ++b) {
      factor_one(factorization, dense(problem.a, b), dense(problem.lu, b), problem.pivots.vector(b),
                 problem.report.from(b));
    }
  });
}

SHOAL_INSTANTIATE_RUN(GetrfProblem);

}  // namespace shoal::cpu
