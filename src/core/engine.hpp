// What a Context needs from either back end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>

#include "shoal/context.hpp"

namespace shoal {

class Engine {
 public:
  Engine(Device device, Index workspace_limit) : workspace_limit(workspace_limit), device_(device) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  Engine(Engine&&) = delete;
  Engine& operator=(Engine&&) = delete;
  virtual ~Engine() = default;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] virtual Stream stream() const { return nullptr; }
  virtual void set_stream(Stream /*stream*/) {}
  virtual Buffer<std::byte> allocate_bytes(Index bytes) = 0;
  virtual void copy_bytes(const void* from, Index bytes, void* to) = 0;
  virtual void synchronize() {}

  /// Workspace, released in stream order.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(Index count) {
    return buffer_of<T>(allocate_bytes(bytes_of<T>(count)));
  }

  /// Calls work(first, size) on equal slices of a batch, each within the workspace limit.
  template <class Work>
  void for_each_slice(Index count, Index bytes_per_matrix, Work work) const {
    if (count == 0) return;
    const Index most = std::max<Index>(1, workspace_limit / std::max<Index>(1, bytes_per_matrix));
    const Index slices = (count + most - 1) / most;
    const Index size = (count + slices - 1) / slices;
    for (Index first = 0; first < count; first += size) work(first, std::min(size, count - first));
  }

  /// The same for work that may run on several slices at once, as it does on the CPU, where a slice is small enough
  /// for the cache. `shared_bytes` is what each slice reads whatever its size.
  virtual void for_each_part(Index count, Index bytes_per_matrix, Index /*shared_bytes*/,
                             const std::function<void(Index, Index)>& work) const {
    for_each_slice(count, bytes_per_matrix, work);
  }

  Index workspace_limit;

 private:
  Device device_;
};

}  // namespace shoal
