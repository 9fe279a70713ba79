// C = alpha A B + beta C: BLAS, or plain loops where a call to it would cost more than the product.
#include "core/instantiate.hpp"
#include "cpu/blas.hpp"
#include "cpu/dense.hpp"
#include "cpu/operations.hpp"

namespace shoal::cpu {
namespace {

constexpr double most_looped_flops = 300;

template <Scalar T>
void multiply_by_loops(const GemmProblem<T>& problem, Dense<const T> a, Dense<const T> b, Dense<T> c) {
  const Value<T> alpha = load(&problem.alpha);
  const Value<T> beta = load(&problem.beta);
  const bool opposed = problem.conjugate_a != problem.conjugate_b;
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i) {
      Value<T> sum = 0;  // conj(a) conj(b) = conj(a b), and conj(a) b = conj(a conj(b))
      for (Index k = 0; k < a.cols; ++k) sum = multiply_add(a(i, k), opposed ? conjugate(b(k, j)) : b(k, j), sum);
      sum = alpha * (problem.conjugate_a ? conjugate(sum) : sum);
      c.set(i, j, beta == Value<T>(0) ? sum : multiply_add(beta, c(i, j), sum));
    }
  }
}

template <Scalar T>
void multiply_by_blas(const GemmProblem<T>& problem, Dense<const T> a, Dense<const T> b, Dense<T> c) {
  const auto op = [&](Order order, bool conjugated) {
    if (is_complex<T> && conjugated) return order == c.order ? CblasConjNoTrans : CblasConjTrans;
    return order == c.order ? CblasNoTrans : CblasTrans;
  };
  routine_for<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
      blas_order(c.order), op(a.order, problem.conjugate_a), op(b.order, problem.conjugate_b), blas_int(c.rows),
      blas_int(c.cols), blas_int(a.cols), blas_scalar(problem.alpha), a.data, blas_int(a.ld()), b.data,
      blas_int(b.ld()), blas_scalar(problem.beta), c.data, blas_int(c.ld()));
}

}  // namespace

template <Scalar T>
void run(Engine& engine, const GemmProblem<T>& problem) {
  const double flops = (is_complex<T> ? 8.0 : 2.0) * problem.c.rows * problem.c.cols * problem.a.cols;
  const auto multiply = flops <= most_looped_flops ? multiply_by_loops<T> : multiply_by_blas<T>;
  const Index cost = static_cast<Index>(std::min(flops, 0x1p60)) + problem.c.rows * problem.c.cols;
  engine.parallel_blas(problem.c.count, cost, [&](Index begin, Index end) {
    for (Index b = begin; b < end; ++b)
      multiply(problem, dense(problem.a, b), dense(problem.b, b), dense(problem.c, b));
  });
}

SHOAL_INSTANTIATE_RUN(GemmProblem);

}  // namespace shoal::cpu
