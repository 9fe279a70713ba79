// OpenBLAS has one thread count for the whole process, which belongs to the caller.
#pragma once

namespace shoal::cpu {

/// Sets that count for its own lifetime. Where lifetimes overlap the smallest count holds, and the last one to end
/// puts the caller's back.
class BlasThreads {
 public:
  explicit BlasThreads(int threads);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  BlasThreads(BlasThreads&&) = delete;
  BlasThreads& operator=(BlasThreads&&) = delete;
  ~BlasThreads();
};

}  // namespace shoal::cpu
