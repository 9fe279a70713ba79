#include "lra/measure.hpp"

#include <cmath>
#include <numeric>

#include "lra/elements.hpp"
#include "lra/instantiate.hpp"
#include "lra/products.hpp"

namespace shoal::lowrank {
namespace {

constexpr Index probes = 16;

/// W = (I - P x) Omega, where P picks the pivots, so that A W is the residual times Omega. Omega is left zero at the
/// pivots, whose residual is zero.
template <class V>
Matrix<V> probe_vectors(const Site& site, const Interpolation<V>& result, RandomStream random) {
  Engine& engine = site.engine();
  const Buffer<Index> pivots = site.upload(result.indices);
  Matrix<V> w(engine, result.x.cols, probes);
  const View<V> at_pivots = w.pick_rows(pivots.get(), result.x.rows);
  fill_gaussian(engine, w.view(), random);
  clear(engine, at_pivots);
  const Matrix<V> combined(engine, result.x.rows, probes);
  multiply(engine, result.x, w, combined.view(), -1);
  copy(engine, combined, at_pivots);
  return w;
}

}  // namespace

template <class V>
double full_error(const Site& site, const Source<V>& source, const Interpolation<V>& result) {
  Engine& engine = site.engine();
  const Index k = result.x.rows;
  const Buffer<Index> pivots = site.upload(result.indices);
  const Matrix<double> squares = zeros<double>(engine, source.cols());
  source.for_each_batch((source.cols() + k) * Index{sizeof(V)}, [&](Index /*first*/, View<const V> batch) {
    const Matrix<V> residual = gather(engine, batch);
    multiply(engine, gather(engine, residual.pick_cols(pivots.get(), k)), result.x, residual.view(), -1, 1);
    add_column_squares(engine, residual.read_only(), squares.data);
  });
  return site.root_of_total(squares);
}

template <class V>
ErrorEstimate probe_error(const Site& site, const Source<V>& source, const Interpolation<V>& result,
                          RandomStream random) {
  Engine& engine = site.engine();
  const Matrix<V> w = probe_vectors(site, result, random);
  const Matrix<double> squares = zeros<double>(engine, probes);
  source.for_each_batch(probes * Index{sizeof(V)}, [&](Index /*first*/, View<const V> batch) {
    const Matrix<V> images(engine, batch.rows, probes);
    multiply(engine, batch, w, images.view());
    add_column_squares(engine, images.read_only(), squares.data);
  });
  const std::vector<double> samples = site.totals(squares.data, probes);
  const double mean = std::reduce(samples.begin(), samples.end()) / probes;
  double spread = 0;
  for (const double sample : samples) spread = std::hypot(spread, sample - mean);
  return {std::sqrt(mean), std::sqrt(mean + 4 * spread / std::sqrt(probes * (probes - 1.0)))};
}

#define SHOAL_FULL(V) double full_error(const Site&, const Source<V>&, const Interpolation<V>&)
SHOAL_INSTANTIATE_WORKING(SHOAL_FULL);
#define SHOAL_PROBE(V) ErrorEstimate probe_error(const Site&, const Source<V>&, const Interpolation<V>&, RandomStream)
SHOAL_INSTANTIATE_WORKING(SHOAL_PROBE);

}  // namespace shoal::lowrank
