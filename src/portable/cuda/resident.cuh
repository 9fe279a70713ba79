// Checks that hold their matrices in shared memory, and so read each only once.
#pragma once

#include "cuda/common/hardware.cuh"
#include "portable/traverse.hpp"

namespace shoal::cuda {

/// A matrix in shared memory, in column order. Each element has room for its value in double.
template <Scalar T>
class Resident {
 public:
  using V = Value<Wide<T>>;

  /// An odd multiple of 4, which keeps a fragment's elements in different banks.
  static constexpr int pitch_for(int rows) { return (rows + 3) / 4 * 4 | 4; }

  static constexpr Index bytes_for(Index order) { return order * pitch_for(static_cast<int>(order)) * sizeof(V); }

  __device__ Resident(V* memory, int rows) : data_(memory), pitch_(pitch_for(rows)) {}

  [[nodiscard]] __device__ V* after(int columns) const { return data_ + columns * pitch_; }
  [[nodiscard]] __device__ int pitch() const { return pitch_; }
  [[nodiscard]] __device__ V& operator()(int i, int j) const { return data_[i + j * pitch_]; }

  /// The elements as they were read, before they are widened.
  [[nodiscard]] __device__ MatrixRef<const T> as_read() const {
    constexpr int room = sizeof(V) / sizeof(T);
    return {reinterpret_cast<const T*>(data_), room, room * pitch_};
  }

  __device__ __forceinline__ void start_reading(Team team, const MatrixBatch<const T>& source, Index b) const {
    for_each_own(team, source, corner_of(source, b), [](V* to, const T* from) { copy_async<sizeof(T)>(to, from); });
  }

  /// Each member converts what it has read.
  __device__ __forceinline__ void widen(Team team, const MatrixBatch<const T>& source, Index b) const {
    if constexpr (sizeof(V) > sizeof(T)) {
      for_each_own(team, source, corner_of(source, b), [](V* x, const T*) { *x = V(load(reinterpret_cast<T*>(x))); });
    }
  }

 private:
  /// Neighbouring members take 8 elements of a line of the source, so that a transposition meets few bank conflicts.
  template <class Visit>
  __device__ __forceinline__ void for_each_own(Team team, const MatrixBatch<const T>& source, const T* corner,
                                               Visit visit) const {
    constexpr int run = 8;
    const bool by_rows = source.order == Order::row;
    const auto length = static_cast<int>(by_rows ? source.cols : source.rows);
    const auto lines = static_cast<int>(by_rows ? source.rows : source.cols);
    const int along = by_rows ? pitch_ : 1;
    const int first = team.rank & (run - 1);
#pragma unroll 1
    for (int line = team.rank / run; line < lines; line += team.size / run) {
      V* to = data_ + (line * (by_rows ? 1 : pitch_) + first * along);
      const T* from = corner + line * source.ld + first;
#pragma unroll 1
      for (int x = first; x < length; x += 4 * run, to += 4 * run * along, from += 4 * run) {
#pragma unroll
        for (int e = 0; e < 4 * run; e += run) {
          if (x + e < length) visit(to + e * along, from + e);
        }
      }
    }
  }

  V* data_;
  int pitch_;
};

/// Up to this order a team is a warp, and above it a block.
inline constexpr int largest_resident_in_warp = 24;

inline constexpr int warps_in_small_block = 4;

/// How many teams that need so many bytes fit on a multiprocessor.
inline Index resident_teams(const Engine& engine, Index bytes) {
  constexpr Index reserved = 1024;  // for each block
  return engine.shared_memory_per_block() / (bytes + reserved);
}

template <class Work>
__global__ void __launch_bounds__(Work::by_warps ? warps_in_small_block* warp_size : largest_team,
                                  Work::by_warps ? Work::small_blocks : 1)
    resident_kernel(const __grid_constant__ Work work, Index count, int bytes) {
  if constexpr (Work::by_warps) {
    const Index b = Index{blockIdx.x} * warps_in_small_block + warp_in_block();
    if (b < count) work(Team{lane_in_warp(), warp_size}, b, shared_memory<char>() + warp_in_block() * bytes);
  } else {
    const Team block{static_cast<int>(threadIdx.x), static_cast<int>(blockDim.x)};
    __builtin_assume(block.size > warp_size);
    work(block, blockIdx.x, shared_memory<char>());
  }
}

/// Calls work(team, b, memory) on each matrix. Work says whether it goes `by_warps`, and if so how many `small_blocks`
/// must have registers on a multiprocessor. A block gets no more than `useful_warps`, rounded up to a power of two.
template <class Work>
void for_each_resident(Engine& engine, Index count, Index bytes, Index useful_warps, const Work& work) {
  constexpr Index warps_to_hide_latency = 12;
  const Index warps = std::max<Index>(2, std::min(useful_warps, warps_to_hide_latency / resident_teams(engine, bytes)));
  const int threads = Work::by_warps ? warps_in_small_block * warp_size : group_size(warps * warp_size, largest_team);
  const int teams = Work::by_warps ? warps_in_small_block : 1;
  launch(engine, resident_kernel<Work>, {ceil_div(count, teams), threads, static_cast<std::size_t>(teams * bytes)},
         work, count, static_cast<int>(bytes));
}

}  // namespace shoal::cuda
