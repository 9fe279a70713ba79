// Cuts AZ - ZW and Z^H Z - I into square tiles, and deals them to the blocks. Z^H Z is Hermitian, so the tiles below
// its diagonal are left out.
#pragma once

#include "core/eigen.hpp"
#include "cuda/common/accumulator.cuh"

namespace shoal::cuda::eigen {

inline constexpr int multiplying_warps = 8;
inline constexpr int loading_warps = 4;
inline constexpr int depth = 32;
inline constexpr int square = 32;  ///< the side of the parts of a tile of which every warp has a like share

/// The tiles of one matrix: those of the residual by columns, then those of the upper triangle by columns.
struct Tiling {
  int side;
  int down;
  int across;

  Tiling(int order, int pairs, int side)
      : side(side), down(static_cast<int>(ceil_div(order, side))), across(static_cast<int>(ceil_div(pairs, side))) {}

  [[nodiscard]] constexpr int padded_side() const { return (side + square - 1) / square * square; }
  [[nodiscard]] constexpr int residual_tiles() const { return down * across; }
  [[nodiscard]] constexpr int tiles() const { return residual_tiles() + across * (across + 1) / 2; }
};

struct ErrorTile {
  Index number;  ///< in the batch
  Index b;
  EigenSurvey survey;
  bool residual;
  int top;
  int left;
  int rows;
  int cols;

  /// Both factors are then the same columns of Z.
  [[nodiscard]] __device__ bool on_diagonal() const { return !residual && top == left; }
};

/// `depth` terms of a tile's sums. Shared memory has two stages, which the steps take in turns.
template <class V>
struct Stage {
  static constexpr int largest_side = multiplying_warps * Accumulator<V>::rows;
  static constexpr int pitch = depth + 4;  ///< keeps the banks apart
  using Row = V[pitch];

  int side;  ///< padded with zeros
  int step;

  static constexpr std::size_t bytes_for_both(int side) { return 2 * sizeof(ErrorTile) + 4 * side * sizeof(Row); }

  /// One without rows follows the last.
  [[nodiscard]] __device__ ErrorTile& tile() const { return shared_memory<ErrorTile>()[step & 1]; }

  /// Rows of A or of Z^H, or their conjugates.
  [[nodiscard]] __device__ Row* left() const {
    return reinterpret_cast<Row*>(shared_memory<ErrorTile>() + 2) + (step & 1) * 2 * side;
  }

  /// Columns of Z, each followed by its element of W.
  [[nodiscard]] __device__ Row* right() const { return left() + side; }
};

/// Calls visit(tile) for this block's tiles of the matrices that are wanted.
template <Scalar T, class Visit>
__device__ __forceinline__ void for_each_tile(const EigenErrorsProblem<T>& problem, const Tiling& tiling, Visit visit) {
#pragma unroll 1
  for (Index number = blockIdx.x; number < problem.count * tiling.tiles(); number += gridDim.x) {
    const Index b = number / tiling.tiles();
    const EigenSurvey survey = problem.surveys[b];
    if (!survey.wanted) continue;
    const auto index = static_cast<int>(number - b * tiling.tiles());
    const bool residual = index < tiling.residual_tiles();
    int row = residual ? index % tiling.down : index - tiling.residual_tiles();
    int column = residual ? index / tiling.down : 0;
    while (!residual && row > column) row -= ++column;
    const int top = row * tiling.side;
    const int left = column * tiling.side;
    visit(ErrorTile{number, b, survey, residual, top, left,
                    min(tiling.side, (residual ? problem.order() : problem.pairs()) - top),
                    min(tiling.side, problem.pairs() - left)});
  }
}

}  // namespace shoal::cuda::eigen
