#include "shoal/eigh.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "api/arguments.hpp"
#include "api/precision.hpp"
#include "core/instantiate.hpp"
#include "portable/backend.hpp"
#include "portable/eigen_check.hpp"
#include "portable/report.hpp"

namespace shoal {
namespace {

/// LAPACK counts its workspace, of over n^2 elements, in 32 bits.
constexpr Index largest_solved_order = 32000;

/// What the check of one matrix allocates, at most.
constexpr Index check_bytes(Index n) { return 128 + (n > 16 ? (n + 32) * (n + 32) / 3 : 0); }

/// The larger unit roundoff of the arithmetic and of the results.
template <Scalar T>
double coarser_roundoff(Precision precision) {
  return std::max(roundoff<T>(precision), unit_roundoff<T>);
}

/// Whether a second solve, in double, could meet this limit.
template <Scalar T>
bool within_reach(double residual_limit, Index n) {
  return residual_limit >=
         std::max(unit_roundoff<T>, residual_allowance * unit_roundoff<double> * std::sqrt(static_cast<double>(n)));
}

template <Scalar T>
void check_common(const Arguments& check, MatrixBatch<const T> a, const Report<T>& report, const EigenOptions& options,
                  Index count) {
  check.option(options.triangle);
  check.option(options.precision);
  check.limit("threshold", options.threshold);
  check.input({"A", a}, count);
  check.square({"A", a});
  check.report(report, count);
}

template <Scalar T>
void check_solver(const Arguments& check, MatrixBatch<const T> a, VectorBatch<Real<T>> w, const Report<T>& report,
                  const EigenOptions& options) {
  check.output({"W", w}, w.count);
  check_common(check, a, report, options, w.count);
  check.shape({"W", w}, a.rows, 1);
  if (a.rows > largest_solved_order && w.count > 0) {
    check.refuse(Status::too_large, fmt::format("A has order {}, and the limit is {}", a.rows, largest_solved_order));
  }
  check.apart({"W", w}, {{"A", a}});
}

template <Scalar T>
Report<T> with_checks(const Report<T>& report) {
  return {.info = report.info, .residual = report.residual, .orthogonality = report.orthogonality};
}

template <Scalar T>
void solve_and_check(Engine& engine, EighProblem<T> problem, EigenCheck check) {
  const Matrices<const T> original = preserved(engine, problem.a, problem.z);
  problem.a = original.view;
  const Eigenpairs<T> pairs{problem.a, problem.triangle, problem.w, problem.z, problem.count()};
  run_on(engine, problem);
  check_eigenpairs(engine, pairs, check);
  if (!within_reach<T>(check.residual_limit, problem.order())) return;
  run_on(engine, EighRetryProblem<T>{problem});
  check.source = PairsFrom::retry;
  check_eigenpairs(engine, pairs, check);
}

}  // namespace

template <Scalar T>
void eigh(Context& context, Input<T> a, VectorBatch<Real<T>> w, MatrixBatch<T> z, const Report<T>& report,
          const EigenOptions& options) {
  const Report<T> wanted = with_checks(report);
  const Arguments check(context, "eigh");
  check_solver(check, a, w, wanted, options);
  check.output({"Z", z}, w.count);
  check.shape({"Z", z}, a.rows, a.cols);
  check.apart_or_same({"Z", z}, {"A", a});
  check.apart({"W", w}, {{"Z", z}});

  Engine& engine = context.engine();
  const Index n = a.rows;
  if (w.count == 0 || n == 0) return report_empty(engine, wanted, w.count);
  const EighProblem<T> problem{distinct(a), options.triangle, w, z, report.info, converts<T>(options.precision)};
  if (report.residual == nullptr && report.orthogonality == nullptr) return run_on(engine, problem);

  const double residual_limit = options.threshold.value_or(eigen_threshold<T>(n, options.precision));
  const double orthogonality_limit = eigh_orthogonality_threshold<T>(n, options.precision);
  const Index bytes = check_bytes(n) + matrix_bytes<T>(a);
  engine.for_each_part(w.count, bytes, 0, [&](Index first, Index size) {
    const Report<T> part = wanted.from(first);
    solve_and_check(
        engine, problem.slice(first, size),
        {PairsFrom::solver, residual_limit, orthogonality_limit, part.info, part.residual, part.orthogonality});
  });
}

template <Scalar T>
void eigvalsh(Context& context, Input<T> a, VectorBatch<Real<T>> w, const Report<T>& report,
              const EigenOptions& options) {
  const Report<T> wanted{report.info};
  check_solver(Arguments(context, "eigvalsh"), a, w, wanted, options);
  if (w.count == 0 || a.rows == 0) return report_empty(context.engine(), wanted, w.count);
  run_on(context.engine(),
         EighProblem<T>{distinct(a), options.triangle, w, {}, report.info, converts<T>(options.precision)});
}

template <Scalar T>
void eigcheck(Context& context, Input<T> a, VectorBatch<const Real<T>> w, Input<T> z, const Report<T>& report,
              const EigenOptions& options) {
  const Report<T> wanted = with_checks(report);
  const Index count = z.count != 1 ? z.count : (w.count != 1 ? w.count : a.count);
  const Index n = a.rows;
  const Arguments check(context, "eigcheck");
  check.input({"Z", z}, count);
  check.input({"W", w}, count);
  check_common(check, a, wanted, options, count);
  check.shape({"Z", z}, n, z.cols);
  if (z.cols > n) check.refuse(Status::shape_mismatch, fmt::format("Z has {} vectors of order {}", z.cols, n));
  check.shape({"W", w}, z.cols, 1);

  Engine& engine = context.engine();
  if (count == 0 || z.cols == 0) return report_empty(engine, wanted, count);
  const Eigenpairs<T> pairs{distinct(a), options.triangle, distinct(w), distinct(z), count};
  const double residual_limit = options.threshold.value_or(eigen_threshold<T>(n, options.precision));
  const double orthogonality_limit = eigcheck_orthogonality_threshold<T>(n, options.precision);
  engine.for_each_slice(count, check_bytes(n), [&](Index first, Index size) {
    const Report<T> part = wanted.from(first);
    check_eigenpairs(
        engine, pairs.slice(first, size),
        {PairsFrom::caller, residual_limit, orthogonality_limit, part.info, part.residual, part.orthogonality});
  });
}

template <Scalar T>
double eigen_threshold(Index n, Precision precision) {
  const double w = coarser_roundoff<T>(precision);
  return 2 * (w == unit_roundoff<double> ? 1023 : 31) * w * std::sqrt(static_cast<double>(n + 16));
}

template <Scalar T>
double eigh_orthogonality_threshold(Index n, Precision precision) {
  return std::min(eigcheck_orthogonality_threshold<T>(n, precision),
                  residual_allowance * static_cast<double>(n + 16) * coarser_roundoff<T>(precision));
}

template <Scalar T>
double eigcheck_orthogonality_threshold(Index n, Precision precision) {
  return static_cast<double>(n) * eigen_threshold<T>(n, precision);
}

#define SHOAL_EIGH(T) \
  void eigh(Context&, Input<T>, VectorBatch<Real<T>>, MatrixBatch<T>, const Report<T>&, const EigenOptions&)
#define SHOAL_EIGVALSH(T) void eigvalsh(Context&, Input<T>, VectorBatch<Real<T>>, const Report<T>&, const EigenOptions&)
#define SHOAL_EIGCHECK(T) \
  void eigcheck(Context&, Input<T>, VectorBatch<const Real<T>>, Input<T>, const Report<T>&, const EigenOptions&)
#define SHOAL_EIGEN_THRESHOLD(T) double eigen_threshold<T>(Index, Precision)
#define SHOAL_EIGH_ORTHOGONALITY(T) double eigh_orthogonality_threshold<T>(Index, Precision)
#define SHOAL_EIGCHECK_ORTHOGONALITY(T) double eigcheck_orthogonality_threshold<T>(Index, Precision)
SHOAL_INSTANTIATE(SHOAL_EIGH);
SHOAL_INSTANTIATE(SHOAL_EIGVALSH);
SHOAL_INSTANTIATE(SHOAL_EIGCHECK);
SHOAL_INSTANTIATE(SHOAL_EIGEN_THRESHOLD);
SHOAL_INSTANTIATE(SHOAL_EIGH_ORTHOGONALITY);
SHOAL_INSTANTIATE(SHOAL_EIGCHECK_ORTHOGONALITY);

}  // namespace shoal
