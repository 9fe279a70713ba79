// One merge of divide and conquer for each block: the eigenpairs of D + rho z z^T, a thread for each. Deflation moves
// the coordinates into slots. Those that keep a pole fill the slots from the front, and the others from the back.
#include "cuda/eigh/divide.hpp"
#include "cuda/eigh/groups.cuh"
#include "cuda/eigh/secular.cuh"

namespace shoal::cuda::eigen {
namespace {

using Pair = Packet<double, 2>;

/// Arrays in shared memory, by slot unless they say otherwise.
struct Merge {
  static constexpr std::size_t bytes_per_row = 4 * sizeof(Pair) + sizeof(double) + 3 * sizeof(int);

  int order;
  Pole* poles = shared_memory<Pole>();                   ///< the weight is z, then rho z^2, then the recomputed z
  Root* roots = reinterpret_cast<Root*>(poles + order);  ///< first d and z in ascending order of d
  Pair* rotations = reinterpret_cast<Pair*>(roots + order);
  Pair* edges = rotations + order;                          ///< the first and last element of the row's vector
  double* keys = reinterpret_cast<double*>(edges + order);  ///< by thread
  int* sorted_rows = reinterpret_cast<int*>(keys + order);  ///< in ascending order of d
  int* rows = sorted_rows + order;
  int* chain_ends = rows + order;  ///< the slots below this one were deflated after the pole was first met

  /// The place of each thread's value in ascending order.
  __device__ int place(int t, double value) const {
    if (t < order) keys[t] = value;
    __syncthreads();
    return t < order ? place_in_order(t, order, [this](int k) { return keys[k]; }) : 0;
  }

  /// Sets aside each coordinate with a negligible z, and rotates one of any two close poles away. Returns how many are
  /// kept. The first kind gets a rotation too, one that leaves its neighbour alone.
  __device__ int deflate(double rho, double tolerance) const {
    int kept = 0;
    int back = order;
    Pole last{0, 0};
#pragma unroll 2
    for (int i = 0; i < order; ++i) {
      const Root sorted = roots[i];
      const Pole next{sorted.origin, sorted.offset};
      const int row = sorted_rows[i];
      const double gap = next.at - last.at;
      const double squared = last.weight * last.weight + next.weight * next.weight;
      if (rho * std::fabs(next.weight) <= tolerance) {
        rows[--back] = row;
        poles[back] = next;
        rotations[back] = {0, 1};
      } else if (kept > 0 && std::fabs(gap * last.weight * next.weight) <= tolerance * squared) {
        const double inverse = reciprocal_root(squared);
        const double sine = last.weight * inverse;
        rows[--back] = row;
        poles[back] = {last.at + sine * sine * gap, 0};
        rotations[back] = {next.weight * inverse, sine};
        last = {next.at - sine * sine * gap, squared * inverse};
        poles[kept - 1] = last;
      } else {
        rows[kept] = row;
        chain_ends[kept] = back;
        poles[kept++] = last = next;
      }
    }
    return kept;
  }

  /// |z_i| sqrt(rho) for which the computed roots are exact. Vectors made from these are orthogonal however close the
  /// roots are (Gu and Eisenstat).
  __device__ double recomputed_weight(int i, int kept) const {
    constexpr int run = 8;  // so many factors cannot underflow
    const double own = poles[i].at;
    double product = 1;
    for (int first = 0; first < kept; first += run) {
      double numerator = 1;
      double denominator = 1;
#pragma unroll
      for (int k = 0; k < run; ++k) {
        const int j = first + k;
        if (j < kept) numerator *= roots[j].distance_to(own);
        if (j < kept && j != i) denominator *= own - poles[j].at;
      }
      product *= numerator * reciprocal(denominator);
    }
    return std::sqrt(std::fabs(product));
  }

  /// Element k of the unnormalised eigenvector of a root.
  __device__ __forceinline__ double element(int k, Root root) const {
    const Pole pole = poles[k];
    return pole.weight * reciprocal(root.distance_to(pole.at));
  }

