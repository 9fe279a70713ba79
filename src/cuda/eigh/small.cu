// Small matrices, each in the registers of a few lanes: one pass over memory, and no workspace.
#include "core/instantiate.hpp"
#include "cuda/eigh/ql.cuh"
#include "cuda/eigh/stages.hpp"

namespace shoal::cuda::eigen {
namespace {

constexpr int warps_per_block = 2;
constexpr int chunk = 4;  ///< columns that are skipped together

/// One matrix's shared memory.
template <class V, int capacity>
struct alignas(16) Slot {
  static constexpr int pitch = capacity + 1;

  V tile[capacity * pitch];  ///< A on the way in and Z on the way out; in between, the three arrays below
  BandRow<Real<V>> band[capacity];
  char odd_multiple_of_16[(sizeof tile + sizeof band) / 16 % 2 == 0 ? 16 : 32];  // spreads a warp over the banks

  __device__ V* reflector(int k) { return tile + k * capacity; }
  __device__ V* update() { return reflector(capacity - 1); }
  __device__ V* tau() { return reflector(capacity); }
};

/// Calls visit(in tile, in memory, inside) once in the warp for each element of its tiles, in the order of memory.
template <int matrices, class V, int capacity, class T, class Visit>
__device__ __forceinline__ void for_each_staged(Slot<V, capacity>* slots, const MatrixBatch<T>& batch, Index first,
                                                Index count, Visit visit) {
  constexpr int elements = capacity * capacity;
  constexpr int span = elements < warp_size ? elements : warp_size;
  constexpr int pitch = Slot<V, capacity>::pitch;
  const int n = static_cast<int>(batch.rows);
#pragma unroll 2
  for (int m = lane_in_warp() / span; m < matrices; m += warp_size / span) {
    const bool present = first + m < count;
    T* matrix = corner_of(batch, present ? first + m : 0);
#pragma unroll 4
    for (int e = lane_in_warp() % span; e < elements; e += span) {
      const int line = e / capacity;
      const int place = e % capacity;
      const bool inside = present && line < n && place < n;
      visit(slots[m].tile + (batch.order == Order::row ? place * pitch + line : line * pitch + place),
            matrix + (inside ? line * batch.ld + place : 0), inside);
    }
  }
}

template <class V, int capacity, int lanes>
class SmallSolver {
 public:
  using R = Real<V>;

  __device__ SmallSolver(Slot<V, capacity>& slot, int n) : slot_(slot), n_(n) {}

  template <Scalar T>
  __device__ __forceinline__ Screening load(Triangle triangle) {
    const HermitianRef<T> a{{reinterpret_cast<const T*>(slot_.tile), 1, pitch}, triangle};
    const Screening screening = screen(group_, a, n_);
    const PowerOfTwo<R> to_unit(-screening.exponent());
    rows_.for_each([&](V& x, int i, int j) { x = to_unit(a.template at<V>(i, j)); });
    if (screening.info != info::good) rows_.for_each([](V& x, int, int) { x = R(0); });
    __syncwarp();
    return screening;
  }

  /// Returns the largest element of the tridiagonal matrix.
  __device__ __forceinline__ R tridiagonalize() {
    Column x;
    each_row([&](int r, int) { x[r] = rows_.at[r][0]; });
    R size = 0;
#pragma unroll 1
    for (int k = 0; k < n_; ++k) {
      R squared_norm = 0;
      each_row([&](int r, int i) { squared_norm += i > k ? squared_modulus(x[r]) : 0; });
      const Reflector<V> h(element(x, k + 1), group_sum<lanes>(squared_norm));
      const R diagonal = real_part(element(x, k));
      size = std::fmax(size, std::fmax(std::fabs(diagonal), std::fabs(h.beta)));
      if (group_.rank == 0) {
        slot_.band[k] = {diagonal, h.beta};
        slot_.tau()[k] = h.tau;
      }
      if (k + 1 < n_) reflect(k, h, x);
    }
    group_.sync();
    return size;
  }

  __device__ __forceinline__ bool find_values(R size) {
    return diagonalize<capacity>(group_, slot_.band, n_, size, [](int, R, R) {});
  }

