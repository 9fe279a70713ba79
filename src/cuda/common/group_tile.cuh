// A small matrix in shared memory, owned by a group of lanes. It stands between global memory, which lanes must read
// and write along the storage order, and algorithms that give a lane whole rows or whole columns.
#pragma once

#include "core/matrix_ref.hpp"
#include "cuda/common/hardware.cuh"
#include "cuda/common/lanes.cuh"

namespace shoal::cuda {

/// Column-major, padded with zeros to width x width. Lines are dealt to the `lanes` lanes in rounds.
template <class V, int width, int lanes>
class GroupTile {
 public:
  static constexpr int rounds = static_cast<int>(ceil_div(width, lanes));
  static constexpr int pitch = width + 1;

  /// An odd multiple of `lanes` values, so that the groups of a warp meet in no bank.
  using Storage = V[(ceil_div(width * pitch, lanes) | 1) * lanes];

  __device__ explicit GroupTile(V* storage) : data_(storage) {}

  __device__ static int lane() { return static_cast<int>(threadIdx.x % unsigned{lanes}); }
  __device__ static int line(int round) { return lane() + round * lanes; }
  __device__ static bool inside(int round) { return width % lanes == 0 || line(round) < width; }

  /// A lane beyond the tile reads along with its last line.
  __device__ static int readable_line(int round) { return inside(round) ? line(round) : width - 1; }

  __device__ V& operator()(int i, int j) const { return data_[i + j * pitch]; }

  /// Starts to read matrix b, of at most width x width. It is there after `await`.
  template <class T>
  __device__ __forceinline__ void start_reading(const MatrixBatch<const T>& batch, Index b) const {
    const T* corner = corner_of(batch, b);
    for_each_element(batch, [&](V& element, Index offset, bool real) {
      if constexpr (std::is_same_v<Value<T>, V>) {
        copy_async<sizeof(V)>(&element, corner + offset, real);
      } else {
        element = real ? V(load(corner + offset)) : V(0);
      }
    });
    commit_copies();
  }

  __device__ __forceinline__ static void await() {
    await_copies();
    __syncwarp();
  }

  /// Returns whether this lane's elements are finite as they are stored.
  template <class T>
  __device__ __forceinline__ bool write(const MatrixBatch<T>& batch, Index b) const {
    T* corner = corner_of(batch, b);
    FiniteWatch<Real<T>> watch;
    for_each_element(batch, [&](const V& element, Index offset, bool real) {
      const Value<T> value = watch.see(Value<T>(element));
      if (real) store(corner + offset, value);
    });
    return watch.all_finite();
  }

 private:
  /// Calls visit(element, its offset in the matrix, whether the matrix has it), with adjacent lanes adjacent in memory.
  template <class T, class Visit>
  __device__ __forceinline__ void for_each_element(const MatrixBatch<T>& batch, Visit visit) const {
    const bool row_order = batch.order == Order::row;
    const auto length = static_cast<int>(row_order ? batch.cols : batch.rows);
    const auto lines = static_cast<int>(row_order ? batch.rows : batch.cols);
    const int minor_step = row_order ? pitch : 1;
    const int major_step = row_order ? 1 : pitch;
    if (!inside(0)) return;
    Index offset = lane();
#pragma unroll
    for (int major = 0; major < width; ++major, offset += batch.ld) {
#pragma unroll
      for (int round = 0; round < rounds; ++round) {
        visit(data_[line(round) * minor_step + major * major_step], offset + round * lanes,
              major < (line(round) < length ? lines : 0));
      }
    }
  }

  static_assert(rounds == 1 || width % lanes == 0);

  V* data_;
};

}  // namespace shoal::cuda
