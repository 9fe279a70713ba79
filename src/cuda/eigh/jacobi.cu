// The second attempt at a matrix that failed: two-sided Jacobi in double, by one block, in global memory. It shares no
// numerical step with the first attempt, and needs no word from the host.
#include "core/instantiate.hpp"
#include "cuda/eigh/arithmetic.cuh"
#include "cuda/eigh/groups.cuh"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace eigen {
namespace {

constexpr int threads = 512;
constexpr int most_sweeps = 60;

/// (x_p, x_q) becomes (c x_p - conj(s) x_q, s x_p + c x_q). There is nothing to do when s is zero.
template <class V>
struct Rotation {
  V sine;
  double cosine;
  int p;
  int q;

  __device__ void apply(V& x_p, V& x_q, bool conjugated) const {
    const V s = conjugated ? conjugate(sine) : sine;
    const V first = x_p;
    x_p = first * cosine - conjugate(s) * x_q;
    x_q = s * first + x_q * cosine;
  }
};

/// One block's workspace. The matrices are packed in column order.
template <class V>
struct Jacobi {
  int n;
  V* a;
  V* vectors;
  Rotation<V>* rotations;
  double* values;

  __device__ int pairs() const { return (n + 1) / 2; }
  __device__ V& at(V* matrix, int i, int j) const { return matrix[i + Index{j} * n]; }

  /// Calls visit(i, j) once in the block for each i < rows and j < cols, and ends with a barrier.
  template <class Visit>
  __device__ static void for_each(int rows, int cols, Visit visit) {
    for (int j = warp_in_block(); j < cols; j += warps_in_block()) {
      for (int i = lane_in_warp(); i < rows; i += warp_size) visit(i, j);
    }
    __syncthreads();
  }

  /// The rotation that clears the k-th pair of a round of the tournament.
  __device__ Rotation<V> choose(int round, int k) const {
    const int ring = 2 * pairs() - 1;
    const int p = (round + k) % ring;
    const int q = k == 0 ? ring : (round + ring - k) % ring;
    const V off = q < n ? (at(a, p, q) + conjugate(at(a, q, p))) * 0.5 : V(0);
    const double size = std::sqrt(squared_modulus(off));
    if (size <= unit_roundoff<double>) return {V(0), 1, p, q};
    const double cotangent = (real_part(at(a, q, q)) - real_part(at(a, p, p))) / (2 * size);
    const double tangent = std::copysign(1 / (std::fabs(cotangent) + std::sqrt(1 + cotangent * cotangent)), cotangent);
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    return {off * (tangent * cosine / size), cosine, p, q};
  }

  /// Says whether anything was left to rotate.
  __device__ bool play(int round) const {
    bool moved = false;
    for (int k = static_cast<int>(threadIdx.x); k < pairs(); k += threads) {
      rotations[k] = choose(round, k);
      moved |= !(rotations[k].sine == V(0));
    }
    if (__syncthreads_or(static_cast<int>(moved)) == 0) return false;
    for_each(n, pairs(), [&](int i, int k) {
      const Rotation<V> r = rotations[k];
      if (r.sine == V(0)) return;
      r.apply(at(a, i, r.p), at(a, i, r.q), false);
      r.apply(at(vectors, i, r.p), at(vectors, i, r.q), false);
    });
    for_each(pairs(), n, [&](int k, int j) {
      const Rotation<V> r = rotations[k];
      if (r.sine == V(0)) return;
      r.apply(at(a, r.p, j), at(a, r.q, j), true);
      if (j == r.p || j == r.q) at(a, r.p + r.q - j, j) = V(0);
    });
    return true;
  }

  __device__ bool diagonalize() const {
    for_each(n, n, [&](int i, int j) { at(vectors, i, j) = V(i == j ? 1 : 0); });
    for (int sweep = 0; sweep < most_sweeps; ++sweep) {
      bool moved = false;
      for (int round = 0; round < 2 * pairs() - 1; ++round) moved |= play(round);
      if (!moved) return true;
    }
    return false;
  }

  /// Leaves the ascending eigenvalues in `values` and their vectors, normalised afresh, in `a`.
  __device__ void sort() const {
    double* unsorted = values + n;
    for_each(n, 1, [&](int i, int) { unsorted[i] = real_part(at(a, i, i)); });
    for (int j = warp_in_block(); j < n; j += warps_in_block()) {
      const int place = place_in_order(j, n, [&](int k) { return unsorted[k]; });
      double squared = 0;
      for (int i = lane_in_warp(); i < n; i += warp_size) squared += squared_modulus(at(vectors, i, j));
      const double scale = 1 / std::sqrt(group_sum<warp_size>(squared));
      for (int i = lane_in_warp(); i < n; i += warp_size) at(a, i, place) = at(vectors, i, j) * scale;
      if (lane_in_warp() == 0) values[place] = unsorted[j];
    }
    __syncthreads();
  }
};

template <Scalar T>
__device__ void solve_again(const EighRetryProblem<T>& problem, Index b, const Jacobi<Value<Wide<T>>>& jacobi) {
  auto* matrix = reinterpret_cast<Wide<T>*>(jacobi.a);
  const int exponent = screen(Block{}, problem.matrix(b), jacobi.n).exponent();
  copy_scaled(Block{}, problem.matrix(b), jacobi.n, exponent, matrix);
  const bool converged = jacobi.diagonalize();
  jacobi.sort();
  deliver(Block{}, problem, b, converged ? info::failed_check : info::no_convergence, exponent, jacobi.values, matrix);
  __syncthreads();
}

/// Block k takes the failures among matrices k, k + blocks, ... Its threads look at many at once, as few ever fail.
template <Scalar T>
__global__ void __launch_bounds__(threads) retry_kernel(EighRetryProblem<T> problem, Jacobi<Value<Wide<T>>> jacobi) {
  const Index rows = Index{blockIdx.x} * jacobi.n;
  jacobi = {jacobi.n, jacobi.a + rows * jacobi.n, jacobi.vectors + rows * jacobi.n, jacobi.rotations + rows,
            jacobi.values + 2 * rows};
  const Index step = gridDim.x;
  const auto failed = [&](Index b) { return b < problem.count() && problem.worth_retrying(b); };
  for (Index first = blockIdx.x; first < problem.count(); first += step * threads) {
    if (__syncthreads_or(static_cast<int>(failed(first + step * threadIdx.x))) == 0) continue;
    for (Index b = first; b < first + step * threads; b += step) {
      if (failed(b)) solve_again(problem, b, jacobi);
    }
  }
}

}  // namespace
}  // namespace eigen

template <Scalar T>
void run(Engine& engine, const EighRetryProblem<T>& problem) {
  using V = Value<Wide<T>>;
  const int n = problem.order();
  const Index affordable = engine.workspace_limit / 2 / bytes_of<V>(2 * Index{n} * n);
  const Index blocks = std::clamp<Index>(affordable, 1, std::min<Index>(problem.count(), engine.multiprocessors()));
  const Index rows = blocks * n;
  const Buffer<V> matrices = engine.allocate<V>(2 * rows * n);
  const Buffer<eigen::Rotation<V>> rotations = engine.allocate<eigen::Rotation<V>>(rows);
  const Buffer<double> values = engine.allocate<double>(2 * rows);
  launch(engine, eigen::retry_kernel<T>, {blocks, eigen::threads}, problem,
         eigen::Jacobi<V>{n, matrices.get(), matrices.get() + rows * n, rotations.get(), values.get()});
}

SHOAL_INSTANTIATE_RUN(EighRetryProblem);

}  // namespace shoal::cuda
