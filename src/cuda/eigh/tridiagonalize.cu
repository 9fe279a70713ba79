// Householder reduction to tridiagonal form, by a block or a cluster of blocks for each matrix. A step makes one pass
// over the lower triangle, which applies one reflector and multiplies by the next. The triangle is kept in strips of a
// few columns, and the last strips, which are visited most often, live in shared memory as far as it reaches.
#include <bit>

#include "core/instantiate.hpp"
#include "cuda/eigh/arithmetic.cuh"
#include "cuda/eigh/groups.cuh"
#include "cuda/eigh/stages.hpp"

namespace shoal::cuda::eigen {
namespace {

constexpr int most_warps = 16;  ///< in a block, and on a multiprocessor
constexpr int most_parts = 8;
constexpr int tile = Tridiagonals::tile;

/// Strip s has `width` columns from s * width on, and their rows from there down. It is a column-major array of
/// packets, each of which has adjacent columns of one row. Block `part` of a cluster owns the strips part + k parts.
template <class V>
struct Layout {
  static constexpr int width = sizeof(V) == 16 ? 4 : 8;
  static constexpr int planes = width / Packet<V>::size;

  int padded;
  int log_parts;
  int resident = 0;  ///< packets that fit in shared memory

  [[nodiscard]] constexpr int parts() const { return 1 << log_parts; }
  [[nodiscard]] constexpr int strips() const { return padded / width; }
  [[nodiscard]] constexpr int height(int s) const { return padded - s * width; }

  /// How many strips the owner of s has from there on, and their size in packets.
  [[nodiscard]] constexpr int owned_from(int s) const { return (strips() - s + parts() - 1) >> log_parts; }
  [[nodiscard]] constexpr int packets_from(int s) const {
    const int count = owned_from(s);
    return planes * (count * height(s) - width * parts() * (count * (count - 1) / 2));
  }

  /// Three vectors, and each warp's share of a product.
  [[nodiscard]] constexpr int vector_bytes(int warps) const {
    return (3 + warps) * padded * static_cast<int>(sizeof(V));
  }
  [[nodiscard]] constexpr Index exchange_size() const { return log_parts == 0 ? 0 : 2 * (parts() + 1) * padded; }
  [[nodiscard]] constexpr Index spill_size() const { return packets_from(0) > resident ? packets_from(0) : 0; }
};

template <Scalar T>
struct Job {
  EighProblem<T> problem;
  Tridiagonals result;
  Reflectors<T> reflectors;
  Layout<Value<T>> layout;
  Packet<Value<T>>* spill;  ///< for each block, its strips that are not resident
  Value<T>* exchange;       ///< for each cluster, two turns of each block's product and of the next column
};

/// Sums each of `count` values over the warp. Lane l gets the sum of value l / (32 / count).
template <int count, int distance = warp_size / 2, class V>
__device__ __forceinline__ V sum_each(V* values) {
  if constexpr (count == 1) {
    return group_sum<2 * distance>(values[0]);
  } else {
    const bool upper = (lane_in_warp() & distance) != 0;
#pragma unroll
    for (int c = 0; c < count / 2; ++c) {
      const V kept = upper ? values[c + count / 2] : values[c];
      values[c] = kept + shuffle_xor(upper ? values[c] : values[c + count / 2], distance);
    }
    return sum_each<count / 2, distance / 2>(values);
  }
}

/// A += v w^H + w v^H on one strip, and its part of sums += A u. The vectors start at the strip's first row.
template <class V>
__device__ __forceinline__ void sweep_strip(Packet<V>* strip, int height, const V* v, const V* w, const V* u, V* sums) {
  constexpr int width = Layout<V>::width;
  constexpr int planes = Layout<V>::planes;
  const auto v_top = Packet<V, width>::load(v);
  const auto w_top = Packet<V, width>::load(w);
  const auto u_top = Packet<V, width>::load(u);
  V column_sums[width] = {};
#pragma unroll 1
  for (int i = lane_in_warp(); i < height; i += warp_size) {
    Packet<V> row[planes];
#pragma unroll
    for (int plane = 0; plane < planes; ++plane) row[plane] = strip[plane * height + i];
    const V v_i = v[i];
    const V w_i = w[i];
    const V u_i = i < width ? V(0) : u[i];  // the diagonal block is held whole, so it has no mirror image
    V row_sum = sums[i];
#pragma unroll
    for (int c = 0; c < width; ++c) {
      V& a = row[c / Packet<V>::size].at[c % Packet<V>::size];
      a = multiply_add(v_i, conjugate(w_top.at[c]), multiply_add(w_i, conjugate(v_top.at[c]), a));
      row_sum = multiply_add(a, u_top.at[c], row_sum);
      column_sums[c] = multiply_add(conjugate(a), u_i, column_sums[c]);
    }
#pragma unroll
    for (int plane = 0; plane < planes; ++plane) strip[plane * height + i] = row[plane];
    sums[i] = row_sum;
  }
  const V total = sum_each<width>(column_sums);
  __syncwarp();
  if (lane_in_warp() % (warp_size / width) == 0) sums[lane_in_warp() / (warp_size / width)] += total;
  __syncwarp();
}

/// Numbers that one thread works out and the block reads.
template <class V>
struct Board {
  Real<V> dot[most_warps];
  Real<V> squared_norm[most_warps];
  V first_product;
  V first_below;
};

/// Step k starts from v, which is reflector k - 1, and from the warps' shares of A v. Every block of a cluster works
/// out the same vectors. Within a step, a thread keeps to the same rows of them.
template <Scalar T>
class Reduction {
 public:
  using V = Value<T>;
  using R = Real<T>;

