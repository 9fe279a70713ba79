// Where operations run, and the owner of their stream, library handles and workspace.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <memory>

#include "shoal/error.hpp"
#include "shoal/types.hpp"

struct CUstream_st;

namespace shoal {

class Engine;

/// A cudaStream_t.
using Stream = CUstream_st*;

/// Uninitialised memory on a context's device. It must not outlive the context.
template <class T>
using Buffer = std::unique_ptr<T[], std::function<void(void*)>>;  // NOLINT(*-avoid-c-arrays)

template <class T>
Buffer<T> buffer_of(Buffer<std::byte> bytes) {
  return {reinterpret_cast<T*>(bytes.release()), std::move(bytes.get_deleter())};
}

/// The size of `count` elements.
template <class T>
Index bytes_of(Index count) {
  constexpr auto size = static_cast<Index>(sizeof(T));
  if (count < 0) throw Error(Status::negative_size, "the number of elements is negative");
  if (count > std::numeric_limits<Index>::max() / size) throw Error(Status::too_large, "the size exceeds 2^63 bytes");
  return count * size;
}

/// Use a context from one thread at a time. On a GPU, calls are ordered on its stream and return before they finish.
class Context {
 public:
  /// LAPACK on `threads` threads; 0 takes one for each core that this process may use.
  static Context cpu(int threads = 0);

  /// The GPU of this CUDA ordinal, on the caller's stream. Throws Status::no_gpu if it cannot be used.
  static Context gpu(int ordinal = 0, Stream stream = nullptr);

  /// How many GPUs this process sees: 0 without a driver, or in a build without CUDA.
  static int gpu_count();

  Context(Context&&) noexcept;
  Context& operator=(Context&&) noexcept;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  [[nodiscard]] Device device() const;
  [[nodiscard]] Stream stream() const;
  void set_stream(Stream stream);

  /// A batch whose workspace would exceed this many bytes is processed in slices, of one matrix at least.
  [[nodiscard]] Index workspace_limit() const;
  void set_workspace_limit(Index bytes);

  template <class T>
  [[nodiscard]] Buffer<T> allocate(Index count) {
    return buffer_of<T>(allocate_bytes(bytes_of<T>(count)));
  }

  /// Copies in stream order, between any two of host and device memory.
  template <class T>
  void copy(const T* from, Index count, T* to) {
    copy_bytes(from, bytes_of<T>(count), to);
  }

  /// Waits for every call made so far.
  void synchronize();

  /// The back end, for the library's own use. Throws Status::null_context once the context has been moved from.
  [[nodiscard]] Engine& engine() const;

 private:
  explicit Context(std::unique_ptr<Engine> engine);
  Buffer<std::byte> allocate_bytes(Index bytes);
  void copy_bytes(const void* from, Index bytes, void* to);

  std::unique_ptr<Engine> engine_;
};

}  // namespace shoal
