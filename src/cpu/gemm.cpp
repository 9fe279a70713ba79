// C = alpha A B + beta C: BLAS, or vector registers for small products, on which BLAS spends more time in its
// set-up, and in a lock that all threads share, than on arithmetic.
#include <algorithm>
#include <array>

#include "core/instantiate.hpp"
#include "cpu/blas.hpp"
#include "cpu/dense.hpp"
#include "cpu/operations.hpp"
#include "cpu/pack.hpp"

namespace shoal::cpu {
namespace {

/// As measured: orders up to 16 in double, and up to 8 in the other types.
template <class T>
constexpr double most_looped_flops = std::is_same_v<T, double> ? 8192 : (is_complex<T> ? 4096 : 1024);

/// What alpha, beta and the conjugation of A make of a sum.
template <Scalar T>
struct Finish {
  Value<T> alpha;
  Value<T> beta;
  bool conjugated;

  void operator()(Value<T> sum, T* place) const {
    const Value<T> term = alpha * (conjugated ? conjugate(sum) : sum);
    store(place, beta == Value<T>(0) ? term : multiply_add(beta, load(place), term));
  }
};

/// `width` columns of C from `left` on, in the rows from `top` that one register holds. A and C are in column order.
template <int width, Scalar T>
void multiply_tile(Dense<const T> a, Dense<const T> b, bool opposed, Finish<T> finish, Dense<T> c, Index top,
                   Index left) {
  std::array<Pack<T>, width> sums{};
  for (Index k = 0; k < a.cols; ++k) {
    for (int j = 0; j < width; ++j) {
      sums[j].add_multiple(a.data + top + k * a.col_step, opposed ? conjugate(b(k, left + j)) : b(k, left + j));
    }
  }
  for (int j = 0; j < width; ++j) {
    std::array<T, Pack<T>::size> column;
    sums[j].write(column.data());
    for (int i = 0; i < Pack<T>::size; ++i) finish(load(&column[i]), c.data + top + i + (left + j) * c.col_step);
  }
}

/// Whole registers of rows go by tiles, and the rest one by one. conj(A) B = conj(A conj(B)).
template <Scalar T>
SHOAL_VECTORISED void multiply_by_loops(const GemmProblem<T>& problem, Dense<const T> a, Dense<const T> b, Dense<T> c) {
  constexpr int width = 4;
  const bool opposed = problem.conjugate_a != problem.conjugate_b;
  const Finish<T> finish{load(&problem.alpha), load(&problem.beta), problem.conjugate_a};
  Index top = 0;
  for (; a.row_step == 1 && top + Pack<T>::size <= c.rows; top += Pack<T>::size) {
    Index left = 0;
    for (; left + width <= c.cols; left += width) multiply_tile<width>(a, b, opposed, finish, c, top, left);
    for (; left < c.cols; ++left) multiply_tile<1>(a, b, opposed, finish, c, top, left);
  }
  for (Index i = top; i < c.rows; ++i) {
    for (Index j = 0; j < c.cols; ++j) {
      Value<T> sum = 0;
      for (Index k = 0; k < a.cols; ++k) sum = multiply_add(a(i, k), opposed ? conjugate(b(k, j)) : b(k, j), sum);
      finish(sum, c.data + i + j * c.col_step);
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
void run(Engine& engine, const GemmProblem<T>& given) {
  const GemmProblem<T> problem = in_column_order(given);
  const double flops = (is_complex<T> ? 8.0 : 2.0) * problem.c.rows * problem.c.cols * problem.a.cols;
  const auto multiply = flops <= most_looped_flops<T> ? multiply_by_loops<T> : multiply_by_blas<T>;
  const Index cost = static_cast<Index>(std::min(flops, 0x1p60)) + problem.c.rows * problem.c.cols;
  engine.parallel_blas(problem.c.count, cost, [&](Index begin, Index end) {
    for (Index b = begin; b < end; ++b)
      multiply(problem, dense(problem.a, b), dense(problem.b, b), dense(problem.c, b));
  });
}

SHOAL_INSTANTIATE_RUN(GemmProblem);

}  // namespace shoal::cpu
