// The reduction of a larger matrix, by a block or a cluster of blocks. The lower triangle is kept in strips of a few
// columns. The last strips, which are visited most often, live in shared memory as far as it reaches.
#include <bit>

#include "core/instantiate.hpp"
#include "cuda/eigh/reduction.cuh"

namespace shoal::cuda::eigen {
namespace {

constexpr int most_parts = 8;

/// Strip s has `width` columns from s * width on, and their rows from there down. It is a column-major array of
/// packets, each of which has adjacent columns of one row. Counted from the end, the strips are dealt in turn to the
/// blocks of a cluster, and a block stores its own in that order.
template <class V>
struct Layout {
  static constexpr int width = sizeof(V) == 16 ? 4 : 8;
  static constexpr int planes = width / Packet<V>::size;

  int padded;
  int parts;
  int resident = 0;  ///< packets that fit in shared memory

  [[nodiscard]] constexpr int strips() const { return padded / width; }
  [[nodiscard]] constexpr int owned(int part) const { return (strips() - part + parts - 1) / parts; }

  /// Of strip number k of a block.
  [[nodiscard]] constexpr int height(int part, int k) const { return (k * parts + part + 1) * width; }
  [[nodiscard]] constexpr int start(int part, int k) const {
    return planes * width * (k * (part + 1) + parts * (k * (k - 1) / 2));
  }

  /// The packets of the block that has the most.
  [[nodiscard]] constexpr int packets() const {
    const int part = (strips() - 1) % parts;
    return start(part, owned(part));
  }

  /// The board, the three vectors, and each warp's share of a product.
  [[nodiscard]] constexpr int vector_bytes(int warps) const {
    return static_cast<int>(sizeof(Board<V>) + sizeof(V) * (3 + warps) * padded);
  }
  [[nodiscard]] constexpr Index exchange_size() const { return parts == 1 ? 0 : 2 * (parts + 1) * padded; }
};

template <class V>
struct Workspace {
  Layout<V> layout;
  int spill_size;
  Packet<V>* spill;  ///< for each block, its strips that are not resident
  V* exchange;       ///< for each cluster, two turns of each block's product and of the next column
};

/// One strip's part of a pass. The vectors and `sums` start at its first row. Each lane has `ahead` rows on their way.
template <int ahead, class V>
__device__ __forceinline__ void pass_strip(Packet<V>* strip, int height, PassVectors<V> vectors, V* sums, int lane) {
  constexpr int width = Layout<V>::width;
  constexpr int planes = Layout<V>::planes;
  Packet<V> rows[ahead][planes];
  const auto fetch = [&](int slot, int i) {
    if (i >= height) return;
#pragma unroll
    for (int plane = 0; plane < planes; ++plane) rows[slot][plane] = strip[plane * height + i];
  };
#pragma unroll
  for (int slot = 0; slot < ahead; ++slot) fetch(slot, lane + slot * warp_size);
  const auto v_top = Packet<V, width>::load(vectors.v);
  const auto w_top = Packet<V, width>::load(vectors.w);
  const auto x_top = Packet<V, width>::load(vectors.x);
  V down[width] = {};
#pragma unroll 1
  for (int first = lane; first < height; first += ahead * warp_size) {
#pragma unroll
    for (int slot = 0; slot < ahead; ++slot) {
      const int i = first + slot * warp_size;
      if (i >= height) break;
      const V v = vectors.v[i];
      const V w = vectors.w[i];
      const V x = i < width ? V(0) : vectors.x[i];  // the diagonal block is held whole, so it has no mirror image
      V along[2] = {sums[i], V(0)};
      Packet<V> updated[planes];
#pragma unroll
      for (int c = 0; c < width; ++c) {
        V a = rows[slot][c / Packet<V>::size].at[c % Packet<V>::size];
        a = multiply_add(v, conjugate(w_top.at[c]), multiply_add(w, conjugate(v_top.at[c]), a));
        along[c % 2] = multiply_add(a, x_top.at[c], along[c % 2]);
        down[c] = multiply_add(conjugate(a), x, down[c]);
        updated[c / Packet<V>::size].at[c % Packet<V>::size] = a;
      }
      fetch(slot, i + ahead * warp_size);
#pragma unroll
      for (int plane = 0; plane < planes; ++plane) strip[plane * height + i] = updated[plane];
      sums[i] = along[0] + along[1];
    }
  }
  constexpr unsigned lanes_per_sum = warp_size / width;
  const V total = sum_each<width>(down, lane);
  __syncwarp();
  if (lane % lanes_per_sum == 0) sums[lane / lanes_per_sum] += total;
  __syncwarp();
}

template <class V>
class StripStorage {
 public:
  __device__ StripStorage(const Workspace<V>& workspace, Seat<V> seat, Index b, int part)
      : layout_(workspace.layout),
        seat_(seat),
        spill_(workspace.spill + Index{blockIdx.x} * workspace.spill_size),
        exchange_(workspace.exchange + b * layout_.exchange_size()),
        part_(part),
        live_(layout_.owned(part)) {}

