#include "cuda/lu/giant.hpp"

#include <vector>

#include "core/instantiate.hpp"
#include "core/matrix_ref.hpp"
#include "cuda/common/cublas.hpp"
#include "cuda/common/launch.cuh"
#include "cuda/getrs/permutation.hpp"

namespace shoal::cuda {
namespace {

constexpr int block_size = 256;

/// Beside NaN, cuSOLVER may name any pivot row, so each is brought into its range.
template <class T>
__global__ void record_kernel(const Tableau<T> tableau, Index b, const std::int64_t* pivots) {
  const Index n = tableau.a.rows;
  const Index k = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (k >= n) return;
  const Index pivot = std::clamp(pivots[k], k + 1, n);
  const Value<T> diagonal = matrix_of(tableau.a, b)(k, k);
  tableau.pivots.vector(b)[k] = static_cast<std::int32_t>(pivot);
  store(tableau.signed_pivots + b * n + k, pivot == k + 1 ? diagonal : -diagonal);
}

/// Writes the ones of P into matrices of zeros.
template <class T>
__global__ void permutation_matrix_kernel(const std::int32_t* sources, const MatrixBatch<T> x) {
  const Index element = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (element >= x.count * x.rows) return;
  matrix_of(x, element / x.rows).set(element % x.rows, sources[element], Value<T>(1));
}

}  // namespace

template <Scalar T>
void factor_giants(Engine& engine, const Tableau<T>& tableau) {
  constexpr cudaDataType type = by_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  const MatrixBatch<T>& a = tableau.a;
  const Index n = a.rows;
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  check(SHOAL_VENDOR(cusolverDnXgetrf_bufferSize)(engine.solver(), engine.solver_parameters(), n, n, type, a.data, a.ld,
                                                  type, &device_bytes, &host_bytes),
        "cusolverDnXgetrf_bufferSize");
  const auto device_work = engine.allocate<std::byte>(static_cast<Index>(device_bytes));
  std::vector<std::byte> host_work(host_bytes);
  const auto pivots = engine.allocate<std::int64_t>(n);
  const auto zero_pivot = engine.allocate<int>(1);  // not read: the signed pivots show it
  for (Index b = 0; b < a.count; ++b) {
    check(SHOAL_VENDOR(cusolverDnXgetrf)(engine.solver(), engine.solver_parameters(), n, n, type, a.matrix(b), a.ld,
                                         pivots.get(), type, device_work.get(), device_bytes, host_work.data(),
                                         host_bytes, zero_pivot.get()),
          "cusolverDnXgetrf");
    launch(engine, record_kernel<T>, {ceil_div(n, block_size), block_size}, tableau, b, pivots.get());
  }
  if (host_bytes > 0) engine.synchronize();
}

template <Scalar T>
void invert_giants(Engine& engine, Tableau<T> tableau, MatrixBatch<T> x) {
  tableau.pivots = packed_vectors(tableau.pivot_rows, x.rows, x.count);
  factor_giants(engine, tableau);
  check(cudaMemsetAsync(x.data, 0, x.count * x.stride * sizeof(T), engine.stream()), "cudaMemsetAsync");
  tabulate(engine, tableau.pivots, x.count, Interchange::before, tableau.positions, nullptr);
  launch(engine, permutation_matrix_kernel<T>, {ceil_div(x.count * x.rows, block_size), block_size}, tableau.positions,
         x);
  substitute<T>(engine, {tableau.a, x, x, Sweeps{}});
}

#define DECLARE_FACTOR(T) void factor_giants(Engine&, const Tableau<T>&)
#define DECLARE_INVERT(T) void invert_giants(Engine&, Tableau<T>, MatrixBatch<T>)
SHOAL_INSTANTIATE(DECLARE_FACTOR);
SHOAL_INSTANTIATE(DECLARE_INVERT);

}  // namespace shoal::cuda
