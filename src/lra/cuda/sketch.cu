// The sparse sign sketch in one pass over A. A block keeps a few columns of one group of layers in its registers, a
// row of each layer to a thread, while A's runs stream through its shared memory.
#include "cuda/common/hardware.cuh"
#include "cuda/common/lanes.cuh"
#include "lra/backend.hpp"
#include "lra/instantiate.hpp"

namespace shoal::cuda {
namespace {

using lowrank::SketchProblem;
using lowrank::SketchShape;

constexpr int stages = 3;
constexpr int layers = SketchShape::layers;

/// Columns that make one 32-byte sector of a row.
template <class V>
constexpr int width = 32 / sizeof(V);

/// Between a stage's columns, padded against bank conflicts when A is in row order.
constexpr int pitch = SketchShape::most_height + 4;

/// Starts the copy of one run into a stage, with zeros beyond A. Lanes follow A's contiguous direction.
template <class V>
__device__ __forceinline__ void fetch_run(const SketchProblem<V>& problem, Index run, Index first_col, V* stage) {
  const lowrank::View<const V>& a = problem.a;
  const int height = problem.shape.height;
  const bool by_columns = a.row_step == 1;
  const int thread = static_cast<int>(threadIdx.x);
  int row = by_columns ? thread : thread / width<V>;
  int col = by_columns ? 0 : thread % width<V>;
  const int down = by_columns ? 0 : static_cast<int>(blockDim.x) / width<V>;
  const int across = by_columns ? 1 : 0;
  const auto rows = static_cast<int>(max(Index{0}, min(Index{height}, a.rows - run * height)));
  const auto cols = static_cast<int>(min(Index{width<V>}, a.cols - first_col));
  const V* from = a.data + (run * height + row) * a.row_step + (first_col + col) * a.col_step;
#pragma unroll
  for (int k = 0; k < width<V>; ++k, row += down, col += across, from += down * a.row_step + across * a.col_step) {
    const bool inside = row < rows && col < cols;
    copy_async<sizeof(V)>(&stage[col * pitch + row], inside ? from : a.data, inside);
  }
  commit_copies();
}

template <class V>
__global__ void __launch_bounds__(SketchShape::most_height) sketch_kernel(SketchProblem<V> problem, double entry) {
  const SketchShape shape = problem.shape;
  const auto strips = static_cast<unsigned>(ceil_div(problem.a.cols, width<V>));
  const auto groups = static_cast<unsigned>(shape.groups);
  const auto parts = static_cast<int>(shape.parts);
  const Index first_col = Index{blockIdx.x / groups % strips} * width<V>;
  const int group = static_cast<int>(blockIdx.x % groups);
  const int part = static_cast<int>(blockIdx.x / groups / strips);
  const int r = static_cast<int>(threadIdx.x);
  const auto stage = [](int number) { return shared_memory<V>() + number * width<V> * pitch; };

  V sums[layers][width<V>] = {};
  double squares[width<V>] = {};
  for (int ahead = 0; ahead < stages - 1; ++ahead) fetch_run(problem, part + ahead * parts, first_col, stage(ahead));
  int current = 0;
  for (Index run = part; run * shape.height < problem.a.rows; run += parts, current = (current + 1) % stages) {
    await_copies<stages - 2>();
    __syncthreads();
    fetch_run(problem, run + (stages - 1) * parts, first_col, stage((current + stages - 1) % stages));
    if (r >= shape.height) continue;
    const lowrank::RunMixing mixing = problem.mixing(run, group);
    const unsigned signs = mixing.signs(r);
#pragma unroll
    for (int layer = 0; layer < layers; ++layer) {
      const V* from = stage(current) + mixing.source(layer, r, shape.height);
      const double sign = (signs >> layer & 1U) != 0 ? -1 : 1;
#pragma unroll
      for (int col = 0; col < width<V>; ++col) {
        const V x = from[col * pitch];
        sums[layer][col] += x * sign;
        if (layer == 0) squares[col] += squared_modulus(x);
      }
    }
  }
  await_copies();

#pragma unroll
  for (int col = 0; col < width<V>; ++col) {
    if (first_col + col >= problem.a.cols) break;
    const double total = group_sum<warp_size>(squares[col]);
    if (group == 0 && lane_in_warp() == 0) atomicAdd(&problem.squares[first_col + col], total);
    if (r >= shape.height) continue;
    V* to = &problem.y(shape.first_row(part, group) + r, first_col + col);
#pragma unroll
    for (int layer = 0; layer < layers; ++layer) sums[layer][col] = to[layer * shape.height] + sums[layer][col] * entry;
#pragma unroll
    for (int layer = 0; layer < layers; ++layer) to[layer * shape.height] = sums[layer][col];
  }
}

}  // namespace

template <class V>
void run(Engine& engine, const SketchProblem<V>& problem) {
  const Index blocks = ceil_div(problem.a.cols, width<V>) * problem.shape.groups * problem.shape.parts;
  const auto threads = static_cast<int>(round_up(problem.shape.height, warp_size));
  launch(engine, sketch_kernel<V>, {blocks, threads, sizeof(V) * stages * width<V> * pitch}, problem, problem.entry());
}

SHOAL_INSTANTIATE_WORKING(SHOAL_RUN_SKETCH);

}  // namespace shoal::cuda