  __device__ PassVectors<V> vectors() const { return PassVectors<V>::in(seat_.memory(), layout_.padded); }

  template <class Elements>
  __device__ __forceinline__ void load(const Elements& element) const {
    seat_.clear((3 + warps_in_block()) * layout_.padded);
    for (int k = seat_.warp(); k < live_; k += warps_in_block()) {
      Packet<V>* strip = anywhere(k);
      for (int i = seat_.lane(); i < height(k); i += warp_size) {
        Packet<V> row[planes];
#pragma unroll
        for (int c = 0; c < width; ++c) {
          row[c / Packet<V>::size].at[c % Packet<V>::size] = element(top(k) + i, top(k) + c);
        }
#pragma unroll
        for (int plane = 0; plane < planes; ++plane) strip[plane * height(k) + i] = row[plane];
      }
    }
  }

  /// The strips are dealt to the warps from the longest down, there and back, which evens out their work. Every other
  /// pass takes them in reverse, so that it starts with what the cache still has.
  __device__ __forceinline__ void pass(int first) {
    if (live_ > 0 && top(live_ - 1) + width <= first) --live_;
    const int warps = warps_in_block();
    const int rounds = (live_ + warps - 1) >> (__ffs(warps) - 1);
#pragma unroll 1
    for (int turn = 0; turn < rounds; ++turn) {
      const int round = (first & 1) == 0 ? turn : rounds - 1 - turn;
      const int k = live_ - 1 - round * warps - ((round & 1) == 0 ? seat_.warp() : warps - 1 - seat_.warp());
      if (k < 0) continue;
      V* own = sums(seat_.warp()) + top(k);
      if (resident(k)) {
        pass_strip<1>(in_shared(k), height(k), vectors().from(top(k)), own, seat_.lane());
      } else {
        pass_strip<3>(in_global(k), height(k), vectors().from(top(k)), own, seat_.lane());
      }
    }
  }

  /// Publishes the block's share of A x, and the next column if it has that, to the cluster.
  __device__ __forceinline__ void share(int first) const {
    if (layout_.parts == 1) return;
    const bool owner = live_ > 0 && top(live_ - 1) <= first;
    V* to = shares(first);
#pragma unroll 2
    for (int i = first + seat_.thread; i < layout_.padded; i += static_cast<int>(blockDim.x)) {
      const V element = owner ? column(first, i) : V(0);
      to[(part_ + 1) * layout_.padded + i] = take_product(i);
      if (owner) to[i] = element;
    }
    __syncwarp();
    cluster_sync();
  }

  /// Every block of a cluster adds up the same shares in the same order.
  __device__ __forceinline__ Gathered<V> gather(int first, int i) const {
    if (layout_.parts == 1) {
      const V element = column(first, i);
      return {take_product(i), element};
    }
    V parts[most_parts + 1];
#pragma unroll
    for (int k = 0; k <= most_parts; ++k) parts[k] = k <= layout_.parts ? shares(first)[k * layout_.padded + i] : V(0);
#pragma unroll
    for (int k = 2; k <= most_parts; ++k) parts[1] += parts[k];
    return {parts[1], parts[0]};
  }

 private:
  static constexpr int width = Layout<V>::width;
  static constexpr int planes = Layout<V>::planes;

  __device__ int height(int k) const { return layout_.height(part_, k); }
  __device__ int top(int k) const { return layout_.padded - height(k); }
  __device__ V* sums(int warp) const { return seat_.memory() + (3 + warp) * layout_.padded; }
  __device__ V* shares(int step) const { return exchange_ + (step & 1) * (layout_.parts + 1) * layout_.padded; }

  __device__ bool resident(int k) const { return layout_.start(part_, k) + planes * height(k) <= layout_.resident; }
  __device__ Packet<V>* in_shared(int k) const {
    return reinterpret_cast<Packet<V>*>(sums(warps_in_block())) + layout_.start(part_, k);
  }
  __device__ Packet<V>* in_global(int k) const { return spill_ + layout_.start(part_, k); }
  __device__ Packet<V>* anywhere(int k) const { return resident(k) ? in_shared(k) : in_global(k); }

  /// Element (i, j) of the block's first unfinished strip.
  __device__ __forceinline__ V column(unsigned j, int i) const {
    const int k = live_ - 1;
    return anywhere(k)[j % width / Packet<V>::size * height(k) + i - top(k)].at[j % Packet<V>::size];
  }

