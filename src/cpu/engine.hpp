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

  /// The same for work that calls BLAS, which gets the threads instead when the items are few and large.
  void parallel_blas(Index count, Index cost, const std::function<void(Index, Index)>& work) const;

  void for_each_part(Index count, Index bytes_per_matrix, Index shared_bytes,
                     const std::function<void(Index, Index)>& work) const override;

 private:
  /// One inside a parallel region, ours or the caller's.
  [[nodiscard]] int free_threads() const;

  int threads_;
};

}  // namespace shoal::cpu
