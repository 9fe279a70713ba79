// C = alpha A B + beta C: the choice of a method.
#include "core/instantiate.hpp"
#include "cuda/gemm/methods.hpp"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace {

/// A C in row order becomes C^T = B^T A^T.
template <class T>
GemmProblem<T> in_column_order(GemmProblem<T> p) {
  p.conjugate_a = p.conjugate_a && is_complex<T>;
  p.conjugate_b = p.conjugate_b && is_complex<T>;
  if (p.c.order == Order::column) return p;
  return {p.b.transposed(), p.a.transposed(), p.c.transposed(), p.alpha, p.beta, p.conjugate_b, p.conjugate_a};
}

}  // namespace

template <Scalar T>
void run(Engine& engine, const GemmProblem<T>& problem) {
  if (problem.c.rows == 0 || problem.c.cols == 0 || problem.c.count == 0) return;
  gemm::with_cublas(engine, in_column_order(problem));
}

SHOAL_INSTANTIATE_RUN(GemmProblem);

}  // namespace shoal::cuda