  __device__ __forceinline__ bool find_pairs(R size) {
    rows_.set_identity();
#pragma unroll 1
    for (int k = 0; k + 1 < n_; ++k) {
      Column product;
      multiply(k, product);
      each_row([&](int r, int) { product[r] = -(product[r] * slot_.tau()[k]); });
      each_chunk(k, [&](int first) { add_outer_product(first, product, slot_.reflector(k)); });
    }
    return diagonalize<capacity>(group_, slot_.band, n_, size, [&](int j, R c, R s) { rows_.rotate(j, c, s); });
  }

  /// Writes the eigenvalues in order unless `w` is null, and notes their places. Says whether they are finite.
  __device__ __forceinline__ bool sort_values(R* w, int exponent, std::int32_t code) {
    R largest = 0;
#pragma unroll 1
    for (int i = group_.rank; i < n_; i += lanes) {
      const int place = place_in_order(i, n_, [&](int k) { return slot_.band[k].diagonal; });
      const R value = unscaled_eigenvalue<R>(slot_.band[i].diagonal, exponent, code);
      slot_.band[i].off = static_cast<R>(place);
      largest = max_or_nan(largest, std::fabs(value));
      if (w != nullptr) w[place] = value;
    }
    group_.sync();
    return is_finite(group_.max(largest));
  }

  __device__ __forceinline__ void stage_vectors(bool valid) {
    if (!valid) rows_.for_each([](V& x, int, int) { x = not_a_number<V>(); });
#pragma unroll
    for (int j = 0; j < capacity; ++j) {
      V* column = slot_.tile + (j < n_ ? static_cast<int>(slot_.band[j].off) : j) * pitch;
      each_row([&](int r, int i) { column[i] = rows_.at[r][j]; });
    }
    __syncwarp();
  }

 private:
  static constexpr int pitch = Slot<V, capacity>::pitch;
  static constexpr int rows_per_lane = capacity / lanes;
  using Column = V[rows_per_lane];
  using Chunk = Packet<V, chunk>;

  /// Calls visit(r, i) for this lane's r-th row, which is row i.
  template <class Visit>
  __device__ __forceinline__ void each_row(Visit visit) const {
#pragma unroll
    for (int r = 0; r < rows_per_lane; ++r) visit(r, r * lanes + group_.rank);
  }

  /// Calls visit(first column) for each chunk that reaches beyond column k.
  template <class Visit>
  __device__ __forceinline__ void each_chunk(int k, Visit visit) const {
#pragma unroll
    for (int first = 0; first < capacity; first += chunk) {
      if (first + chunk > k + 1 && first < n_) visit(first);
    }
  }

  /// Row i of a column, for every lane of the group.
  __device__ __forceinline__ V element(const Column& x, int i) const {
    V own = R(0);
    each_row([&](int r, int row) { own += row == i ? x[r] : V(0); });  // a plain choice would index local memory
    return lanes == 1 ? own : shuffle(own, i % lanes, lanes);
  }

  /// The rows times reflector k.
  __device__ __forceinline__ void multiply(int k, Column& product) {
    each_row([&](int r, int) { product[r] = R(0); });
    each_chunk(k, [&](int first) {
      const Chunk v = Chunk::load(slot_.reflector(k) + first);
#pragma unroll
      for (int c = 0; c < chunk; ++c) {
        each_row([&](int r, int) { product[r] = multiply_add(rows_.at[r][first + c], v.at[c], product[r]); });
      }
    });
  }

  /// Adds left right^H to a chunk.
  __device__ __forceinline__ void add_outer_product(int first, const Column& left, const V* right) {
    const Chunk part = Chunk::load(right + first);
#pragma unroll
    for (int c = 0; c < chunk; ++c) {
      each_row([&](int r, int) {
        rows_.at[r][first + c] = multiply_add(left[r], conjugate(part.at[c]), rows_.at[r][first + c]);
      });
    }
  }

  /// A becomes H^H A H, and x goes from column k to column k + 1.
  __device__ __forceinline__ void reflect(int k, const Reflector<V>& h, Column& x) {
    Column v;
    each_row([&](int r, int i) {
      v[r] = i > k + 1 ? x[r] * h.scale : V(i == k + 1 ? 1 : 0);
      slot_.reflector(k)[i] = v[r];
    });
    group_.sync();
    Column w;
    multiply(k, w);
    R dot = 0;
    each_row([&](int r, int) { dot += real_dot(v[r], w[r]); });
    dot = group_sum<lanes>(dot);
    each_row([&](int r, int i) {
      w[r] = -update_vector(h.tau, v[r], w[r], dot);
      slot_.update()[i] = w[r];
    });
    group_.sync();
    each_chunk(k, [&](int first) {
      add_outer_product(first, v, slot_.update());
      add_outer_product(first, w, slot_.reflector(k));
      if (first > k + 1) return;
#pragma unroll
      for (int c = 0; c < chunk; ++c) {
        each_row([&](int r, int) { x[r] = first + c == k + 1 ? rows_.at[r][first + c] : x[r]; });
      }
    });
  }

