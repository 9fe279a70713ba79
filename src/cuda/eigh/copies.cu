// Between the caller's matrices and scaled, packed copies of them.
#include <bit>

#include "core/instantiate.hpp"
#include "cuda/eigh/arithmetic.cuh"
#include "cuda/eigh/groups.cuh"
#include "cuda/eigh/stages.hpp"

namespace shoal::cuda::eigen {
namespace {

constexpr int threads = 256;
constexpr int lanes_for_small = 8;

/// Threads for `elements` of one matrix.
int span_for(Index elements) {
  constexpr Index elements_per_thread = 8;
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(ceil_div(elements, elements_per_thread))));
}

Shape spans(Index count, int span) { return {ceil_div(count * span, threads), threads}; }

template <class Group, Scalar T>
__global__ void __launch_bounds__(4 * threads) screen_kernel(EighProblem<T> problem, int* exponents) {
  const Group group;
  const Index item = Span{group.size}.item;
  const Index b = item < problem.count() ? item : problem.count() - 1;
  const Screening screening = screen<4>(group, problem.matrix(b), problem.order());
  if (group.rank != 0 || b != item) return;
  problem.info[b] = screening.info;
  exponents[b] = screening.exponent();
}

/// A matrix that is flagged becomes zero.
template <Scalar T, Scalar Work>
__global__ void copy_kernel(EighProblem<T> problem, int span, const int* exponents, MatrixBatch<Work> copies) {
  const Span group{span};
  const Index b = group.item;
  if (b >= problem.count()) return;
  if (problem.info[b] == info::good) {
    copy_scaled(group, problem.matrix(b), problem.order(), exponents[b], copies.matrix(b));
  } else {
    for (Index e = group.rank; e < copies.stride; e += span) store(copies.matrix(b) + e, Real<Work>(0));
  }
}

/// Lists each matrix's eigenvalues in ascending order, with NaN last. cuSOLVER can leave a tight cluster unsorted.
template <class R>
__global__ void order_kernel(VectorBatch<R> values, int* orders) {
  const Index item = Span::thread_in_grid();
  if (item >= values.count * values.size) return;
  const Index b = item / values.size;
  const auto own = static_cast<int>(item % values.size);
  const auto key = [&](int k) { return std::fmin(values.vector(b)[k], std::numeric_limits<R>::infinity()); };
  orders[b * values.size + place_in_order(own, static_cast<int>(values.size), key)] = own;
}

/// `outcomes` is the info so far, apart from the problem's own, which is written here.
template <Scalar T, Scalar Work>
__global__ void deliver_kernel(EighProblem<T> problem, int span, const int* exponents, const std::int32_t* outcomes,
                               EighProblem<Work> solved, const int* orders) {
  const Span group{span};
  const Index b = group.item;
  if (b >= problem.count()) return;
  const std::int32_t code = outcomes[b] == info::good && solved.info[b] != 0 ? info::no_convergence : outcomes[b];
  deliver(group, problem, b, code, exponents[b], solved.w.vector(b), problem.vectors() ? solved.z.matrix(b) : nullptr,
          orders + b * problem.order());
}

template <Scalar T>
__global__ void deliver_values_kernel(EighProblem<T> problem, VectorBatch<const double> values, const int* exponents) {
  const Span group{warp_size};
  const Index b = group.item;
  if (b >= problem.count()) return;
  const std::int32_t code = problem.info[b];
  __syncwarp();
  deliver(group, problem, b, code, exponents[b], values.vector(b), static_cast<const T*>(nullptr));
}

template <Scalar Work, Scalar T>
void solve_slice(Engine& engine, const EighProblem<T>& problem, void (*solve)(Engine&, const EighProblem<Work>&)) {
  const Index n = problem.order();
  const Index count = problem.count();
  const Matrices<Work> copies = allocate_matrices<Work>(engine, n, n, count);
  const Buffer<Real<Work>> values = engine.allocate<Real<Work>>(n * count);
  const Buffer<int> exponents = engine.allocate<int>(count);
  const Buffer<std::int32_t> outcomes = engine.allocate<std::int32_t>(2 * count);

  EighProblem<T> screened = problem;
  screened.info = outcomes.get();
  const int span = span_for(n * n);
  if (n <= 4 * lanes_for_small) {
    launch(engine, screen_kernel<Lanes<lanes_for_small>, T>, spans(count, lanes_for_small), screened, exponents.get());
  } else {
    launch(engine, screen_kernel<Block, T>, {count, std::min(span, 4 * threads)}, screened, exponents.get());
  }
  launch(engine, copy_kernel<T, Work>, spans(count, span), screened, span, exponents.get(), copies.view);
  const EighProblem<Work> inner{copies.view, Triangle::lower, packed_vectors(values.get(), n, count),
                                problem.vectors() ? copies.view : MatrixBatch<Work>{}, outcomes.get() + count};
  solve(engine, inner);
  const Buffer<int> orders = engine.allocate<int>(n * count);
  launch(engine, order_kernel<Real<Work>>, spans(n * count, 1), inner.w, orders.get());
  launch(engine, deliver_kernel<T, Work>, spans(count, span), problem, span, exponents.get(), screened.info, inner,
         orders.get());
}

}  // namespace

template <Scalar Work, Scalar T>
void solve_copies(Engine& engine, const EighProblem<T>& problem, void (*solve)(Engine&, const EighProblem<Work>&)) {
  constexpr Index copies_with_workspace = 6;
  engine.for_each_slice(problem.count(), copies_with_workspace * matrix_bytes<Work>(problem.a),
                        [&](Index first, Index size) { solve_slice(engine, problem.slice(first, size), solve); });
}

template <Scalar T>
void deliver_values(Engine& engine, const EighProblem<T>& problem, VectorBatch<const double> values,
                    const int* exponents) {
  launch(engine, deliver_values_kernel<T>, spans(problem.count(), warp_size), problem, values, exponents);
}

#define SHOAL_SOLVE_COPIES(T) \
  void solve_copies(Engine&, const EighProblem<T>&, void (*)(Engine&, const EighProblem<T>&))
#define SHOAL_SOLVE_CONVERTED(T) \
  void solve_copies(Engine&, const EighProblem<T>&, void (*)(Engine&, const EighProblem<OtherPrecision<T>>&))
#define SHOAL_DELIVER_VALUES(T) \
  void deliver_values(Engine&, const EighProblem<T>&, VectorBatch<const double>, const int*)
SHOAL_INSTANTIATE(SHOAL_SOLVE_COPIES);
SHOAL_INSTANTIATE(SHOAL_SOLVE_CONVERTED);
SHOAL_INSTANTIATE(SHOAL_DELIVER_VALUES);

}  // namespace shoal::cuda::eigen
