// Exchanges within groups of adjacent lanes. The whole warp takes part in each.
#pragma once

#include "core/scalar.hpp"
#include "cuda/common/launch.cuh"

namespace shoal::cuda {

__device__ __forceinline__ int lane_in_warp() { return static_cast<int>(threadIdx.x % unsigned{warp_size}); }
__device__ __forceinline__ int warp_in_block() { return static_cast<int>(threadIdx.x / unsigned{warp_size}); }
__device__ __forceinline__ int warps_in_block() { return static_cast<int>(blockDim.x / unsigned{warp_size}); }

/// The value of lane `from` of this lane's group of `width`.
template <class V>
__device__ __forceinline__ V shuffle(V value, int from, int width = warp_size) {
  if constexpr (is_complex<V>) {
    return {shuffle(value.re, from, width), shuffle(value.im, from, width)};
  } else {
    return width == 1 ? value : __shfl_sync(whole_warp, value, from, width);
  }
}

/// The value of lane `lane ^ distance`.
template <class V>
__device__ __forceinline__ V shuffle_xor(V value, int distance) {
  if constexpr (is_complex<V>) {
    return {shuffle_xor(value.re, distance), shuffle_xor(value.im, distance)};
  } else {
    return __shfl_xor_sync(whole_warp, value, distance);
  }
}

template <int width, class V, class Combine>
__device__ __forceinline__ V group_reduce(V value, Combine combine) {
#pragma unroll
  for (int distance = width / 2; distance > 0; distance /= 2) value = combine(value, shuffle_xor(value, distance));
  return value;
}

/// The same for a whole block. Unless its warps number a power of two, the last one counts several times.
template <class V, class Combine>
__device__ __forceinline__ V block_reduce(V value, int warps, Combine combine) {
  __shared__ V of_warp[warp_size];
  value = group_reduce<warp_size>(value, combine);
  __syncthreads();
  if (lane_in_warp() == 0) of_warp[warp_in_block()] = value;
  __syncthreads();
  const int width = 1 << (warp_size - __clz(warps - 1));
  value = of_warp[min(lane_in_warp() & (width - 1), warps - 1)];
#pragma unroll 1
  for (int distance = width / 2; distance > 0; distance /= 2) value = combine(value, shuffle_xor(value, distance));
  return value;
}

template <int width, class V>
__device__ __forceinline__ V group_max(V value) {
  if constexpr (width == warp_size && std::is_integral_v<V>) {
    return __reduce_max_sync(whole_warp, value);
  } else {
    return group_reduce<width>(value, [](V a, V b) { return a > b ? a : b; });
  }
}

template <int width, class V>
__device__ __forceinline__ V group_sum(V value) {
  return group_reduce<width>(value, [](V a, V b) { return a + b; });
}

template <int width>
__device__ __forceinline__ bool group_all(bool vote) {
  const unsigned against = __ballot_sync(whole_warp, !vote) >> (lane_in_warp() & -width);
  return (against & (whole_warp >> (warp_size - width))) == 0;
}

/// Stays zero while every value that it is shown is finite: one multiply-add for each, and no branch.
template <class R>
class FiniteWatch {
 public:
  template <class V>
  __device__ V see(V value) {
    poison_ = std::fma(real_part(value), R(0), poison_);
    if constexpr (is_complex<V>) poison_ = std::fma(value.im, R(0), poison_);
    return value;
  }
  [[nodiscard]] __device__ bool all_finite() const { return poison_ == 0; }

 private:
  R poison_ = 0;
};

}  // namespace shoal::cuda
