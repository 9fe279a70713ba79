// The LU factors of one matrix: how they are made, and what they solve.
#pragma once

#include <cstdint>
#include <functional>

#include "core/verdict.hpp"
#include "cpu/dense.hpp"
#include "cpu/engine.hpp"

namespace shoal::cpu {

/// Factors as LAPACK stores them, in either order.
template <Scalar T>
struct Factors {
  Dense<const T> lu;
  const std::int32_t* pivots;
  std::int32_t zero_pivot = 0;  ///< the first, counting from 1
  bool tame = true;             ///< every other pivot has a reciprocal, so BLAS can use them
  bool finite = true;           ///< the pivots are

  Factors(Dense<const T> lu, const std::int32_t* pivots);

  [[nodiscard]] Determinant<Value<Wide<T>>> determinant() const;
};

/// One thread's means to solve with factors of order n.
template <Scalar T>
class Substitution {
 public:
  Substitution(Engine& engine, Index n);

  /// Overwrites `x` with op(A)^-1 x. No pivot may be zero.
  void solve(const Factors<T>& factors, Op op, Dense<T> x);

 private:
  Buffer<T> rows_;
};

/// One thread's means to factor matrices of order n.
template <Scalar T>
class Factorization {
 public:
  Factorization(Engine& engine, Index n);

  /// Where the caller puts A, in column order, and then finds its factors.
  [[nodiscard]] Dense<T> matrix() const { return dense(packed(matrix_.get(), n_, n_, 1)); }

  /// `reload` puts A back, for the rare matrix that must be factored again.
  Factors<T> factor(const std::function<void()>& reload);

 private:
  Index n_;
  Buffer<T> matrix_;
  Buffer<std::int32_t> pivots_;
};

/// The flops that `factor` and `solve` take, roughly and without overflow.
template <Scalar T>
Index lu_cost(Index n, Index columns) {
  constexpr double overhead = 200;
  const auto size = static_cast<double>(n);
  return static_cast<Index>(std::min(overhead + (is_complex<T> ? 8 : 2) * size * size * columns, 0x1p60));
}

}  // namespace shoal::cpu
