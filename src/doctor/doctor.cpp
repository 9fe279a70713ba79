#include "doctor/doctor.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "comm/stopwatch.hpp"
#include "doctor/placement.hpp"
#include "doctor/versions.hpp"

namespace shoal::doctor {
namespace {

std::vector<Placement> gather_placements(const Session& session) {
  const Ranks& world = session.world();
  const std::optional<GpuIdentity>& gpu = session.gpu();
  const std::vector<int>& cores = session.cores();
  const auto hosts = world.allgather(host_name());
  const auto host_cores = world.allgather(static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)));
  const auto core_lists =
      world.allgather(std::string(reinterpret_cast<const char*>(cores.data()), std::span(cores).size_bytes()));
  const auto threads = world.allgather(session.threads());
  const auto visible = world.allgather(gpu ? Context::gpu_count() : 0);
  const auto uuids = world.allgather(gpu ? gpu->uuid : "");
  const auto names = world.allgather(gpu ? fmt::format("{}: {}", gpu->ordinal, gpu->name) : "none");
  std::vector<Placement> placements;
  for (int r = 0; r < world.size(); ++r) {
    std::vector<int> list(core_lists[r].size() / sizeof(int));
    std::memcpy(list.data(), core_lists[r].data(), core_lists[r].size());
    placements.push_back({hosts[r], host_cores[r], list, threads[r], visible[r], uuids[r], names[r]});
  }
  return placements;
}

void print_placements(const std::vector<Placement>& ranks) {
  std::size_t host_width = 4;
  for (const Placement& rank : ranks) host_width = std::max(host_width, rank.host.size());
  const auto row = [&](auto rank, const std::string& host, const std::string& cores, auto threads,
                       const std::string& gpu) {
    fmt::print("{:>4}  {:{}}  {:16}  {:>7}  {}\n", rank, host, host_width, cores, threads, gpu);
  };
  row("rank", "host", "cores", "threads", "GPU");
  for (std::size_t r = 0; r < ranks.size(); ++r) {
    const Placement& rank = ranks[r];
    const std::string uuid = rank.gpu_uuid.empty() ? "" : fmt::format(" (GPU-{:.8})", rank.gpu_uuid);
    row(r, rank.host, ranges(rank.cores), rank.threads, rank.gpu_name + uuid);
  }
}

void print_advice(const Session& session, const std::vector<Placement>& ranks) {
  const std::vector<std::string> lines = advice(ranks);
  if (!session.why_no_gpu().empty()) fmt::print("\nJobs will run on the CPU: {}\n", session.why_no_gpu());
  fmt::print("\n{}\n", lines.empty() ? "The binding looks right." : fmt::format("{}", fmt::join(lines, "\n")));
}

}  // namespace

Exit run(Session& session, DeviceChoice device) {
  session.context(device);
  const std::vector<Placement> ranks = gather_placements(session);
  session.world().on_root([&] {
    fmt::print("{}\n\n", fmt::join(versions(), "\n"));
    print_placements(ranks);
    print_advice(session, ranks);
  });
  return Exit::good;
}

}  // namespace shoal::doctor
