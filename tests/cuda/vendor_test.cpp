#include "cuda/vendor.hpp"

#include <cstdlib>

#include "cuda/engine.hpp"
#include "support/backends.hpp"

namespace shoal::test {
namespace {

TEST(Vendor, FindsRoutinesWithoutAGpu) {
  int version = 0;
  EXPECT_EQ(SHOAL_VENDOR(cublasGetProperty)(MAJOR_VERSION, &version), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(version, CUBLAS_VER_MAJOR);
  EXPECT_EQ(SHOAL_VENDOR(cusolverGetProperty)(MAJOR_VERSION, &version), CUSOLVER_STATUS_SUCCESS);
  EXPECT_EQ(version, CUSOLVER_VER_MAJOR);
  EXPECT_EQ(status_of([] { cuda::find_vendor_routine("cublasNoSuchRoutine"); }), Status::runtime_failure);
}

[[noreturn]] void exit_with_a_static_context() {
  static Context context = Context::gpu();
  auto& engine = static_cast<cuda::Engine&>(context.engine());
  std::exit(engine.blas() != nullptr && engine.solver() != nullptr && engine.solver_parameters() != nullptr ? 0 : 1);
}

SHOAL_GPU_TEST(Vendor, MayBeUnloadedBeforeAStaticContext) {
  context.synchronize();
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a new process, which has not loaded them yet
  EXPECT_EXIT(exit_with_a_static_context(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace shoal::test
