// What the front end asks of a back end for eigh and eigcheck, on the terms of core/problems.hpp, and the rules that
// both back ends follow in answering.
#pragma once

#include <cstdint>

#include "core/hermitian.hpp"
#include "core/verdict.hpp"
#include "shoal/context.hpp"

namespace shoal {

/// `z` may be the very same view as `a`.
template <Scalar T>
struct EighProblem {
  MatrixBatch<const T> a;
  Triangle triangle;
  VectorBatch<Real<T>> w;
  MatrixBatch<T> z;  ///< without columns when only the values are wanted
  std::int32_t* info;
  bool other_precision = false;  ///< the arithmetic is in OtherPrecision<T>

  [[nodiscard]] constexpr int order() const { return static_cast<int>(a.rows); }
  [[nodiscard]] constexpr Index count() const { return w.count; }
  [[nodiscard]] constexpr bool vectors() const { return z.cols > 0; }
  [[nodiscard]] constexpr HermitianRef<T> matrix(Index b) const { return {matrix_of(a, b), triangle}; }

  [[nodiscard]] constexpr EighProblem slice(Index first, Index size) const {
    return {a.slice(first, size), triangle, w.slice(first, size), z.slice(first, size), info + first, other_precision};
  }
};

/// Solves each matrix that is worth_retrying again, in double and by another method. Its info becomes failed_check,
/// until a new check clears it, or no_convergence.
template <Scalar T>
struct EighRetryProblem : EighProblem<T> {
  /// No method helps eigenvalues that overflow or underflow in T.
  [[nodiscard]] SHOAL_PORTABLE bool worth_retrying(Index b) const {
    if (this->info[b] != info::failed_check) return this->info[b] == info::no_convergence;
    const Real<T>* values = this->w.vector(b);
    const Real<T> largest = std::fmax(-values[0], values[this->order() - 1]);
    return !(largest > std::numeric_limits<Real<T>>::max() || largest < std::numeric_limits<Real<T>>::min());
  }
};

/// An eigenvalue of the scaled matrix as the caller gets it.
template <class R>
SHOAL_PORTABLE R unscaled_eigenvalue(double value, int exponent, std::int32_t code) {
  return has_result(code, 0) ? static_cast<R>(PowerOfTwo<double>(exponent)(value)) : not_a_number<R>();
}

/// Writes the results and the info of matrix b from the eigenvalues of its scaled copy, and from its packed vectors
/// unless they are null. `code` is the outcome so far. Unless the values ascend, `order` lists them so that they do.
template <class Group, Scalar T, class R, class Work>
SHOAL_PORTABLE void deliver(const Group& group, const EighProblem<T>& problem, Index b, std::int32_t code, int exponent,
                            const R* values, const Work* vectors, const int* order = nullptr) {
  const auto source = [order](int k) -> Index { return order == nullptr ? k : order[k]; };
  const int n = problem.order();
  for (int i = group.rank; i < n; i += group.size) {
    problem.w.vector(b)[i] = unscaled_eigenvalue<Real<T>>(values[source(i)], exponent, code);
  }
  if (vectors != nullptr) {
    const MatrixRef<T> z = matrix_of(problem.z, b);
    const int height = group.size < 32 ? group.size : 32;
    for (int j = group.rank / height; j < n; j += group.size / height) {
      for (int i = group.rank % height; i < n; i += height) {
        const auto element = static_cast<Value<T>>(load(vectors + i + source(j) * n));
        z.set(i, j, has_result(code, 0) ? element : not_a_number<Value<T>>());
      }
    }
  }
  if (group.rank != 0) return;
  const R extreme = max_or_nan(-values[source(0)], values[source(n - 1)]);
  const auto largest = unscaled_eigenvalue<Real<T>>(extreme, exponent, code);
  problem.info[b] = code == info::good && !is_finite(largest) ? info::failed_check : code;
}

/// How one matrix is to be checked.
struct EigenSurvey {
  int exponent;  ///< A and W are divided by this power of two
  bool exact;    ///< as in Screening
  bool wanted;
  double largest_value;  ///< max|W|, scaled

  /// Far from overflow and underflow, it is enough to scale the sums.
  [[nodiscard]] constexpr bool usable_as_stored() const { return exact && exponent > -300 && exponent < 300; }
};

/// Squares of norms, of the scaled matrices.
struct EigenErrors {
  double residual = 0;   ///< |AZ - ZW|_F^2
  double departure = 0;  ///< |Z^H Z - I|_F^2
  double column = 0;     ///< of the largest column of A

  template <class Group>
  [[nodiscard]] SHOAL_PORTABLE EigenErrors of_all(const Group& group) const {
    return {group.sum(residual), group.sum(departure), group.max(column)};
  }
};

/// m eigenpairs of each of `count` matrices.
template <Scalar T>
struct Eigenpairs {
  MatrixBatch<const T> a;
  Triangle triangle;
  VectorBatch<const Real<T>> w;
  MatrixBatch<const T> z;
  Index count;

  [[nodiscard]] constexpr int order() const { return static_cast<int>(z.rows); }
  [[nodiscard]] constexpr int pairs() const { return static_cast<int>(z.cols); }
  [[nodiscard]] constexpr HermitianRef<T> matrix(Index b) const { return {matrix_of(a, b), triangle}; }

  [[nodiscard]] constexpr Eigenpairs slice(Index first, Index size) const {
    return {a.slice(first, size), triangle, w.slice(first, size), z.slice(first, size), size};
  }
};

/// Measures, in double, the matrices that their surveys want.
template <Scalar T>
struct EigenErrorsProblem : Eigenpairs<T> {
  const EigenSurvey* surveys;
};

/// The answer to that, in parts that the caller adds up.
struct PartialErrors {
  Buffer<EigenErrors> parts;
  int per_matrix;
};

}  // namespace shoal
