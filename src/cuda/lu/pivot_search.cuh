// Finds the pivot among rows that threads hold, and shows its row to all of them. The choice is LAPACK's: the largest
// |re| + |im|, and of equals the one that stands highest.
#pragma once

#include <climits>

#include "cuda/common/divisor.cuh"
#include "cuda/common/lanes.cuh"

namespace shoal::cuda {

/// The position of a row that cannot be chosen.
inline constexpr int no_position = -1;

template <class R>
struct Candidate {
  R size;
  int position;
};

/// Its size is an odd multiple of 16 bytes, so that those of neighbouring groups lie in different banks.
template <class V, int width>
struct alignas(16) PivotRow {
  V entry[width];
  int position;
  char padding[sizeof(V) * width % 32 == 0 ? 12 : 28];
};

template <int group_size, class R>
__device__ __noinline__ bool breaks_tie(bool tied, Candidate<R> candidate) {
  if constexpr (std::is_same_v<R, double>) {
    const auto low = static_cast<unsigned>(__double2loint(candidate.size));
    tied = low == group_max<group_size>(tied ? low : 0U) && tied;
  }
  return -candidate.position == group_max<group_size>(tied ? -candidate.position : INT_MIN) && tied;
}

/// A bit for each group's best lane. A group without candidates gets its first.
template <int group_size, class R>
__device__ __forceinline__ unsigned best_lanes(Candidate<R> candidate) {
  const int key = candidate.position < 0 ? -1 - lane_in_warp() : leading_bits(candidate.size);
  const bool top = key == group_max<group_size>(key);
  const unsigned tops = __ballot_sync(whole_warp, top);
  if (__popc(tops) == warp_size / group_size) return tops;
  return __ballot_sync(whole_warp, breaks_tie<group_size>(top, candidate));
}

__device__ __forceinline__ bool has_lane(unsigned lanes, int lane) { return ((lanes >> lane) & 1U) != 0; }

// A search has one call: find(candidate, write), where the winner runs write(PivotRow&) and all get the row written.

/// Among the lanes of a group.
template <class V, int width, int group_size>
struct GroupSearch {
  PivotRow<V, width>* row;

  template <class Write>
  __device__ __forceinline__ const PivotRow<V, width>& find(Candidate<Real<V>> candidate, Write write) const {
    const unsigned best = best_lanes<group_size>(candidate);
    __syncwarp();
    if (has_lane(best, lane_in_warp())) write(*row);
    __syncwarp();
    return *row;
  }
};

/// Among the first `warps` warps of a block.
template <class V, int width>
struct BlockSearch {
  static constexpr int barrier = 1;
  static constexpr int most_warps = 16;

  struct Shared {
    PivotRow<V, width> row;
    Candidate<Real<V>> of_warp[most_warps];
  };

  Shared* shared;
  int warps;

  /// Lets the block's best thread write its row, and says whether that thread is in this warp.
  template <class Write>
  __device__ __forceinline__ bool elect(Candidate<Real<V>> candidate, Write write) const {
    const int lane = lane_in_warp();
    const bool best_of_warp = has_lane(best_lanes<warp_size>(candidate), lane);
    if (best_of_warp) shared->of_warp[warp_in_block()] = candidate;
    barrier_sync(barrier, warps * warp_size);
    const auto finalist = lane < warps ? shared->of_warp[lane] : Candidate<Real<V>>{0, no_position};
    const bool best_warp = has_lane(best_lanes<warp_size>(finalist), warp_in_block());
    if (best_warp && best_of_warp) write(shared->row);
    return best_warp;
  }

  template <class Write>
  __device__ __forceinline__ const PivotRow<V, width>& find(Candidate<Real<V>> candidate, Write write) const {
    elect(candidate, write);
    barrier_sync(barrier, warps * warp_size);
    return shared->row;
  }
};

/// Among the blocks of a cluster: each sends its best row to all, and all choose alike.
template <class V, int width>
struct ClusterSearch {
  static constexpr int most_blocks = 8;

  struct Offer {
    PivotRow<V, width> row;
    Candidate<Real<V>> candidate;
  };

  struct Shared {
    typename BlockSearch<V, width>::Shared block;
    Candidate<Real<V>> best;
    Offer offers[2][most_blocks];  ///< a fast block sends the next step's while a slow one still reads this step's
  };

  Shared* shared;
  int blocks;
  int rank;
  int turn = 0;

  template <class Write>
  __device__ __forceinline__ const PivotRow<V, width>& find(Candidate<Real<V>> candidate, Write write) {
    const BlockSearch<V, width> in_block{&shared->block, warps_in_block()};
    const bool best_warp = in_block.elect(candidate, [&](PivotRow<V, width>& row) {
      write(row);
      shared->best = candidate;
    });
    if (blocks == 1) {
      __syncthreads();
      return shared->block.row;
    }
    Offer* offers = shared->offers[turn];
    turn ^= 1;
    if (best_warp) send(offers + rank);
    cluster_sync();
    const int lane = lane_in_warp();
    const auto finalist = lane < blocks ? offers[lane].candidate : Candidate<Real<V>>{0, no_position};
    return offers[__ffs(static_cast<int>(best_lanes<warp_size>(finalist))) - 1].row;
  }

 private:
  __device__ __forceinline__ void send(Offer* slot) const {
    __syncwarp();
    const int lane = lane_in_warp();
    const V entry = shared->block.row.entry[lane % width];
    const Candidate<Real<V>> best = shared->best;
    for (int block = 0; block < blocks; ++block) {
      Offer* remote = in_cluster_block(slot, block);
      if (lane < width) remote->row.entry[lane] = entry;
    }
    if (lane < blocks) {
      Offer* remote = in_cluster_block(slot, lane);
      remote->row.position = best.position;
      remote->candidate = best;
    }
  }
};

}  // namespace shoal::cuda
