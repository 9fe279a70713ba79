// The Gram matrix G = A^H A of a matrix that arrives in batches of rows, summed without rounding.
#pragma once

#include <memory>
#include <span>

#include "shoal/lra.hpp"

namespace shoal {

/// Each entry of A is rounded once, to `bits` bits below its column's bound. All that follows is integer arithmetic,
/// so G does not depend on the order of the rows, on their batches or on the ranks that hold them.
template <LraScalar T>
class GramAccumulator {
 public:
  using Entry = Wide<LraValue<T>>;

  /// `bounds`, on the host and the same on every rank, limit each column's real and imaginary parts in size. `bits` is
  /// 1 to 53. The accumulator must not outlive the context.
  GramAccumulator(Context& context, std::span<const double> bounds, int bits,
                  Int8Scheme scheme = Int8Scheme::automatic);
  GramAccumulator(GramAccumulator&&) noexcept;
  GramAccumulator& operator=(GramAccumulator&&) noexcept;
  GramAccumulator(const GramAccumulator&) = delete;
  GramAccumulator& operator=(const GramAccumulator&) = delete;
  ~GramAccumulator();

  /// `rows` is one matrix, in the context's memory.
  void add(MatrixBatch<const T> rows);

  /// Leaves every rank with the sum of what all of them have added. Only read() may follow.
  void allreduce(Communicator& ranks);

  /// G rounded to double, and in `low`, if given, what that rounding left out. Both are N x N, in the context's
  /// memory. Throws Status::invalid_value if an entry of A was not finite or broke its bound.
  void read(MatrixBatch<Entry> high, std::optional<MatrixBatch<Entry>> low = {}) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shoal
