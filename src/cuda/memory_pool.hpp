// One context's GPU memory. What is freed stays in the pool, so a warm call never reaches the driver's allocator.
#pragma once

#include <cuda_runtime_api.h>

namespace shoal::cuda {

class MemoryPool {
 public:
  explicit MemoryPool(int ordinal);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  MemoryPool(MemoryPool&&) = delete;
  MemoryPool& operator=(MemoryPool&&) = delete;

  /// Waits for the GPU, and gives the memory back to the driver.
  ~MemoryPool();

  [[nodiscard]] cudaMemPool_t get() const { return pool_; }

 private:
  int ordinal_;
  cudaMemPool_t pool_;
};

}  // namespace shoal::cuda
