// The CUDA back end: one GPU, the caller's stream, a memory pool and the vendor libraries' handles.
#pragma once

#include <memory>
#include <optional>

#include "core/engine.hpp"
#include "cuda/memory_pool.hpp"
#include "cuda/status.hpp"
#include "cuda/vendor.hpp"

namespace shoal::cuda {

/// Owns a CUDA handle.
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, std::integral_constant<decltype(destroy), destroy>>;

class Engine final : public shoal::Engine {
 public:
  Engine(int ordinal, Stream stream);
  ~Engine() override;

  static int device_count();

  [[nodiscard]] Stream stream() const override { return stream_; }
  void set_stream(Stream stream) override { stream_ = stream; }
  Buffer<std::byte> allocate_bytes(Index bytes) override;
  void copy_bytes(const void* from, Index bytes, void* to) override;
  void synchronize() override;

  /// Makes this GPU the calling thread's current one.
  void activate() const;

  [[nodiscard]] int ordinal() const { return ordinal_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }
  [[nodiscard]] int shared_memory_per_block() const { return shared_memory_per_block_; }
  [[nodiscard]] bool has_clusters() const { return has_clusters_; }

  /// Whether double runs at half the rate of float, as on data-centre GPUs.
  [[nodiscard]] bool has_fast_double() const { return has_fast_double_; }

  /// Created on first use, and set to the current stream.
  cublasHandle_t blas();
  cusolverDnHandle_t solver();
  cusolverDnParams_t solver_parameters();

  /// Host memory that kernels can write to, allocated on first use.
  static constexpr Index mailbox_bytes = 16 << 10;
  void* mailbox();

 private:
  int ordinal_;
  Stream stream_;
  int multiprocessors_ = 0;
  int shared_memory_per_block_ = 0;
  bool has_clusters_ = false;
  bool has_fast_double_ = false;
  std::optional<MemoryPool> pool_;
  Owned<cublasHandle_t, destroy_blas> blas_;
  Owned<cusolverDnHandle_t, destroy_solver> solver_;
  Owned<cusolverDnParams_t, destroy_solver_parameters> solver_parameters_;
  Owned<void*, cudaFreeHost> mailbox_;
};

}  // namespace shoal::cuda
