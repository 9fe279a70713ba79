// What a rank needs from its GPU besides the library's operations. In a build without CUDA these throw.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "shoal/context.hpp"

namespace shoal {

struct GpuIdentity {
  int ordinal = 0;
  std::string name;
  std::string uuid;
};

GpuIdentity identify_gpu(int ordinal);

Index free_gpu_memory(int ordinal);

/// Keeps host memory page-locked until the result is dropped.
[[nodiscard]] std::shared_ptr<void> pin(int ordinal, std::span<std::byte> memory);

/// Copies between host and GPU and waits for the end. Each thread has its own stream, so copies overlap with kernels.
void transfer(int ordinal, const std::byte* from, Index bytes, std::byte* to);

/// Marks a range on a profiler's timeline until the result is dropped. Does nothing in a build without CUDA.
[[nodiscard]] std::shared_ptr<void> profiler_range(const char* name);

}  // namespace shoal
