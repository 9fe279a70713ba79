#include "doctor/doctor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>

#include "comm/collectives.hpp"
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

/// Whether srun, or another MPI's mpirun, started several processes of which this one sees no other.
bool is_stranded(const Ranks& world) {
  const auto says_several = [](const char* name) {
    const char* count = std::getenv(name);
    return count != nullptr && std::strtol(count, nullptr, 10) > 1;
  };
  return world.size() == 1 &&
         std::ranges::any_of(std::array{"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE"}, says_several);
}

void print_advice(const Session& session, const std::vector<Placement>& ranks) {
  std::vector<std::string> lines = advice(ranks);
  if (is_stranded(session.world())) {
    lines.emplace_back(
        "Several tasks were started, but as separate programs. Use srun --mpi=pmix, or the mpirun of the MPI that "
        "Shoal was built with.");
  }
  if (!session.why_no_gpu().empty()) fmt::print("\nJobs will run on the CPU: {}\n", session.why_no_gpu());
  fmt::print("\n{}\n", lines.empty() ? "The binding looks right." : fmt::format("{}", fmt::join(lines, "\n")));
}

/// Sums `count` doubles over the ranks a few times, checks each sum, and returns the fastest one's seconds.
double time_allreduce(Collectives& collectives, Context& context, Index count) {
  constexpr int repeats = 4;
  const double ranks = collectives.size();
  double fastest = std::numeric_limits<double>::infinity();
  collectives.together([&] {
    const Buffer<double> on_device = context.allocate<double>(count);
    std::vector<double> values(static_cast<std::size_t>(count));
    for (int repeat = 0; repeat < repeats; ++repeat) {
      std::iota(values.begin(), values.end(), collectives.rank());
      context.copy(values.data(), count, on_device.get());
      context.synchronize();
      const Stopwatch summing;
      collectives.sum(context, on_device.get(), count);
      fastest = std::min(fastest, summing.seconds());
      context.copy(on_device.get(), count, values.data());
      context.synchronize();
      for (Index i = 0; i < count; ++i) {
        const double expected = ranks * (static_cast<double>(i) + (ranks - 1) / 2);
        if (values[i] != expected)
          throw Failure(fmt::format("the test allreduce gave {} instead of {}", values[i], expected));
      }
    }
  });
  return fastest;
}

void test_allreduce(Session& session, Context& context) {
  constexpr Index long_count = Index{2} << 20;
  Collectives collectives(session, context);
  const double latency = time_allreduce(collectives, context, 1);
  const double seconds = time_allreduce(collectives, context, long_count);
  if (!session.world().is_root()) return;
  if (collectives.size() == 1)
    return fmt::print("One rank needs no allreduce; copies to and from its device are right.\n");
  fmt::print("The allreduce through {} is right: {:.3f} ms for one double, {:.2f} ms for 16 MiB.\n", collectives.name(),
             latency * 1e3, seconds * 1e3);
}

}  // namespace

Exit run(Session& session, DeviceChoice device) {
  Context& context = session.context(device);
  const std::vector<Placement> ranks = gather_placements(session);
  session.world().on_root([&] {
    fmt::print("{}\n\n", fmt::join(versions(), "\n"));
    print_placements(ranks);
    print_advice(session, ranks);
    static_cast<void>(std::fflush(stdout));  // a broken network may keep the test from returning
  });
  test_allreduce(session, context);
  return Exit::good;
}

}  // namespace shoal::doctor
