#include "lra/deflation.hpp"

#include <memory>

#include "lra/elements.hpp"
#include "lra/instantiate.hpp"
#include "lra/products.hpp"

namespace shoal::lowrank {
namespace {

/// Y^H Y, of which each part is computed and summed over the ranks when it is asked for.
template <class V>
class ImplicitGram final : public Gram<V> {
 public:
  ImplicitGram(const Site& site, View<const V> y) : site_(&site), y_(y) {}

  Matrix<double> diagonal() override {
    Matrix<double> squares = zeros<double>(site_->engine(), y_.cols);
    add_column_squares(site_->engine(), y_, squares.data);
    site_->sum(squares.data, squares.rows);
    return squares;
  }

  View<const V> block(const Index* list, Index count) override {
    const Matrix<V> chosen = gather(site_->engine(), y_.pick_cols(list, count));
    return product(chosen, chosen);
  }

  View<const V> rows(const Index* list, Index count) override {
    return product(gather(site_->engine(), y_.pick_cols(list, count)), y_);
  }

 private:
  View<const V> product(View<const V> a, View<const V> b) {
    part_ = {};
    part_ = Matrix<V>(site_->engine(), a.cols, b.cols);
    multiply_adjoint(site_->engine(), a, b, part_.view());
    site_->sum(part_.data, part_.rows * part_.cols);
    return part_;
  }

  const Site* site_;
  View<const V> y_;
  Matrix<V> part_;
};

/// The whole Gram matrix costs one product and one allreduce, which pays while it is small.
template <class V>
std::unique_ptr<Gram<V>> gram_across_ranks(const Site& site, View<const V> y, Index total_rows) {
  const Index most_columns = site.engine().device() == Device::gpu ? 4096 : 1024;
  const Index n = y.cols;
  if (n > most_columns || n > 4 * total_rows || n * n * Index{sizeof(V)} > site.state_bytes() / 4) {
    return std::make_unique<ImplicitGram<V>>(site, y);
  }
  Matrix<V> entries = gram_of(site.engine(), y);
  site.sum(entries.data, n * n);
  return std::make_unique<StoredGram<V>>(site.engine(), std::move(entries));
}

/// Replaces the pivots' columns by Q = Y[:, pivots] R11^-1, and the others by Y - Q R.
template <class V>
void deflate(const Site& site, View<V> y, const Factor<V>& factor) {
  Engine& engine = site.engine();
  const Index k = std::ssize(factor.pivots);
  const Buffer<Index> pivots = site.upload(factor.pivots);
  const View<V> places = y.pick_cols(pivots.get(), k);
  const Matrix<V> q_adjoint = gather(engine, places.transposed(), conjugated);
  solve_adjoint(engine, gather(engine, factor.r.pick_cols(pivots.get(), k)), q_adjoint.view());
  multiply_adjoint(engine, q_adjoint, factor.r, y, -1, 1);
  copy(engine, q_adjoint.transposed(), places, conjugated);
}

/// Turns the factor of a deflated matrix into that of the original, whose factor had got as far as `earlier`.
template <class V>
void compose(const Site& site, View<V> r, const Factor<V>& earlier) {
  Engine& engine = site.engine();
  const Index k = std::ssize(earlier.pivots);
  if (k == 0) return;
  const Buffer<Index> pivots = site.upload(earlier.pivots);
  const View<V> top = r.row_range(0, k);
  const Matrix<V> triangle = gather(engine, top.pick_cols(pivots.get(), k));
  clear(engine, top.pick_cols(pivots.get(), k));
  multiply(engine, triangle, earlier.r, top, 1, 1);
}

}  // namespace

template <class V>
Factor<V> factor_with_deflation(const Site& site, View<V> y, Index total_rows, const StoppingRule& rule,
                                Pivoting pivoting) {
  constexpr int most_stages = 8;
  constexpr double rounding_level = 0x1p-106;  // of the trace
  Factor<V> whole;
  for (int stage = 1;; ++stage) {
    Factor<V> next = pivoted_cholesky(site, *gram_across_ranks(site, y.read_only(), total_rows), rule,
                                      {pivoting.random.fork(stage), pivoting.failures}, whole);
    if (next.broken) return whole;
    const bool last =
        next.rank || next.pivots.empty() || stage == most_stages || next.left <= rounding_level * next.tails().front();
    if (!last) deflate(site, y, next);
    compose(site, next.r.view(), whole);
    whole = std::move(next);
    if (last) return whole;
  }
}

#define SHOAL_DEFLATION(V) Factor<V> factor_with_deflation(const Site&, View<V>, Index, const StoppingRule&, Pivoting)
SHOAL_INSTANTIATE_WORKING(SHOAL_DEFLATION);

}  // namespace shoal::lowrank
