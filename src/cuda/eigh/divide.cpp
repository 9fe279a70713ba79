#include "cuda/eigh/divide.hpp"

#include "cuda/operations.hpp"

namespace shoal::cuda::eigen {

Spectra solve_tridiagonals(Engine& engine, const Tridiagonals& matrices, double roundoff, bool vectors) {
  int leaves = 2;
  while (leaves * largest_leaf < matrices.order) leaves *= 2;
  const auto leaf_order = static_cast<int>(ceil_div(matrices.order, leaves));
  const int total_order = leaves * leaf_order;
  const Index rows = matrices.count * total_order;

  Spectra spectra{engine.allocate<double>(3 * rows)};
  double* values = spectra.memory.get();
  spectra.values = packed_vectors<const double>(values, total_order, matrices.count);
  const Blocks blocks{matrices, total_order, roundoff, values, values + rows, values + 2 * rows};

  Matrices<double>& basis = spectra.vectors;
  if (vectors) basis = allocate_matrices<double>(engine, leaf_order, leaf_order, rows / leaf_order);
  solve_leaves(engine, blocks, leaf_order, basis.view.data);
  for (int half = leaf_order; half < total_order; half *= 2) {
    const int order = 2 * half;
    if (!vectors) {
      merge(engine, blocks, order, nullptr);
      continue;
    }
    // In row order, the upper and lower halves of the merged blocks are one packed batch.
    const auto factors = allocate_matrices<double>(engine, half, order, rows / half, Order::row);
    auto product = allocate_like<double>(engine, factors.view);
    merge(engine, blocks, order, factors.view.data);
    run(engine, GemmProblem<double>{basis.view, factors.view, product.view});
    basis = {std::move(product.memory), packed(product.view.data, order, order, rows / order, Order::row)};
  }
  return spectra;
}

}  // namespace shoal::cuda::eigen
