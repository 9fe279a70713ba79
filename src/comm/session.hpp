// One launch of the program: its ranks, and each one's cores and GPU, which stay warm from job to job.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <typeindex>
#include <vector>

#include "comm/gpu.hpp"
#include "comm/ranks.hpp"
#include "shoal/context.hpp"

namespace shoal {

enum class DeviceChoice { automatic, gpu, cpu };

/// Starts MPI if mpirun or srun started this process, and ends it. A process on its own saves MPI's start-up time.
class MpiRuntime {
 public:
  MpiRuntime();
  MpiRuntime(const MpiRuntime&) = delete;
  MpiRuntime& operator=(const MpiRuntime&) = delete;
  MpiRuntime(MpiRuntime&&) = delete;
  MpiRuntime& operator=(MpiRuntime&&) = delete;
  ~MpiRuntime();

  /// MPI_COMM_NULL for a process on its own.
  [[nodiscard]] MPI_Comm world() const { return world_; }

 private:
  MPI_Comm world_ = MPI_COMM_NULL;
};

class Session {
 public:
  /// Collective. With MPI_COMM_NULL, one rank that makes no MPI call.
  explicit Session(MPI_Comm ranks = MPI_COMM_NULL);

  [[nodiscard]] const Ranks& world() const { return world_; }

  /// This rank's place among those on its host, and their number.
  [[nodiscard]] int local_rank() const { return local_rank_; }
  [[nodiscard]] int local_size() const { return local_size_; }

  /// The cores in this rank's affinity mask.
  [[nodiscard]] const std::vector<int>& cores() const { return cores_; }
  /// This rank's share of those cores, unless OMP_NUM_THREADS says otherwise.
  [[nodiscard]] int threads() const { return threads_; }

  /// Collective. Every rank gets the same kind of device. `gpu` is refused unless each rank has one.
  Context& context(DeviceChoice choice);

  /// These three are known once `context` has looked for GPUs.
  [[nodiscard]] const std::optional<GpuIdentity>& gpu() const { return gpu_; }
  [[nodiscard]] const std::string& why_no_gpu() const { return why_no_gpu_; }
  /// The most ranks on any one GPU, the same on every rank. NCCL needs it to be 1.
  [[nodiscard]] int ranks_per_gpu() const { return ranks_per_gpu_; }

  /// For a summary: "2 ranks on NVIDIA H100", or "1 rank on the CPU with 8 threads (no usable GPU: ...)".
  [[nodiscard]] std::string describe(DeviceChoice choice) const;

  /// The session's one T, which make() creates as a shared_ptr on first use: buffers, or an NCCL communicator.
  template <class T, class Make>
  T& keep(Make make) {
    std::shared_ptr<void>& kept = kept_[typeid(T)];
    if (!kept) kept = make();
    return *static_cast<T*>(kept.get());
  }

  /// Collective, at the end of a job: the same outcome on every rank. If this rank alone met `error` and the others do
  /// not arrive within seconds, it prints the error and aborts the launch.
  [[nodiscard]] Outcome settle(const std::exception_ptr& error) const;

  /// Prints `error` and ends every rank at once.
  [[noreturn]] void abort(const std::exception_ptr& error) const;

 private:
  void look_for_gpus();

  Ranks world_;
  Ranks endings_;  // apart from world_, so that a rank that left a job early matches none of its collectives
  int local_rank_ = 0;
  int local_size_ = 1;
  std::vector<int> cores_;
  int threads_ = 1;
  std::optional<GpuIdentity> gpu_;
  std::string why_no_gpu_;
  int ranks_per_gpu_ = 0;
  std::optional<Context> cpu_context_;
  std::optional<Context> gpu_context_;
  std::map<std::type_index, std::shared_ptr<void>> kept_;  // last, since it may hold the contexts' memory
};

}  // namespace shoal
