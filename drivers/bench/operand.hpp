// Batches that are allocated and filled where the context computes.
#pragma once

#include "case.hpp"
#include "shoal/context.hpp"
#include "shoal/views.hpp"

namespace shoal::bench {

template <Scalar T>
class Operand {
 public:
  /// In the case's order and layout. Operands that differ in `seed` are independent.
  Operand(Context& context, const Case& c, Index rows, Index cols, Sample sample, std::uint64_t seed = 0);

  /// Writes the sample again, after a routine that works in place.
  void restore() const;

  [[nodiscard]] const MatrixBatch<T>& view() const { return view_; }

 private:
  Context& context_;
  Sample sample_;
  std::uint64_t seed_;
  Buffer<T> memory_;
  Buffer<T*> pointers_;
  MatrixBatch<T> view_;
};

/// The address of each matrix.
template <Scalar T>
Buffer<T*> addresses_of(Context& context, const MatrixBatch<T>& batch);

inline Sample hermitian_sample(const Case& c) { return c.clustered ? Sample::clustered : Sample::hermitian; }

}  // namespace shoal::bench
