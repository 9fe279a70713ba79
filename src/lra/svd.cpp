// The SVD of C X, where C is the skeleton: C = Q R by shifted Cholesky QR, then the SVD of the small matrix R X.
#include "lra/arguments.hpp"
#include "lra/cpu/small_factors.hpp"
#include "lra/deliver.hpp"
#include "lra/instantiate.hpp"
#include "lra/products.hpp"
#include "lra/source.hpp"

namespace shoal {
namespace lowrank {
namespace {

/// Q is never stored: each pass rebuilds a batch of it from the skeleton, by the same steps and so with the same bits.
template <class V>
class SkeletonQr {
 public:
  SkeletonQr(const Site& site, const Source<V>& source, const std::vector<Index>& indices)
      : site_(site), source_(source), k_(std::ssize(indices)), indices_(site.upload(indices)) {
    constexpr int most_passes = 12;  // each takes about five digits off the condition number
    while (!refine()) {
      if (factors_.size() == most_passes)
        throw Error(Status::runtime_failure, "the SVD failed: the skeleton is singular");
    }
  }

  /// Calls visit(first row, that batch of Q^H).
  template <class Visit>
  void for_each_batch(Visit visit) const {
    source_.for_each_batch(3 * k_ * Index{sizeof(V)}, [&](Index first, View<const V> batch) {
      const Matrix<V> q_adjoint = gather(site_.engine(), batch.pick_cols(indices_.get(), k_).transposed(), conjugated);
      for (const Buffer<V>& r : factors_) solve_adjoint(site_.engine(), square(r), q_adjoint.view());
      visit(first, q_adjoint.read_only());
    });
  }

  [[nodiscard]] Matrix<V> r_times(Matrix<V> x) const {
    for (const Buffer<V>& r : factors_) {
      Matrix<V> product(site_.engine(), x.rows, x.cols);
      multiply(site_.engine(), square(r), x, product.view());
      x = std::move(product);
    }
    return x;
  }

  [[nodiscard]] View<V> square(const Buffer<V>& entries) const { return column_major(entries.get(), k_, k_); }

 private:
  /// Adds the factor of Q^H Q. Returns whether that was so near I that Q is now orthonormal.
  bool refine() {
    const Matrix<V> sums = zeros<V>(site_.engine(), k_, k_);
    for_each_batch([&](Index /*first*/, View<const V> q_adjoint) {
      multiply_adjoint(site_.engine(), q_adjoint.transposed(), q_adjoint.transposed(), sums.transposed(), 1, 1);
    });
    site_.sum(sums.data, k_ * k_);
    site_.agree(sums.data, k_ * k_);
    const std::vector<V> gram = site_.download(sums.data, k_ * k_);
    double distance = 0;
    for (Index e = 0; e < k_ * k_; ++e) distance += squared_modulus(gram[e] - V(e % (k_ + 1) == 0 ? 1 : 0));
    const bool last = distance < 0.25;
    factors_.push_back(site_.upload(shifted_cholesky(gram, k_, last ? 0 : 64 * resolution<V> * k_)));
    site_.agree(factors_.back().get(), k_ * k_);
    return last;
  }

  const Site& site_;
  const Source<V>& source_;
  Index k_;
  Buffer<Index> indices_;
  std::vector<Buffer<V>> factors_;
};

template <class V>
struct Core {
  Matrix<V> u;
  std::vector<double> values;
};

/// Rank 0 computes it for all. Overwrites the matrix with Vh.
template <class V>
Core<V> shared_svd(const Site& site, View<V> matrix) {
  const Index k = matrix.rows;
  Core<V> core{{site.engine(), k, k}, {}};
  const Matrix<double> values(site.engine(), k, 1);
  if (site.rank() == 0) {
    std::vector<V> entries = site.download(matrix.data, k * matrix.cols);
    const SmallSvd<V> svd = small_svd(entries, k, matrix.cols);
    site.context().copy(entries.data(), k * matrix.cols, matrix.data);
    site.context().copy(svd.u.data(), k * k, core.u.data);
    site.context().copy(svd.values.data(), k, values.data);
  }
  site.agree(matrix.data, k * matrix.cols);
  site.agree(core.u.data, k * k);
  site.agree(values.data, k);
  core.values = site.download(values.data, k);
  return core;
}

}  // namespace
}  // namespace lowrank

template <LraScalar T>
LraSvd<LraValue<T>> lra_svd(Context& context, const PanelStream<T>& panel, const LraResult<LraValue<T>>& result,
                            const PieceSink<LraValue<T>>& sink, const LraOptions& options, Communicator& ranks) {
  using V = lowrank::Working<T>;
  const Arguments check(context, "lra_svd");
  lowrank::require_options(check, options);
  const lowrank::Site site(context, ranks, options.memory);
  Engine& engine = site.engine();
  lowrank::Source<V> source = lowrank::source_of(site, panel, options.select);
  const Index k = std::ssize(result.indices);
  const auto x = options.select == Select::rows ? result.x.transposed() : result.x;
  lowrank::require_matrix(check, {"X", x}, k, source.cols());
  lowrank::require_pieces(check, result.indices, source.cols(), static_cast<bool>(sink));

  lowrank::Matrix<V> vh(engine, k, source.cols());
  std::vector<double> values;
  if (k > 0) {
    source.survey();
    const lowrank::SkeletonQr<V> qr(site, source, result.indices);
    copy(engine, lowrank::view_of(x), vh);
    vh = qr.r_times(std::move(vh));
    const lowrank::Core<V> core = lowrank::shared_svd(site, vh.view());
    for (const double value : core.values) values.push_back(value / source.scale());
    qr.for_each_batch([&](Index first, lowrank::View<const V> q_adjoint) {
      lowrank::Matrix<V> piece(engine, q_adjoint.cols, k);
      multiply_adjoint(engine, q_adjoint, core.u, piece.view());
      sink(first, lowrank::deliver<LraValue<T>>(engine, std::move(piece), options.select).view);
    });
  }
  auto [shared, storage] = lowrank::deliver<LraValue<T>>(engine, std::move(vh), options.select);
  context.synchronize();
  return {std::move(values), shared, std::move(storage)};
}

#define SHOAL_SVD(T)                                                                          \
  LraSvd<LraValue<T>> lra_svd(Context&, const PanelStream<T>&, const LraResult<LraValue<T>>&, \
                              const PieceSink<LraValue<T>>&, const LraOptions&, Communicator&)
SHOAL_INSTANTIATE_DATA(SHOAL_SVD);

}  // namespace shoal
