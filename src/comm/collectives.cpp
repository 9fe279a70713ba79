#include "comm/collectives.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include "comm/stopwatch.hpp"

namespace shoal {
namespace {

/// NCCL refuses two ranks on one GPU, unless NCCL_HOSTID tells it that they are on different hosts.
bool suits_nccl(const Session& session) {
  const char* host = std::getenv("NCCL_HOSTID");  // NOLINT(concurrency-mt-unsafe): Shoal sets no variable
  const std::vector<std::string> places =
      session.world().allgather(session.gpu()->uuid + (host != nullptr ? host : ""));
  return std::set(places.begin(), places.end()).size() == places.size();
}

template <class T>
void through_mpi(const Ranks& world, Collective collective, std::span<T> values) {
  if constexpr (std::is_same_v<T, std::byte>) {
    world.broadcast_bytes(values);
  } else {
    world.allreduce(values, collective == Collective::max_of_doubles ? Reduce::max : Reduce::sum);
  }
}

/// In pieces, which bounds the copies that we and MPI make.
template <class T>
void through_host(const Ranks& world, Context& context, Collective collective, T* values, Index count) {
  constexpr Index piece = (Index{8} << 20) / sizeof(T);
  std::vector<T> copy;
  for (Index first = 0; first < count; first += piece) {
    const Index size = std::min(piece, count - first);
    if (context.device() == Device::cpu) {
      through_mpi(world, collective, std::span(values + first, size));
      continue;
    }
    copy.resize(size);
    context.copy(values + first, size, copy.data());
    context.synchronize();
    through_mpi(world, collective, std::span(copy));
    context.copy(copy.data(), size, values + first);
  }
}

}  // namespace

Collectives::Collectives(Session& session, const Context& context) : session_(&session) {
  if (context.device() == Device::cpu || size() == 1 || !has_nccl() || !suits_nccl(session)) return;
  const Stopwatch connecting;
  nccl_ = &session.keep<Nccl>(make_nccl);
  together([&] { nccl_->connect(session.world(), session.gpu()->ordinal); });
  seconds_ = connecting.seconds();
}

void Collectives::together(const std::function<void()>& work) const {
  std::exception_ptr error;
  try {
    work();
  } catch (const AgreedFailure&) {
    throw;
  } catch (...) {
    error = std::current_exception();
  }
  roll_call(error);
}

void Collectives::roll_call(const std::exception_ptr& error) const {
  constexpr double patience_seconds = 5;
  const Ranks& world = session_->world();
  if (outcome_of(error).code != Exit::failed) {
    world.barrier();
  } else if (!world.barrier(patience_seconds)) {
    session_->abort(error);
  }
  world.agree_on(error);
}

template <class T>
void Collectives::run(Context& context, Collective collective, T* values, Index count) {
  if (size() == 1 || count == 0) return;
  context.synchronize();
  const auto range = profiler_range("communication");
  const Stopwatch running;
  roll_call(nullptr);
  if (nccl_ != nullptr) {
    nccl_->run(collective, values, count, context.stream());
  } else {
    through_host(session_->world(), context, collective, values, count);
  }
  seconds_ += running.seconds();
}

void Collectives::sum(Context& context, double* values, Index count) {
  run(context, Collective::sum_of_doubles, values, count);
}

void Collectives::sum(Context& context, std::int64_t* values, Index count) {
  run(context, Collective::sum_of_integers, values, count);
}

void Collectives::max(Context& context, double* values, Index count) {
  run(context, Collective::max_of_doubles, values, count);
}

void Collectives::broadcast(Context& context, std::byte* bytes, Index count) {
  run(context, Collective::broadcast_of_bytes, bytes, count);
}

}  // namespace shoal
