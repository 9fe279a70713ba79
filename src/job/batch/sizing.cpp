#include "job/batch/sizing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "comm/failure.hpp"
#include "core/scalar.hpp"

namespace shoal::batch {
namespace {

constexpr Index mebibyte = Index{1} << 20;
constexpr Index default_memory = 2048 * mebibyte;
constexpr Index tolerated_excess = 64 * mebibyte;  // over --memory, for a chunk of one matrix
constexpr Index smallest_chunk = mebibyte / 4;
constexpr Index gpu_chunk = 32 * mebibyte;
constexpr Index cpu_chunk_per_thread = 2 * mebibyte;
constexpr Index gpu_matrices = 64;  // of a large order, to occupy a GPU
constexpr Index shared_reuse = 4;   // a chunk carries at least this many times its shared operands
constexpr Index fewest_lanes = 3;   // one each to read, compute and write
constexpr Index most_lanes = 8;

void require_room(const Task& task, Index bytes, const Resources& resources) {
  const bool fits_host = bytes <= resources.host_bytes;
  if (fits_host && (!resources.memory || bytes - tolerated_excess <= *resources.memory)) return;
  const io::Dataset& dataset = task.inputs.front().dataset;
  throw Refusal(
      fmt::format("{} of shape {} is too large: one matrix with its results needs {} of memory, but {} {}",
                  dataset.name(), io::to_string(dataset.shape), io::format_bytes(static_cast<double>(bytes)),
                  fits_host ? "--memory is" : "this rank has",
                  io::format_bytes(static_cast<double>(fits_host ? *resources.memory : resources.host_bytes))));
}

}  // namespace

Sizing choose_sizing(const Plan& plan, const Resources& resources) {
  const bool on_gpu = resources.device == Device::gpu;
  Index cap = std::min(resources.memory.value_or(default_memory), resources.host_bytes / 2);
  if (on_gpu) cap = std::min(cap, resources.gpu_bytes / 2);

  Index necessary = 1;
  Index efficient = smallest_chunk;
  for (std::size_t i = 0; i < plan.tasks().size(); ++i) {
    const Task& task = plan.tasks()[i];
    const Footprint& footprint = plan.footprint(i);
    if (task.count() == 0) continue;
    require_room(task, footprint.of(1), resources);
    necessary = std::max(necessary, footprint.of(1));
    const Index busy =
        std::max<Index>(on_gpu ? gpu_matrices : resources.threads, shared_reuse * footprint.fixed / footprint.each);
    efficient = std::max(efficient, footprint.of(std::min(busy, ceil_div(task.count(), resources.ranks))));
  }

  // A short job is still cut in several chunks, so that its stages overlap and its buffers are quick to pin.
  const Index most = on_gpu ? most_lanes : std::clamp<Index>(resources.threads / 2, fewest_lanes, most_lanes);
  const double part = plan.bytes_from(0) / static_cast<double>(2 * most * resources.ranks);
  const Index usual = on_gpu ? gpu_chunk : cpu_chunk_per_thread * resources.threads;
  const Index wanted = std::max(efficient, static_cast<Index>(std::min(part, static_cast<double>(usual))));
  const Index chunk = std::max(necessary, std::min(wanted, cap / std::clamp(cap / wanted, fewest_lanes, most)));
  const auto needed = static_cast<Index>(std::min(plan.bytes_from(0) / static_cast<double>(chunk), 1e9)) + 1;
  return {static_cast<int>(std::clamp<Index>(std::min(cap / chunk, needed), 1, most)), chunk,
          std::min(efficient, chunk)};
}

}  // namespace shoal::batch
