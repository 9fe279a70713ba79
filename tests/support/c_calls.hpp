// The fixture's contexts, as shoal.h takes them.
#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "api/c_views.hpp"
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

}  // namespace shoal::test
