// The reduction of a matrix that fits in the registers of one block. The threads form a square grid that is laid over
// the matrix again and again, so all stay busy as it shrinks, and only the blocks of the lower triangle are held.
#include "core/instantiate.hpp"
#include "cuda/eigh/reduction.cuh"

namespace shoal::cuda::eigen {
namespace {

/// A smaller matrix lies in the bottom right corner, as if the first steps were done.
template <class V, int side, int blocks>
class RegisterStorage {
 public:
  static constexpr int capacity = side * blocks;
  static constexpr int pitch = capacity + 1;

  /// The three vectors, the column, and each thread's sums along its rows and down its columns.
  static constexpr std::size_t shared_bytes = sizeof(Board<V>) + (4 * capacity + 2 * side * pitch) * sizeof(V);

  __device__ RegisterStorage(Seat<V> seat, int padded) : seat_(seat), offset_(capacity - padded) {}

  __device__ PassVectors<V> vectors() const { return whole().from(offset_); }

  template <class Elements>
  __device__ __forceinline__ void load(const Elements& element) {
    seat_.clear(3 * capacity);
#pragma unroll
    for (int j = 0; j < blocks; ++j) {
#pragma unroll
      for (int i = j; i < blocks; ++i) a_[i][j] = element(row(i) - offset_, column(j) - offset_);
    }
  }

  __device__ __forceinline__ void pass(int first) { choose_pass<0, blocks>(first + offset_); }

  __device__ static void share(int /*first*/) {}

  __device__ __forceinline__ Gathered<V> gather(int /*first*/, int i) const {
    V parts[4] = {};
#pragma unroll
    for (int k = 0; k < 2 * side; ++k)
      parts[k % 4] = k < 4 ? sums(k)[i + offset_] : parts[k % 4] + sums(k)[i + offset_];
    return {(parts[0] + parts[1]) + (parts[2] + parts[3]), next_column()[i + offset_]};
  }

 private:
  __device__ int grid_row() const { return seat_.thread & (side - 1); }
  __device__ int grid_column() const { return static_cast<int>(seat_.thread / unsigned{side}); }
  __device__ int row(int i) const { return i * side + grid_row(); }
  __device__ int column(int j) const { return j * side + grid_column(); }

  __device__ PassVectors<V> whole() const { return PassVectors<V>::in(seat_.memory(), capacity); }
  __device__ V* next_column() const { return seat_.memory() + 3 * capacity; }
  __device__ V* sums(int k) const { return seat_.memory() + 4 * capacity + k * pitch; }

  /// Each first block has a pass of its own, without branches.
  template <int low, int high>
  __device__ __forceinline__ void choose_pass(int first) {
    constexpr int middle = (low + high) / 2;
    if constexpr (middle == low) {
      update<low>(first);
      multiply<low>();
    } else if (first < middle * side) {
      choose_pass<low, middle>(first);
    } else {
      choose_pass<middle, high>(first);
    }
  }

  template <int low>
  __device__ __forceinline__ void update(int first) {
    V v[blocks];
    V w[blocks];
#pragma unroll
    for (int j = blocks - 1; j >= low; --j) {
      v[j] = whole().v[row(j)];
      w[j] = whole().w[row(j)];
      const V v_top = conjugate(whole().v[column(j)]);
      const V w_top = conjugate(whole().w[column(j)]);
#pragma unroll
      for (int i = j; i < blocks; ++i) a_[i][j] = multiply_add(v[i], w_top, multiply_add(w[i], v_top, a_[i][j]));
    }
    if (column(low) != first) return;
#pragma unroll
    for (int i = low; i < blocks; ++i) next_column()[row(i)] = a_[i][low];
  }

  /// A block on the diagonal is held whole, so it has no mirror image.
  template <int low>
  __device__ __forceinline__ void multiply() const {
    V x_top[blocks];
    V down[blocks] = {};
#pragma unroll
    for (int i = low; i < blocks; ++i) {
      const V x = whole().x[row(i)];
      x_top[i] = whole().x[column(i)];
      V along = a_[i][i] * x_top[i];
#pragma unroll
      for (int j = low; j < i; ++j) {
        along = multiply_add(a_[i][j], x_top[j], along);
        down[j] = multiply_add(conjugate(a_[i][j]), x, down[j]);
      }
      sums(grid_column())[row(i)] = along;
    }
#pragma unroll
    for (int j = low; j < blocks; ++j) sums(side + grid_row())[column(j)] = down[j];
  }

  Seat<V> seat_;
  int offset_;
  V a_[blocks][blocks];
};

/// As many as leave room for the triangle, two vectors and about 24 other registers.
template <class V, int side, int blocks>
constexpr int resident_blocks() {
  constexpr int registers = (blocks * (blocks + 1) / 2 + 2 * blocks) * static_cast<int>(sizeof(V)) / 4 + 24;
  constexpr int warps = 4 * std::min(8, 512 / std::max(registers, 64));
  return std::max(1, warps * warp_size / (side * side));
}

template <Scalar T, int side, int blocks>
__global__ void __launch_bounds__(side* side, resident_blocks<Value<T>, side, blocks>())
    registers_kernel(Reduction<T> job) {
  constexpr int rows = (blocks + side - 1) / side;
  constexpr int warps = std::min(side * side, side * blocks + warp_size - 1) / warp_size;
  const Seat<Value<T>> seat;
  RegisterStorage<Value<T>, side, blocks> storage(seat, job.reflectors.padded);
  reduce<warps, rows>(job, seat, storage, blockIdx.x, true);
}

template <int side, int blocks, Scalar T>
bool try_grid(Engine& engine, const Reduction<T>& job) {
  if constexpr (side * blocks <= largest_small_order<T>) {
    return false;
  } else {
    if (job.reflectors.padded > side * blocks) return false;
    launch(engine, registers_kernel<T, side, blocks>,
           {job.result.count, side * side, RegisterStorage<Value<T>, side, blocks>::shared_bytes}, job);
    return true;
  }
}

}  // namespace

/// The smaller grid repeats less work, so it goes as far as its registers reach.
template <Scalar T>
bool reduce_in_registers(Engine& engine, const Reduction<T>& job) {
  if (try_grid<8, 4>(engine, job) || try_grid<8, 6>(engine, job) || try_grid<8, 8>(engine, job)) return true;
  if constexpr (is_complex<T>) {
    return try_grid<16, 8>(engine, job);
  } else if constexpr (std::is_same_v<T, float>) {
    return try_grid<8, 12>(engine, job) || try_grid<8, 16>(engine, job);
  } else {
    return try_grid<8, 12>(engine, job) || try_grid<16, 8>(engine, job) || try_grid<16, 12>(engine, job);
  }
}

#define SHOAL_REDUCE(T) bool reduce_in_registers(Engine&, const Reduction<T>&)
SHOAL_INSTANTIATE(SHOAL_REDUCE);

}  // namespace shoal::cuda::eigen