  Slot<V, capacity>& slot_;
  int n_;
  Lanes<lanes> group_;
  Rows<V, capacity, lanes> rows_;
};

/// As many as leave room for the rows and for about 56 other registers.
template <class V, int capacity, int lanes>
constexpr int resident_blocks() {
  constexpr int registers = capacity * capacity / lanes * static_cast<int>(sizeof(V)) / 4 + 56;
  return std::max(6, 65536 / (registers * warps_per_block * warp_size) / 2 * 2);
}

template <Scalar T, int capacity, int lanes>
__global__ void __launch_bounds__(warps_per_block* warp_size, resident_blocks<Value<T>, capacity, lanes>())
    small_kernel(EighProblem<T> problem) {
  using V = Value<T>;
  constexpr int matrices = warp_size / lanes;
  const Index first = (Index{blockIdx.x} * warps_per_block + warp_in_block()) * matrices;
  const Index b = first + lane_in_warp() / lanes;
  const bool present = b < problem.count();
  auto* slots = shared_memory<Slot<V, capacity>>() + warp_in_block() * matrices;

  for_each_staged<matrices>(slots, problem.a, first, problem.count(),
                            [](V* to, const T* from, bool inside) { copy_async<sizeof(T)>(to, from, inside); });
  commit_copies();
  await_copies();
  __syncwarp();

  SmallSolver<V, capacity, lanes> solver(slots[lane_in_warp() / lanes], problem.order());
  const Screening screening = solver.template load<T>(problem.triangle);
  const int exponent = screening.exponent();
  const Real<T> size = solver.tridiagonalize();
  const bool converged = problem.vectors() ? solver.find_pairs(size) : solver.find_values(size);
  const std::int32_t code = converged ? screening.info : info::no_convergence;
  const bool finite = solver.sort_values(present ? problem.w.vector(b) : nullptr, exponent, code);
  if (present && lane_in_warp() % lanes == 0)
    problem.info[b] = code == info::good && !finite ? info::failed_check : code;
  if (!problem.vectors()) return;

  solver.stage_vectors(code == info::good);
  for_each_staged<matrices>(slots, problem.z, first, problem.count(), [](const V* from, T* to, bool inside) {
    if (inside) store(to, *from);
  });
}

template <int capacity, int lanes, Scalar T>
void launch_small(Engine& engine, const EighProblem<T>& problem) {
  constexpr int matrices = warps_per_block * warp_size / lanes;
  launch(
      engine, small_kernel<T, capacity, lanes>,
      {ceil_div(problem.count(), matrices), warps_per_block * warp_size, matrices * sizeof(Slot<Value<T>, capacity>)},
      problem);
}

}  // namespace

/// Fewer lanes repeat less of the scalar work, but each needs more registers.
template <Scalar T>
void solve_small(Engine& engine, const EighProblem<T>& problem) {
  constexpr int words = sizeof(T) / sizeof(float);
  const int n = problem.order();
  if (n <= 4) return launch_small<4, 1>(engine, problem);
  if (n <= 8) return launch_small<8, words>(engine, problem);
  if constexpr (words < 4) {
    if (n <= 12) return launch_small<12, 4>(engine, problem);
  }
  if (n <= 16) return launch_small<16, 2 * words>(engine, problem);
  if constexpr (largest_small_order<T> >= 24) {
    if (n <= 24) return launch_small<24, 8>(engine, problem);
  }
  if constexpr (largest_small_order<T> >= 32) launch_small<32, 8 * words>(engine, problem);
}

#define SHOAL_SOLVE_SMALL(T) void solve_small(Engine&, const EighProblem<T>&)
SHOAL_INSTANTIATE(SHOAL_SOLVE_SMALL);

}  // namespace shoal::cuda::eigen
