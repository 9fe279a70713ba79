// Inverts a batch on the GPU if there is one, and on the CPU otherwise.
#include <cmath>
#include <iostream>
#include <shoal/shoal.hpp>
#include <vector>

int main() {
  constexpr shoal::Index n = 2;
  constexpr shoal::Index count = 2;
  const std::vector<double> a{4, 7, 2, 6, /* and a singular one: */ 1, 2, 2, 4};

  shoal::Context context = shoal::Context::gpu_count() > 0 ? shoal::Context::gpu() : shoal::Context::cpu();
  const auto matrices = context.allocate<double>(n * n * count);
  const auto info = context.allocate<std::int32_t>(count);
  const auto residual = context.allocate<double>(count);
  context.copy(a.data(), n * n * count, matrices.get());

  const auto batch = shoal::packed(matrices.get(), n, n, count, shoal::Order::row);
  shoal::inverse(context, batch, batch, {.info = info.get(), .residual = residual.get()});

  std::vector<double> x(a.size());
  std::vector<std::int32_t> codes(count);
  context.copy(matrices.get(), n * n * count, x.data());
  context.copy(info.get(), count, codes.data());
  context.synchronize();

  std::cout << "first inverse: " << x[0] << ' ' << x[1] << "; " << x[2] << ' ' << x[3] << '\n'
            << "info: " << codes[0] << ' ' << codes[1] << '\n';
  return codes == std::vector{0, 2} && std::abs(x[1] + 0.7) < 1e-14 ? 0 : 1;
}
