// Hands a problem to whichever back end an engine belongs to.
#pragma once

#include "cpu/operations.hpp"

#ifdef SHOAL_HAS_CUDA
#include "cuda/operations.hpp"
#endif

namespace shoal {

template <class Problem>
auto run_on(Engine& engine, const Problem& problem) {
#ifdef SHOAL_HAS_CUDA
  if (engine.device() == Device::gpu) return run(static_cast<cuda::Engine&>(engine), problem);
#endif
  return run(static_cast<cpu::Engine&>(engine), problem);
}

}  // namespace shoal
