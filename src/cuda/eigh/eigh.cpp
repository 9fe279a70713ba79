// Hermitian eigenproblems on the GPU: the choice of a method, and the order of its stages.
#include <vector>

#include "core/instantiate.hpp"
#include "cuda/common/cublas.hpp"
#include "cuda/eigh/stages.hpp"
#include "cuda/operations.hpp"

namespace shoal::cuda {
namespace eigen {
namespace {

/// The tridiagonal solver works in double, and needs only to stay well below the rounding of T.
template <Scalar T>
constexpr double tridiagonal_roundoff = std::max(unit_roundoff<double>, unit_roundoff<T> / 16);

template <Scalar T>
void solve_in_stages(Engine& engine, const EighProblem<T>& problem) {
  const Index count = problem.count();
  const auto padded = static_cast<int>(round_up(problem.order(), tile_side));
  const Index rows = count * padded;
  const Buffer<TridiagonalRow> bands = engine.allocate<TridiagonalRow>(rows);
  const Buffer<double> sizes = engine.allocate<double>(count);
  const Buffer<int> exponents = engine.allocate<int>(count);
  const Tridiagonals matrices{problem.order(), padded, count, bands.get(), sizes.get(), exponents.get(), problem.info};

  Buffer<Value<T>> memory;
  Reflectors<T> reflectors{nullptr, nullptr, padded};
  if (problem.vectors()) {
    memory = engine.allocate<Value<T>>(rows * (padded + 1));
    reflectors = {memory.get(), memory.get() + rows * padded, padded};
  }
  const Reduction<T> reduction{problem, matrices, reflectors};
  if (!reduce_in_registers(engine, reduction)) reduce_in_strips(engine, reduction);
  const Spectra spectra = solve_tridiagonals(engine, matrices, tridiagonal_roundoff<T>, problem.vectors());
  deliver_values(engine, problem, spectra.values, matrices.exponent);
  if (problem.vectors()) back_transform(engine, problem, reflectors, spectra.vectors.input());
}

/// In the precision of T.
template <Scalar T>
void solve_with_own_kernels(Engine& engine, const EighProblem<T>& problem) {
  // The stages have more threads for each matrix of a small batch. For vectors in single precision that does not
  // make up for the few sweeps that the single kernel needs on a cluster.
  const bool few =
      problem.count() <= Index{4} * engine.multiprocessors() && (std::is_same_v<T, Wide<T>> || !problem.vectors());
  if (problem.order() <= (few ? largest_small_order_of_few<T> : largest_small_order<T>))
    return solve_small(engine, problem);
  const Index padded = problem.order() + problem.order() / 8 + tile_side;
  const Index bytes = bytes_of<T>(padded * padded) + (problem.vectors() ? bytes_of<double>(3 * padded * padded) : 0);
  engine.for_each_slice(problem.count(), bytes,
                        [&](Index first, Index size) { solve_in_stages(engine, problem.slice(first, size)); });
}

/// Only for scaled, packed copies, which it overwrites. It may wait for the GPU.
template <Scalar T>
void solve_with_cusolver(Engine& engine, const EighProblem<T>& copies) {
  constexpr cudaDataType type = by_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  constexpr cudaDataType real_type = by_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_R_32F, CUDA_R_64F);
  const Index n = copies.order();
  // At these orders a call for a few matrices takes about as long as eight calls for one.
  const Index most = copies.count() <= 8 ? 1 : std::max<Index>(1, std::numeric_limits<int>::max() / (n * n));
  for (Index first = 0; first < copies.count(); first += most) {
    const EighProblem<T> part = copies.slice(first, std::min(most, copies.count() - first));
    const auto call = [&](auto routine, auto... rest) {
      check(routine(engine.solver(), engine.solver_parameters(),
                    part.vectors() ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR, CUBLAS_FILL_MODE_LOWER, n,
                    type, vendor_cast(part.a.data), n, real_type, part.w.data, type, rest..., part.count()),
            "cusolverDnXsyevBatched");
    };
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    call(SHOAL_VENDOR(cusolverDnXsyevBatched_bufferSize), &device_bytes, &host_bytes);
    const Buffer<std::byte> device_work = engine.allocate_bytes(static_cast<Index>(device_bytes));
    std::vector<std::byte> host_work(host_bytes);
    call(SHOAL_VENDOR(cusolverDnXsyevBatched), device_work.get(), device_bytes, host_work.data(), host_bytes,
         part.info);
    if (host_bytes > 0) engine.synchronize();
  }
}

/// cuSOLVER spreads a lone matrix over the whole GPU, which wins at the top of our range. But no graph can hold it.
template <Scalar Work>
bool prefers_cusolver(Engine& engine, int order, Index count) {
  constexpr int largest_lone_order = 880;
  if (order > largest_strip_order<Work>(engine)) return true;
  if (count > 1 || sizeof(Work) < sizeof(std::complex<double>) || order <= largest_lone_order) return false;
  engine.activate();
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(engine.stream(), &capture), "cudaStreamIsCapturing");
  return capture == cudaStreamCaptureStatusNone;
}

/// In the precision of Work.
template <Scalar Work, Scalar T>
void solve(Engine& engine, const EighProblem<T>& problem) {
  if (prefers_cusolver<Work>(engine, problem.order(), problem.count())) {
    solve_copies<Work>(engine, problem, solve_with_cusolver<Work>);
  } else if constexpr (std::is_same_v<Work, T>) {
    solve_with_own_kernels(engine, problem);
  } else {
    solve_copies<Work>(engine, problem, solve_with_own_kernels<Work>);
  }
}

}  // namespace
}  // namespace eigen

template <Scalar T>
void run(Engine& engine, const EighProblem<T>& problem) {
  if (problem.other_precision) {
    eigen::solve<OtherPrecision<T>>(engine, problem);
  } else {
    eigen::solve<T>(engine, problem);
  }
}

SHOAL_INSTANTIATE_RUN(EighProblem);

}  // namespace shoal::cuda
