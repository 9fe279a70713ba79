// Substitution through LU factors. With M = LU or its transpose, op(A) X = B is a sweep down the lower triangle of M
// and one up its upper triangle, with the row interchanges before or after them.
#pragma once

#include <cstdint>

#include "cuda/engine.hpp"
#include "shoal/views.hpp"

namespace shoal::cuda {

enum class Interchange { none, before, after };

struct Sweeps {
  bool lower = true;
  bool upper = true;
  bool unit_lower = true;  ///< otherwise the upper triangle has the unit diagonal
  Interchange interchange = Interchange::none;
  bool conjugate = false;  ///< of B and X: A^H x = b is A^T conj(x) = conj(b)

  static constexpr Sweeps of(Op op) {
    const bool plain = op == Op::none;
    return {true, true, plain, plain ? Interchange::before : Interchange::after, op == Op::conjugate_transpose};
  }
};

/// Bits that the kernels raise for a matrix. A zero or non-finite factor always shows in X.
namespace trouble {
inline constexpr std::int32_t input = 1;  ///< a non-finite right-hand side, or an impossible pivot
inline constexpr std::int32_t result = 2;
}  // namespace trouble

template <Scalar T>
struct Substitution {
  MatrixBatch<const T> m;
  MatrixBatch<const T> b;
  MatrixBatch<T> x;  ///< may be b
  Sweeps sweeps;
  std::int32_t* troubles = nullptr;
  VectorBatch<const std::int32_t> pivots = {};
};

inline constexpr int few_right_hand_sides = 4;

/// The largest orders that the kernels take.
inline constexpr int largest_in_tiles = 32;
inline constexpr int largest_by_rows = 1024;
inline constexpr int largest_by_strips = 128;

/// Part of a warp for each matrix.
template <Scalar T>
void substitute_in_tiles(Engine& engine, const Substitution<T>& task);

/// A block for each matrix, with few right-hand sides.
template <Scalar T>
void substitute_by_rows(Engine& engine, const Substitution<T>& task);

/// A warp for each 16 right-hand sides, on the tensor cores.
template <Scalar T>
void substitute_by_strips(Engine& engine, const Substitution<T>& task);

/// The order up to which one kernel does the whole substitution.
Index largest_direct_substitution(Index right_hand_sides, Index count);

/// Any order, by halving. Above largest_direct_substitution, x must be b, with no interchanges or conjugation.
template <Scalar T>
void substitute(Engine& engine, const Substitution<T>& task);

/// Where a recursion cuts n: near the middle, at a multiple of `unit`.
constexpr Index split_point(Index n, Index unit) { return ((n + unit - 1) / unit + 1) / 2 * unit; }

}  // namespace shoal::cuda
