#include "shoal/solve.hpp"

#include <optional>

#include "api/arguments.hpp"
#include "api/precision.hpp"
#include "core/instantiate.hpp"
#include "portable/backend.hpp"
#include "portable/condition.hpp"
#include "portable/report.hpp"
#include "portable/residual.hpp"
#include "portable/substitution.hpp"
#include "shoal/inverse.hpp"

namespace shoal {
namespace {

using Pivots = VectorBatch<const std::int32_t>;

/// A call of solve, or of getrs, whose `a` holds the factors.
template <Scalar T>
struct Call {
  MatrixBatch<const T> a;
  std::optional<Pivots> pivots;
  MatrixBatch<const T> b;
  MatrixBatch<T> x;
  Report<T> report;
  SolveOptions options;

  [[nodiscard]] bool shares_a() const { return a.count == 1 && (!pivots || pivots->count == 1) && x.count > 1; }

  [[nodiscard]] Call slice(Index first, Index size) const {
    return {a.slice(first, size), pivots ? std::optional(pivots->slice(first, size)) : std::nullopt,
            b.slice(first, size), x.slice(first, size),
            report.from(first),   options};
  }
};

/// Factors in workspace, and their rcond if it is wanted.
template <Scalar C>
class Factored {
 public:
  Factored(Engine& engine, MatrixBatch<const C> a, bool with_rcond)
      : lu_(allocate_like<C>(engine, a)),
        pivots_(engine.allocate<std::int32_t>(a.rows * a.count)),
        info_(engine.allocate<std::int32_t>(a.count)),
        rcond_(with_rcond ? engine.allocate<double>(a.count) : nullptr) {
    run_on(engine, GetrfProblem<C>{a, lu_.view, pivots(), {info_.get()}});
    if (with_rcond) estimate_rcond<C>(engine, a, lu_.view, pivots(), info_.get(), rcond_.get());
  }

  void solve(Engine& engine, Op op, MatrixBatch<const C> b, MatrixBatch<C> x, const Report<C>& report) const {
    substitute(engine, GetrsProblem<C>{op, lu_.view, pivots(), b, x, report.info});
    merge_reports(engine, {packed_vectors(info_.get(), 1, lu_.view.count), rcond_.get(), unit_roundoff<C>}, x.count,
                  x.rows, report.info, report.rcond);
  }

 private:
  [[nodiscard]] VectorBatch<std::int32_t> pivots() const {
    return packed_vectors(pivots_.get(), lu_.view.rows, lu_.view.count);
  }

  Matrices<C> lu_;
  Buffer<std::int32_t> pivots_;
  Buffer<std::int32_t> info_;
  Buffer<double> rcond_;
};

/// All that depends on A alone, for data of type T and the arithmetic of C.
template <Scalar T, Scalar C>
class System {
 public:
  System(Engine& engine, const Call<T>& call) : engine_(&engine) {
    if constexpr (std::is_same_v<T, C>) {
      a_ = call.a;
    } else {
      converted_ = scaled_copy<C>(engine, call.a, call.pivots ? Grain::upper_triangle : Grain::matrix);
      a_ = converted_.view;
    }
    const bool with_rcond = call.report.rcond != nullptr;
    if (!call.pivots && (with_rcond || call.shares_a())) factored_.emplace(engine, a_, with_rcond);
    if (call.report.residual != nullptr) check_.emplace(engine, checked_matrix(call), call.options.op);
  }

  void solve(const Call<T>& call) const {
    if (!check_) return solve_unchecked(call);
    const Matrices<const T> b = preserved(*engine_, call.b, call.x);
    solve_unchecked(call);
    const double threshold = call.options.threshold.value_or(solve_threshold<T>(call.x.rows, call.options.precision));
    (*check_)(b.view, call.x, {threshold, call.report.residual, call.report.info});
  }

 private:
  [[nodiscard]] Scaled<Wide<T>> checked_matrix(const Call<T>& call) const {
    if (!call.pivots) return scaled_copy<Wide<T>>(*engine_, call.a);
    MatrixBatch<const T> lu = call.a;
    Matrices<T> repeated;
    if (lu.count < call.pivots->count) {  // one LU, with other pivots for each matrix
      repeated = allocate_matrices<T>(*engine_, lu.rows, lu.cols, call.pivots->count);
      convert(*engine_, lu, repeated.view);
      lu = repeated.view;
    }
    return unfactor(*engine_, lu, *call.pivots);
  }

  void solve_unchecked(const Call<T>& call) const {
    if constexpr (std::is_same_v<T, C>) {
      solve_converted(call, call.b, call.x);
    } else {
      const Scaled<C> b = scaled_copy<C>(*engine_, call.b, Grain::column);
      const Matrices<C> x = allocate_like<C>(*engine_, call.x);
      solve_converted(call, b.view, x.view);
      convert_result(*engine_, x.input(), call.x, call.report.info, b.shift, -converted_.shift.whole_matrix());
    }
  }

