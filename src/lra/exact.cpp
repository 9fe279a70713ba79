// The exact method. Every choice comes from maxima or from integer sums, which no order of the rows can change.
#include <cmath>
#include <numeric>

#include "lra/instantiate.hpp"
#include "lra/integer_gram.hpp"
#include "lra/method.hpp"

namespace shoal::lowrank {
namespace {

/// Rounding to u bits changes A by about 2^-u sqrt(M / 3) |maxima| in each part, and |A| is at least |maxima|. These
/// bits keep that under a seventh of the tolerance, however spiky the columns are.
template <class V>
int bits_for(Source<V>& source, const Goal& goal, int failures) {
  constexpr int least_bits = 6;
  const std::vector<double>& maxima = source.survey();
  const double peaks = std::sqrt(std::inner_product(maxima.begin(), maxima.end(), maxima.begin(), 0.0));
  if (peaks == 0) return least_bits;
  const double ratio =
      std::sqrt(static_cast<double>(source.total_rows())) * peaks / goal.allowed(peaks, source.scale());
  return static_cast<int>(std::clamp<double>(std::ceil(std::log2(ratio)) + 2 + 4 * failures, least_bits, most_bits));
}

/// Double holds a Gram matrix well enough for loose tolerances, but on the CPU its products would go through BLAS,
/// whose rounding changes with the number of threads.
bool double_suffices(const Site& site, const Goal& goal, int failures) {
  constexpr double tightest = 8e-6;
  return site.engine().device() == Device::gpu && !goal.absolute && goal.tolerance >= tightest &&
         goal.oversample == 0 && failures == 0;
}

template <class Entry>
double root_of_trace(const Site& site, StoredGram<Entry>& gram) {
  const Matrix<Real<Entry>> diagonal = gram.diagonal();
  double trace = 0;
  for (const Real<Entry> entry : site.download(diagonal.data, diagonal.rows)) trace += static_cast<double>(entry);
  return std::sqrt(trace);
}

template <class Entry, class V>
Matrix<Entry> exact_gram(const Site& site, Source<V>& source, int bits, Int8Scheme scheme) {
  IntegerGram<V> sums(site, source.survey(), bits, scheme, source.panel_norms());
  source.for_each_batch(0, [&](Index /*first*/, View<const V> batch) { sums.add(batch); });
  sums.allreduce(site);
  if (!sums.valid()) throw Error(Status::invalid_value, "the matrix changed while it was being read");
  return sums.template read<Entry>();
}

template <class Entry, class V>
Interpolation<V> factor_in(const Site& site, Source<V>& source, const Goal& goal, const Attempt& attempt,
                           Int8Scheme scheme) {
  const int bits = bits_for(source, goal, attempt.pivoting.failures);
  StoredGram<Entry> gram(site.engine(), exact_gram<Entry>(site, source, bits, scheme));
  const double norm = root_of_trace(site, gram);
  const StoppingRule rule = attempt.rule(goal, norm, source.scale());
  return interpolate(site, pivoted_cholesky(site, gram, rule, attempt.pivoting), rule, source.cols(), norm);
}

}  // namespace

template <class V>
Interpolation<V> exact_method(const Site& site, Source<V>& source, const Goal& goal, const Attempt& attempt,
                              Int8Scheme scheme) {
  return double_suffices(site, goal, attempt.pivoting.failures)
             ? factor_in<V>(site, source, goal, attempt, scheme)
             : factor_in<Extended<V>>(site, source, goal, attempt, scheme);
}

template <class V>
double exact_method_bytes(Index columns) {
  constexpr double word_bytes = Words::count * sizeof(std::int64_t) * (is_complex<V> ? 2 : 0.5);
  return static_cast<double>(columns) * static_cast<double>(columns) * (word_bytes + sizeof(Extended<V>));
}

#define SHOAL_EXACT(V) Interpolation<V> exact_method(const Site&, Source<V>&, const Goal&, const Attempt&, Int8Scheme)
SHOAL_INSTANTIATE_WORKING(SHOAL_EXACT);
#define SHOAL_EXACT_BYTES(V) double exact_method_bytes<V>(Index)
SHOAL_INSTANTIATE_WORKING(SHOAL_EXACT_BYTES);

}  // namespace shoal::lowrank
