// Starts a kernel on the engine's stream.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>

#include "cuda/engine.hpp"

namespace shoal::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;

struct Shape {
  Index blocks;
  int threads;
  std::size_t shared_bytes = 0;
  int cluster = 1;     ///< blocks in a thread-block cluster
  bool early = false;  ///< for a short kernel in a chain, which must begin with await_turn()
};

constexpr Shape early(Shape shape) {
  shape.early = true;
  return shape;
}

/// Readies the kernel for this shape, and calls use(configuration).
template <class Kernel, class Use>
void with_configuration(Engine& engine, Kernel* kernel, Shape shape, Use use) {
  constexpr std::size_t default_shared_limit = 32 << 10;  // 48 KiB, less room for static arrays
  constexpr Index most_blocks = 0x7fffffff;
  if (shape.blocks > most_blocks) throw Error(Status::too_large, "the batch needs more than 2^31 thread blocks");
  engine.activate();
  if (shape.shared_bytes > default_shared_limit) {
    // The limit belongs to the kernel, so every thread must ask for the same one.
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
    const int most = engine.shared_memory_per_block() - static_cast<int>(attributes.sharedSizeBytes);
    if (attributes.maxDynamicSharedSizeBytes != most) {
      check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most), "cudaFuncSetAttribute");
    }
  }
  std::array<cudaLaunchAttribute, 2> options{};
  unsigned count = 0;
  if (shape.cluster > 1) {
    options[count].id = cudaLaunchAttributeClusterDimension;
    options[count++].val.clusterDim = {static_cast<unsigned>(shape.cluster), 1, 1};
  }
  if (shape.early && engine.has_clusters()) {  // both came with compute capability 9.0
    options[count].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    options[count++].val.programmaticStreamSerializationAllowed = 1;
  }
  const cudaLaunchConfig_t config{dim3(static_cast<unsigned>(shape.blocks)),
                                  dim3(static_cast<unsigned>(shape.threads)),
                                  shape.shared_bytes,
                                  engine.stream(),
                                  options.data(),
                                  count};
  use(config);
}

template <class... Parameters, class... Arguments>
void launch(Engine& engine, void (*kernel)(Parameters...), Shape shape, const Arguments&... arguments) {
  if (shape.blocks == 0) return;
  with_configuration(engine, kernel, shape, [&](const cudaLaunchConfig_t& config) {
    check(cudaLaunchKernelEx(&config, kernel, arguments...), "a kernel launch");
  });
}

/// How many clusters of this shape the GPU runs at once. A cluster cannot span its groups of multiprocessors.
template <class Kernel>
int resident_clusters(Engine& engine, Kernel* kernel, Shape shape) {
  int clusters = 0;
  with_configuration(engine, kernel, shape, [&](const cudaLaunchConfig_t& config) {
    check(cudaOccupancyMaxActiveClusters(&clusters, kernel, &config), "cudaOccupancyMaxActiveClusters");
  });
  return clusters;
}

}  // namespace shoal::cuda
