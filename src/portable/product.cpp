#include "portable/product.hpp"

#include "core/instantiate.hpp"
#include "portable/backend.hpp"
#include "portable/convert.hpp"
#include "portable/traverse.hpp"

namespace shoal {
namespace {

/// Whether matrix b has an element, not zero, so far below 2^exponent that its products may underflow in float.
template <class T>
SHOAL_PORTABLE bool has_faint_element(Team team, const MatrixBatch<const T>& batch, Index b, int exponent) {
  return any_element(team, batch, b,
                     [=](Value<T> x) { return !(x == Value<T>(0)) && pivot_size(scaled(x, -exponent)) < 0x1p-60; });
}

/// C = alpha product 2^(shift_a + shift_b) + beta C, in double.
template <class T, class C>
void add_product(Engine& engine, const GemmProblem<T>& problem, MatrixBatch<const C> product, Shift shift_a,
                 Shift shift_b, std::int32_t* info) {
  using W = Value<Wide<T>>;
  const int alpha_exponent = exponent_of(pivot_size(load(&problem.alpha)));
  const W alpha = scaled(load(&problem.alpha), -alpha_exponent);
  const auto beta = static_cast<W>(load(&problem.beta));
  const MatrixBatch<const T> a = problem.a;
  const MatrixBatch<const T> b = problem.b;
  const MatrixBatch<T> c = problem.c;
  for_each_matrix(engine, c, [=] SHOAL_PORTABLE(Team team, Index m) {
    const MatrixRef<const C> p = matrix_of(product, m);
    const MatrixRef<T> result = matrix_of(c, m);
    const int exponent = alpha_exponent + shift_a(m) + shift_b(m);
    double largest = 0;
    for_each_element(team, c, [&](Index i, Index j) {
      W sum = scaled(alpha * static_cast<W>(p(i, j)), exponent);
      if (!(beta == W(0))) sum += beta * static_cast<W>(result(i, j));
      largest = max_or_nan(largest, pivot_size(sum));
      result.set(i, j, static_cast<Value<T>>(sum));
    });
    largest = team.max(largest);
    const bool lost = std::is_same_v<Real<T>, float>
                          ? largest > 0 && largest < least_accurate<float>
                          : scaled(largest, -exponent) < 0x1p-80 && (has_faint_element(team, a, m, shift_a(m)) ||
                                                                     has_faint_element(team, b, m, shift_b(m)));
    if (!lost) return;
    if (info == nullptr) {
      fill(team, c, m, not_a_number<Value<T>>());
    } else if (team.rank == 0 && info[m] == info::good) {
      info[m] = info::failed_check;
    }
  });
}

}  // namespace

template <Scalar T>
void flag_before_product(Engine& engine, const GemmProblem<T>& problem, std::int32_t* info) {
  const MatrixBatch<T> read = problem.beta == T(0) ? problem.c.block(0, 0, 0, 0) : problem.c;
  for_each_matrix(engine, read, [=] SHOAL_PORTABLE(Team team, Index m) {
    const bool finite = all_finite(team, read, m);
    if (team.rank == 0) info[m] = finite ? info::good : info::not_finite;
  });
}

// NaN and Inf spread from A and B to C, so those two are read again only where C shows it.
template <Scalar T>
void flag_after_product(Engine& engine, const GemmProblem<T>& problem, std::int32_t* info) {
  const MatrixBatch<const T> a = problem.a;
  const MatrixBatch<const T> b = problem.b;
  const MatrixBatch<T> c = problem.c;
  for_each_matrix(engine, c, [=] SHOAL_PORTABLE(Team team, Index m) {
    if (all_finite(team, c, m)) return;
    const bool overflowed = info[m] != info::not_finite && all_finite(team, a, m) && all_finite(team, b, m);
    if (!overflowed) fill(team, c, m, not_a_number<Value<T>>());
    team.sync();
    if (team.rank == 0) info[m] = overflowed ? info::failed_check : info::not_finite;
  });
}

template <Scalar T>
void multiply_converted(Engine& engine, const GemmProblem<T>& problem, std::int32_t* info) {
  using C = OtherPrecision<T>;
  const Scaled<C> a = scaled_copy<C>(engine, problem.a);
  const Scaled<C> b = scaled_copy<C>(engine, problem.b);
  const Matrices<C> product = allocate_like<C>(engine, problem.c);
  run_on(engine, GemmProblem<C>{a.view, b.view, product.view, 1, 0, problem.conjugate_a, problem.conjugate_b});
  add_product(engine, problem, product.input(), a.shift, b.shift, info);
}

#define SHOAL_FLAG_BEFORE(T) void flag_before_product(Engine&, const GemmProblem<T>&, std::int32_t*)
#define SHOAL_FLAG_AFTER(T) void flag_after_product(Engine&, const GemmProblem<T>&, std::int32_t*)
#define SHOAL_MULTIPLY_CONVERTED(T) void multiply_converted(Engine&, const GemmProblem<T>&, std::int32_t*)
SHOAL_INSTANTIATE(SHOAL_FLAG_BEFORE);
SHOAL_INSTANTIATE(SHOAL_FLAG_AFTER);
SHOAL_INSTANTIATE(SHOAL_MULTIPLY_CONVERTED);

}  // namespace shoal
