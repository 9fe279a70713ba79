// Freivalds' test of a matrix identity: both sides are applied to a random vector, in double. It shares no code with
// the routines under test, and costs one pass over each matrix.
#pragma once

#include <vector>

#include "shoal/context.hpp"
#include "shoal/views.hpp"

namespace shoal::bench {

enum class Part { whole, unit_lower, upper };

template <Scalar T>
struct Factor {
  MatrixBatch<const T> matrix;
  Op op = Op::none;
  Part part = Part::whole;
  const std::int32_t* pivots = nullptr;  ///< LAPACK's interchanges, applied to the rows
};

/// From left to right. No factors make the identity.
template <Scalar T>
using Product = std::vector<Factor<T>>;

/// For each matrix, the largest element of (left - right) v, over the largest root-mean-square size that an element of
/// left v or right v has without cancellation. It is near 1 for a wrong result and NaN for a missing one.
template <Scalar T>
std::vector<double> discrepancies(Context& context, const Product<T>& left, const Product<T>& right);

template <class T>
std::vector<T> to_host(Context& context, const Buffer<T>& buffer, Index count) {
  std::vector<T> values(count);
  context.copy(buffer.get(), count, values.data());
  context.synchronize();
  return values;
}

}  // namespace shoal::bench
