// Tests that run once for each scalar type on each back end.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <functional>
#include <optional>

#include "shoal/context.hpp"

namespace shoal::test {

/// The context that the tests of a back end share, so each meets the workspace that earlier ones left.
Context& context_on(Device device);

/// Call it from SetUp. Without a GPU it skips the test, or fails it if SHOAL_REQUIRE_GPU=1.
void require(Device device);

/// The bodies for float, double, complex float and complex double.
using TypedBodies = std::array<void (*)(Context&), 4>;

/// Registers SUITE/cpu/s.NAME to SUITE/gpu/z.NAME.
bool register_typed(const char* suite, const char* name, const char* file, int line, const TypedBodies& bodies);

/// Registers SUITE/cpu.NAME and SUITE/gpu.NAME, or only the one for this device.
bool register_plain(const char* suite, const char* name, const char* file, int line, void (*body)(Context&),
                    std::optional<Device> only = {});

/// The status of the Error that `call` throws; Status::success if it throws none.
Status status_of(const std::function<void()>& call);

}  // namespace shoal::test

// The body that follows sees `context`. It is compiled once per type, not once per back end.
// NOLINTBEGIN(bugprone-macro-parentheses): names
#define SHOAL_TYPED_TEST(suite, name)                                                                             \
  template <Scalar T>                                                                                             \
  void suite##name##_(Context& context);                                                                          \
  const bool suite##name##_registered =                                                                           \
      ::shoal::test::register_typed(#suite, #name, __FILE__, __LINE__,                                            \
                                    {suite##name##_<float>, suite##name##_<double>,                               \
                                     suite##name##_<std::complex<float>>, suite##name##_<std::complex<double>>}); \
  template <Scalar T>                                                                                             \
  void suite##name##_(Context& context)

#define SHOAL_TEST_ON(devices, suite, name)                                                      \
  void suite##name##_(Context& context);                                                         \
  const bool suite##name##_registered =                                                          \
      ::shoal::test::register_plain(#suite, #name, __FILE__, __LINE__, suite##name##_, devices); \
  void suite##name##_(Context& context)

#define SHOAL_TEST(suite, name) SHOAL_TEST_ON(std::nullopt, suite, name)
#define SHOAL_GPU_TEST(suite, name) SHOAL_TEST_ON(::shoal::Device::gpu, suite, name)
// NOLINTEND(bugprone-macro-parentheses)
