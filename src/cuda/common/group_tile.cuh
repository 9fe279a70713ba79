// A small matrix in shared memory, owned by a group of lanes. It stands between global memory, which lanes must read
// and write along the storage order, and algorithms that give a lane whole rows or whole columns.
#pragma once

#include "core/matrix_ref.hpp"
#include "cuda/common/hardware.cuh"
#include "cuda/common/lanes.cuh"

namespace shoal::cuda {

/// Column-major, padded with zeros to width x width. Lines are dealt to the `lanes` lanes in rounds. A tile of one lane
/// holds a matrix of just that size, and the whole warp may read and write its tiles together.
template <class V, int width, int lanes>
class GroupTile {
 public:
  static constexpr int rounds = static_cast<int>(ceil_div(width, lanes));
  static constexpr int pitch = lanes == 1 ? width : width + 1;

  /// An odd multiple of `lanes` values, so that the groups of a warp meet in no bank.
  using Storage = V[(ceil_div(width * pitch, lanes) | 1) * lanes];

  __device__ explicit GroupTile(V* storage) : data_(storage) {}

  __device__ static int lane() { return static_cast<int>(threadIdx.x % unsigned{lanes}); }
  __device__ static int line(int round) { return lane() + round * lanes; }
  __device__ static bool inside(int round) { return width % lanes == 0 || line(round) < width; }

  /// A lane beyond the tile reads along with one of its last two lines. Were that a constant, the compiler would choose
  /// each address between two, and keep them all.
  __device__ static int readable_line(int round) { return inside(round) ? line(round) : width - 2 + lane() % 2; }

  __device__ V& operator()(int i, int j) const { return data_[i + j * pitch]; }

  /// Starts to read matrix b, of at most width x width. It is there after `await`.
  template <class T>
  __device__ __forceinline__ void start_reading(const MatrixBatch<const T>& batch, Index b) const {
    for_each_element(batch, corner_of(batch, b), [&](V& element, const T* stored, bool real) {
      if constexpr (std::is_same_v<Value<T>, V>) {
        copy_async<sizeof(V)>(&element, stored, real);
      } else {
        element = real ? V(load(stored)) : V(0);
      }
    });
    commit_copies();
  }

  __device__ __forceinline__ static void await() {
    await_copies();
    __syncwarp();
  }

  /// Writes nothing unless `live`. Returns whether this lane's elements are finite as they are stored.
  template <class T>
  __device__ __forceinline__ bool write(const MatrixBatch<T>& batch, Index b, bool live = true) const {
    if (lanes > 1 && !live) return true;
    FiniteWatch<Real<T>> watch;
    for_each_element(batch, live ? corner_of(batch, b) : nullptr, [&](const V& element, T* stored, bool real) {
      const auto value = Value<T>(element);
      if constexpr (lanes > 1) watch.see(value);
      if (real) store(stored, value);
    });
    if constexpr (lanes == 1) {
#pragma unroll
      for (int e = 0; e < width * width; ++e) watch.see(Value<T>(data_[e]));
    }
    return watch.all_finite();
  }

 private:
  /// Calls visit(element, its place in the matrix, whether the matrix has it), with adjacent lanes adjacent in memory.
  template <class T, class Visit>
  requires(lanes == 1) __device__ __forceinline__
      void for_each_element(const MatrixBatch<T>& batch, T* corner, Visit visit) const {
    // A lane's own matrix takes far fewer instructions, and costs little where it is short or time goes to latency.
    constexpr unsigned few_blocks = 32;
    if (width == 1 || (width == 2 && std::is_const_v<T>) || gridDim.x <= few_blocks) {
#pragma unroll
      for (int e = 0; e < width * width; ++e) {
        visit(data_[batch.order == Order::row ? e / width + e % width * pitch : e],
              in_global_memory(corner + (e / width * batch.ld + e % width)), std::is_const_v<T> || corner != nullptr);
      }
      return;
    }
    constexpr int size = sizeof(Storage) / sizeof(V);
    constexpr unsigned elements = width * width;
    V* const first_tile = data_ - lane_in_warp() * size;
#pragma unroll(width == 2 ? elements : width)
    for (unsigned turn = 0; turn < elements; ++turn) {
      const unsigned owner = (turn * warp_size + lane_in_warp()) / elements;
      const unsigned e = turn * warp_size + lane_in_warp() - owner * elements;
      const unsigned major = e / width;
      const unsigned minor = e - major * width;
      T* const theirs =
          reinterpret_cast<T*>(shuffle(reinterpret_cast<std::uintptr_t>(corner), static_cast<int>(owner)));
      visit(first_tile[owner * size + (batch.order == Order::row ? major + minor * pitch : e)],
            in_global_memory(theirs + (major * batch.ld + minor)), std::is_const_v<T> || theirs != nullptr);
    }
  }

  template <class T, class Visit>
  requires(lanes > 1) __device__ __forceinline__
      void for_each_element(const MatrixBatch<T>& batch, T* corner, Visit visit) const {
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
        if (round > 0 && !inside(round)) continue;
        visit(data_[line(round) * minor_step + major * major_step], corner + (offset + round * lanes),
              major < (line(round) < length ? lines : 0));
      }
    }
  }

  V* data_;
};

}  // namespace shoal::cuda
