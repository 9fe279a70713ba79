// |A^-1 x|_1 / |x|_1 is a lower bound on |A^-1|_1 for any x. Hager's method climbs from x to the column of A^-1 where
// A^-H sign(A^-1 x) is largest. Two climbs run together, from the constant vector and from Higham's alternating one.
#include "portable/condition.hpp"

#include "core/instantiate.hpp"
#include "core/workspace.hpp"
#include "portable/backend.hpp"
#include "portable/traverse.hpp"

namespace shoal {
namespace {

constexpr Index largest_exact = 16;  // up to here, every column of A^-1 costs no more than the climbs
constexpr Index climbs = 2;

/// What is known of one matrix. Probes have the size of sqrt(|A|), so that their solutions, and the products on the
/// way to them, are in range whatever the scale of A.
struct Estimate {
  WideNorm norm;
  double bound;  ///< on |A^-1|_1 2^exponent

  [[nodiscard]] constexpr int probe_exponent() const { return norm.exponent / 2; }

  template <class V>
  [[nodiscard]] SHOAL_PORTABLE V probe(Wide<V> direction) const {
    return static_cast<V>(scaled(direction, probe_exponent()));
  }
};

/// Columns of 1-norm 1.
constexpr double first_probe(Index n, Index i, Index j) {
  if (n <= largest_exact) return i == j ? 1 : 0;
  const auto size = static_cast<double>(n);
  return j == 0 ? 1 / size : (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / (size - 1)) / (1.5 * size);
}

template <class T>
void start(Engine& engine, MatrixBatch<const T> a, MatrixBatch<T> x, Estimate* estimates) {
  for_each_matrix(engine, a, [=] SHOAL_PORTABLE(Team team, Index b) {
    const Estimate estimate{wide_norm1(team, a, b), 0};
    const MatrixRef<T> probes = matrix_of(x, b);
    for_each_element(team, x,
                     [&](Index i, Index j) { probes.set(i, j, estimate.probe<Value<T>>(first_probe(x.rows, i, j))); });
    if (team.rank == 0) estimates[b] = estimate;
  });
}

/// The bound that the solved probes give, or the earlier one if that is better. NaN or Inf if they overflowed.
template <class T>
SHOAL_PORTABLE double best_bound(Team team, const MatrixBatch<T>& x, Index b, const Estimate& estimate) {
  return max_or_nan(estimate.bound, scaled(norm1(team, x, b), estimate.norm.exponent - estimate.probe_exponent()));
}

template <class T>
void take_signs(Engine& engine, MatrixBatch<T> x, Estimate* estimates) {
  for_each_matrix(engine, x, [=] SHOAL_PORTABLE(Team team, Index b) {
    using W = Value<Wide<T>>;
    const Estimate estimate = estimates[b];
    const double bound = best_bound(team, x, b, estimate);
    team.sync();
    const MatrixRef<T> probes = matrix_of(x, b);
    for_each_element(team, x, [&](Index i, Index j) {
      const auto y = static_cast<W>(probes(i, j));
      const double size = magnitude(y);
      probes.set(i, j, estimate.probe<Value<T>>(size > 0 ? y / size : W(1)));
    });
    if (team.rank == 0) estimates[b].bound = bound;
  });
}

/// Replaces each probe by the unit vector of its largest element.
template <class T>
void pick_columns(Engine& engine, MatrixBatch<T> x, const Estimate* estimates) {
  for_each_matrix(engine, x, [=] SHOAL_PORTABLE(Team team, Index b) {
    const MatrixRef<T> probes = matrix_of(x, b);
    for_each_column(team, x, [&](Team group, Index j) {
      double largest = 0;
      Index row = 0;
      for (Index i = group.rank; i < x.rows; i += group.size) {
        const double size = magnitude(probes(i, j));
        if (size <= largest) continue;
        largest = size;
        row = i;
      }
      const bool holds_largest = group.max(largest) == largest;
      const auto picked = static_cast<Index>(group.max(holds_largest ? static_cast<double>(row) : 0));
      for (Index i = group.rank; i < x.rows; i += group.size) {
        probes.set(i, j, estimates[b].probe<Value<T>>(i == picked ? 1.0 : 0.0));
      }
    });
  });
}

template <class T>
void finish(Engine& engine, MatrixBatch<T> x, const Estimate* estimates, const std::int32_t* factor_info,
            double* rcond) {
  for_each_matrix(engine, x, [=] SHOAL_PORTABLE(Team team, Index b) {
    const double condition = estimates[b].norm.mantissa * best_bound(team, x, b, estimates[b]);
    if (team.rank != 0) return;
    if (factor_info[b] < 0) {
      rcond[b] = not_a_number<double>();
    } else {
      rcond[b] = is_finite(condition) ? 1 / condition : 0;
    }
  });
}

}  // namespace

template <Scalar T>
void estimate_rcond(Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> lu,
                    VectorBatch<const std::int32_t> pivots, const std::int32_t* factor_info, double* rcond) {
  const Index n = a.rows;
  const Matrices<T> probes = allocate_matrices<T>(engine, n, n <= largest_exact ? n : climbs, a.count);
  const Buffer<Estimate> estimates = engine.allocate<Estimate>(a.count);
  const Buffer<std::int32_t> unread_info = engine.allocate<std::int32_t>(a.count);  // trouble leaves NaN or Inf too
  const auto solve_probes = [&](Op op) {
    run_on(engine, GetrsProblem<T>{op, lu, pivots, probes.view, probes.view, unread_info.get()});
  };
  start(engine, a, probes.view, estimates.get());
  solve_probes(Op::none);
  if (n > largest_exact) {
    take_signs(engine, probes.view, estimates.get());
    solve_probes(Op::conjugate_transpose);
    pick_columns(engine, probes.view, estimates.get());
    solve_probes(Op::none);
  }
  finish(engine, probes.view, estimates.get(), factor_info, rcond);
}

#define SHOAL_ESTIMATE_RCOND(T)                                                                             \
  void estimate_rcond(Engine&, MatrixBatch<const T>, MatrixBatch<const T>, VectorBatch<const std::int32_t>, \
                      const std::int32_t*, double*)
SHOAL_INSTANTIATE(SHOAL_ESTIMATE_RCOND);

}  // namespace shoal
