// Inverts the same batch with cuBLAS's getrfBatched and getriBatched, and with one call of Shoal.
#include <cublas_v2.h>

#include <algorithm>
#include <iostream>
#include <random>
#include <shoal/shoal.hpp>
#include <vector>

namespace {

constexpr int n = 48;
constexpr int count = 100;

void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

// Before: two calls and an array of pivots, and A is lost.
void invert_with_cublas(double* const* a, double* const* x, int* pivots, int* info) {
  cublasHandle_t handle = nullptr;
  require(cublasCreate(&handle));
  require(cublasDgetrfBatched(handle, n, a, n, pivots, info, count));
  require(cublasDgetriBatched(handle, n, a, n, pivots, x, n, info, count));
  require(cublasDestroy(handle));
}

// After: the same arrays of device pointers. The report can also take the log-determinant, rcond and a residual.
void invert_with_shoal(shoal::Context& context, double* const* a, double* const* x, int* info) {
  shoal::inverse(context, shoal::indirect(a, n, n, count, n), shoal::indirect(x, n, n, count, n), {.info = info});
}

struct DeviceBatch {
  shoal::Buffer<double> elements;
  shoal::Buffer<double*> pointers;

  explicit DeviceBatch(shoal::Context& context)
      : elements(context.allocate<double>(n * n * count)), pointers(context.allocate<double*>(count)) {
    std::vector<double*> on_host(count);
    for (int b = 0; b < count; ++b) on_host[b] = elements.get() + b * n * n;
    context.copy(on_host.data(), count, pointers.get());
    context.synchronize();
  }

  [[nodiscard]] shoal::MatrixBatch<double> view() const { return shoal::packed(elements.get(), n, n, count); }
};

}  // namespace

int main() {
  if (shoal::Context::gpu_count() == 0) {
    std::cout << "skipped: there is no GPU\n";
    return 77;
  }
  shoal::Context context = shoal::Context::gpu();
  const DeviceBatch a(context);
  const DeviceBatch ours(context);
  const DeviceBatch theirs(context);
  const auto pivots = context.allocate<int>(n * count);
  const auto info = context.allocate<int>(2 * count);
  const auto deviation = context.allocate<double>(count);

  std::vector<double> elements(n * n * count);
  std::ranges::generate(elements, [random = std::mt19937(1)]() mutable { return random() * 0x1p-32 - 0.5; });
  context.copy(elements.data(), n * n * count, a.elements.get());

  invert_with_shoal(context, a.pointers.get(), ours.pointers.get(), info.get());
  invert_with_cublas(a.pointers.get(), theirs.pointers.get(), pivots.get(), info.get() + count);
  shoal::compare<double>(context, ours.view(), theirs.view(), 1e-9, deviation.get(), info.get());

  std::vector<int> codes(count);
  context.copy(info.get(), count, codes.data());
  context.synchronize();
  const auto agreed = std::ranges::count(codes, shoal::info::good);
  std::cout << agreed << " of " << count << " inverses agree\n";
  return agreed == count ? 0 : 1;
}