  __device__ Reduction(const Job<T>& job, Board<V>& board) : job_(job), board_(board) {}

  __device__ __forceinline__ void run() {
    load();
    V tau = R(0);
    R size = 0;
#pragma unroll 1
    for (int k = 0; k < padded(); ++k) {
      __syncthreads();
      gather(k);
      const R diagonal = update_column(k, tau);
      const Reflector<V> h = next_reflector(k);
      tau = h.tau;
      size = std::fmax(size, std::fmax(std::fabs(diagonal), std::fabs(h.beta)));
      __syncthreads();
      if (part() == 0) record(k, diagonal, h);
      sweep(k + 1);
    }
    if (part() == 0 && threadIdx.x == 0) job_.result.size[matrix()] = size == 0 ? 1 : size;
  }

 private:
  static constexpr int width = Layout<V>::width;

  __device__ const Layout<V>& layout() const { return job_.layout; }
  __device__ int padded() const { return layout().padded; }
  __device__ Index matrix() const { return blockIdx.x >> layout().log_parts; }
  __device__ int part() const { return static_cast<int>(blockIdx.x) & (layout().parts() - 1); }
  __device__ V* v() const { return reinterpret_cast<V*>(shared_memory<Packet<V>>() + layout().resident); }
  __device__ V* w() const { return v() + padded(); }
  __device__ V* u() const { return v() + 2 * padded(); }
  __device__ V* sums(int warp) const { return v() + (3 + warp) * padded(); }

  /// This block's first strip that reaches column k.
  __device__ int first_strip(int k) const { return k / width + ((part() - k / width) & (layout().parts() - 1)); }

  /// Calls visit(strip). The two calls let the compiler know which memory each is in.
  template <class Visit>
  __device__ __forceinline__ void with_strip(int s, Visit visit) const {
    const int from_end = layout().packets_from(s);
    if (from_end <= layout().resident) {
      visit(shared_memory<Packet<V>>() + (layout().resident - from_end));
    } else {
      visit(job_.spill + ((blockIdx.x + Index{1}) * layout().packets_from(0) - from_end));
    }
  }

  template <class Visit>
  __device__ __forceinline__ void each_row(int first, Visit visit) const {
#pragma unroll 1
    for (int i = first + static_cast<int>(threadIdx.x); i < padded(); i += static_cast<int>(blockDim.x)) visit(i);
  }

  /// Calls visit(s) for this warp's share of the block's strips that reach column k.
  template <class Visit>
  __device__ __forceinline__ void each_strip(int k, Visit visit) const {
    const int log_parts = layout().log_parts;
#pragma unroll 1
    for (int s = first_strip(k) + (warp_in_block() << log_parts); s < layout().strips();
         s += warps_in_block() << log_parts) {
      visit(s);
    }
  }

  /// The sum of x over the threads that have rows from k on. It is a barrier too.
  __device__ __forceinline__ R block_sum(R x, int k, R* of_warp) const {
    const int warps = min(warps_in_block(), (padded() - k + warp_size - 1) / warp_size);
    if (warp_in_block() < warps) {
      x = group_sum<warp_size>(x);
      if (lane_in_warp() == 0) of_warp[warp_in_block()] = x;
    }
    __syncthreads();
    x = of_warp[0];
#pragma unroll 1
    for (int warp = 1; warp < warps; ++warp) x += of_warp[warp];
    return x;
  }

