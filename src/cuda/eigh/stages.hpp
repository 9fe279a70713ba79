// The GPU's eigensolvers, and the stages of the one for larger matrices.
#pragma once

#include "core/eigen.hpp"
#include "core/workspace.hpp"
#include "cuda/engine.hpp"

namespace shoal::cuda::eigen {

/// As measured: beyond these orders the stages are quicker than the single kernel.
template <Scalar T>
inline constexpr int largest_small_order = std::is_same_v<Real<T>, float> ? 32 : (is_complex<T> ? 16 : 24);
template <Scalar T>
inline constexpr int largest_small_order_of_few = std::is_same_v<T, float> ? 24 : 16;

inline constexpr int largest_staged_order = 1024;

/// Householder reduction and QL in one kernel, in the precision of T.
template <Scalar T>
void solve_small(Engine& engine, const EighProblem<T>& problem);

/// Solves scaled copies in Work, packed and in place, by `solve`, whose nonzero info means no convergence.
template <Scalar Work, Scalar T>
void solve_copies(Engine& engine, const EighProblem<T>& problem, void (*solve)(Engine&, const EighProblem<Work>&));

inline constexpr int tile_side = 8;

struct alignas(16) TridiagonalRow {
  double diagonal;
  double above;  ///< joins this row to the one before
};

/// Real tridiagonal matrices, each that of a matrix divided by 2^exponent; zero for a matrix that is flagged.
struct Tridiagonals {
  int order;
  int padded;  ///< to whole tiles: the rows from one matrix to the next
  Index count;
  TridiagonalRow* rows;
  double* size;  ///< the largest element, or 1 for a zero matrix
  int* exponent;
  std::int32_t* info;
};

/// A = Q T Q^H with Q = H_0 H_1 ... and H_k = I - tau_k v_k v_k^H. The v_k are the columns of a padded matrix, stored
/// in tiles, all in column order. Within a tile the rows come as 0, 4, 1, 5, 2, 6, 3, 7, which suits the tensor cores.
/// Tiles above the diagonal are never touched.
template <Scalar T>
struct Reflectors {
  Value<T>* vectors;  ///< null when they are not wanted
  Value<T>* tau;
  int padded;

  [[nodiscard]] constexpr Value<T>* matrix(Index b) const {
    return vectors == nullptr ? nullptr : vectors + b * padded * padded;
  }

  /// Where a matrix has element i of v_k.
  [[nodiscard]] constexpr unsigned place(unsigned i, unsigned k) const {
    constexpr unsigned side = tile_side;
    return (k / side * padded + i / side * side + k % side) * side + i % 4 * 2 + i / 4 % 2;
  }
};

/// Screens and scales the matrices, writes their info, and reduces them to tridiagonal form.
template <Scalar T>
struct Reduction {
  EighProblem<T> problem;
  Tridiagonals result;
  Reflectors<T> reflectors;
};

/// Says whether the matrices fit.
template <Scalar T>
bool reduce_in_registers(Engine& engine, const Reduction<T>& job);

/// The largest order whose vectors fit in this GPU's shared memory, up to largest_staged_order.
template <Scalar T>
int largest_strip_order(const Engine& engine);

template <Scalar T>
void reduce_in_strips(Engine& engine, const Reduction<T>& job);

/// Ascending eigenvalues, and the eigenvectors if they were wanted. Both may be larger than the order: what belongs to
/// the matrix comes first.
struct Spectra {
  Buffer<double> memory;
  VectorBatch<const double> values;
  Matrices<double> vectors;
};

/// By divide and conquer, with a backward error of a few times `roundoff`. It may turn info into no_convergence.
Spectra solve_tridiagonals(Engine& engine, const Tridiagonals& matrices, double roundoff, bool vectors);

/// Writes W and settles info.
template <Scalar T>
void deliver_values(Engine& engine, const EighProblem<T>& problem, VectorBatch<const double> values,
                    const int* exponents);

/// Z = Q X, or NaN where info says so.
template <Scalar T>
void back_transform(Engine& engine, const EighProblem<T>& problem, Reflectors<T> reflectors,
                    MatrixBatch<const double> x);

}  // namespace shoal::cuda::eigen
