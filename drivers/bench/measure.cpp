#include "measure.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "core/scalar.hpp"
#include "operand.hpp"
#include "probe.hpp"
#include "shoal/compare.hpp"
#include "through_c.hpp"

namespace shoal::bench {
namespace {

template <class T>
class Trial {
 public:
  Trial(const Timer& timer, const Case& c) : timer_(timer), context_(timer.context), c_(c) {}

  Measurement run() {
    switch (c_.routine) {
      case Routine::inverse:
        return time_inverse();
      case Routine::getrf:
        return time_getrf();
      case Routine::getrs:
      case Routine::solve:
        return time_solve();
      case Routine::gemm:
        return time_gemm();
      case Routine::eigh:
      case Routine::eigvalsh:
      case Routine::eigcheck:
        return time_eigen();
      default:
#ifdef SHOAL_HAS_CLUSTER
        return measure_approximation(timer_, c_);
#else
        throw std::invalid_argument("lra needs a build with SHOAL_CLUSTER");
#endif
    }
  }

 private:
  Measurement time_inverse() {
    const Operand<T> a = input(c_.n, c_.n, 0);
    const Operand<T> x = output(c_.n, c_.n);
    const auto sign = per_matrix<Wide<T>>();
    const auto logabsdet = per_matrix<double>();
    const auto rcond = per_matrix<double>();
    Report<T> wanted = report(c_.checked);
    wanted.sign = sign.get();
    wanted.logabsdet = logabsdet.get();
    wanted.rcond = rcond.get();
    const InverseOptions options{c_.precision, c_.op_a != Op::none};
    const double ms = time([&](auto& caller) { inverse(caller, a.view(), x.view(), wanted, options); });
    // Elimination keeps one of XA - I and AX - I small.
    const Factor<T> result{x.view(), options.transpose ? Op::transpose : Op::none};
    std::vector<double> errors = discrepancies<T>(context_, {result, {a.view()}}, {});
    const std::vector<double> other_side = discrepancies<T>(context_, {{a.view()}, result}, {});
    for (Index b = 0; b < c_.batch; ++b) errors[b] = std::min(errors[b], other_side[b]);
    return {ms, worst(errors, rounding_limit())};
  }

  Measurement time_getrf() {
    const Operand<T> a = input(c_.n, c_.n, 0);
    const Operand<T> lu = output(c_.n, c_.n);
    const auto memory = per_matrix<std::int32_t>(c_.n);
    const auto pivots = packed_vectors(memory.get(), c_.n, c_.batch);
    const double ms =
        time([&](auto& caller) { getrf(caller, a.view(), lu.view(), pivots, report(c_.checked), {c_.precision}); });
    const Product<T> factors = {{lu.view(), Op::none, Part::unit_lower}, {lu.view(), Op::none, Part::upper}};
    const Product<T> permuted = {{a.view(), Op::none, Part::whole, pivots.data}};
    return {ms, worst(discrepancies(context_, factors, permuted), rounding_limit())};
  }

  Measurement time_solve() {
    const Operand<T> a = input(c_.n, c_.n, 0);
    const Operand<T> b = input(c_.n, c_.right_hand_sides, 1);
    const Operand<T> x = output(c_.n, c_.right_hand_sides);
    const SolveOptions options{c_.op_a, c_.precision};
    const Report<T> wanted = report(c_.checked);
    double ms = 0;
    if (c_.routine == Routine::solve) {
      ms = time([&](auto& caller) { solve(caller, a.view(), b.view(), x.view(), wanted, options); });
    } else {
      const Operand<T> lu = output(c_.n, c_.n);
      const auto memory = per_matrix<std::int32_t>(c_.n);
      const auto pivots = packed_vectors(memory.get(), c_.n, c_.batch);
      getrf(context_, a.view(), lu.view(), pivots, report(false), {c_.precision});
      ms = time([&](auto& caller) { getrs(caller, lu.view(), pivots, b.view(), x.view(), wanted, options); });
    }
    return {ms, worst(discrepancies<T>(context_, {{a.view(), c_.op_a}, {x.view()}}, {{b.view()}}), rounding_limit())};
  }

  Measurement time_gemm() {
    const Operand<T> a = c_.op_a == Op::none ? input(c_.m, c_.k, 0) : input(c_.k, c_.m, 0);
    const Operand<T> b = c_.op_b == Op::none ? input(c_.k, c_.n, 1) : input(c_.n, c_.k, 1);
    const Operand<T> c = output(c_.m, c_.n);
    const GemmOptions<T> options{.op_a = c_.op_a, .op_b = c_.op_b, .precision = c_.precision};
    std::int32_t* const flags = c_.checked ? info_.get() : nullptr;
    const double ms = time([&](auto& caller) { gemm(caller, a.view(), b.view(), c.view(), options, flags); });
    const Product<T> product = {{a.view(), c_.op_a}, {b.view(), c_.op_b}};
    return {ms, worst(discrepancies(context_, product, {{c.view()}}), rounding_limit(), c_.checked)};
  }