  void solve_converted(const Call<T>& call, MatrixBatch<const C> b, MatrixBatch<C> x) const {
    const Op op = call.options.op;
    if (factored_) {
      factored_->solve(*engine_, op, b, x, report_as<C>(call.report));
    } else if (call.pivots) {
      substitute(*engine_, GetrsProblem<C>{op, a_, *call.pivots, b, x, call.report.info});
    } else {
      run_on(*engine_, SolveProblem<C>{op, a_, b, x, call.report.info});
    }
  }

  Engine* engine_;
  Scaled<C> converted_;
  MatrixBatch<const C> a_;
  std::optional<Factored<C>> factored_;
  std::optional<SolutionCheck<T>> check_;
};

template <Scalar C, Scalar T>
void solve_in(Engine& engine, const Call<T>& call) {
  constexpr Index copies = 3;
  const Index a_bytes = copies * matrix_bytes<Wide<T>>(call.a);
  const Index x_bytes = copies * matrix_bytes<Wide<T>>(call.x);
  const bool needs_workspace = !std::is_same_v<T, C> || call.report.rcond != nullptr || call.report.residual != nullptr;
  if (call.shares_a()) {
    const System<T, C> system(engine, call);
    engine.for_each_part(call.x.count, x_bytes, a_bytes,
                         [&](Index first, Index size) { system.solve(call.slice(first, size)); });
  } else if (needs_workspace) {
    engine.for_each_part(call.x.count, a_bytes + x_bytes, 0, [&](Index first, Index size) {
      const Call<T> part = call.slice(first, size);
      System<T, C>(engine, part).solve(part);
    });
  } else {
    System<T, C>(engine, call).solve(call);
  }
}

template <Scalar T>
void check_and_solve(Context& context, Call<T> call) {
  const auto& [a, pivots, b, x, report, options] = call;
  const Operand matrix(pivots ? "LU" : "A", a);
  const Arguments check(context, pivots ? "getrs" : "solve");
  check.option(options.op);
  check.option(options.precision);
  check.limit("threshold", options.threshold);
  check.output({"X", x}, x.count);
  check.input(matrix, x.count);
  check.input({"B", b}, x.count);
  check.square(matrix);
  check.shape({"B", b}, a.rows, b.cols);
  check.shape({"X", x}, b.rows, b.cols);
  check.apart({"X", x}, {matrix});
  check.apart_or_same({"X", x}, {"B", b});
  check.report(report, x.count);
  if (pivots) {
    check.input({"pivots", *pivots}, x.count);
    check.shape({"pivots", *pivots}, a.rows, 1);
    check.apart({"X", x}, {{"pivots", *pivots}});
  }

  Engine& engine = context.engine();
  if (x.count == 0 || x.rows == 0) return report_empty(engine, report, x.count);
  call.a = distinct(a);
  call.b = distinct(b);
  if (pivots) {
    call.pivots = distinct(*pivots);
    check.pivot_values(*pivots);
  }
  if (converts<T>(options.precision)) {
    solve_in<OtherPrecision<T>>(engine, call);
  } else {
    solve_in<T>(engine, call);
  }
}

}  // namespace

template <Scalar T>
void solve(Context& context, Input<T> a, Input<T> b, MatrixBatch<T> x, const Report<T>& report,
           const SolveOptions& options) {
  const Report<T> wanted{.info = report.info, .rcond = report.rcond, .residual = report.residual};
  check_and_solve<T>(context, {a, std::nullopt, b, x, wanted, options});
}

template <Scalar T>
void getrs(Context& context, Input<T> lu, Pivots pivots, Input<T> b, MatrixBatch<T> x, const Report<T>& report,
           const SolveOptions& options) {
  check_and_solve<T>(context, {lu, pivots, b, x, {.info = report.info, .residual = report.residual}, options});
}

template <Scalar T>
double solve_threshold(Index n, Precision precision) {
  return inverse_threshold<T>(n, precision);
}

#define SHOAL_SOLVE(T) void solve(Context&, Input<T>, Input<T>, MatrixBatch<T>, const Report<T>&, const SolveOptions&)
#define SHOAL_GETRS(T) \
  void getrs(Context&, Input<T>, Pivots, Input<T>, MatrixBatch<T>, const Report<T>&, const SolveOptions&)
#define SHOAL_SOLVE_THRESHOLD(T) double solve_threshold<T>(Index, Precision)
SHOAL_INSTANTIATE(SHOAL_SOLVE);
SHOAL_INSTANTIATE(SHOAL_GETRS);
SHOAL_INSTANTIATE(SHOAL_SOLVE_THRESHOLD);

}  // namespace shoal
