// X = U^-1 L^-1 P, computed so that X A - I is the small residual.
#include "core/exponent.hpp"
#include "core/instantiate.hpp"
#include "core/workspace.hpp"
#include "cpu/blas.hpp"
#include "cpu/lu.hpp"
#include "cpu/operations.hpp"

namespace shoal::cpu {
namespace {

/// The power of two that takes a matrix of this norm away from underflow or overflow. It goes down no further than
/// it must, since that can turn small elements into zeros.
template <class C>
int safe_shift(double norm) {
  constexpr int top = std::numeric_limits<Real<C>>::max_exponent;
  constexpr int headroom = 28;
  const int exponent = exponent_of(norm);
  if (exponent >= top - headroom) return -headroom;
  return exponent < -top / 2 ? -exponent : 0;
}

/// One thread's means to invert matrices of type T in the arithmetic of C.
template <Scalar T, Scalar C>
class Inverter {
 public:
  Inverter(Engine& engine, Index n)
      : n_(n),
        factorization_(engine, n),
        substitution_(engine, n),
        scratch_(allocate_matrices<C>(engine, n, std::max(n, lapack_block), 1)) {}

  void invert(Dense<const T> a, Dense<T> x, const Report<T>& report) {
    Findings findings;
    Determinant<Value<Wide<T>>> determinant;
    double rcond = not_a_number<double>();
    const double norm = load_scaled(a);
    findings.input_finite = is_finite(norm);
    if (findings.input_finite) {
      const Factors<C> factors = factorization_.factor([&] { load_scaled(a); });
      findings.zero_pivot = factors.zero_pivot;
      if (wants_determinant(report)) determinant = factors.determinant();
      determinant.exponent -= static_cast<int>(n_) * shift_;
      rcond = 0;
      if (factors.zero_pivot == 0) {
        const Dense<C> inverse = inverse_from(factors);
        rcond = reciprocal_condition(norm, norm1(inverse));
        copy_scaled(inverse, x);
        findings.ill_conditioned = rcond < unit_roundoff<C>;
        findings.result_finite = factors.finite && all_finite(x);
      }
    }
    *report.info = verdict(findings, n_);
    if (!has_result(*report.info, n_)) fill(x, not_a_number<Value<T>>());
    if (report.rcond != nullptr) *report.rcond = rcond;
    if (wants_determinant(report)) determinant.write(findings, report.sign, report.logabsdet);
  }

 private:
  static constexpr Index lapack_block = 64;
  static constexpr Index largest_solved = is_complex<T> ? 32 : 64;  // above it, getri is faster

  template <class From, class To>
  void copy_scaled(Dense<From> from, Dense<To> to) const {
    if (shift_ == 0) return copy(from, to);
    transform(from, to, [this](Value<From> z) { return static_cast<Value<To>>(scaled(z, shift_)); });
  }

  /// Loads A 2^shift and returns its norm.
  double load_scaled(Dense<const T> a) {
    const Dense<C> matrix = factorization_.matrix();
    copy(a, matrix);
    const double norm = norm1(matrix);
    shift_ = safe_shift<C>(norm);
    if (shift_ == 0) return norm;
    copy_scaled(matrix, matrix);
    return norm1(matrix);
  }

  Dense<C> inverse_from(const Factors<C>& factors) {
    if (factors.tame && n_ > largest_solved) {
      const Dense<C> matrix = factorization_.matrix();
      // It fails only on a zero pivot.
      routine_for<C>(LAPACKE_sgetri_work, LAPACKE_dgetri_work, LAPACKE_cgetri_work, LAPACKE_zgetri_work)(
          LAPACK_COL_MAJOR, blas_int(n_), matrix.data, blas_int(n_), factors.pivots, scratch_.view.data,
          blas_int(n_ * lapack_block));
      return matrix;
    }
    const Dense<C> x = dense(scratch_.view.block(0, 0, n_, n_));
    std::fill_n(x.data, n_ * n_, C(0));
    for (Index k = 0; k < n_; ++k) x.set(k, k, 1);
    substitution_.solve(factors, Op::transpose, x.transposed());
    return x;
  }

  Index n_;
  int shift_ = 0;
  Factorization<C> factorization_;
  Substitution<C> substitution_;
  Matrices<C> scratch_;
};

template <Scalar C, Scalar T>
void invert_in(Engine& engine, const InverseProblem<T>& problem) {
  const Index n = problem.x.rows;
  engine.parallel_blas(problem.x.count, lu_cost<C>(n, n), [&](Index begin, Index end) {
    Inverter<T, C> inverter(engine, n);
    for (Index b = begin; b < end; ++b) {
      inverter.invert(dense(problem.a, b), dense(problem.x, b), problem.report.from(b));
    }
  });
}

}  // namespace

template <Scalar T>
void run(Engine& engine, const InverseProblem<T>& problem) {
  if (problem.in_double) {
    invert_in<Wide<T>>(engine, problem);
  } else {
    invert_in<T>(engine, problem);
  }
}

SHOAL_INSTANTIATE_RUN(InverseProblem);

}  // namespace shoal::cpu
