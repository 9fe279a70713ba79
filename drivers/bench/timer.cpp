#include "timer.hpp"

#include <algorithm>
#include <chrono>
#include <vector>

#ifdef SHOAL_HAS_CUDA
#include "cuda/engine.hpp"
#endif

namespace shoal::bench {
namespace {

constexpr double enough_ms = 300;

#ifdef SHOAL_HAS_CUDA
using Event = cuda::Owned<cudaEvent_t, cudaEventDestroy>;

Event create_event() {
  cudaEvent_t event = nullptr;
  cuda::check(cudaEventCreate(&event), "cudaEventCreate");
  return Event(event);
}

double event_ms(Context& context, const std::function<void()>& work) {
  const Event start = create_event();
  const Event stop = create_event();
  context.synchronize();  // or a call that follows a restoring kernel would hide its launch behind it
  cuda::check(cudaEventRecord(start.get(), context.stream()), "cudaEventRecord");
  work();
  cuda::check(cudaEventRecord(stop.get(), context.stream()), "cudaEventRecord");
  context.synchronize();
  float ms = 0;
  cuda::check(cudaEventElapsedTime(&ms, start.get(), stop.get()), "cudaEventElapsedTime");
  return ms;
}
#endif

double elapsed_ms([[maybe_unused]] Context& context, const std::function<void()>& work) {
#ifdef SHOAL_HAS_CUDA
  if (context.device() == Device::gpu) return event_ms(context, work);
#endif
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

double Timer::median_ms(const std::function<void()>& work, const std::function<void()>& restore) const {
  restore();
  work();
  std::vector<double> times;
  for (double total = 0; std::ssize(times) < repeats && total < enough_ms; total += times.back()) {
    restore();
    times.push_back(elapsed_ms(context, work));
  }
  std::ranges::sort(times);
  return (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
}

}  // namespace shoal::bench
