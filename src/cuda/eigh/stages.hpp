// The GPU's eigensolvers, and the stages of the one for larger matrices.
#pragma once

#include "core/eigen.hpp"
#include "core/workspace.hpp"
#include "cuda/engine.hpp"

namespace shoal::cuda::eigen {

inline constexpr int largest_small_order = 32;
inline constexpr int largest_staged_order = 1024;

/// Householder reduction and QL in one kernel, in the precision of T.
template <Scalar T>
void solve_small(Engine& engine, const EighProblem<T>& problem);

/// Solves scaled copies in Work, packed and in place, by `solve`, whose nonzero info means no convergence.
template <Scalar Work, Scalar T>
void solve_copies(Engine& engine, const EighProblem<T>& problem, void (*solve)(Engine&, const EighProblem<Work>&));

/// Real tridiagonal matrices, each that of a matrix divided by 2^exponent; zero for a matrix that is flagged.
struct Tridiagonals {
  int order;
  Index count;
  double* diagonal;
  double* off;   ///< element i joins rows i and i + 1
  double* size;  ///< the largest element, or 1 for a zero matrix
  int* exponent;
  std::int32_t* info;

  static constexpr int tile = 8;

  /// The elements from one matrix's arrays to the next's.
  [[nodiscard]] constexpr int padded() const { return (order + tile - 1) / tile * tile; }
};

/// A = Q T Q^H with Q = H_0 H_1 ... and H_k = I - tau_k v_k v_k^H. The v_k are the columns of a padded matrix, stored
/// in 8 x 8 tiles, all in column order. Tiles above the diagonal are never touched.
template <Scalar T>
struct Reflectors {
  Value<T>* vectors;  ///< null when they are not wanted
  Value<T>* tau;
  int padded;

  [[nodiscard]] constexpr Value<T>* tile(Index b, int tile_row, int tile_column) const {
    constexpr int side = Tridiagonals::tile;
    return vectors + b * padded * padded + (tile_column * padded + tile_row * side) * side;
  }
};

/// Screens and scales the matrices, writes their info, and reduces them.
template <Scalar T>
void tridiagonalize(Engine& engine, const EighProblem<T>& problem, const Tridiagonals& result,
                    Reflectors<T> reflectors);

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
