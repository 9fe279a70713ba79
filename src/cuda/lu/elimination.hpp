// Elimination with partial pivoting in four size ranges, for the inverse, the factors or a solution.
#pragma once

#include <cstdint>

#include "cuda/engine.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"

namespace shoal::cuda {

/// LU clears the rows below each pivot. Gauss-Jordan clears those above it too, which leaves the inverse.
enum class Method { lu, gauss_jordan };

template <Scalar T>
struct Elimination {
  MatrixBatch<const T> a;
  MatrixBatch<T> result;  ///< the inverse, the factors, or the solution when there is a `b`
  Report<T> report;
  VectorBatch<std::int32_t> pivots = {};
  MatrixBatch<const T> b = {};
  Op op = Op::none;
  double least_rcond = 0;  ///< of an inverse that is not flagged

  [[nodiscard]] constexpr bool solves() const { return b.cols > 0; }

  [[nodiscard]] Elimination slice(Index first, Index size) const {
    return {a.slice(first, size), result.slice(first, size),
            report.from(first),   pivots.slice(first, size),
            b.slice(first, size), op,
            least_rcond};
  }
};

template <Scalar Arithmetic>
inline constexpr int largest_in_thread = sizeof(Arithmetic) == 16 ? 5 : 6;
template <Method method, Scalar Arithmetic>
inline constexpr int largest_in_registers = sizeof(Arithmetic) == 4    ? 64
                                            : sizeof(Arithmetic) == 16 ? 32
                                            : method == Method::lu     ? 48
                                                                       : 40;
inline constexpr Index largest_in_block = 256;

// In each of these, `Arithmetic` is T, or Wide<T> for an inverse.

/// A thread for each matrix, where lanes that shared one would spend their time on exchanges.
template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_in_thread(Engine& engine, const Elimination<T>& task);

/// Part of a warp for each matrix, with whole rows in each lane's registers.
template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_in_registers(Engine& engine, const Elimination<T>& task);

/// A thread block for each matrix, which stays in shared memory as far as it fits. To solve, all must.
template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_in_block(Engine& engine, const Elimination<T>& task);

/// Halves the columns down to narrow panels, with GEMM for the updates. It does not solve.
template <Method method, Scalar Arithmetic, Scalar T>
void eliminate_by_halves(Engine& engine, const Elimination<T>& task);

}  // namespace shoal::cuda

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a function's name
/// Explicit instantiations of one of the above, for every type.
#define SHOAL_INSTANTIATE_METHOD(eliminate, method)                                                       \
  template void eliminate<method, float>(Engine&, const Elimination<float>&);                             \
  template void eliminate<method, double>(Engine&, const Elimination<double>&);                           \
  template void eliminate<method, std::complex<float>>(Engine&, const Elimination<std::complex<float>>&); \
  template void eliminate<method, std::complex<double>>(Engine&, const Elimination<std::complex<double>>&)
#define SHOAL_INSTANTIATE_FACTOR(eliminate) SHOAL_INSTANTIATE_METHOD(eliminate, Method::lu)
#define SHOAL_INSTANTIATE_INVERT(eliminate)                                                  \
  SHOAL_INSTANTIATE_METHOD(eliminate, Method::gauss_jordan);                                 \
  template void eliminate<Method::gauss_jordan, double>(Engine&, const Elimination<float>&); \
  template void eliminate<Method::gauss_jordan, std::complex<double>>(Engine&, const Elimination<std::complex<float>>&)
// NOLINTEND(bugprone-macro-parentheses)
