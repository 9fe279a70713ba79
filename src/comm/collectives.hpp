// The library's Communicator over a session's ranks: NCCL between GPUs, and MPI on the CPU or where ranks share a GPU.
#pragma once

#include <functional>

#include "comm/nccl.hpp"
#include "comm/session.hpp"
#include "shoal/communicator.hpp"

namespace shoal {

/// Each call begins with a roll call over MPI. A rank that has failed answers it with its error, which the others then
/// throw too, so that none is left waiting in a collective.
class Collectives final : public Communicator {
 public:
  /// Collective. `context` is the session's.
  Collectives(Session& session, const Context& context);

  /// Collective. Runs `work`, which may use this communicator but makes no other collective call. If any rank throws,
  /// all throw the same AgreedFailure; if the others stay busy for seconds after a failure, the launch is aborted.
  void together(const std::function<void()>& work) const;

  /// "NCCL" or "MPI".
  [[nodiscard]] const char* name() const { return nccl_ != nullptr ? "NCCL" : "MPI"; }

  /// Spent in the calls so far, waiting for other ranks included.
  [[nodiscard]] double seconds() const { return seconds_; }

  [[nodiscard]] int rank() const override { return session_->world().rank(); }
  [[nodiscard]] int size() const override { return session_->world().size(); }
  void sum(Context& context, double* values, Index count) override;
  void sum(Context& context, std::int64_t* values, Index count) override;
  void max(Context& context, double* values, Index count) override;
  void broadcast(Context& context, std::byte* bytes, Index count) override;

 private:
  void roll_call(const std::exception_ptr& error) const;

  template <class T>
  void run(Context& context, Collective collective, T* values, Index count);

  Session* session_;
  Nccl* nccl_ = nullptr;
  double seconds_ = 0;
};

}  // namespace shoal
