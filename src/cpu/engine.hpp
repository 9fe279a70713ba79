// The CPU back end: host memory and a pool of threads.
#pragma once

#include <functional>

#include "core/engine.hpp"

namespace shoal::cpu {

class Engine final : public shoal::Engine {
 public:
  explicit Engine(int threads);

  Buffer<std::byte> allocate_bytes(Index bytes) override;
  void copy_bytes(const void* from, Index bytes, void* to) override;

  [[nodiscard]] int threads() const { return threads_; }

  /// Calls work(begin, end) on ranges that cover 0..count, in parallel when count * cost (in flops) repays it.
  void parallel_for(Index count, Index cost, const std::function<void(Index, Index)>& work) const;

 private:
  int threads_;
};

}  // namespace shoal::cpu
