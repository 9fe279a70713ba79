#include "comm/nccl.hpp"

#ifdef SHOAL_HAS_NCCL
#include <fmt/format.h>
#include <nccl.h>

#include <utility>

#include "comm/poll.hpp"
#include "cuda/status.hpp"

namespace shoal {
namespace {

constexpr double patience_seconds = 120;  // includes setting up connections, which NCCL leaves to their first use
constexpr double slowest_elements_per_second = 1e6;

class Connection final : public Nccl {
 public:
  Connection() = default;
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  Connection(Connection&&) = delete;
  Connection& operator=(Connection&&) = delete;
  ~Connection() override { abort(); }

  void connect(const Ranks& world, int ordinal) override {
    if (!world.any(handle_ == nullptr)) return;
    abort();
    ncclUniqueId id{};
    world.agree([&] {
      cuda::check(cudaSetDevice(ordinal), "cudaSetDevice");
      if (world.is_root()) check(ncclGetUniqueId(&id), "its start");
    });
    world.broadcast(id);
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;  // a blocking call would wait for ever for a rank that has failed
    check(ncclCommInitRankConfig(&handle_, world.size(), id, world.rank(), &config), "its start");
    await("its start", patience_seconds, [] { return true; });
  }

  void run(Collective collective, void* data, Index count, Stream stream) override {
    const auto size = static_cast<std::size_t>(count);
    const bool broadcasts = collective == Collective::broadcast_of_bytes;
    const char* doing = broadcasts ? "a broadcast" : "an allreduce";
    const ncclDataType_t type = collective == Collective::sum_of_integers ? ncclInt64 : ncclDouble;
    const ncclRedOp_t how = collective == Collective::max_of_doubles ? ncclMax : ncclSum;
    check(broadcasts ? ncclBroadcast(data, data, size, ncclUint8, 0, handle_, stream)
                     : ncclAllReduce(data, data, size, type, how, handle_, stream),
          doing);
    await(doing, patience_seconds + static_cast<double>(count) / slowest_elements_per_second, [&] {
      const cudaError_t status = cudaStreamQuery(stream);
      if (status != cudaSuccess && status != cudaErrorNotReady) fail(doing, cudaGetErrorString(status));
      return status == cudaSuccess;
    });
  }

 private:
  /// Waits until NCCL has put the last call on its stream, and then for `finished`.
  void await(const char* doing, double seconds, const std::function<bool()>& finished) {
    const auto ready = [&] {
      ncclResult_t state = ncclSuccess;
      check(ncclCommGetAsyncError(handle_, &state), doing);
      check(state, doing);
      return state == ncclSuccess && finished();
    };
    if (!poll(ready, seconds)) fail(doing, fmt::format("no answer from the other ranks in {:.0f} s", seconds));
  }

  void check(ncclResult_t result, const char* doing) {
    if (result == ncclSuccess || result == ncclInProgress) return;
    fail(doing, fmt::format("{}: {}", ncclGetErrorString(result), ncclGetLastError(handle_)));
  }

  [[noreturn]] void fail(const char* doing, const std::string& cause) {
    abort();
    throw Failure(fmt::format("NCCL error in {}: {}", doing, cause));
  }

  /// Unlike an orderly end, this needs nothing of the other ranks, and it stops the kernels that wait for them.
  void abort() {
    if (handle_ != nullptr) ncclCommAbort(std::exchange(handle_, nullptr));
  }

  ncclComm_t handle_ = nullptr;
};

}  // namespace

bool has_nccl() { return true; }
std::shared_ptr<Nccl> make_nccl() { return std::make_shared<Connection>(); }

std::string nccl_version() {
  int version = 0;
  if (ncclGetVersion(&version) != ncclSuccess) throw Failure("NCCL does not tell its version");
  return fmt::format("NCCL {}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

}  // namespace shoal
#endif
