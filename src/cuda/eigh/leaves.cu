// The leaves of divide and conquer, by QL.
#include "cuda/eigh/divide.hpp"
#include "cuda/eigh/ql.cuh"

namespace shoal::cuda::eigen {
namespace {

constexpr int lanes = 4;
constexpr int threads = 64;
constexpr int leaves_per_block = threads / lanes;

/// Row i of matrix b, which is row `place` of a leaf. The padding is above every eigenvalue and coupled to nothing.
__device__ BandRow<double> torn_row(const Blocks& blocks, Index b, int i, int place, int order) {
  const Tridiagonals& t = blocks.matrices;
  if (i >= t.order) return {4 * t.size[b], 0};
  const double above = place == 0 ? std::fabs(blocks.coupling(b, i)) : 0;
  const double below = blocks.coupling(b, i + 1);
  return {t.rows[b * t.padded + i].diagonal - above - (place + 1 == order ? std::fabs(below) : 0), below};
}

__global__ void __launch_bounds__(threads, 6) leaves_kernel(Blocks blocks, int order, Index count, double* vectors) {
  __shared__ BandRow<double> bands[leaves_per_block][largest_leaf + 1];
  const Lanes<lanes> group;
  BandRow<double>* band = bands[threadIdx.x / lanes];
  const Index wanted = Index{blockIdx.x} * leaves_per_block + threadIdx.x / lanes;
  const Index leaf = wanted < count ? wanted : count - 1;
  const Index start = leaf * order;
  const Index b = start / blocks.total_order;
  const int top = static_cast<int>(start - b * blocks.total_order);
  for (int i = group.rank; i < order; i += lanes) band[i] = torn_row(blocks, b, top + i, i, order);
  group.sync();

  Rows<double, largest_leaf, lanes> rows;
  rows.set_identity();
  const bool converged = diagonalize<largest_leaf>(group, band, order, blocks.matrices.size[b],
                                                   [&](int j, double c, double s) { rows.rotate(j, c, s); });
  if (wanted >= count) return;
  if (!converged) blocks.matrices.info[b] = info::no_convergence;
  for (int i = group.rank; i < order; i += lanes) blocks.values[start + i] = band[i].diagonal;
  rows.for_each([&](double x, int i, int j) {
    if (i >= order || j >= order) return;
    if (i == 0) blocks.first[start + j] = x;
    if (i + 1 == order) blocks.last[start + j] = x;
    if (vectors != nullptr) vectors[start * order + (j * order + i)] = x;
  });
}

}  // namespace

void solve_leaves(Engine& engine, const Blocks& blocks, int order, double* vectors) {
  const Index count = blocks.matrices.count * (blocks.total_order / order);
  launch(engine, leaves_kernel, {ceil_div(count, leaves_per_block), threads}, blocks, order, count, vectors);
}

}  // namespace shoal::cuda::eigen
