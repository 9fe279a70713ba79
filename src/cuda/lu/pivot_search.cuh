// Finds the pivot among rows that threads hold, and shows its row to all of them. The choice is LAPACK's: the largest
// |re| + |im|, and of equals the one that stands highest. Leading bits nearly always decide; only a tie in them is
// looked at in full.
//
// A search has one call, find(candidates, column, write), for the sizes of that entry of each row. The holder of the
// best candidate r runs write(r, PivotRow&), and every thread gets the row that was written. When there is no candidate
// at all, some thread writes all the same.
#pragma once

#include <climits>
#include <cstring>

#include "cuda/common/divisor.cuh"
#include "cuda/common/lanes.cuh"

namespace shoal::cuda {

/// The position of a row that cannot be chosen.
inline constexpr int no_position = -1;

template <class R>
struct Candidate {
  R size;  ///< its sign is ignored
  int position;

  __device__ bool exists() const { return position >= 0; }
};

/// Its size is an odd multiple of 16 bytes, so that those of neighbouring groups lie in different banks.
template <class V, int width>
struct alignas(16) PivotRow {
  V entry[width];
  int position;
  char padding[sizeof(V) * width % 32 == 0 ? 12 : 28];

  /// Reads entry j together with its neighbours in 16 bytes, which calls for those entries then share.
  __device__ V operator[](int j) const {
    constexpr int per_piece = 16 / sizeof(V);
    const int4 bits = reinterpret_cast<const int4*>(entry)[j / per_piece];
    V piece[per_piece];
    memcpy(piece, &bits, sizeof(bits));
    return piece[j % per_piece];
  }
};

/// The better of two, by the full rule.
template <class R>
__device__ __forceinline__ Candidate<R> better(Candidate<R> a, Candidate<R> b) {
  if (!a.exists() || !b.exists()) return a.exists() ? a : b;
  const auto a_bits = magnitude_bits(a.size);
  const auto b_bits = magnitude_bits(b.size);
  return a_bits > b_bits || (a_bits == b_bits && a.position < b.position) ? a : b;
}

template <int group_size, class R>
__device__ __noinline__ Candidate<R> best_of_group(Candidate<R> own) {
#pragma unroll
  for (int distance = group_size / 2; distance > 0; distance /= 2) {
    own = better(own, {shuffle_xor(own.size, distance), shuffle_xor(own.position, distance)});
  }
  return own;
}

template <class R, int count>
__device__ __forceinline__ Candidate<R> best_of(const Candidate<R> (&candidates)[count]) {
  Candidate<R> best = candidates[0];
#pragma unroll
  for (int r = 1; r < count; ++r) best = better(best, candidates[r]);
  return best;
}

/// Marks the best candidate of each group of lanes.
template <int group_size, class R, int count>
__device__ __forceinline__ void mark_best(const Candidate<R> (&candidates)[count], bool (&best)[count]) {
  int keys[count];
  int top = INT_MIN;
#pragma unroll
  for (int r = 0; r < count; ++r) {
    keys[r] = candidates[r].exists() ? leading_bits(candidates[r].size) : ~(lane_in_warp() + r * warp_size);
    top = max(top, keys[r]);
  }
  top = group_max<group_size>(top);
  int marked = 0;
#pragma unroll
  for (int r = 0; r < count; ++r) {
    best[r] = keys[r] == top;
    marked += __popc(__ballot_sync(whole_warp, best[r]));
  }
  if (marked == warp_size / group_size) return;
  const Candidate<R> winner = best_of_group<group_size>(best_of(candidates));
#pragma unroll
  for (int r = 0; r < count; ++r) best[r] = winner.exists() ? candidates[r].position == winner.position : best[r];
}

/// Among one thread's own rows.
template <class V, int width>
struct ThreadSearch {
  PivotRow<V, width> row{};

  template <int count, class Write>
  __device__ __forceinline__ const PivotRow<V, width>& find(const Candidate<Real<V>> (&candidates)[count],
                                                            int /*column*/, Write write) {
    const int position = best_of(candidates).position;
#pragma unroll
    for (int r = 0; r < count; ++r) {
      if (r == 0 || candidates[r].position == position) write(r, row);
    }
    return row;
  }
};

/// Among the lanes of a group.
template <class V, int width, int group_size>
struct GroupSearch {
  PivotRow<V, width>* row;

  template <int count, class Write>
  __device__ __forceinline__ const PivotRow<V, width>& find(const Candidate<Real<V>> (&candidates)[count],
                                                            int /*column*/, Write write) const {
    bool best[count];
    mark_best<group_size>(candidates, best);
    __syncwarp();
#pragma unroll
    for (int r = 0; r < count; ++r) {
      if (best[r]) write(r, *row);
    }
    __syncwarp();
    return *row;
  }
};

/// Among the first warps of a block. Latency is all that counts here, so a key carries its holder's number in its last
/// bits: the largest key then names one writer at once, and a tie is found out only after the write. The other warps
/// stand by, since racecheck loses track of a barrier that only part of a block takes.
template <class V, int width>
class BlockSearch {
 public:
  static constexpr int most_warps = 8;

  struct Shared {
    PivotRow<V, width> row;
    alignas(16) int keys[most_warps];
    int last_tied_search;
    Candidate<Real<V>> of_warp[most_warps];
  };