  /// eigcheck judges eigh, and eigh's eigenvalues judge eigvalsh.
  Measurement time_eigen() {
    const Operand<T> a(context_, c_, c_.n, c_.n, hermitian_sample(c_));
    const Operand<T> z = output(c_.n, c_.n);
    const auto memory = per_matrix<Real<T>>(c_.n);
    const auto w = packed_vectors(memory.get(), c_.n, c_.batch);
    const EigenOptions options{.triangle = c_.triangle, .precision = c_.precision};
    const auto decompose = [&](auto& caller) { eigh(caller, a.view(), w, z.view(), report(c_.checked), options); };
    const auto judge = [&](auto& caller) { eigcheck(caller, a.view(), w, z.view(), report(true), options); };
    const double limit = eigen_threshold<T>(c_.n, c_.precision);
    double ms = 0;
    if (c_.routine == Routine::eigh) {
      ms = time(decompose);
      worst(std::vector<double>(c_.batch), limit);  // its own flags, before eigcheck replaces them
      judge(context_);
    } else if (c_.routine == Routine::eigcheck) {
      decompose(context_);
      ms = time(judge);
    } else {
      decompose(context_);
      const auto more_memory = per_matrix<Real<T>>(c_.n);
      const auto alone = packed_vectors(more_memory.get(), c_.n, c_.batch);
      ms = time([&](auto& caller) { eigvalsh(caller, a.view(), alone, report(false), options); });
      compare<Real<T>>(context_, w.as_columns(), alone.as_columns(), limit, residual_.get(), info_.get());
    }
    return {ms, worst(to_host(context_, residual_, c_.batch), limit)};
  }

  template <class Call>
  double time(Call call) {
    if (!c_.through_c) return timer_.median_ms([&] { call(context_); });
    ThroughC caller(context_);
    return timer_.median_ms([&] { call(caller); });
  }

  Operand<T> input(Index rows, Index cols, int seed) {
    return Operand<T>(context_, c_, rows, cols, Sample::random, seed);
  }
  Operand<T> output(Index rows, Index cols) { return Operand<T>(context_, c_, rows, cols, Sample::not_a_number); }

  template <class U>
  Buffer<U> per_matrix(Index size = 1) {
    return context_.allocate<U>(size * c_.batch);
  }

  Report<T> report(bool checked) {
    if (!checked) return {info_.get()};
    return {.info = info_.get(), .residual = residual_.get(), .orthogonality = orthogonality_.get()};
  }

  [[nodiscard]] double rounding_limit() const {
    const double roundoff = c_.precision == Precision::float32 ? unit_roundoff<float> : unit_roundoff<T>;
    return 30 * static_cast<double>(std::max(c_.n, c_.k)) * roundoff;
  }

  /// The largest error. Throws at one over the limit, and at a flag that random matrices do not explain: some are
  /// singular to working precision, and in single precision a few in a million have a pivot that is exactly zero.
  double worst(const std::vector<double>& errors, double limit, bool has_info = true) {
    constexpr Index matrices_per_zero_pivot = 10000;
    const auto codes = has_info ? to_host(context_, info_, c_.batch) : std::vector<std::int32_t>(c_.batch);
    Index excuses = c_.batch / matrices_per_zero_pivot;
    double largest = 0;
    for (Index b = 0; b < c_.batch; ++b) {
      if (codes[b] > 0 && codes[b] <= c_.n && excuses-- > 0) continue;
      if ((codes[b] != info::good && codes[b] != c_.n + 1) || !(errors[b] <= limit)) {
        throw std::runtime_error(
            fmt::format("matrix {} is wrong: info {}, error {:.3g}, limit {:.3g}", b, codes[b], errors[b], limit));
      }
      largest = std::max(largest, errors[b]);
    }
    return largest;
  }

  const Timer& timer_;
  Context& context_;
  const Case& c_;
  Buffer<std::int32_t> info_ = per_matrix<std::int32_t>();
  Buffer<double> residual_ = per_matrix<double>();
  Buffer<double> orthogonality_ = per_matrix<double>();
};

}  // namespace

Measurement measure(const Timer& timer, const Case& c) {
  return with_type(c, [&]<class T>(T) { return Trial<T>(timer, c).run(); });
}

}  // namespace shoal::bench
