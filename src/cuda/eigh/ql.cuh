// The implicit QL algorithm on a small tridiagonal matrix in shared memory. Every lane of a group works out the same
// rotations, and applies them to its own rows of the eigenvectors, which stay in registers.
#pragma once

#include "cuda/eigh/arithmetic.cuh"
#include "cuda/eigh/groups.cuh"

namespace shoal::cuda::eigen {

/// One sweep over the rows whose bits are set in `block`, which are adjacent; none for a group that has finished.
/// Returns those that are still coupled to the next.
template <int capacity, class Group, class R, class Rotate>
__device__ __forceinline__ unsigned ql_sweep(Group group, BandRow<R>* band, unsigned block, R negligible,
                                             Rotate rotate) {
  const int top = block == 0 ? 0 : __ffs(static_cast<int>(block)) - 1;
  QlSweep<R, QuickMath> sweep(band + top, band[top + __popc(block)].diagonal);
  unsigned coupled = 0;
#pragma unroll
  for (int i = capacity - 2; i >= 0; --i) {
    group.sync();
    if ((block >> i & 1U) == 0) continue;
    const BandRow<R> below = sweep.step(band[i]);
    if (group.rank == 0) band[i + 1] = below;
    if (below.off > negligible) coupled |= 2U << i;
    rotate(i, sweep.cosine, sweep.sine);
  }
  group.sync();
  if (block != 0 && group.rank == 0) band[top] = sweep.top();
  if (std::fabs(sweep.top().off) > negligible) coupled |= 1U << top;
  group.sync();
  return coupled & block;
}

/// Leaves the eigenvalues on the diagonal, and says whether they converged. `size` is the largest element of the
/// matrix, and is 1/3 or more, so no square underflows. rotate(i, c, s) gets a constant i.
template <int capacity, class Group, class R, class Rotate>
__device__ __forceinline__ bool diagonalize(Group group, BandRow<R>* band, int n, R size, Rotate rotate) {
  constexpr int most_sweeps = 30 * capacity;
  const R negligible = size * std::numeric_limits<R>::epsilon();
  unsigned coupled = 0;
  for (int i = 0; i + 1 < n; ++i) coupled |= std::fabs(band[i].off) > negligible ? 1U << i : 0U;
  for (int sweep = 0; sweep < most_sweeps && __any_sync(whole_warp, coupled != 0); ++sweep) {
    const unsigned first_block = coupled & ~(coupled + (coupled & -coupled));
    coupled = (coupled & ~first_block) | ql_sweep<capacity>(group, band, first_block, negligible, rotate);
  }
  group.sync();
  return coupled == 0;
}

/// Rows rank, rank + lanes, ... of a matrix, in the registers of each of a group's lanes.
template <class V, int capacity, int lanes>
struct Rows {
  static constexpr int count = capacity / lanes;

  V at[count][capacity];

  __device__ static int row(int r) { return r * lanes + lane_in_warp() % lanes; }

  /// Calls visit(element, i, j) for each of this lane's elements.
  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) {
#pragma unroll
    for (int j = 0; j < capacity; ++j) {
#pragma unroll
      for (int r = 0; r < count; ++r) visit(at[r][j], row(r), j);
    }
  }

  __device__ __forceinline__ void set_identity() {
    for_each([](V& x, int i, int j) { x = Real<V>(i == j ? 1 : 0); });
  }

  /// Mixes columns j and j + 1.
  __device__ __forceinline__ void rotate(int j, Real<V> cosine, Real<V> sine) {
#pragma unroll
    for (int r = 0; r < count; ++r) {
      const V left = at[r][j];
      const V right = at[r][j + 1];
      at[r][j] = left * cosine - right * sine;
      at[r][j + 1] = right * cosine + left * sine;
    }
  }
};

}  // namespace shoal::cuda::eigen
