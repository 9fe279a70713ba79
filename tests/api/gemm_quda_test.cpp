// QUDA's GEMM case, against Eigen in complex double.
#include <Eigen/Core>

#include "shoal/gemm.hpp"
#include "support/backends.hpp"
#include "support/batch.hpp"
#include "support/zoo.hpp"

namespace shoal::test {
namespace {

constexpr Index n = 64;
constexpr Index count = 20;

Eigen::Map<const Eigen::MatrixXcd> in_eigen(const Matrix& a) { return {a.values.data(), a.rows, a.cols}; }

/// Parts uniform in [0, 1].
std::vector<Matrix> operands(Kind kind, Seed seed) {
  std::vector<Matrix> matrices(count, Matrix(n, n, Number(0.5, 0.5)));
  for (Matrix& a : matrices) a = rounded(a + uniform(n, n, kind, seed++), kind);
  return matrices;
}

double deviation(const Matrix& a, const Matrix& b, const Matrix& c, Number alpha, Number beta, const Matrix& result) {
  const Eigen::MatrixXcd exact =
      alpha * in_eigen(a).transpose().lazyProduct(in_eigen(b).adjoint()) + beta * in_eigen(c);
  return (in_eigen(result) - exact).norm() / exact.norm();
}

SHOAL_TYPED_TEST(Gemm, QudaCase) {
  const Layout layout{.order = Order::row, .padding = 128 - n, .offset = 16};
  const std::vector<Matrix> a = operands(kind_of<T>, 100);
  const std::vector<Matrix> b = operands(kind_of<T>, 200);
  const std::vector<Matrix> c = operands(kind_of<T>, 300);
  GemmOptions<T> options{Op::transpose, Op::conjugate_transpose, 1, -3};
  if constexpr (is_complex<T>) {
    options.alpha = {1, 2};
    options.beta = {-3, 1.5};
  }
  for (const bool shares_b : {false, true}) {
    const Batch<T> left(context, a, layout);
    const Batch<T> right(context, b, layout);
    const Batch<T> result(context, c, layout);
    MatrixBatch<T> right_view = right.view();
    if (shares_b) right_view.stride = 0;
    gemm(context, left.view(), right_view, result.view(), options);
    const std::vector<Matrix> results = result.read();
    for (Index m = 0; m < count; ++m) {
      EXPECT_LT(deviation(a[m], b[shares_b ? 0 : m], c[m], options.alpha, options.beta, results[m]),
                10 * std::numeric_limits<Real<T>>::epsilon());
    }
  }
}

}  // namespace
}  // namespace shoal::test
