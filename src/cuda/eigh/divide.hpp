// Cuppen's divide and conquer. A tridiagonal matrix is padded and torn into 2^k equal leaves; merges then join
// neighbouring blocks. A merge needs only the eigenvalues of its halves and the edge rows of their eigenvectors.
#pragma once

#include "cuda/eigh/stages.hpp"

namespace shoal::cuda::eigen {

inline constexpr int largest_leaf = 16;

/// The state between merges: for each eigenpair of each block, the value and the two end elements of the vector.
struct Blocks {
  Tridiagonals matrices;
  int total_order;  ///< with the padding
  double roundoff;
  double* values;
  double* first;
  double* last;

  /// The element that joins row i - 1 of matrix b to row i.
  [[nodiscard]] constexpr double coupling(Index b, int i) const {
    return i < matrices.order ? matrices.rows[b * matrices.padded + i].above : 0;
  }
};

/// Unless it is null, `vectors` gets the eigenvectors of each leaf, packed in column order.
void solve_leaves(Engine& engine, const Blocks& blocks, int order, double* vectors);

/// Joins pairs of blocks into blocks of this order. Unless it is null, `factors` gets each one's eigenvectors in the
/// basis of those of its halves, packed in row order. The last merge sorts.
void merge(Engine& engine, const Blocks& blocks, int order, double* factors);

}  // namespace shoal::cuda::eigen
