// A group of ranks: collectives, messages, and agreement on errors.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "comm/failure.hpp"
#include "shoal/types.hpp"

namespace shoal {

enum class Reduce { sum, min, max };

/// Throws if an MPI call failed.
void check_mpi(int status, const char* doing);

std::string host_name();

/// Only the thread that started MPI may use it. A rank that waits for the others sleeps.
class Ranks {
 public:
  /// One rank on its own, which needs no MPI.
  Ranks() = default;
  /// A private duplicate of `ranks`. Collective.
  explicit Ranks(MPI_Comm ranks);
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  Ranks(Ranks&&) = delete;
  Ranks& operator=(Ranks&&) = delete;
  ~Ranks();

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] bool is_root() const { return rank_ == 0; }

  /// MPI_COMM_NULL for a rank on its own.
  [[nodiscard]] MPI_Comm handle() const { return handle_; }

  /// The ranks that share this one's host, in ascending order. Collective.
  [[nodiscard]] std::vector<int> neighbours() const;

  /// Returns false if the others have not arrived after `seconds`; this group is then of no further use.
  bool barrier(double seconds = std::numeric_limits<double>::infinity()) const;

  /// Runs `work`, which makes no collective call, on every rank. If any throws, all throw the same AgreedFailure.
  void agree(const std::function<void()>& work) const { agree_on(attempt(work)); }
  void agree_on(const std::exception_ptr& error) const;

  /// As `agree`, with work for rank 0 alone.
  void on_root(const std::function<void()>& work) const { agree_on(is_root() ? attempt(work) : nullptr); }

  void broadcast_bytes(std::span<std::byte> bytes, int from = 0) const;

  /// A plain value, or a string or vector, which takes the sender's size.
  template <class T>
  void broadcast(T& value, int from = 0) const {
    if constexpr (std::is_trivially_copyable_v<T>) {
      broadcast_bytes(std::as_writable_bytes(std::span(&value, 1)), from);
    } else {
      static_assert(std::is_trivially_copyable_v<typename T::value_type>);
      std::size_t length = value.size();
      broadcast(length, from);
      value.resize(length);
      broadcast_bytes(std::as_writable_bytes(std::span(value)), from);
    }
  }

  /// In place, of any length. T is float, double, or a signed or unsigned integer of 32 or 64 bits.
  template <class T>
  void allreduce(std::span<T> values, Reduce how) const;

  template <class T>
  requires std::is_arithmetic_v<T>
  [[nodiscard]] T allreduce(T value, Reduce how) const {
    allreduce(std::span<T>(&value, 1), how);
    return value;
  }

  [[nodiscard]] bool any(bool condition) const { return allreduce(condition ? 1 : 0, Reduce::max) != 0; }

  template <class T>
  requires std::is_trivially_copyable_v<T>
  [[nodiscard]] std::vector<T> allgather(const T& value) const {
    std::vector<T> all(static_cast<std::size_t>(size_));
    allgather_bytes(std::as_bytes(std::span(&value, 1)), all.data());
    return all;
  }
  [[nodiscard]] std::vector<std::string> allgather(const std::string& text) const;

  struct Message {
    int sender = 0;
    std::vector<Index> words;
  };
  void send(int to, std::span<const Index> words) const;
  /// The next message from any rank, if one has arrived.
  [[nodiscard]] std::optional<Message> try_receive() const;
  [[nodiscard]] Message receive() const;

 private:
  void allgather_bytes(std::span<const std::byte> mine, void* all) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace shoal
