#include "job/batch/processor.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

#include "core/scalar.hpp"
#include "io/result_writer.hpp"

namespace shoal::batch {
namespace {

constexpr Index largest_kept_buffer = Index{64} << 20;

}  // namespace

std::byte* HostBuffer::reserve(Index bytes, const std::optional<int>& gpu) {
  if (size_ < bytes) {
    pinning_.reset();
    memory_.reset();
    size_ = 0;
    const auto size = static_cast<std::size_t>(round_up(bytes, io::page_bytes));
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc();
    memory_ = {static_cast<std::byte*>(pages), [size](std::byte* start) { munmap(start, size); }};
    size_ = static_cast<Index>(size);
    madvise(pages, size, MADV_HUGEPAGE);  // only a hint: such pages are quicker to pin and to write directly
  }
  if (gpu && !pinning_) {
    // The driver would fault the pages in under a lock that holds up every other lane.
    for (Index page = 0; page < size_; page += io::page_bytes) memory_.get()[page] = {};
    pinning_ = pin(*gpu, {memory_.get(), static_cast<std::size_t>(size_)});
  }
  return memory_.get();
}

Processor::Processor(Session& session, Context& context, const Plan& plan, const Sizing& sizing, Index gpu_bytes)
    : context_(context),
      plan_(plan),
      chunk_bytes_(sizing.chunk_bytes),
      usual_workspace_(context.workspace_limit()),
      host_(session.keep<HostBuffers>([] { return std::make_shared<HostBuffers>(); })),
      device_(static_cast<std::size_t>(sizing.lanes)) {
  host_.resize(std::max(host_.size(), device_.size()));
  if (context.device() == Device::cpu) return;
  gpu_ = session.gpu()->ordinal;
  context.set_workspace_limit(std::min(usual_workspace_, gpu_bytes / 4));
}

Processor::~Processor() {
  context_.set_workspace_limit(usual_workspace_);
  if (chunk_bytes_ > largest_kept_buffer) host_.clear();
}

std::byte* Processor::host_buffer(int lane) { return host_[lane].reserve(chunk_bytes_, gpu_); }

bool Processor::compute(int lane, const Chunk& chunk, const std::function<bool()>& halted) {
  std::byte* host = host_buffer(lane);
  if (!gpu_) return call(chunk, host, halted);
  try {
    std::byte* device = device_buffer(lane, chunk.bytes);
    transfer(*gpu_, host, chunk.input_bytes, device);
    if (!call(chunk, device, halted)) return false;
    transfer(*gpu_, device + chunk.input_bytes, chunk.bytes - chunk.input_bytes, host + chunk.input_bytes);
    return true;
  } catch (const Error&) {
    release(lane);
    const std::scoped_lock lock(context_mutex_);
    context_.set_workspace_limit(context_.workspace_limit() / 2);
    throw;
  }
}

void Processor::release(int lane) {
  if (!device_[lane].memory) return;
  const std::scoped_lock lock(context_mutex_);
  device_[lane] = {};
}

/// The buffer follows the chunks when they shrink for want of memory.
std::byte* Processor::device_buffer(int lane, Index bytes) {
  DeviceBuffer& buffer = device_[lane];
  if (bytes > buffer.size || 3 * bytes < 2 * buffer.size) {
    const std::scoped_lock lock(context_mutex_);
    buffer = {};
    const Index size = bytes + io::page_bytes;  // equal chunks differ in their padding
    buffer = {context_.allocate<std::byte>(size), size};
    context_.synchronize();  // the copies run on another stream
  }
  return buffer.memory.get();
}

bool Processor::call(const Chunk& chunk, std::byte* memory, const std::function<bool()>& halted) {
  const std::scoped_lock lock(context_mutex_);
  if (halted()) return false;
  const auto range = profiler_range("compute and check");
  for (const Piece& piece : chunk.pieces) {
    const Task& task = plan_.tasks()[piece.task];
    task.call(context_, Arrays(task, piece.matrices.count, memory, piece.places));
  }
  context_.synchronize();
  return true;
}

}  // namespace shoal::batch
