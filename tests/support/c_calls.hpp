// The fixture's contexts and views, as shoal.h takes them.
#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "shoal/shoal.h"
#include "support/batch.hpp"

namespace shoal::test {

using CContext = std::unique_ptr<shoal_context, decltype(&shoal_destroy)>;

/// Another context on the same device and stream.
inline CContext c_context(const Context& context) {
  shoal_context* handle = nullptr;
  EXPECT_EQ(
      context.device() == Device::gpu ? shoal_create_gpu(0, context.stream(), &handle) : shoal_create_cpu(1, &handle),
      SHOAL_SUCCESS);
  return {handle, shoal_destroy};
}

template <Scalar T>
shoal_matrices c_matrices(const MatrixBatch<T>& v) {
  const int type = (is_complex<T> ? SHOAL_COMPLEX_FLOAT : SHOAL_FLOAT) + (kind_of<T>.single ? 0 : 1);
  const int order = v.order == Order::row ? SHOAL_ROW_ORDER : SHOAL_COLUMN_ORDER;
  return {type, order, v.data, v.pointers, v.rows, v.cols, v.count, v.ld, v.stride, v.offset};
}

}  // namespace shoal::test
