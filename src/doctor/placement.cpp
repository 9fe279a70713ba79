#include "doctor/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace shoal::doctor {
namespace {

/// The ranks of one host, taken together.
struct Host {
  int cores = 0;
  int ranks = 0;
  int ranks_with_gpu = 0;
  int threads = 0;
  int most_cores = 0;  // of one rank
  int most_gpus = 0;   // that one rank sees
  std::set<int> cores_used;
  std::set<std::string> gpus_used;

  void add(const Placement& rank) {
    cores = rank.host_cores;
    ++ranks;
    threads += rank.threads;
    most_cores = std::max(most_cores, static_cast<int>(rank.cores.size()));
    most_gpus = std::max(most_gpus, rank.gpus_visible);
    cores_used.insert(rank.cores.begin(), rank.cores.end());
    if (rank.gpu_uuid.empty()) return;
    ++ranks_with_gpu;
    gpus_used.insert(rank.gpu_uuid);
  }
};

struct Mistake {
  bool (*applies)(const Host&);
  const char* text;
};

// A core may be two hardware threads, which the affinity mask counts apart.
constexpr std::array mistakes{
    Mistake{[](const Host& h) { return h.most_cores <= 2 && 2 * std::ssize(h.cores_used) <= h.cores; },
            "each rank is bound to one or two cores while most are idle, which starves reading, writing and the CPU "
            "back end. Use mpirun --bind-to none or --map-by slot:PE=8, or srun --cpus-per-task=8."},
    Mistake{[](const Host& h) { return h.ranks > std::ssize(h.cores_used); },
            "there are more ranks than cores for them. Start fewer ranks, or give each its own cores."},
    Mistake{[](const Host& h) { return h.threads > h.ranks && h.threads > std::ssize(h.cores_used); },
            "the ranks have more threads than cores. Unset OMP_NUM_THREADS."},
    Mistake{[](const Host& h) { return h.ranks_with_gpu > std::ssize(h.gpus_used); },
            "ranks share a GPU, so they take turns on it and lra reduces through MPI instead of NCCL. Start one rank "
            "for each GPU, and check CUDA_VISIBLE_DEVICES."},
    Mistake{
        [](const Host& h) { return h.ranks_with_gpu > 0 && h.most_gpus > std::ssize(h.gpus_used); },
        "some GPUs have no rank. Start one for each: mpirun --map-by ppr:GPUS:node, or srun --ntasks-per-node=GPUS."},
    Mistake{[](const Host& h) { return h.most_gpus == 1 && h.gpus_used.size() > 1; },
            "each rank sees only its own GPU, which keeps NCCL from using NVLink. Ask Slurm for --gpus-per-node, not "
            "--gpus-per-task."},
};

std::string on_hosts(const std::vector<std::string>& names, const char* text) {
  const std::string others = names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "";
  return fmt::format("On {}{}, {}", names.front(), others, text);
}

}  // namespace

std::string ranges(const std::vector<int>& ascending) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < ascending.size(); first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == ascending[last] + 1) ++last;
    text += fmt::format("{}{}", first > 0 ? "," : "", ascending[first]);
    if (last > first) text += fmt::format("-{}", ascending[last]);
  }
  return text;
}

std::vector<std::string> advice(const std::vector<Placement>& ranks) {
  std::map<std::string, Host> hosts;
  for (const Placement& rank : ranks) hosts[rank.host].add(rank);

  std::vector<std::string> lines;
  const auto report = [&](bool (*applies)(const Host&), const char* text) {
    std::vector<std::string> names;
    for (const auto& [name, host] : hosts) {
      if (applies(host)) names.push_back(name);
    }
    if (!names.empty()) lines.push_back(on_hosts(names, text));
  };
  for (const Mistake& mistake : mistakes) report(mistake.applies, mistake.text);
  if (std::ranges::any_of(ranks, [](const Placement& rank) { return !rank.gpu_uuid.empty(); })) {
    report([](const Host& h) { return h.ranks_with_gpu < h.ranks; },
           "a rank has no usable GPU, so --device auto puts every rank on the CPU. Run nvidia-smi there.");
  }
  return lines;
}

}  // namespace shoal::doctor