  __device__ double normalizer(Root root, int kept) const {
    double squared = 0;
#pragma unroll 4
    for (int k = 0; k < kept; ++k) squared += squared_modulus(element(k, root));
    return reciprocal_root(squared);
  }

  /// Calls emit(slot, x) with each element of the vector of slot t, undoing the rotations of each pole in turn.
  template <class Emit>
  __device__ __forceinline__ void expand(int t, Root root, int kept, Emit emit) const {
    const double scale = t < kept ? normalizer(root, kept) : 0;
    int slot = kept;
    const auto unwind = [&](double carry, int end) {
#pragma unroll 1
      for (; slot < end; ++slot) {
        const auto [cosine, sine] = rotations[slot].at;
        emit(slot, cosine * carry + (slot == t ? sine : 0));
        carry = sine * carry - (slot == t ? cosine : 0);
      }
      return carry;
    };
    for (int k = kept - 1; k >= 0; --k) emit(k, unwind(t < kept ? element(k, root) * scale : 0, chain_ends[k]));
    unwind(0, order);
  }
};

__global__ void __launch_bounds__(largest_staged_order) merge_kernel(Blocks blocks, int order, double* factors) {
  __shared__ int kept_count;
  const Merge merge{order};
  const int t = static_cast<int>(threadIdx.x);
  const int half = order / 2;
  const auto per_matrix = static_cast<unsigned>(blocks.total_order / order);
  const Index b = blockIdx.x / per_matrix;
  const Index start = Index{blockIdx.x} * order;
  const double coupling = blocks.coupling(b, static_cast<int>(blockIdx.x % per_matrix) * order + half);
  const double rho = std::fabs(coupling);

  Root given{0, 0};
  if (t < order) {
    given = {blocks.values[start + t],
             t < half ? blocks.last[start + t] : std::copysign(1.0, coupling) * blocks.first[start + t]};
  }
  const int place = merge.place(t, given.origin);
  if (t < order) {
    merge.roots[place] = given;
    merge.sorted_rows[place] = t;
  }
  __syncthreads();
  if (t == 0) kept_count = merge.deflate(rho, 8 * blocks.roundoff * blocks.matrices.size[b]);
  __syncthreads();

  const int kept = kept_count;
  Root root{0, 0};
  double z = 0;
  if (t < order) {
    const int row = merge.rows[t];
    merge.edges[t] = row < half ? Pair{blocks.first[start + row], 0} : Pair{0, blocks.last[start + row]};
    root.origin = merge.poles[t].at;
    z = merge.poles[t].weight;
    merge.poles[t].weight = rho * z * z;
  }
  __syncthreads();
  if (t < kept) {
    if (!SecularEquation(merge.poles, kept, 2 * rho, blocks.roundoff).solve(t, root)) {
      blocks.matrices.info[b] = info::no_convergence;
    }
    merge.roots[t] = root;
  }
  const double value = root.origin + root.offset;
  const bool top = per_matrix == 1;
  const int column = top ? merge.place(t, value) : t;
  if (t < order) blocks.values[start + column] = value;
  if (top && factors == nullptr) return;

  __syncthreads();
  if (t < kept) z = std::copysign(merge.recomputed_weight(t, kept), z);
  __syncthreads();
  if (t < kept) merge.poles[t].weight = z;
  __syncthreads();
  if (t >= order) return;
  double* factor = factors + (factors == nullptr ? 0 : start * order + column);
  double first = 0;
  double last = 0;
  merge.expand(t, root, kept, [&](int slot, double x) {
    const Pair edge = merge.edges[slot];
    first += edge.at[0] * x;
    last += edge.at[1] * x;
    if (factors != nullptr) factor[merge.rows[slot] * order] = x;
  });
  blocks.first[start + column] = first;
  blocks.last[start + column] = last;
}

}  // namespace

void merge(Engine& engine, const Blocks& blocks, int order, double* factors) {
  const Index count = blocks.matrices.count * (blocks.total_order / order);
  launch(engine, merge_kernel, {count, static_cast<int>(round_up(order, warp_size)), order * Merge::bytes_per_row},
         blocks, order, factors);
}

}  // namespace shoal::cuda::eigen
