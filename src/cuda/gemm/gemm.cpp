// C = alpha A B + beta C: the choice of a method. The limits are fitted to timings of random shapes on an H100.
#include <algorithm>

#include "core/instantiate.hpp"
#include "core/scalar.hpp"
#include "cuda/common/cublas.hpp"
#include "cuda/gemm/methods.hpp"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace {

/// Multiply-adds for each element that is moved.
double intensity(Index m, Index n, Index k) {
  return 1 / (1 / static_cast<double>(m) + 1 / static_cast<double>(n) + 1 / static_cast<double>(k));
}

template <class T>
gemm::Blocking choose_blocking(Index m, Index n, Index k) {
  constexpr int kib = 1024;
  constexpr int size = sizeof(T);
  constexpr int short_sum = 12;
  if (k > short_sum ? m * n <= 12 : std::min(m, n) == 1) return {1, 128, 24 * kib, size == 16 ? 64 : 128};
  if (k <= short_sum && std::min(m, n) <= 10) return {2, 128, 24 * kib, short_sum};

  // As many blocks to a multiprocessor as leave each a whole product, or four of floats, whose copies are then aligned.
  const int inner = m + n <= 64 || (size == 4 && k <= 100) ? 512 / size : 64;
  const Index bytes = (m * n + (m + n) * ceil_div(k, ceil_div(k, inner))) * size;
  if (size == 4 && bytes > 9400 && bytes <= 14300) return {gemm::warp_tile, 256, 56 * kib, inner};
  if (bytes < 34000 || intensity(m, n, k) < 8) return {gemm::warp_tile, 128, 37 * kib, inner};
  const bool is_single = std::is_same_v<Real<T>, float>;
  return {gemm::warp_tile, 256, (is_single || bytes < 40000 ? 75 : 112) * kib, inner};
}

/// Beyond any of these, cuBLAS is at least as fast.
struct Limits {
  double intensity;
  double intensity_in_full_tiles;  ///< cuBLAS wastes what C leaves empty of its 32 x 32 tiles
  Index inner;                     ///< unless C is tiny
  Index inner_of_vector;
};

template <class T>
bool prefers_cublas(const Engine& engine, const GemmProblem<T>& p) {
  constexpr Limits limits =
      by_type<T>(Limits{52, 40, 512, 300}, Limits{32, 14, 300, 64}, Limits{52, 30, 512, 128}, Limits{24, 10, 128, 32});
  constexpr Index longest_sum = Index{1} << 20;
  const Index m = p.c.rows;
  const Index n = p.c.cols;
  const Index k = p.a.cols;
  if (k == 0 || k > longest_sum || intensity(m, n, k) > limits.intensity) return true;
  // With few tiles of C, only cuBLAS can keep the GPU busy, by splitting the sums.
  const Index tiles = ceil_div(m, gemm::warp_tile) * ceil_div(n, gemm::warp_tile) * p.c.count;
  if (k > 128 && tiles < Index{8} * engine.multiprocessors()) return true;
  if (gemm::needs_copy(p.a, p.conjugate_a) || gemm::needs_copy(p.b, p.conjugate_b)) return false;
  if (std::max(m, n) >= 16 && k > (std::min(m, n) == 1 ? limits.inner_of_vector : limits.inner)) return true;
  // Here both are at the memory's limit, and a job that never calls cuBLAS need not load it.
  if (std::is_same_v<T, double> && std::max({m, n, k}) <= 64 && (m | k) % 2 == 0) return false;
  const double fill = static_cast<double>(m * n) / static_cast<double>(round_up(m, 32) * round_up(n, 32));
  return intensity(m, n, k) * fill * fill > limits.intensity_in_full_tiles;
}

}  // namespace

template <Scalar T>
void run(Engine& engine, const GemmProblem<T>& problem) {
  if (problem.c.rows == 0 || problem.c.cols == 0 || problem.c.count == 0) return;
  const GemmProblem<T> p = in_column_order(problem);
  if (prefers_cublas(engine, p)) return gemm::with_cublas(engine, p);
  const gemm::Blocking blocking = choose_blocking<T>(p.c.rows, p.c.cols, p.a.cols);
  if (blocking.tile == gemm::warp_tile && !engine.has_fast_double()) return gemm::with_cublas(engine, p);
  gemm::in_shared_memory(engine, p, blocking);
}

SHOAL_INSTANTIATE_RUN(GemmProblem);

}  // namespace shoal::cuda
