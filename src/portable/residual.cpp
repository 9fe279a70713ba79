#include "portable/residual.hpp"

#include <algorithm>

#include "core/instantiate.hpp"
#include "core/verdict.hpp"
#include "portable/backend.hpp"
#include "portable/traverse.hpp"

#ifdef __CUDACC__
#include "portable/cuda/residual_on_chip.hpp"
#endif

namespace shoal {
namespace {

/// |I - product|_1 of matrix b.
template <class W>
SHOAL_PORTABLE double distance_from_identity(Team team, const MatrixBatch<const W>& product, Index b) {
  const MatrixRef<const W> p = matrix_of(product, b);
  return max_over_columns(team, product, [&](Team group, Index j) {
    return sum_of(group, product.rows, [&](Index i) { return magnitude(p(i, j) - Value<W>(i == j ? 1 : 0)); });
  });
}

/// Writes each residual from the product X A, and keeps its denominator.
template <class W>
void measure_left(Engine& engine, MatrixBatch<const W> a, MatrixBatch<const W> x, MatrixBatch<const W> product,
                  double* denominators, double* residual) {
  for_each_matrix(engine, x, [=] SHOAL_PORTABLE(Team team, Index b) {
    const WideNorm norm_a = wide_norm1(team, a, b);
    const WideNorm norm_x = wide_norm1(team, x, b);
    const double distance = distance_from_identity(team, product, b);
    if (team.rank != 0) return;
    denominators[b] = norm_a.times(norm_x);
    residual[b] = ratio(distance, denominators[b]);
  });
}

/// Where the first residual fails, takes that of the product A X if it is smaller.
template <class W>
void measure_right(Engine& engine, MatrixBatch<const W> product, const double* denominators, Check check) {
  for_each_matrix(engine, product, [=] SHOAL_PORTABLE(Team team, Index b) {
    const double left = check.residual[b];
    if (left <= check.threshold) return;
    const double right = ratio(distance_from_identity(team, product, b), denominators[b]);
    team.sync();
    if (team.rank == 0) check.record(b, std::fmin(left, right));
  });
}

/// Splits scaled factors into U, in place, and P^T L.
template <class W>
void split_factors(Engine& engine, MatrixBatch<W> lu, VectorBatch<const std::int32_t> pivots, MatrixBatch<W> lower) {
  const Index n = lu.rows;
  const Buffer<std::int32_t> memory = engine.allocate<std::int32_t>(lu.count * n);
  const VectorBatch<std::int32_t> origins = packed_vectors(memory.get(), n, lu.count);
  for_each_matrix(engine, lu, [=] SHOAL_PORTABLE(Team team, Index b) {
    std::int32_t* const origin = origins.vector(b);  // of each row of P A
    if (team.rank == 0) {
      for (Index k = 0; k < n; ++k) origin[k] = static_cast<std::int32_t>(k);
      for (Index k = 0; k < n; ++k) {
        const Index other = Index{pivots.vector(b)[k]} - 1;
        if (other <= k || other >= n) continue;  // on a GPU, impossible pivots get this far
        const std::int32_t held = origin[k];
        origin[k] = origin[other];
        origin[other] = held;
      }
    }
    team.sync();
    const MatrixRef<W> u = matrix_of(lu, b);
    const MatrixRef<W> l = matrix_of(lower, b);
    for_each_element(team, lu, [&](Index i, Index j) {
      l.set(origin[i], j, i > j ? u(i, j) : Value<W>(i == j ? 1 : 0));
      if (i > j) u.set(i, j, 0);
    });
  });
}

template <class W>
void write_norms(Engine& engine, MatrixBatch<const W> a, double* norms) {
  for_each_matrix(engine, a, [=] SHOAL_PORTABLE(Team team, Index b) {
    const double norm = norm1(team, a, b);
    if (team.rank == 0) norms[b] = norm;
  });
}

template <class W>
void measure_columns(Engine& engine, MatrixBatch<const W> r, MatrixBatch<const W> x, VectorBatch<const double> norms,
                     Check check) {
  for_each_matrix(engine, x, [=] SHOAL_PORTABLE(Team team, Index b) {
    const double worst = max_over_columns(team, x, [&](Team group, Index j) {
      const double size = *norms.vector(b) * column_norm(group, matrix_of(x, b), x.rows, j);
      return ratio(column_norm(group, matrix_of(r, b), x.rows, j), size);
    });
    if (team.rank == 0) check.record(b, worst);
  });
}

}  // namespace

// X A is near I whatever the scale of A, so only the norms need care.
template <Scalar T>
void check_inverse(Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> x, Check check) {
#ifdef __CUDACC__
  if (cuda::checks_on_chip<T>(engine, x.rows)) return cuda::check_inverse_on_chip(engine, a, x, check);
#endif
  using W = Wide<T>;
  const Matrices<const W> wide_a = in_double(engine, a);
  const Matrices<const W> wide_x = in_double(engine, x);
  const Matrices<W> product = allocate_matrices<W>(engine, x.rows, x.cols, x.count);
  const Buffer<double> denominators = engine.allocate<double>(x.count);
  run_on(engine, GemmProblem<W>{wide_x.view, wide_a.view, product.view});
  measure_left(engine, wide_a.view, wide_x.view, product.input(), denominators.get(), check.residual);
  // Only the CPU can see that no matrix needs the second product.
  const auto passes = [&](double residual) { return residual <= check.threshold; };
  if (engine.device() == Device::cpu && std::all_of(check.residual, check.residual + x.count, passes)) return;
  run_on(engine, GemmProblem<W>{wide_a.view, wide_x.view, product.view});
  measure_right(engine, product.input(), denominators.get(), check);
}

template <Scalar T>
Scaled<Wide<T>> unfactor(Engine& engine, MatrixBatch<const T> lu, VectorBatch<const std::int32_t> pivots) {
  using W = Wide<T>;
  Scaled<W> upper = scaled_copy<W>(engine, lu, Grain::upper_triangle);
  const Matrices<W> lower = allocate_like<W>(engine, lu);
  Scaled<W> product{allocate_like<W>(engine, lu), std::move(upper.exponents), upper.shift.whole_matrix()};
  split_factors(engine, upper.view, pivots, lower.view);
  run_on(engine, GemmProblem<W>{lower.view, upper.view, product.view});
  return product;
}

template <Scalar T>
void check_factors(Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> lu,
                   VectorBatch<const std::int32_t> pivots, Check check) {
#ifdef __CUDACC__
  if (cuda::checks_on_chip<T>(engine, lu.rows)) return cuda::check_factors_on_chip(engine, a, lu, pivots, check);
#endif
  const Scaled<Wide<T>> unfactored = unfactor(engine, lu, pivots);
  const MatrixBatch<const Wide<T>> product = unfactored.view;
  const Shift shift = -unfactored.shift;
  for_each_matrix(engine, lu, [=] SHOAL_PORTABLE(Team team, Index b) {
    const MatrixRef<const T> original = matrix_of(a, b);
    const MatrixRef<const Wide<T>> p = matrix_of(product, b);
    const int exponent = shift(b);
    const WideNorm norm = wide_norm1(team, a, b);
    const double distance = max_over_columns(team, product, [&](Team group, Index j) {
      return sum_of(group, a.rows, [&](Index i) { return magnitude(scaled(original(i, j), exponent) - p(i, j)); });
    });
    if (team.rank == 0) check.record(b, ratio(distance, scaled(norm.mantissa, norm.exponent + exponent)));
  });
}

template <Scalar T>
SolutionCheck<T>::SolutionCheck(Engine& engine, Scaled<Wide<T>> a, Op op)
    : engine_(&engine),
      a_(std::move(a)),
      conjugated_(op == Op::conjugate_transpose),
      norms_(engine.allocate<double>(a_.view.count)) {
  if (op != Op::none) a_.view = a_.view.transposed();
  write_norms(engine, a_.input(), norms_.get());
}

template <Scalar T>
void SolutionCheck<T>::operator()(MatrixBatch<const T> b, MatrixBatch<const T> x, Check check) const {
  using W = Wide<T>;
  const bool one_product = a_.view.count == 1 && x.count > 1;
  const Scaled<W> scaled_x = scaled_copy<W>(*engine_, x, Grain::column, one_product ? Order::column : x.order);
  const Matrices<W> r = allocate_like<W>(*engine_, scaled_x.view);
  convert(*engine_, b, r.view, -a_.shift, -scaled_x.shift);
  if (x.cols > 0) {
    run_on(*engine_, GemmProblem<W>{a_.view, one_product ? side_by_side(scaled_x.view) : scaled_x.view,
                                    one_product ? side_by_side(r.view) : r.view, -1, 1, conjugated_});
  }
  measure_columns(*engine_, r.input(), scaled_x.input(), packed_vectors(norms_.get(), 1, a_.view.count), check);
}

// NOLINTBEGIN(bugprone-macro-parentheses): types
#define SHOAL_CHECK_INVERSE(T) void check_inverse(Engine&, MatrixBatch<const T>, MatrixBatch<const T>, Check)
#define SHOAL_CHECK_FACTORS(T) \
  void check_factors(Engine&, MatrixBatch<const T>, MatrixBatch<const T>, VectorBatch<const std::int32_t>, Check)
#define SHOAL_UNFACTOR(T) Scaled<Wide<T>> unfactor(Engine&, MatrixBatch<const T>, VectorBatch<const std::int32_t>)
#define SHOAL_SOLUTION_CHECK(T) class SolutionCheck<T>
// NOLINTEND(bugprone-macro-parentheses)
SHOAL_INSTANTIATE(SHOAL_CHECK_INVERSE);
SHOAL_INSTANTIATE(SHOAL_CHECK_FACTORS);
SHOAL_INSTANTIATE(SHOAL_UNFACTOR);
SHOAL_INSTANTIATE(SHOAL_SOLUTION_CHECK);

}  // namespace shoal