  /// Adds up the warps' shares of row i, and clears them.
  __device__ __forceinline__ V take_product(int i) const {
    const int busy = min(warps_in_block(), live_);
    V product[2] = {};
#pragma unroll
    for (int warp = 0; warp < most_reducing_warps; ++warp) product[warp % 2] += warp < busy ? sums(warp)[i] : V(0);
#pragma unroll
    for (int warp = 0; warp < most_reducing_warps; ++warp) {
      if (warp < busy) sums(warp)[i] = Real<V>(0);
    }
    return product[0] + product[1];
  }

  const Layout<V>& layout_;
  Seat<V> seat_;
  Packet<V>* spill_;
  V* exchange_;
  int part_;
  int live_;  ///< how many of the block's strips are unfinished
};

template <Scalar T, int rows>
__global__ void __launch_bounds__(most_reducing_warps* warp_size, 1)
    strips_kernel(Reduction<T> job, Workspace<Value<T>> workspace) {
  const auto parts = static_cast<unsigned>(workspace.layout.parts);
  const Index b = blockIdx.x / parts;
  const auto part = static_cast<int>(blockIdx.x % parts);
  const Seat<Value<T>> seat;
  StripStorage<Value<T>> storage(workspace, seat, b, part);
  reduce<most_reducing_warps, rows>(job, seat, storage, b, part == 0);
}

/// The dynamic shared memory of each of so many blocks on a multiprocessor.
int shared_budget(const Engine& engine, int blocks) {
  constexpr int overhead = 2048;  // static arrays, and what the driver keeps
  return engine.shared_memory_per_block() / blocks - overhead;
}

/// Blocks share a matrix that is too large for one: as many as leave every cluster running at once, or, in a larger
/// batch, as many as keep what they spill within the L2 cache.
template <Scalar T>
int choose_parts(Engine& engine, int padded, Index count) {
  constexpr Index cached_bytes = 600 << 10;  // for each multiprocessor, with its shared memory
  const int budget = shared_budget(engine, 1);
  const Index bytes = bytes_of<Packet<Value<T>>>(Layout<Value<T>>{padded, 1}.packets());
  if (!engine.has_clusters() || bytes < budget) return 1;
  const auto running = [&](int parts) {
    const Shape shape{count * parts, most_reducing_warps * warp_size, static_cast<std::size_t>(budget), parts};
    return resident_clusters(engine, strips_kernel<T, 4>, shape);
  };
  auto at_once = static_cast<int>(std::clamp<Index>(engine.multiprocessors() / count, 1, most_parts));
  while (at_once > 1 && running(at_once) < count) --at_once;
  const int cached = std::min<int>(most_parts, std::bit_ceil(static_cast<unsigned>(ceil_div(bytes, cached_bytes))));
  return 3 * at_once >= 2 * cached || running(cached) == 0 ? at_once : cached;
}

}  // namespace

template <Scalar T>
int largest_strip_order(const Engine& engine) {
  int order = largest_staged_order;
  while (Layout<Value<T>>{order, 1}.vector_bytes(most_reducing_warps) > shared_budget(engine, 1)) order -= tile_side;
  return order;
}

template <Scalar T>
void reduce_in_strips(Engine& engine, const Reduction<T>& job) {
  using V = Value<T>;
  constexpr int packet_bytes = sizeof(Packet<V>);
  const Index count = job.result.count;
  Layout<V> layout{job.reflectors.padded, choose_parts<T>(engine, job.reflectors.padded, count)};
  const Index blocks = count * layout.parts;
  // Two blocks on a multiprocessor fill each other's waits, which pays while much of the matrix stays resident.
  const bool paired = layout.parts == 1 && blocks > engine.multiprocessors() &&
                      layout.packets() * packet_bytes < shared_budget(engine, 1);
  const int budget = shared_budget(engine, paired ? 2 : 1);
  const int warps = most_reducing_warps / (paired ? 2 : 1);
  layout.resident = std::min(layout.packets(), (budget - layout.vector_bytes(warps)) / packet_bytes);

  const int spill_size = layout.packets() > layout.resident ? layout.packets() : 0;
  const Buffer<Packet<V>> spill = engine.allocate<Packet<V>>(blocks * spill_size);
  const Buffer<V> exchange = engine.allocate<V>(count * layout.exchange_size());
  const int threads = warps * warp_size;
  const int shared_bytes = layout.vector_bytes(warps) + layout.resident * packet_bytes;
  launch(engine, layout.padded <= 2 * threads ? strips_kernel<T, 2> : strips_kernel<T, 4>,
         {blocks, threads, static_cast<std::size_t>(shared_bytes), layout.parts}, job,
         Workspace<V>{layout, spill_size, spill.get(), exchange.get()});
}

#define SHOAL_LARGEST_ORDER(T) int largest_strip_order<T>(const Engine&)
#define SHOAL_REDUCE(T) void reduce_in_strips(Engine&, const Reduction<T>&)
SHOAL_INSTANTIATE(SHOAL_LARGEST_ORDER);
SHOAL_INSTANTIATE(SHOAL_REDUCE);

}  // namespace shoal::cuda::eigen