  /// A barrier must come between this and the first search.
  __device__ BlockSearch(Shared* shared, int warps) : shared_(held_in_register(shared)), warps_(warps) {
    if (threadIdx.x < most_warps) shared_->keys[threadIdx.x] = INT_MIN;
    if (threadIdx.x == 0) shared_->last_tied_search = 0;
  }

  template <int count, class Write>
  __device__ __forceinline__ const PivotRow<V, width>& find(const Candidate<Real<V>> (&candidates)[count],
                                                            int /*column*/, Write write) {
    constexpr int number_bits = most_warps * warp_size * count - 1;
    static_assert((count & (count - 1)) == 0);
    int keys[count];
    int top = INT_MIN;
#pragma unroll
    for (int r = 0; r < count; ++r) {
      const int size = candidates[r].exists() ? leading_bits(candidates[r].size) & ~number_bits : INT_MIN;
      keys[r] = size | (static_cast<int>(threadIdx.x) * count + r);
      top = max(top, keys[r]);
    }
    top = group_max<warp_size>(top);
    if (lane_in_warp() == 0) shared_->keys[warp_in_block()] = top;
    barrier_sync();
#pragma unroll
    for (int warp = 0; warp < most_warps; ++warp) top = max(top, shared_->keys[warp]);

    bool best[count];
    int rival = INT_MIN;
#pragma unroll
    for (int r = 0; r < count; ++r) {
      best[r] = keys[r] == top;
      rival = max(rival, best[r] ? INT_MIN : keys[r]);
    }
    ++searches_;
    if (rival >= max(top & ~number_bits, 0)) atomicMax(&shared_->last_tied_search, searches_);
    for (bool sure = false;; sure = true) {
#pragma unroll
      for (int r = 0; r < count; ++r) {
        if (best[r]) write(r, shared_->row);
      }
      barrier_sync();
      if (shared_->last_tied_search != searches_ || sure) return shared_->row;
      const int position = break_tie(best_of(candidates), shared_, warps_);
#pragma unroll
      for (int r = 0; r < count; ++r) best[r] = candidates[r].position == position;
    }
  }

  /// Takes the barriers of one search.
  __device__ __forceinline__ void stand_by() {
    barrier_sync();
    barrier_sync();
    if (shared_->last_tied_search != ++searches_) return;
    barrier_sync();
    barrier_sync();
  }

 private:
  __device__ __noinline__ static int break_tie(Candidate<Real<V>> best, Shared* shared, int warps) {
    best = best_of_group<warp_size>(best);
    if (lane_in_warp() == 0) shared->of_warp[warp_in_block()] = best;
    barrier_sync();
    for (int warp = 0; warp < warps; ++warp) best = better(best, shared->of_warp[warp]);
    return best.position;
  }

  Shared* shared_;
  int warps_;
  int searches_ = 0;
};

/// Among the blocks of a cluster: each sends its best row to all, and all choose alike.
template <class V, int width>
class ClusterSearch {
 public:
  static constexpr int most_blocks = 8;

  /// A fast block sends the next step's row while a slow one still reads this step's, so steps alternate between two
  /// sets.
  struct Shared {
    typename BlockSearch<V, width>::Shared block;
    PivotRow<V, width> offers[2][most_blocks];
  };

  /// Every thread of the cluster constructs it. It is a barrier too.
  __device__ ClusterSearch(Shared* shared, int blocks, int rank)
      : in_block_(&shared->block, warps_in_block()), shared_(held_in_register(shared)), blocks_(blocks), rank_(rank) {
    __syncwarp();
    blocks > 1 ? cluster_sync() : __syncthreads();
  }

  template <int count, class Write>
  __device__ __forceinline__ const PivotRow<V, width>& find(const Candidate<Real<V>> (&candidates)[count], int column,
                                                            Write write) {
    const PivotRow<V, width>* chosen = &in_block_.find(candidates, column, write);
    if (blocks_ > 1) chosen = best_offer(exchange(*chosen), column);
    return *held_in_register(chosen);
  }

 private:
  __device__ __forceinline__ const PivotRow<V, width>* exchange(const PivotRow<V, width>& own) {
    PivotRow<V, width>* offers = shared_->offers[step_++ % 2];
    const int lane = lane_in_warp();
    if (lane < static_cast<int>(sizeof(own) / sizeof(int4))) {
      const int4 piece = reinterpret_cast<const int4*>(&own)[lane];
#pragma unroll 1
      for (int block = warp_in_block(); block < blocks_; block += warps_in_block()) {
        *in_cluster_block(reinterpret_cast<int4*>(offers + rank_) + lane, block) = piece;
      }
    }
    __syncwarp();
    cluster_sync();
    return offers;
  }

  __device__ __forceinline__ const PivotRow<V, width>* best_offer(const PivotRow<V, width>* offers, int column) const {
    const int lane = lane_in_warp();
    const PivotRow<V, width>& offer = offers[min(lane, blocks_ - 1)];
    const Candidate<Real<V>> finalist[1] = {
        {pivot_size(offer.entry[column]), lane < blocks_ ? offer.position : no_position}};
    bool best[1];
    mark_best<warp_size>(finalist, best);
    return offers + (warp_size - 1 - __clz(static_cast<int>(__ballot_sync(whole_warp, best[0]))));
  }

  BlockSearch<V, width> in_block_;
  Shared* shared_;
  int blocks_;
  int rank_;
  unsigned step_ = 0;
};

}  // namespace shoal::cuda
