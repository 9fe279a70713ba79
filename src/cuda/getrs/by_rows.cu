// The kernel for a few right-hand sides: each group of lanes streams one matrix's factors, a tile at a time.
#include <bit>

#include "core/instantiate.hpp"
#include "cuda/getrs/row_sweeps.cuh"

namespace shoal::cuda {
namespace {

/// Copies tiles from global memory, as they lie there, into one buffer. A matrix of one tile is copied once.
template <class T>
class StreamedTiles {
 public:
  using V = Value<T>;

  __device__ StreamedTiles(const MatrixBatch<const T>& batch, Index b, LaneGroup group, V* buffer)
      : matrix_(corner_of(batch, b)),
        ld_(batch.ld),
        n_(static_cast<int>(batch.rows)),
        row_order_(batch.order == Order::row),
        group_(group),
        buffer_(buffer) {
    if (is_one_tile()) start_copy(0, 0, TilePart::whole);
  }

  __device__ TileRef<V> fetch(int row, int col, TilePart part) {
    if (!is_one_tile()) {
      __syncwarp();
      start_copy(row, col, part);
    }
    await_copies();
    __syncwarp();
    return {buffer_, row_order_ ? pitch() : 1, row_order_ ? 1 : pitch()};
  }

 private:
  __device__ bool is_one_tile() const { return n_ <= group_.size; }
  __device__ int pitch() const { return group_.size + 1; }

  __device__ void start_copy(int row, int col, TilePart part) {
    const int minor = (row_order_ ? col : row) + group_.lane;
    const int major = row_order_ ? row : col;
    const int lines = minor < n_ ? min(group_.size, n_ - major) : 0;
    const bool from_diagonal = part == (row_order_ ? TilePart::lower : TilePart::upper);
    const int first = from_diagonal ? group_.lane : 0;
    const int last = part == TilePart::whole || from_diagonal ? lines : min(lines, group_.lane + 1);
    const T* from = matrix_ + major * ld_ + minor;
    for (int base = 0; base < group_.size; base += 4) {
#pragma unroll
      for (int line = base; line < base + 4; ++line, from += ld_) {
        if (line >= first && line < last) copy_async<sizeof(V)>(buffer_ + line * pitch() + group_.lane, from);
      }
    }
    commit_copies();
  }

  const T* matrix_;
  Index ld_;
  int n_;
  bool row_order_;
  LaneGroup group_;
  V* buffer_;
};

struct Plan {
  int group_size;
  int groups;     ///< in a block
  int side_rows;  ///< n, rounded up to keep what follows aligned
  Index columns;  ///< for one group
  Index parts;    ///< groups for one matrix
};

template <class T, int width>
__global__ void __launch_bounds__(128, sizeof(T) * width <= 16 ? 8 : 5)
    by_rows_kernel(const Substitution<T> task, const Plan plan) {
  using V = Value<T>;
  const int n = static_cast<int>(task.m.rows);
  const LaneGroup group{static_cast<int>(threadIdx.x) & (plan.group_size - 1), plan.group_size};
  const int slot = static_cast<int>(threadIdx.x) >> (__ffs(plan.group_size) - 1);
  const Index item = Index{blockIdx.x} * plan.groups + slot;
  const bool live = item < task.x.count * plan.parts;
  if (!__any_sync(whole_warp, live)) return;
  Index b = live ? item : 0;
  Index first = 0;
  if (plan.parts > 1) {
    first = b % plan.parts * plan.columns;
    b /= plan.parts;
  }

  auto* scratch = shared_memory<SideRow<V, width>>();
  auto* buffers = reinterpret_cast<V*>(scratch + plan.groups * plan.side_rows);
  const int buffer_size = group.size * (group.size + 1);
  int* positions = reinterpret_cast<int*>(buffers + plan.groups * buffer_size) + slot * plan.side_rows;
  StreamedTiles<T> tiles(task.m, b, group, buffers + slot * buffer_size);

  bool possible = true;
  if (task.sweeps.interchange != Interchange::none) {
    for (int i = group.lane; i < n; i += group.size) {
      positions[i] =
          task.positions != nullptr ? task.positions[b * n + i] : trace_row(task.pivots.vector(b), n, i, possible);
    }
  }
  const Sides<T> sides{matrix_of(task.b, b), matrix_of(task.x, b), live ? task.x.cols : 0};
  std::int32_t troubles = possible ? 0 : trouble::input;
  for (Index column = 0; column < plan.columns; column += width) {
    troubles |=
        solve_by_rows(group, tiles, n, task.sweeps, positions, sides, first + column, scratch + slot * plan.side_rows);
  }
  if (troubles != 0 && live && task.troubles != nullptr) atomicOr(task.troubles + b, troubles);
}

template <class T, int width>
void launch_by_rows(Engine& engine, const Substitution<T>& task) {
  constexpr Index most_columns_per_group = 64;
  const auto n = static_cast<int>(task.m.rows);
  const int group_size = std::clamp(static_cast<int>(std::bit_ceil(static_cast<unsigned>(n))), 4, warp_size);
  const int threads = n > warp_size ? 32 : 128;
  const Index columns = std::min(round_up(task.x.cols, width), most_columns_per_group);
  const Plan plan{group_size, threads / group_size, static_cast<int>(round_up(n, 4)), columns,
                  ceil_div(task.x.cols, columns)};
  const std::size_t bytes_per_group =
      plan.side_rows * (width * sizeof(T) + sizeof(int)) + group_size * (group_size + 1) * sizeof(T);
  launch(engine, by_rows_kernel<T, width>,
         {ceil_div(task.x.count * plan.parts, plan.groups), threads, plan.groups * bytes_per_group}, task, plan);
}

}  // namespace

template <Scalar T>
void substitute_by_rows(Engine& engine, const Substitution<T>& task) {
  return task.x.cols == 1 ? launch_by_rows<T, 1>(engine, task) : launch_by_rows<T, 4>(engine, task);
}

#define DECLARE(T) void substitute_by_rows(Engine&, const Substitution<T>&)
SHOAL_INSTANTIATE(DECLARE);

}  // namespace shoal::cuda
