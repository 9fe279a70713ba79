#include <cuda_runtime_api.h>

#include <chrono>
#include <thread>

#include "cuda/status.hpp"
#include "support/backends.hpp"

namespace shoal::test {
namespace {

/// Keeps whatever follows in the stream waiting.
void hold_up(Stream stream) {
  const auto pause = [](void* /*unused*/) { std::this_thread::sleep_for(std::chrono::milliseconds(2)); };
  cuda::check(cudaLaunchHostFunc(stream, pause, nullptr), "cudaLaunchHostFunc");
}

SHOAL_GPU_TEST(MemoryPool, MayEndWithItsFreesStillInTheStream) {
  for (int round = 0; round < 50; ++round) {
    {
      Context brief = Context::gpu(0, context.stream());
      const Buffer<double> memory = brief.allocate<double>(Index{1} << (round % 24));
      hold_up(brief.stream());
    }
    const Buffer<int> place = context.allocate<int>(1);
    int copy = -1;
    context.copy(&round, 1, place.get());
    context.copy(place.get(), 1, &copy);
    context.synchronize();
    ASSERT_EQ(copy, round);
  }
}

}  // namespace
}  // namespace shoal::test
