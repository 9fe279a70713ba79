#include "lra/decompose.hpp"

#include <fmt/format.h>

#include <cmath>

#include "lra/elements.hpp"
#include "lra/instantiate.hpp"
#include "lra/measure.hpp"

namespace shoal::lowrank {
namespace {

constexpr int most_attempts = 4;
constexpr double most_growth = 7;  // keeps |X| under 10; larger coefficients are worth one more attempt

template <class V>
bool better(const Decomposition<V>& a, const Decomposition<V>& b) {
  return a.met && b.met ? a.growth < b.growth : a.error < b.error;
}

template <class V>
class Search {
 public:
  Search(const Site& site, Source<V>& source, const Goal& goal, const LraOptions& options, bool single_precision)
      : site_(site), source_(source), goal_(goal), options_(options), single_precision_(single_precision) {}

  /// Returns whether there is no use in trying further.
  bool try_method(LraMethod method) {
    double aim = 1;
    for (int failures = 0; failures < most_attempts; ++failures) {
      const Attempt attempt{{RandomStream(options_.seed).fork(failures), failures}, aim};
      Decomposition<V> next = run(method, attempt);
      const bool settled = next.met || (best_ && best_->met) || held_back_by_rank(next);
      const bool done = settled && (next.growth < most_growth || failures > 0);
      // Not from the measured error, whose last bits depend on the number of ranks.
      aim *= failures == 0 ? 0.8 : 0.5;
      if (!best_ || better(next, *best_)) best_ = std::move(next);
      if (done) return true;
    }
    return false;
  }

  Decomposition<V> best() && { return std::move(*best_); }

 private:
  [[nodiscard]] double allowed(const Interpolation<V>& result) const {
    return goal_.allowed(result.norm, source_.scale());
  }

  Decomposition<V> run(LraMethod method, const Attempt& attempt) {
    Interpolation<V> result = method == LraMethod::exact ? exact_method(site_, source_, goal_, attempt, options_.scheme)
                                                         : fast_method(site_, source_, goal_, attempt);
    if (result.norm > 0 && goal_.absolute) require_reachable(allowed(result) / result.norm, single_precision_);
    if (single_precision_) round_to_single(result.x.view());
    const double error = measure(result, attempt.pivoting.random.fork(0));
    const double growth = largest_part(result.x);
    const bool met = error <= allowed(result);
    return {std::move(result), error, growth, met, method};
  }

  [[nodiscard]] double largest_part(View<const V> x) const {
    const Matrix<double> maxima = zeros<double>(site_.engine(), 1 + x.cols);  // of all, and then of each column
    raise_column_maxima(site_.engine(), x, maxima.data + 1);
    raise_column_maxima(site_.engine(), maxima.row_range(1, x.cols).read_only(), maxima.data);
    return site_.download(maxima.data, 1).front();
  }

  void round_to_single(View<V> x) const {
    const Matrix<Narrow<Standard<V>>> narrow(site_.engine(), x.rows, x.cols);
    copy(site_.engine(), x, narrow);
    copy(site_.engine(), narrow, x);
  }

  /// Infinite if the coefficients have overflowed.
  [[nodiscard]] double measure(const Interpolation<V>& result, RandomStream random) const {
    if (result.indices.empty()) return result.norm;
    if (options_.check == LraCheck::probes) {
      const ErrorEstimate estimate = probe_error(site_, source_, result, random);
      if (estimate.bound <= allowed(result) || estimate.value > 2 * allowed(result)) return estimate.value;
    }
    const double error = full_error(site_, source_, result);
    return std::isnan(error) ? std::numeric_limits<double>::infinity() : error;
  }

  /// Whether the limit on the rank explains the miss, rather than bad coefficients or a sketch's small loss.
  [[nodiscard]] bool held_back_by_rank(const Decomposition<V>& attempt) const {
    const Interpolation<V>& result = attempt.interpolation;
    if (std::ssize(result.indices) < goal_.max_rank) return false;
    if (result.indices.empty()) return true;
    const double predicted = result.predicted.back();
    return 2 * predicted > attempt.error && predicted > (result.sketched ? 1.5 : 1) * allowed(result);
  }

  const Site& site_;
  Source<V>& source_;
  const Goal& goal_;
  const LraOptions& options_;
  bool single_precision_;
  std::optional<Decomposition<V>> best_;
};

}  // namespace

void require_reachable(double tolerance, bool single_precision) {
  const double least = single_precision ? 5e-7 : 1e-15;
  if (tolerance >= least) return;
  throw Error(Status::invalid_value,
              fmt::format("a relative tolerance of {:.3g} cannot be reached: X is in {} precision, whose rounding "
                          "errors allow {} at best",
                          tolerance, single_precision ? "single" : "double", least));
}

template <class V>
Decomposition<V> decompose(const Site& site, Source<V>& source, const Goal& goal, const LraOptions& options,
                           bool single_precision) {
  constexpr double most_bytes_unasked = 0x1p33;
  const double exact_bytes = exact_method_bytes<V>(source.cols());
  const bool exact_fits = exact_bytes <= static_cast<double>(site.state_bytes());
  if (options.method == LraMethod::exact && !exact_fits) {
    throw Error(Status::too_large,
                fmt::format("the exact method needs {:.0f} MiB of memory for a Gram matrix of order {}, which is more "
                            "than it may use; the fast method needs no such matrix",
                            std::ceil(exact_bytes * 4 / 3 * 0x1p-20), source.cols()));
  }
  Search<V> search(site, source, goal, options, single_precision);
  const bool done = search.try_method(options.method == LraMethod::exact ? LraMethod::exact : LraMethod::fast);
  if (!done && options.method == LraMethod::automatic && exact_fits && exact_bytes <= most_bytes_unasked) {
    search.try_method(LraMethod::exact);
  }
  return std::move(search).best();
}

#define SHOAL_DECOMPOSE(V) Decomposition<V> decompose(const Site&, Source<V>&, const Goal&, const LraOptions&, bool)
SHOAL_INSTANTIATE_WORKING(SHOAL_DECOMPOSE);

}  // namespace shoal::lowrank
