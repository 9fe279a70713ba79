// The host waits for a few numbers in every round. A kernel that posts them to mapped memory delivers them several
// microseconds sooner than a copy does.
#include <cstring>

#include "cuda/common/hardware.cuh"
#include "cuda/common/launch.cuh"
#include "lra/backend.hpp"

namespace shoal::cuda {
namespace {

constexpr int threads = 256;

__global__ void post_kernel(const std::uint64_t* from, Index count, std::uint64_t* to) {
  await_turn();
  const Index i = Index{blockIdx.x} * threads + threadIdx.x;
  if (i < count) to[i] = from[i];
}

}  // namespace

void run(Engine& engine, const lowrank::ReadBackProblem& problem) {
  const auto& [from, bytes, to] = problem;
  if (bytes > Engine::mailbox_bytes) {
    engine.copy_bytes(from, bytes, to);
    engine.synchronize();
    return;
  }
  const Index words = bytes / Index{sizeof(std::uint64_t)};
  launch(engine, post_kernel, early({ceil_div(words, threads), threads}), static_cast<const std::uint64_t*>(from),
         words, static_cast<std::uint64_t*>(engine.mailbox()));
  engine.synchronize();
  std::memcpy(to, engine.mailbox(), bytes);
}

}  // namespace shoal::cuda
