#include "cpu/engine.hpp"

#include <omp.h>
#include <sys/mman.h>

#include <cstring>
#include <exception>
#include <new>

#include "cpu/blas_threads.hpp"

namespace shoal::cpu {
namespace {

constexpr Index default_workspace_limit = Index{256} << 20;
constexpr Index cached_bytes = 256 << 10;
constexpr Index large_bytes = 16 << 20;
constexpr Index least_parallel_cost = 1 << 16;
constexpr Index least_threaded_blas_cost = 1 << 22;
constexpr Index large_cost = 1 << 29;
constexpr Index ranges_per_thread = 4;
constexpr std::align_val_t cache_line{64};
constexpr Index huge_page = Index{2} << 20;

}  // namespace

Engine::Engine(int threads)
    : shoal::Engine(Device::cpu, default_workspace_limit), threads_(threads > 0 ? threads : omp_get_max_threads()) {}

Buffer<std::byte> Engine::allocate_bytes(Index bytes) {
  const bool large = bytes >= 2 * huge_page;
  const std::align_val_t alignment = large ? std::align_val_t{huge_page} : cache_line;
  void* memory = ::operator new(static_cast<std::size_t>(bytes), alignment, std::nothrow);
  if (memory == nullptr) throw Error(Status::out_of_memory, "out of memory for " + std::to_string(bytes) + " bytes");
  // Faulting in small pages takes a tenth of a large solve. A kernel that declines still gives those.
  if (large) madvise(memory, static_cast<std::size_t>(bytes), MADV_HUGEPAGE);
  return {static_cast<std::byte*>(memory), [alignment](void* block) { ::operator delete(block, alignment); }};
}

void Engine::copy_bytes(const void* from, Index bytes, void* to) {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

int Engine::free_threads() const { return omp_in_parallel() != 0 ? 1 : threads_; }

void Engine::parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& work) const {
  if (free_threads() == 1 || count <= 1 || cost < least_parallel_cost / count) {
    work(0, count);
    return;
  }
  const Index ranges = std::min(count, threads_ * ranges_per_thread);
  std::exception_ptr failure;
#pragma omp parallel for num_threads(threads_) schedule(dynamic)
  for (Index range = 0; range < ranges; ++range) {
    try {
      work(count * range / ranges, count * (range + 1) / ranges);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void Engine::parallel_blas(Index count, Index cost, const std::function<void(Index, Index)>& work) const {
  const bool few_and_large = count < free_threads() && cost >= (count == 1 ? least_threaded_blas_cost : large_cost);
  const BlasThreads setting(few_and_large ? threads_ : 1);
  if (few_and_large) {
    work(0, count);
  } else {
    parallel_for(count, cost, work);
  }
}

void Engine::for_each_part(Index count, Index bytes_per_matrix, Index shared_bytes,
                           const std::function<void(Index, Index)>& work) const {
  const Index bytes = std::min(std::max(cached_bytes, shared_bytes), workspace_limit / free_threads());
  const Index size = std::max<Index>(1, bytes / std::max<Index>(1, bytes_per_matrix));
  const auto walk = [&](Index begin, Index end) {
    for (Index first = begin; first < end; first += size) work(first, std::min(size, end - first));
  };
  if (count < free_threads() && bytes_per_matrix >= large_bytes) {
    walk(0, count);
  } else {
    parallel_for(count, bytes_per_matrix + shared_bytes, walk);
  }
}

}  // namespace shoal::cpu