  __device__ __forceinline__ void load() const {
    const int n = job_.problem.order();
    const HermitianRef<T> a = job_.problem.matrix(matrix());
    const Screening screening = screen(Block{}, a, n);
    const PowerOfTwo<R> to_unit(-screening.exponent());
    if (part() == 0 && threadIdx.x == 0) {
      job_.result.info[matrix()] = screening.info;
      job_.result.exponent[matrix()] = screening.exponent();
    }
    each_strip(0, [&](int s) {
      Packet<V>* strip = nullptr;
      with_strip(s, [&](Packet<V>* found) { strip = found; });
      for (int i = s * width + lane_in_warp(); i < padded(); i += warp_size) {
        Packet<V> row[Layout<V>::planes];
#pragma unroll
        for (int c = 0; c < width; ++c) {
          const int j = s * width + c;
          const V x = to_unit(a.template at<V>(min(i, n - 1), min(j, n - 1)));
          row[c / Packet<V>::size].at[c % Packet<V>::size] = i < n && j < n && screening.info == info::good ? x : V(0);
        }
#pragma unroll
        for (int plane = 0; plane < Layout<V>::planes; ++plane) {
          strip[plane * layout().height(s) + i - s * width] = row[plane];
        }
      }
    });
    each_row(0, [&](int i) {
      for (int vector = 0; vector < 3 + warps_in_block(); ++vector) v()[vector * padded() + i] = R(0);
    });
  }

  /// v = u, w = A v and u = column k.
  __device__ __forceinline__ void gather(int k) const {
    const int s = k / width;
    const bool owner = first_strip(k) == s;
    const int busy_warps = min(warps_in_block(), layout().owned_from(first_strip(k)));
    const V* column = nullptr;
    with_strip(s, [&](const Packet<V>* strip) {
      column = strip[k % width / Packet<V>::size * layout().height(s)].at + k % Packet<V>::size;
    });
    each_row(k, [&](int i) {
      V product = R(0);
#pragma unroll 2
      for (int warp = 0; warp < busy_warps; ++warp) {
        product += sums(warp)[i];
        sums(warp)[i] = R(0);
      }
      v()[i] = u()[i];
      w()[i] = product;
      if (owner) u()[i] = column[(i - s * width) * Packet<V>::size];
    });
    if (layout().log_parts > 0) exchange(k, owner);
  }

  __device__ __forceinline__ void exchange(int k, bool owner) const {
    const int parts = layout().parts();
    V* products = job_.exchange + matrix() * layout().exchange_size() + k % 2 * (parts + 1) * padded();
    V* column = products + parts * padded();
    each_row(k, [&](int i) {
      products[part() * padded() + i] = w()[i];
      if (owner) column[i] = u()[i];
    });
    __syncwarp();
    cluster_sync();
    each_row(k, [&](int i) {
      V shares[most_parts];
#pragma unroll
      for (int other = 0; other < most_parts; ++other)
        shares[other] = other < parts ? products[other * padded() + i] : V(0);
      u()[i] = column[i];
      V product = R(0);
#pragma unroll
      for (const V share : shares) product += share;
      w()[i] = product;
    });
  }

  /// Turns w into minus the update vector, and applies the reflector to column k. Returns its diagonal element in
  /// the first thread.
  __device__ __forceinline__ R update_column(int k, V tau) const {
    R dot = 0;
    each_row(k, [&](int i) { dot += real_dot(v()[i], w()[i]); });
    if (threadIdx.x == 0) board_.first_product = w()[k];
    dot = block_sum(dot, k, board_.dot);
    const V w_k = -update_vector(tau, V(1), board_.first_product, dot);
    R diagonal = 0;
    each_row(k, [&](int i) {
      const V w_i = -update_vector(tau, v()[i], w()[i], dot);
      const V x = multiply_add(v()[i], conjugate(w_k), u()[i] + w_i);
      w()[i] = w_i;
      u()[i] = i == k ? V(0) : x;
      if (i == k) diagonal = real_part(x);
      if (i == k + 1) board_.first_below = x;
    });
    return diagonal;
  }

  /// Turns u from the column into its reflector.
  __device__ __forceinline__ Reflector<V> next_reflector(int k) const {
    R squared_norm = 0;
    each_row(k, [&](int i) { squared_norm += squared_modulus(u()[i]); });
    squared_norm = block_sum(squared_norm, k, board_.squared_norm);
    const Reflector<V> h(board_.first_below, squared_norm);
    each_row(k, [&](int i) { u()[i] = i == k + 1 ? V(1) : u()[i] * h.scale; });
    return h;
  }

