// The kernel for a few right-hand sides: a block streams one matrix's factors, a tile to a warp.
#include "core/instantiate.hpp"
#include "cuda/getrs/row_sweeps.cuh"

namespace shoal::cuda {
namespace {

constexpr int most_warps = 16;
constexpr int tile_pitch = warp_size + 1;
constexpr int tile_size = warp_size * tile_pitch;

/// Copies tiles from global memory, as they lie there, into a warp's buffer.
template <class T>
class StreamedTiles {
 public:
  using V = Value<T>;

  __device__ StreamedTiles(const MatrixBatch<const T>& batch, Index b, V* buffer)
      : matrix_(corner_of(batch, b)),
        ld_(batch.ld),
        n_(static_cast<int>(batch.rows)),
        row_order_(batch.order == Order::row),
        buffer_(buffer) {}

  /// The next fetch must be of this tile.
  __device__ __forceinline__ void prefetch(int row, int col, TilePart part) {
    const int lane = lane_in_warp();
    const int minor = (row_order_ ? col : row) + lane;
    const int major = row_order_ ? row : col;
    const int lines = minor < n_ ? min(warp_size, n_ - major) : 0;
    const bool from_diagonal = part == (row_order_ ? TilePart::lower : TilePart::upper);
    const unsigned in_matrix = lines == warp_size ? ~0U : (1U << lines) - 1;
    const unsigned wanted = in_matrix & (part == TilePart::whole ? ~0U : from_diagonal ? ~0U << lane : ~(~1U << lane));
    const T* from = matrix_ + major * ld_ + minor;
    __syncwarp();
#pragma unroll
    for (int line = 0; line < warp_size; ++line, from += ld_) {
      if ((wanted >> line & 1U) != 0) copy_async<sizeof(V)>(buffer_ + line * tile_pitch + lane, from);
    }
    commit_copies();
    coming_ = true;
  }

  __device__ __forceinline__ TileRef<V> fetch(int row, int col, TilePart part) {
    if (!coming_) prefetch(row, col, part);
    coming_ = false;
    await_copies();
    __syncwarp();
    return {buffer_, row_order_ ? tile_pitch : 1, row_order_ ? 1 : tile_pitch};
  }

 private:
  const T* matrix_;
  Index ld_;
  int n_;
  bool row_order_;
  V* buffer_;
  bool coming_ = false;
};

constexpr int scratch_rows(int n, int warps) {
  return static_cast<int>(round_up(n, 4)) + (warps > 1 ? warps * warp_size : 0);
}

template <class T, int width>
__global__ void __launch_bounds__(most_warps* warp_size) by_rows_kernel(const __grid_constant__ Substitution<T> task) {
  using V = Value<T>;
  const int n = static_cast<int>(task.m.rows);
  const Index b = blockIdx.x;
  const Crew crew{warp_in_block(), warps_in_block()};
  auto* scratch = shared_memory<SideRow<V, width>>();
  auto* buffers = reinterpret_cast<V*>(scratch + scratch_rows(n, crew.warps));
  auto* sources = reinterpret_cast<int*>(buffers + crew.warps * tile_size);
  StreamedTiles<T> tiles(task.m, b, buffers + crew.warp * tile_size);
  if (crew.warps == 1 && task.sweeps.lower) tiles.prefetch(0, 0, TilePart::lower);

  bool possible = true;
  if (task.sweeps.interchange != Interchange::none) {
    possible = tabulate_interchanges(
        task.pivots.vector(b), n, Interchange::before, crew.rank(), crew.size(), [&] { crew.sync(); },
        reinterpret_cast<int*>(scratch), sources);
  }
  const Sides<T> sides{matrix_of(task.b, b), matrix_of(task.x, b), task.x.cols};
  const std::int32_t troubles = solve_by_rows(crew, tiles, n, task.sweeps, sources, sides, 0, scratch);
  raise_troubles(task, b, troubles | (possible ? 0 : trouble::input));
}

template <class T, int width>
void launch_by_rows(Engine& engine, const Substitution<T>& task) {
  const auto n = static_cast<int>(task.m.rows);
  const auto bytes = [n](int warps) {
    return (scratch_rows(n, warps) * width + warps * tile_size) * sizeof(T) + n * sizeof(int);
  };
  // As many warps as leave every matrix resident at once. Two would only take turns.
  const Index resident = ceil_div(task.x.count, engine.multiprocessors());
  int warps = std::min(most_warps, static_cast<int>(ceil_div(n, warp_size)));
  while (warps > 1 && (static_cast<Index>(bytes(warps) + 1024) * resident > engine.shared_memory_per_block() ||
                       warps * resident > most_warps))
    --warps;
  warps = warps == 2 && resident > 1 ? 1 : warps;
  launch(engine, by_rows_kernel<T, width>, {task.x.count, warps * warp_size, bytes(warps)}, task);
}

}  // namespace

template <Scalar T>
void substitute_by_rows(Engine& engine, const Substitution<T>& task) {
  return task.x.cols == 1 ? launch_by_rows<T, 1>(engine, task) : launch_by_rows<T, few_right_hand_sides>(engine, task);
}

#define DECLARE(T) void substitute_by_rows(Engine&, const Substitution<T>&)
SHOAL_INSTANTIATE(DECLARE);

}  // namespace shoal::cuda
