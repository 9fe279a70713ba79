#include <cmath>

#include "lra/elements.hpp"
#include "lra/instantiate.hpp"
#include "lra/method.hpp"
#include "lra/products.hpp"

namespace shoal::lowrank {
namespace {

/// The pivots from last to first, and then the other columns.
std::vector<Index> solving_order(const std::vector<Index>& pivots, Index columns) {
  std::vector<Index> order(pivots.rbegin(), pivots.rend());
  std::vector<bool> is_pivot(columns);
  for (const Index j : pivots) is_pivot[j] = true;
  for (Index j = 0; j < columns; ++j) {
    if (!is_pivot[j]) order.push_back(j);
  }
  return order;
}

/// Reversing the pivots makes R11 lower triangular, so that one routine serves every solve.
template <class V>
void solve_coefficients(const Site& site, View<V> r, const std::vector<Index>& pivots, View<Wide<V>> x) {
  Engine& engine = site.engine();
  const Index k = x.rows;
  const Buffer<Index> order = site.upload(solving_order(pivots, x.cols));
  const View<V> reversed = r.row_range(0, k).upside_down();
  const Matrix<V> triangle = gather(engine, reversed.pick_cols(order.get(), k).transposed(), conjugated);
  const Matrix<V> others = gather(engine, reversed.pick_cols(order.get() + k, x.cols - k));
  solve_adjoint(engine, triangle, others.view());
  clear(engine, x.upside_down().pick_cols(order.get(), k), 1);
  copy(engine, others, x.upside_down().pick_cols(order.get() + k, others.cols));
  site.agree(x.data, k * x.cols);
}

}  // namespace

template <class V>
Interpolation<Wide<V>> interpolate(const Site& site, const Factor<V>& factor, const StoppingRule& rule, Index columns,
                                   double norm) {
  const Index k = factor.rank.value_or(std::ssize(factor.pivots));
  Interpolation<Wide<V>> result{.indices = {factor.pivots.begin(), factor.pivots.begin() + k},
                                .x = {site.engine(), k, columns},
                                .norm = norm,
                                .sketched = rule.sketch_rows > 0};
  const std::vector<double> tails = factor.tails();
  for (Index j = 1; j <= k; ++j) result.predicted.push_back(std::sqrt(rule.predicted(tails[j], j)));
  if (k > 0) solve_coefficients(site, factor.r.view(), result.indices, result.x.view());
  return result;
}

#define SHOAL_INTERPOLATE(V) \
  Interpolation<Wide<V>> interpolate(const Site&, const Factor<V>&, const StoppingRule&, Index, double)
SHOAL_INSTANTIATE_FACTORS(SHOAL_INTERPOLATE);

}  // namespace shoal::lowrank
