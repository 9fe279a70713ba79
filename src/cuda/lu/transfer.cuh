// Copies large matrices between any storage orders and precisions, and measures them on the way.
#pragma once

#include "core/matrix_ref.hpp"
#include "cuda/lu/tally.cuh"

namespace shoal::cuda {

/// Of one matrix. It starts as zeros.
struct Measure {
  unsigned long long norm_bits;  ///< of the weighted 1-norm, a double: such bits order as the values do
  int not_finite;

  [[nodiscard]] __device__ double norm() const { return __longlong_as_double(static_cast<long long>(norm_bits)); }
};

/// With these tables, of n entries for each matrix, to(i, j) = from(pivot_rows[i], positions[j]).
struct Unscrambling {
  const std::int32_t* pivot_rows = nullptr;
  const std::int32_t* positions = nullptr;
};

inline constexpr int transfer_warps = 8;

/// A block walks down 32 columns.
template <class From, class To>
__global__ void __launch_bounds__(transfer_warps* warp_size)
    transfer_kernel(const MatrixBatch<const From> from, const MatrixBatch<To> to, const Unscrambling tables,
                    Measure* measures, unsigned strips) {
  using V = Value<std::conditional_t<(sizeof(From) > sizeof(To)), From, To>>;
  constexpr int passes = warp_size / transfer_warps;
  __shared__ V tile[warp_size][warp_size + 1];
  __shared__ double sums[transfer_warps][warp_size];
  const auto n = static_cast<int>(to.rows);
  const Index b = blockIdx.x / strips;
  const int first = static_cast<int>(blockIdx.x % strips) * warp_size;
  const int lane = lane_in_warp();
  const auto major = [](int pass) { return warp_in_block() + pass * transfer_warps; };

  // Columns are permuted on the side where that keeps whole lines together.
  const bool scrambled = tables.positions != nullptr;
  const bool gather_columns = scrambled && to.order == Order::row;
  const auto source_row = [&](int i) { return scrambled ? tables.pivot_rows[b * n + i] : i; };
  const auto source_column = [&](int j) { return gather_columns ? tables.positions[b * n + j] : j; };
  const auto target_column = [&](int j) { return scrambled && !gather_columns ? tables.pivot_rows[b * n + j] : j; };

  V values[passes];
  const auto read = [&](int top) {
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      const int i = top + (from.order == Order::row ? major(pass) : lane);
      const int j = first + (from.order == Order::row ? lane : major(pass));
      values[pass] = i < n && j < n ? V(matrix_of(from, b)(source_row(i), source_column(j))) : V(0);
    }
  };
  FiniteWatch<Real<To>> watch;
  double sum = 0;
  read(0);
  for (int top = 0; top < n; top += warp_size) {
#pragma unroll
    for (int pass = 0; pass < passes; ++pass)
      (from.order == Order::row ? tile[major(pass)][lane] : tile[lane][major(pass)]) = values[pass];
    __syncthreads();
    read(top + warp_size);
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      const int i = to.order == Order::row ? major(pass) : lane;
      const int j = to.order == Order::row ? lane : major(pass);
      if (top + i < n && first + j < n)
        matrix_of(to, b).set(top + i, target_column(first + j), watch.see(Value<To>(tile[i][j])));
      sum = add_to_norm(sum, tile[major(pass)][lane]);
    }
    __syncthreads();
  }

  if (!watch.all_finite()) atomicOr(&measures[b].not_finite, 1);
  sums[warp_in_block()][lane] = sum;
  __syncthreads();
  if (warp_in_block() != 0) return;
  for (int warp = 1; warp < transfer_warps; ++warp) sum += sums[warp][lane];
  sum = group_max<warp_size>(sum);
  if (lane == 0) atomicMax(&measures[b].norm_bits, static_cast<unsigned long long>(__double_as_longlong(sum)));
}

template <class From, class To>
void transfer(Engine& engine, MatrixBatch<const From> from, MatrixBatch<To> to, Measure* measures,
              Unscrambling tables = {}) {
  const auto strips = static_cast<unsigned>(ceil_div(to.cols, warp_size));
  launch(engine, transfer_kernel<From, To>, {to.count * strips, transfer_warps * warp_size}, from, to, tables, measures,
         strips);
}

}  // namespace shoal::cuda
