#include "cpu/engine.hpp"

#include <omp.h>

#include <cstring>
#include <exception>
#include <new>

namespace shoal::cpu {
namespace {

constexpr Index default_workspace_limit = Index{64} << 20;
constexpr Index least_parallel_cost = 1 << 16;
constexpr Index ranges_per_thread = 4;
constexpr std::align_val_t cache_line{64};

}  // namespace

Engine::Engine(int threads)
    : shoal::Engine(Device::cpu, default_workspace_limit), threads_(threads > 0 ? threads : omp_get_max_threads()) {}

Buffer<std::byte> Engine::allocate_bytes(Index bytes) {
  void* memory = ::operator new(static_cast<std::size_t>(bytes), cache_line, std::nothrow);
  if (memory == nullptr) throw Error(Status::out_of_memory, "out of memory for " + std::to_string(bytes) + " bytes");
  return {static_cast<std::byte*>(memory), [](void* block) { ::operator delete(block, cache_line); }};
}

void Engine::copy_bytes(const void* from, Index bytes, void* to) {
  std::memcpy(to, from, static_cast<std::size_t>(bytes));
}

void Engine::parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& work) const {
  if (threads_ == 1 || count <= 1 || cost < least_parallel_cost / count) {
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

}  // namespace shoal::cpu
