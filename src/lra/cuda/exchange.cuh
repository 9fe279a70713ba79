// Warp shuffles for every type that a factor may have.
#pragma once

#include <cstring>

#include "cuda/common/lanes.cuh"

namespace shoal::cuda {

/// Applies `move` to each double in `value`.
template <class V, class Move>
__device__ __forceinline__ V move_doubles(V value, Move move) {
  constexpr std::size_t part_bytes = sizeof(double);
  double parts[sizeof(V) / part_bytes];
  std::memcpy(parts, &value, sizeof(V));
  for (double& part : parts) part = move(part);
  std::memcpy(&value, parts, sizeof(V));
  return value;
}

template <class V>
__device__ __forceinline__ V value_of_lane(V value, int lane) {
  return move_doubles(value, [lane](double part) { return shuffle(part, lane); });
}

/// Adds the value of lane `lane ^ distance`.
template <class V>
__device__ __forceinline__ V add_across(V value, int distance) {
  return value + move_doubles(value, [distance](double part) { return shuffle_xor(part, distance); });
}

}  // namespace shoal::cuda
