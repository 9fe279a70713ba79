#include "cuda/memory_pool.hpp"

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

#include "cuda/status.hpp"

namespace shoal::cuda {
namespace {

/// Empty pools, by GPU. None is ever destroyed: if its last frees are still in a stream, driver 580 crashes in a later
/// cudaStreamSynchronize.
struct Spares {
  std::mutex mutex;
  std::multimap<int, cudaMemPool_t> pools;
};

Spares& spares() {
  static auto* const of_process = new Spares;  // never deleted, so that it outlives every static Context
  return *of_process;
}

cudaMemPool_t spare_or_new(int ordinal) {
  const std::scoped_lock lock(spares().mutex);
  if (const auto spare = spares().pools.extract(ordinal)) return spare.mapped();
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "cudaMemPoolCreate");
  auto keep = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep), "cudaMemPoolSetAttribute");
  return pool;
}

}  // namespace

MemoryPool::MemoryPool(int ordinal) : ordinal_(ordinal), pool_(spare_or_new(ordinal)) {}

// The caller may have destroyed the streams that hold the last frees, so this waits for the whole device.
MemoryPool::~MemoryPool() {
  const bool emptied = cudaSetDevice(ordinal_) == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess &&
                       cudaMemPoolTrimTo(pool_, 0) == cudaSuccess;
  if (!emptied) cudaGetLastError();  // a destructor cannot throw
  const std::scoped_lock lock(spares().mutex);
  spares().pools.emplace(ordinal_, pool_);
}

}  // namespace shoal::cuda
