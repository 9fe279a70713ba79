#include "comm/session.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace shoal {
namespace {

constexpr double patience_seconds = 5;

const char* environment(const char* name) { return std::getenv(name); }

cpu_set_t affinity() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0) {
    throw std::system_error(errno, std::generic_category(), "sched_getaffinity");
  }
  return mask;
}

bool overlap(cpu_set_t a, const cpu_set_t& b) {
  CPU_AND(&a, &a, &b);
  return CPU_COUNT(&a) > 0;
}

int requested_threads() {
  const char* text = environment("OMP_NUM_THREADS");
  return text == nullptr ? 0 : static_cast<int>(std::strtol(text, nullptr, 10));
}

/// Every MPI launcher speaks PMIx or PMI to its ranks.
bool started_by_launcher() {
  return std::ranges::any_of(std::array{"PMIX_RANK", "PMI_RANK", "PMI_FD", "PMI_PORT", "OMPI_COMM_WORLD_RANK"},
                             [](const char* name) { return environment(name) != nullptr; });
}

}  // namespace

MpiRuntime::MpiRuntime() {
  if (!started_by_launcher()) return;
  int provided = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided), "MPI_Init_thread");
  if (provided < MPI_THREAD_FUNNELED) throw Failure("this MPI does not allow threads");
  world_ = MPI_COMM_WORLD;
}

MpiRuntime::~MpiRuntime() {
  if (world_ != MPI_COMM_NULL) MPI_Finalize();
}

Session::Session(MPI_Comm ranks) : world_(ranks), endings_(ranks) {
  const std::vector<int> neighbours = world_.neighbours();
  local_rank_ = static_cast<int>(std::ranges::find(neighbours, world_.rank()) - neighbours.begin());
  local_size_ = static_cast<int>(neighbours.size());

  const cpu_set_t mask = affinity();
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores_.push_back(core);
  }
  const std::vector<cpu_set_t> masks = world_.allgather(mask);
  const auto sharers = std::ranges::count_if(neighbours, [&](int rank) { return overlap(masks[rank], mask); });
  threads_ =
      requested_threads() > 0 ? requested_threads() : std::max(1, static_cast<int>(std::ssize(cores_) / sharers));
}

void Session::look_for_gpus() {
  try {
    world_.agree([&] {
      const int ordinal = local_rank_ % std::max(1, Context::gpu_count());
      try {
        gpu_context_ = Context::gpu(ordinal);
        gpu_ = identify_gpu(ordinal);
      } catch (const Error& error) {
        throw Refusal(error.what());
      }
    });
  } catch (const AgreedFailure& failure) {
    why_no_gpu_ = failure.what();
    gpu_context_.reset();
    return;
  }
  const std::vector<std::string> uuids = world_.allgather(gpu_->uuid);
  ranks_per_gpu_ = world_.allreduce(static_cast<int>(std::ranges::count(uuids, gpu_->uuid)), Reduce::max);
}

Context& Session::context(DeviceChoice choice) {
  if (choice != DeviceChoice::cpu) {
    if (!gpu_context_ && why_no_gpu_.empty()) look_for_gpus();
    if (gpu_context_) return *gpu_context_;
    if (choice == DeviceChoice::gpu) throw AgreedFailure("--device gpu: " + why_no_gpu_, Exit::failed);
  }
  if (!cpu_context_) cpu_context_ = Context::cpu(threads_);
  return *cpu_context_;
}

std::string Session::describe(DeviceChoice choice) const {
  const std::string ranks = fmt::format("{} rank{}", world_.size(), world_.size() == 1 ? "" : "s");
  std::string text = choice != DeviceChoice::cpu && gpu_context_
                         ? fmt::format("{} on {}", ranks, gpu_->name)
                         : fmt::format("{} of {} thread{} on the CPU", ranks, threads_, threads_ == 1 ? "" : "s");
  if (choice != DeviceChoice::cpu && !gpu_context_) text += fmt::format(" ({})", why_no_gpu_);
  // mpirun binds each of one or two ranks to a single core, which may have two hardware threads.
  const long online = sysconf(_SC_NPROCESSORS_ONLN);
  if (cores_.size() <= 2 && 2 * std::ssize(cores_) * local_size_ <= online) {
    text += fmt::format(", bound to only {} of the host's {} cores (see shoal doctor)", cores_.size(), online);
  }
  return text;
}

Outcome Session::settle(const std::exception_ptr& error) const {
  try {
    if (error) std::rethrow_exception(error);
    endings_.barrier();
  } catch (const AgreedFailure& failure) {
    return {failure.code(), failure.what()};
  } catch (...) {
    if (!endings_.barrier(patience_seconds)) abort(error);
  }
  return outcome_of(attempt([&] { endings_.agree_on(error); }));
}

void Session::abort(const std::exception_ptr& error) const {
  const Outcome outcome = outcome_of(error);
  fmt::print(stderr, "shoal: rank {} on {}: {}\n", world_.rank(), host_name(), outcome.message);
  if (world_.handle() != MPI_COMM_NULL) MPI_Abort(world_.handle(), static_cast<int>(outcome.code));
  std::_Exit(static_cast<int>(outcome.code));
}

}  // namespace shoal
