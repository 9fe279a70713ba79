// Runs a rank's chunks on its device, one at a time, while others are copied in and out.
#pragma once

#include <memory>
#include <mutex>

#include "comm/session.hpp"
#include "job/batch/sizing.hpp"

namespace shoal::batch {

/// Whole pages of host memory, pinned if a GPU is to copy them.
class HostBuffer {
 public:
  /// Keeps the present memory if it suits.
  std::byte* reserve(Index bytes, const std::optional<int>& gpu);
  [[nodiscard]] Index size() const { return size_; }

 private:
  std::shared_ptr<std::byte> memory_;
  std::shared_ptr<void> pinning_;
  Index size_ = 0;
};

/// Each lane's methods are called from that lane's thread.
class Processor {
 public:
  Processor(Session& session, Context& context, const Plan& plan, const Sizing& sizing, Index gpu_bytes);
  Processor(const Processor&) = delete;
  Processor& operator=(const Processor&) = delete;
  Processor(Processor&&) = delete;
  Processor& operator=(Processor&&) = delete;
  ~Processor();

  [[nodiscard]] std::byte* host_buffer(int lane);

  /// Fills the chunk's results in the lane's host buffer. Returns false, with nothing done, if `halted` was set first.
  /// After Status::out_of_memory, the lane holds no GPU memory and later calls use less workspace.
  bool compute(int lane, const Chunk& chunk, const std::function<bool()>& halted);

  void release(int lane);

 private:
  struct DeviceBuffer {
    Buffer<std::byte> memory;
    Index size = 0;
  };
  /// Pinning is slow, so buffers stay with the session from job to job.
  struct HostBuffers : std::vector<HostBuffer> {};

  std::byte* device_buffer(int lane, Index bytes);
  bool call(const Chunk& chunk, std::byte* memory, const std::function<bool()>& halted);

  Context& context_;
  const Plan& plan_;
  Index chunk_bytes_;
  Index usual_workspace_;
  std::optional<int> gpu_;
  HostBuffers& host_;
  std::vector<DeviceBuffer> device_;
  std::mutex context_mutex_;
};

}  // namespace shoal::batch
