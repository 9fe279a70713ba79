#include "lra/products.hpp"

#include "lra/backend.hpp"
#include "lra/elements.hpp"
#include "lra/instantiate.hpp"

namespace shoal::lowrank {
namespace {

template <class T, class V>
MatrixBatch<T> as_batch(View<V> x) {
  const bool by_columns = x.row_step == 1 && (x.col_step >= x.rows || x.cols == 1);
  return {reinterpret_cast<T*>(x.data),
          x.rows,
          x.cols,
          1,
          by_columns ? Order::column : Order::row,
          by_columns ? std::max(x.col_step, x.rows) : std::max(x.row_step, x.cols)};
}

template <class V>
void gemm(Engine& engine, View<const V> a, bool conjugate_a, View<const V> b, View<V> c, double alpha, double beta) {
  using T = Standard<V>;
  if (c.rows == 0 || c.cols == 0) return;
  run_on(engine, GemmProblem<T>{as_batch<const T>(a), as_batch<const T>(b), as_batch<T>(c), alpha, beta, conjugate_a});
}

template <class V>
void update_by_gemm(Engine& engine, const UpdateProblem<V>& problem) {
  const auto resolve = [&](View<const V> x, Matrix<V>& storage) {
    if (x.col_list == nullptr) return x;
    storage = gather(engine, x);
    return storage.read_only();
  };
  if (problem.base.data != problem.out.data) copy(engine, problem.base, problem.out);
  Matrix<V> a;
  Matrix<V> b;
  multiply_adjoint(engine, resolve(problem.a, a), resolve(problem.b, b), problem.out, -1, 1);
}

}  // namespace

template <class V>
void multiply(Engine& engine, In<V> a, In<V> b, View<V> c, double alpha, double beta) {
  gemm(engine, a, false, b, c, alpha, beta);
}

template <class V>
void multiply_adjoint(Engine& engine, In<V> a, In<V> b, View<V> c, double alpha, double beta) {
  gemm(engine, a.transposed(), is_complex<V>, b, c, alpha, beta);
}

template <class V>
void update(Engine& engine, const UpdateProblem<V>& problem) {
  if (problem.out.rows == 0 || problem.out.cols == 0) return;
  if constexpr (!is_extended<V>) {
    constexpr Index most_for_one_launch = 100'000'000;  // multiply-adds
    const Index work = problem.out.rows * problem.out.cols * problem.a.rows * (is_complex<V> ? 2 : 1);
    if (work > (engine.device() == Device::gpu ? most_for_one_launch : 0)) return update_by_gemm(engine, problem);
  }
  run_on(engine, problem);
}

template <class V>
Matrix<V> gram_of(Engine& engine, View<const V> y) {
  if (y.rows == 0) return zeros<V>(engine, y.cols, y.cols);
  Matrix<V> gram(engine, y.cols, y.cols);
  run_on(engine, GramProblem<V>{y, gram.view()});
  mirror(engine, gram.view());
  return gram;
}

template <class V>
void solve_adjoint(Engine& engine, In<V> upper, View<V> x) {
  if (x.cols == 0) return;
  for (Index done = 0; done < x.rows; done += most_pivots<V>) {
    const Index count = std::min<Index>(most_pivots<V>, x.rows - done);
    const View<const V> columns = upper.col_range(done, count);
    const View<V> rows = x.row_range(done, count);
    if (done > 0) update<V>(engine, {rows, columns.row_range(0, done), x.row_range(0, done), rows});
    run_on(engine, SubstitutionProblem<V>{columns.row_range(done, count), rows});
  }
}

#define SHOAL_MULTIPLY(V) void multiply(Engine&, In<V>, In<V>, View<V>, double, double)
SHOAL_INSTANTIATE_WORKING(SHOAL_MULTIPLY);
#define SHOAL_MULTIPLY_ADJOINT(V) void multiply_adjoint(Engine&, In<V>, In<V>, View<V>, double, double)
SHOAL_INSTANTIATE_WORKING(SHOAL_MULTIPLY_ADJOINT);
#define SHOAL_UPDATE(V) void update(Engine&, const UpdateProblem<V>&)
SHOAL_INSTANTIATE_FACTORS(SHOAL_UPDATE);
#define SHOAL_GRAM(V) Matrix<V> gram_of(Engine&, View<const V>)
SHOAL_INSTANTIATE_WORKING(SHOAL_GRAM);
#define SHOAL_SOLVE(V) void solve_adjoint(Engine&, In<V>, View<V>)
SHOAL_INSTANTIATE_FACTORS(SHOAL_SOLVE);

}  // namespace shoal::lowrank
