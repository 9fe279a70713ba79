// The steps of a round of the pivoted Cholesky factorization, on the CPU.
#include <vector>

#include "lra/backend.hpp"
#include "lra/instantiate.hpp"

namespace shoal::cpu {
namespace {

using lowrank::add_inner_product;
using lowrank::View;

/// The candidate that the rule takes next, or -1.
template <class R>
int next_pivot(const std::vector<R>& diagonal, const lowrank::PivotRule& rule, double threshold) {
  int best = -1;
  double best_score = 0;
  for (int i = 0; i < std::ssize(diagonal); ++i) {
    const auto entry = static_cast<double>(diagonal[i]);
    if (entry < threshold || entry * rule.weight(i) <= best_score) continue;
    best = i;
    best_score = entry * rule.weight(i);
  }
  return best;
}

/// Row t of the block's factor, for the pivot p.
template <class V>
void eliminate(const lowrank::FactorProblem<V>& problem, View<V> r, int t, int p, std::vector<Real<V>>& diagonal) {
  const Real<V> pivot = diagonal[p];
  const Real<V> scale = lowrank::reciprocal_root(pivot);
  for (Index i = 0; i < r.cols; ++i) {
    V sum{};
    for (int earlier = 0; earlier < t; ++earlier) sum = add_inner_product(sum, r(earlier, p), r(earlier, i));
    r(t, i) = (problem.block(p, i) - sum) * scale;
    diagonal[i] = i == p ? Real<V>{} : diagonal[i] - squared_modulus(r(t, i));
  }
  r(t, p) = V(pivot * scale);
}

template <class V>
void substitute_column(const lowrank::SubstitutionProblem<V>& problem, const std::vector<Real<V>>& reciprocals,
                       Index j) {
  const auto& [upper, x, pivots, remaining] = problem;
  Real<V> squares{};
  for (Index i = 0; i < x.rows; ++i) {
    V sum{};
    for (Index t = 0; t < i; ++t) sum = add_inner_product(sum, upper(t, i), x(t, j));
    x(i, j) = (x(i, j) - sum) * reciprocals[i];
    squares = squares + squared_modulus(x(i, j));
  }
  if (pivots == nullptr) return;
  const Index place = std::find(pivots, pivots + x.rows, j) - pivots;
  if (!problem.account_for(j, place < x.rows, squares)) return;
  for (Index i = 0; i < x.rows; ++i) x(i, j) = problem.pivot_entry(i, place < x.rows ? place : -1);
}

}  // namespace

template <class V>
void run(Engine& engine, const lowrank::UpdateProblem<V>& problem) {
  constexpr int tile = lowrank::UpdateProblem<V>::tile;
  const Index cost = tile * problem.out.rows * (problem.a.rows + 1) * Index{sizeof(V)};
  engine.parallel_for(ceil_div(problem.out.cols, tile), cost, [&](Index begin, Index end) {
    for (Index col = begin * tile; col < end * tile; col += tile) {
      for (Index row = 0; row < problem.out.rows; row += tile) {
        const auto sums = problem.products(row, col, 0, 1);
        for (int k = 0; k < tile * tile; ++k) problem.finish(row + k % tile, col + k / tile, sums[k / tile][k % tile]);
      }
    }
  });
}

template <class V>
void run(Engine& /*engine*/, const lowrank::FactorProblem<V>& problem) {
  const auto& [block, candidates, remaining, rule, round] = problem;
  lowrank::Outcome& outcome = round->outcome;
  std::vector<Real<V>> diagonal(block.rows);
  for (Index i = 0; i < block.rows; ++i) diagonal[i] = problem.first_diagonal(i);
  std::vector<V> rows(lowrank::most_pivots<V> * block.rows);
  const View<V> r = lowrank::column_major(rows.data(), lowrank::most_pivots<V>, block.rows);
  const View<V> triangle = lowrank::Round<V>::triangle(round, lowrank::most_pivots<V>);
  int t = 0;
  for (; t < std::min<Index>(rule.most, block.rows); ++t) {
    const int p = rule.given ? t : next_pivot(diagonal, rule, rule.threshold(outcome));
    if (p < 0) break;
    if (problem.breaks_at(p, diagonal[p])) outcome.broken = 1;
    eliminate(problem, r, t, p, diagonal);
    outcome.pivots[t] = candidates[p];
    for (int i = 0; i <= t; ++i) triangle(i, t) = r(i, p);
  }
  outcome.count = t;
}

template <class V>
void run(Engine& engine, const lowrank::SubstitutionProblem<V>& problem) {
  const Index n = problem.x.rows;
  std::vector<Real<V>> reciprocals(n);
  for (Index i = 0; i < n; ++i) reciprocals[i] = lowrank::reciprocal(real_part(problem.upper(i, i)));
  engine.parallel_for(problem.x.cols, n * n * Index{sizeof(V)}, [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) substitute_column(problem, reciprocals, j);
  });
}

SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_UPDATE);
SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_FACTOR);
SHOAL_INSTANTIATE_FACTORS(SHOAL_RUN_SUBSTITUTION);

}  // namespace shoal::cpu
