#include "cpu/lu.hpp"

#include "core/instantiate.hpp"
#include "cpu/blas.hpp"
#include "cpu/elimination.hpp"

namespace shoal::cpu {
namespace {

// Above these orders BLAS is faster.
template <class T>
constexpr Index largest_eliminated = is_complex<T> ? 64 : 112;
template <class T>
constexpr Index largest_substituted = is_complex<T> ? 40 : 64;

/// Right-hand sides that stay in registers together.
template <class T>
constexpr int block_width = 4 * Pack<T>::size;

template <class T>
void interchange(Dense<T> x, const std::int32_t* pivots, bool undo) {
  const Index together = x.order == Order::row ? x.cols : 4;  // columns
  for (Index left = 0; left < x.cols; left += together) {
    const Index right = std::min(x.cols, left + together);
    for (Index step = 0; step < x.rows; ++step) {
      const Index k = undo ? x.rows - 1 - step : step;
      T* const row = x.data + k * x.row_step;
      T* const other = x.data + (pivots[k] - 1) * x.row_step;
      for (Index j = left; j < right; ++j) std::swap(row[j * x.col_step], other[j * x.col_step]);
    }
  }
}

/// Solves for up to `width` columns from `left` on, and returns the next column.
template <int width, class T>
Index substitute_block(Dense<const T> t, bool unit_lower, Dense<T> x, Index left, T* rows) {
  const Index used = std::min<Index>(width, x.cols - left);
  for (Index i = 0; i < x.rows; ++i) {
    for (int j = 0; j < width; ++j) store(rows + i * width + j, j < used ? x(i, left + j) : Value<T>(0));
  }
  substitute<width>(t, unit_lower, rows);
  for (Index i = 0; i < x.rows; ++i) {
    for (int j = 0; j < width && j < used; ++j) x.set(i, left + j, load(rows + i * width + j));
  }
  return left + used;
}

template <class T>
void blas_substitute(Dense<const T> t, bool lower, bool unit, Dense<T> x) {
  constexpr Index most_vectors = 2;
  const CBLAS_DIAG diagonal = unit ? CblasUnit : CblasNonUnit;
  if (x.cols <= most_vectors) {
    for (Index j = 0; j < x.cols; ++j) {
      routine_for<T>(cblas_strsv, cblas_dtrsv, cblas_ctrsv, cblas_ztrsv)(
          blas_order(t.order), lower ? CblasLower : CblasUpper, CblasNoTrans, diagonal, blas_int(x.rows), t.data,
          blas_int(t.ld()), x.data + j * x.col_step, blas_int(x.row_step));
    }
    return;
  }
  const bool flipped = t.order != x.order;
  const T one = 1;
  routine_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm)(
      blas_order(x.order), CblasLeft, lower != flipped ? CblasLower : CblasUpper, flipped ? CblasTrans : CblasNoTrans,
      diagonal, blas_int(x.rows), blas_int(x.cols), blas_scalar(one), t.data, blas_int(t.ld()), x.data,
      blas_int(x.ld()));
}

}  // namespace

template <Scalar T>
Factors<T>::Factors(Dense<const T> lu, const std::int32_t* pivots) : lu(lu), pivots(pivots) {
  constexpr Real<T> least = 4 * std::numeric_limits<Real<T>>::min();
  for (Index k = lu.rows - 1; k >= 0; --k) {
    const Real<T> size = pivot_size(lu(k, k));
    if (size >= least && size <= 1 / least) continue;
    if (size == 0) {
      zero_pivot = static_cast<std::int32_t>(k + 1);
    } else {
      tame = false;
      finite = finite && is_finite(lu(k, k));
    }
  }
}

template <Scalar T>
Determinant<Value<Wide<T>>> Factors<T>::determinant() const {
  Determinant<Value<Wide<T>>> product;
  for (Index k = 0; k < lu.rows; ++k) {
    const auto pivot = static_cast<Value<Wide<T>>>(lu(k, k));
    product.multiply(pivot * (pivots[k] == k + 1 ? 1.0 : -1.0));
  }
  return product;
}

template <Scalar T>
Substitution<T>::Substitution(Engine& engine, Index n) : rows_(engine.allocate<T>(n * block_width<T>)) {}

// A^T = U^T L^T P, and A^H x = b is A^T conj(x) = conj(b).
template <Scalar T>
void Substitution<T>::solve(const Factors<T>& factors, Op op, Dense<T> x) {
  const bool plain = op == Op::none;
  const auto conjugate_if_asked = [&] {
    if (is_complex<T> && op == Op::conjugate_transpose) transform(x, x, [](Value<T> z) { return conjugate(z); });
  };
  const Dense<const T> t = plain ? factors.lu : factors.lu.transposed();
  conjugate_if_asked();
  if (plain) interchange(x, factors.pivots, false);
  if (factors.tame && x.rows > largest_substituted<T>) {
    blas_substitute(t, true, plain, x);
    blas_substitute(t, false, !plain, x);
  } else {
    Index left = 0;
    while (x.cols - left > 2 * Pack<T>::size) left = substitute_block<block_width<T>>(t, plain, x, left, rows_.get());
    while (x.cols - left > 1) left = substitute_block<Pack<T>::size>(t, plain, x, left, rows_.get());
    if (left < x.cols) substitute_block<1>(t, plain, x, left, rows_.get());
  }
  if (!plain) interchange(x, factors.pivots, true);
  conjugate_if_asked();
}

template <Scalar T>
Factorization<T>::Factorization(Engine& engine, Index n)
    : n_(n), matrix_(engine.allocate<T>(n * n)), pivots_(engine.allocate<std::int32_t>(n)) {}

template <Scalar T>
Factors<T> Factorization<T>::factor(const std::function<void()>& reload) {
  if (n_ > largest_eliminated<T>) {
    // Its status would name a zero pivot, which Factors finds as well.
    routine_for<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work)(
        LAPACK_COL_MAJOR, blas_int(n_), blas_int(n_), matrix_.get(), blas_int(n_), pivots_.get());
    const Factors<T> factors(matrix().read_only(), pivots_.get());
    if (factors.tame) return factors;
    reload();
  }
  eliminate(matrix_.get(), n_, pivots_.get());
  return {matrix().read_only(), pivots_.get()};
}

#define SHOAL_FACTORS(T) struct Factors<T>
#define SHOAL_SUBSTITUTION(T) class Substitution<T>
#define SHOAL_FACTORIZATION(T) class Factorization<T>
SHOAL_INSTANTIATE(SHOAL_FACTORS);
SHOAL_INSTANTIATE(SHOAL_SUBSTITUTION);
SHOAL_INSTANTIATE(SHOAL_FACTORIZATION);

}  // namespace shoal::cpu
