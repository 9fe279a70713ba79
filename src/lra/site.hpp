// Where a decomposition runs: the back end, the other ranks and the memory that it may use.
#pragma once

#include <optional>
#include <vector>

#include "lra/view.hpp"
#include "shoal/communicator.hpp"

namespace shoal::lowrank {

class Site {
 public:
  Site(Context& context, Communicator& ranks, std::optional<Index> memory = {});

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] Engine& engine() const { return context_->engine(); }

  /// For one batch of rows and its workspace.
  [[nodiscard]] Index batch_bytes() const { return batch_bytes_; }

  /// For what lasts from batch to batch: a sketch or a Gram matrix. The same on every rank.
  [[nodiscard]] Index state_bytes() const { return state_bytes_; }

  template <class V>
  [[nodiscard]] Buffer<V> upload(const std::vector<V>& values) const {
    Buffer<V> copy = context_->allocate<V>(std::ssize(values));
    context_->copy(values.data(), std::ssize(values), copy.get());  // pageable memory is read before this returns
    return copy;
  }

  template <class V>
  [[nodiscard]] std::vector<V> download(const V* values, Index count) const {
    std::vector<V> copy(count);
    static_assert(alignof(V) >= sizeof(std::uint64_t));
    read_back(values, count * Index{sizeof(V)}, copy.data());
    return copy;
  }

  /// Sums an array of doubles, or of complex ones, over the ranks.
  template <class V>
  void sum(V* values, Index count) const {
    ranks_->sum(*context_, reinterpret_cast<double*>(values), is_complex<V> ? 2 * count : count);
  }

  void sum(std::int64_t* values, Index count) const { ranks_->sum(*context_, values, count); }
  void max(double* values, Index count) const { ranks_->max(*context_, values, count); }

  /// Gives every rank the values of rank 0, so that no rounding can make the ranks decide differently.
  template <class V>
  void agree(V* values, Index count) const {
    ranks_->broadcast(*context_, reinterpret_cast<std::byte*>(values), count * Index{sizeof(V)});
  }

  /// The sums over the ranks of an array in the engine's memory, on the host and the same on every rank.
  [[nodiscard]] std::vector<double> totals(double* values, Index count) const;

  /// The square root of the sum of a column over all ranks.
  [[nodiscard]] double root_of_total(View<const double> squares) const;

  /// Each rank's value, in rank order.
  [[nodiscard]] std::vector<Index> gather(Index value) const;
  [[nodiscard]] int rank() const { return ranks_->rank(); }

 private:
  void read_back(const void* from, Index bytes, void* to) const;

  Context* context_;
  Communicator* ranks_;
  Index batch_bytes_;
  Index state_bytes_;
};

}  // namespace shoal::lowrank
