#include "shoal/context.hpp"

#include "cpu/engine.hpp"

#ifdef SHOAL_HAS_CUDA
#include "cuda/engine.hpp"
#endif

namespace shoal {

Context::Context(std::unique_ptr<Engine> engine) : engine_(std::move(engine)) {}
Context::Context(Context&&) noexcept = default;
Context& Context::operator=(Context&&) noexcept = default;
Context::~Context() = default;

Context Context::cpu(int threads) {
  if (threads < 0) throw Error(Status::invalid_value, "the number of threads is negative");
  return Context(std::make_unique<cpu::Engine>(threads));
}

#ifdef SHOAL_HAS_CUDA
Context Context::gpu(int ordinal, Stream stream) { return Context(std::make_unique<cuda::Engine>(ordinal, stream)); }
int Context::gpu_count() { return cuda::Engine::device_count(); }
#else
Context Context::gpu(int /*ordinal*/, Stream /*stream*/) {
  throw Error(Status::no_gpu, "no usable GPU: this build of Shoal has no CUDA");
}
int Context::gpu_count() { return 0; }
#endif

Engine& Context::engine() const {
  if (!engine_) throw Error(Status::null_context, "the context has been moved from");
  return *engine_;
}

Device Context::device() const { return engine().device(); }
Stream Context::stream() const { return engine().stream(); }
void Context::set_stream(Stream stream) { engine().set_stream(stream); }
Index Context::workspace_limit() const { return engine().workspace_limit; }
void Context::synchronize() { engine().synchronize(); }
Buffer<std::byte> Context::allocate_bytes(Index bytes) { return engine().allocate_bytes(bytes); }

void Context::set_workspace_limit(Index bytes) {
  if (bytes < 0) throw Error(Status::negative_size, "the workspace limit is negative");
  engine().workspace_limit = bytes;
}

void Context::copy_bytes(const void* from, Index bytes, void* to) {
  if (bytes == 0) return;
  if (from == nullptr || to == nullptr) throw Error(Status::null_pointer, "copy: a pointer is null");
  engine().copy_bytes(from, bytes, to);
}

}  // namespace shoal
