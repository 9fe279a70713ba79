// The ranks that share one matrix. Implement it over your own MPI or NCCL communicator.
#pragma once

#include <cstddef>
#include <cstdint>

#include "shoal/context.hpp"

namespace shoal {

/// Every rank makes the same calls in the same order. Arrays are in the context's memory and are changed in place. A
/// call follows the work already on the context's stream, and precedes what is put there afterwards.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  Communicator(Communicator&&) = delete;
  Communicator& operator=(Communicator&&) = delete;
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;

  virtual void sum(Context& context, double* values, Index count) = 0;
  virtual void sum(Context& context, std::int64_t* values, Index count) = 0;
  virtual void max(Context& context, double* values, Index count) = 0;

  /// From rank 0.
  virtual void broadcast(Context& context, std::byte* bytes, Index count) = 0;
};

/// The communicator of a process that works alone.
Communicator& single_process();

}  // namespace shoal
