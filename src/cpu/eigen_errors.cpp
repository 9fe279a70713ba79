// |AZ - ZW|_F and |Z^H Z - I|_F by BLAS in double.
#include <algorithm>
#include <span>
#include <vector>

#include "core/instantiate.hpp"
#include "cpu/blas.hpp"
#include "cpu/operations.hpp"

namespace shoal::cpu {
namespace {

template <Scalar W>
double sum_of_squares(const W* x, Index count) {
  const auto* parts = reinterpret_cast<const double*>(x);
  const Index length = (is_complex<W> ? 2 : 1) * count;
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index i = 0; i < length; ++i) sum += parts[i] * parts[i];
  return sum;
}

/// Packed copies in double, used for one matrix after another.
template <Scalar T>
class Meter {
 public:
  Meter(int n, int m) : n_(n), m_(m), a_(Index{n} * n), z_(Index{n} * m), product_(Index{n} * m) {}

  EigenErrors measure(const Eigenpairs<T>& pairs, Index b, int exponent) {
    copy_scaled(Alone{}, pairs.matrix(b), n_, exponent, a_.data());
    const MatrixRef<const T> z = matrix_of(pairs.z, b);
    for (Index j = 0; j < m_; ++j) {
      const double value = scaled(pairs.w.vector(b)[j], -exponent);
      for (Index i = 0; i < n_; ++i) {
        const auto element = static_cast<Value<W>>(z(i, j));
        store(&z_[i + j * n_], element);
        store(&product_[i + j * n_], element * -value);
      }
    }
    const double residual = squared_residual();
    return {residual, squared_departure(), largest_squared_column()};
  }

 private:
  using W = Wide<T>;

  double squared_residual() {
    const W one = 1;
    routine_for<W>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm)(
        CblasColMajor, CblasNoTrans, CblasNoTrans, n_, m_, n_, blas_scalar(one), a_.data(), n_, z_.data(), n_,
        blas_scalar(one), product_.data(), n_);
    return sum_of_squares(product_.data(), std::ssize(product_));
  }

  double squared_departure() {
    routine_for<W>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk)(CblasColMajor, CblasUpper, CblasConjTrans, m_,
                                                                       n_, 1, z_.data(), n_, 0, product_.data(), m_);
    double sum = 0;
    for (Index j = 0; j < m_; ++j) {
      const W* column = &product_[j * m_];
      sum += 2 * sum_of_squares(column, j) + squared_modulus(std::real(column[j]) - 1);
    }
    return sum;
  }

  [[nodiscard]] double largest_squared_column() const {
    double largest = 0;
    for (Index j = 0; j < n_; ++j) largest = std::max(largest, sum_of_squares(&a_[j * n_], n_));
    return largest;
  }

  int n_;
  int m_;
  std::vector<W> a_;
  std::vector<W> z_;
  std::vector<W> product_;
};

}  // namespace

template <Scalar T>
PartialErrors run(Engine& engine, const EigenErrorsProblem<T>& problem) {
  PartialErrors errors{engine.allocate<EigenErrors>(problem.count), 1};
  if (std::ranges::none_of(std::span(problem.surveys, problem.count), &EigenSurvey::wanted)) return errors;
  const Index cost = 3 * problem.a.rows * problem.a.cols * problem.z.cols;
  engine.parallel_blas(problem.count, cost, [&](Index begin, Index end) {
    Meter<T> meter(problem.order(), problem.pairs());
    for (Index b = begin; b < end; ++b) {
      if (problem.surveys[b].wanted) errors.parts[b] = meter.measure(problem, b, problem.surveys[b].exponent);
    }
  });
  return errors;
}

#define SHOAL_DECLARE(T) PartialErrors run(Engine&, const EigenErrorsProblem<T>&)
SHOAL_INSTANTIATE(SHOAL_DECLARE);

}  // namespace shoal::cpu