  __device__ __forceinline__ void record(int k, R diagonal, const Reflector<V>& h) const {
    const Index at = matrix() * padded() + k;
    if (threadIdx.x == 0) {
      job_.result.diagonal[at] = diagonal;
      job_.result.off[at] = h.beta;
    }
    if (job_.reflectors.vectors == nullptr) return;
    if (threadIdx.x == 0) job_.reflectors.tau[at] = h.tau;
    V* column = job_.reflectors.tile(matrix(), 0, k / tile) + k % tile * tile;
    each_row(k / tile * tile, [&](int i) { column[i / tile * tile * tile + i % tile] = u()[i]; });
  }

  __device__ __forceinline__ void sweep(int k) const {
    each_strip(k, [&](int s) {
      const int top = s * width;
      with_strip(s, [&](Packet<V>* strip) {
        sweep_strip(strip, layout().height(s), v() + top, w() + top, u() + top, sums(warp_in_block()) + top);
      });
    });
  }

  const Job<T>& job_;
  Board<V>& board_;
};

template <Scalar T>
__global__ void __launch_bounds__(most_warps* warp_size) tridiagonalize_kernel(Job<T> job) {
  __shared__ Board<Value<T>> board;
  Reduction<T>(job, board).run();
}

/// The dynamic shared memory of each block when a multiprocessor is full of blocks of this many warps.
int shared_budget(const Engine& engine, int warps) {
  constexpr int overhead = 2048;  // static arrays, and what the driver keeps
  return engine.shared_memory_per_block() / (most_warps / warps) - overhead;
}

/// Several blocks share a matrix when there are multiprocessors to spare and it is too large for one.
template <class V>
int choose_log_parts(const Engine& engine, int padded, Index count) {
  const Index bytes = Index{Layout<V>{padded, 0}.packets_from(0)} * sizeof(Packet<V>);
  if (!engine.has_clusters() || bytes < 2 * engine.shared_memory_per_block()) return 0;
  const auto spare = static_cast<unsigned>(std::clamp<Index>(engine.multiprocessors() / count, 1, most_parts));
  return std::bit_width(spare) - 1;
}

/// As few warps as leave most of the matrix resident, which repeats the least work; more if the GPU would not be full.
template <class V>
int choose_warps(const Engine& engine, const Layout<V>& layout, Index count) {
  const int bytes = layout.packets_from(0) * static_cast<int>(sizeof(Packet<V>));
  const auto room = [&](int warps) { return shared_budget(engine, warps) - layout.vector_bytes(warps); };
  const auto idle = [&](int warps) {
    return 2 * warps <= layout.strips() && 2 * count * warps <= Index{most_warps} * engine.multiprocessors();
  };
  int warps = 1;
  while (warps < most_warps && (5 * room(warps) < 3 * bytes || idle(warps))) warps *= 2;
  return warps;
}

}  // namespace

template <Scalar T>
void tridiagonalize(Engine& engine, const EighProblem<T>& problem, const Tridiagonals& result,
                    Reflectors<T> reflectors) {
  using V = Value<T>;
  constexpr int packet_bytes = sizeof(Packet<V>);
  Layout<V> layout{result.padded(), choose_log_parts<V>(engine, result.padded(), result.count)};
  const Index blocks = result.count * layout.parts();
  int warps = choose_warps(engine, layout, blocks);
  const int budget = shared_budget(engine, warps);
  while (warps > 1 && layout.vector_bytes(warps) > budget) warps /= 2;
  layout.resident = std::min(layout.packets_from(0), (budget - layout.vector_bytes(warps)) / packet_bytes);

  const Buffer<Packet<V>> spill = engine.allocate<Packet<V>>(blocks * layout.spill_size());
  const Buffer<V> exchange = engine.allocate<V>(result.count * layout.exchange_size());
  const auto shared_bytes = static_cast<std::size_t>(layout.vector_bytes(warps) + layout.resident * packet_bytes);
  launch(engine, tridiagonalize_kernel<T>, {blocks, warps * warp_size, shared_bytes, layout.parts()},
         Job<T>{problem, result, reflectors, layout, spill.get(), exchange.get()});
}

#define SHOAL_TRIDIAGONALIZE(T) void tridiagonalize(Engine&, const EighProblem<T>&, const Tridiagonals&, Reflectors<T>)
SHOAL_INSTANTIATE(SHOAL_TRIDIAGONALIZE);

}  // namespace shoal::cuda::eigen
