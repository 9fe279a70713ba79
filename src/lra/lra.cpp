#include "shoal/lra.hpp"

#include "lra/arguments.hpp"
#include "lra/decompose.hpp"
#include "lra/deliver.hpp"
#include "lra/instantiate.hpp"

namespace shoal {
namespace {

template <LraScalar T>
constexpr double default_tolerance() {
  if (!Scalar<T>) return 1e-2;
  return std::is_same_v<Real<T>, double> ? 1e-12 : 1e-5;
}

template <LraScalar T, class Panel>
LraResult<LraValue<T>> approximate(Context& context, const Panel& panel, const LraOptions& options,
                                   Communicator& ranks) {
  using V = lowrank::Working<T>;
  constexpr bool single_precision = !std::is_same_v<Real<T>, double>;
  lowrank::require_options({context, "lra"}, options);
  if (options.tolerance) lowrank::require_reachable(*options.tolerance, single_precision);
  const lowrank::Site site(context, ranks, options.memory);
  lowrank::Source<V> source = lowrank::source_of<T>(site, panel, options.select);
  const Index full_rank = std::min(source.total_rows(), source.cols());
  const lowrank::Goal goal{options.absolute_tolerance.value_or(options.tolerance.value_or(default_tolerance<T>())),
                           options.absolute_tolerance.has_value(),
                           std::min(options.max_rank.value_or(full_rank), full_rank), options.oversample};
  auto [found, error, growth, met, method] = full_rank == 0
                                                 ? lowrank::Decomposition<V>{{.x = {site.engine(), 0, source.cols()}}}
                                                 : lowrank::decompose(site, source, goal, options, single_precision);

  const double unit = found.norm == 0 ? 1 : found.norm;
  for (double& each : found.predicted) each /= unit;
  const bool promised = options.tolerance || options.absolute_tolerance || !options.max_rank || !std::isfinite(error);
  auto [x, storage] = lowrank::deliver<LraValue<T>>(site.engine(), std::move(found.x), options.select);
  context.synchronize();
  return {std::move(found.indices),
          std::move(found.predicted),
          error / unit,
          met || !promised ? info::good : info::failed_check,
          method,
          x,
          std::move(storage)};
}

}  // namespace

template <LraScalar T>
LraResult<LraValue<T>> lra(Context& context, MatrixBatch<const T> panel, const LraOptions& options,
                           Communicator& ranks) {
  return approximate<T>(context, panel, options, ranks);
}

template <LraScalar T>
LraResult<LraValue<T>> lra(Context& context, const PanelStream<T>& panel, const LraOptions& options,
                           Communicator& ranks) {
  return approximate<T>(context, panel, options, ranks);
}

template <LraScalar T>
void lra_skeleton(Context& context, const PanelStream<T>& panel, const LraResult<LraValue<T>>& result,
                  const PieceSink<LraValue<T>>& sink, const LraOptions& options) {
  using V = lowrank::Working<T>;
  const Arguments check(context, "lra_skeleton");
  lowrank::require_options(check, options);
  const lowrank::Site site(context, single_process(), options.memory);
  const lowrank::Source<V> source = lowrank::source_of(site, panel, options.select);
  lowrank::require_pieces(check, result.indices, source.cols(), static_cast<bool>(sink));
  const Index k = std::ssize(result.indices);
  const Buffer<Index> indices = site.upload(result.indices);
  source.for_each_batch(2 * k * Index{sizeof(V)}, [&](Index first, lowrank::View<const V> batch) {
    lowrank::Matrix<V> piece = gather(site.engine(), batch.pick_cols(indices.get(), k));
    sink(first, lowrank::deliver<LraValue<T>>(site.engine(), std::move(piece), options.select).view);
  });
}

#define SHOAL_SKELETON(T)                                                                                          \
  void lra_skeleton(Context&, const PanelStream<T>&, const LraResult<LraValue<T>>&, const PieceSink<LraValue<T>>&, \
                    const LraOptions&)
SHOAL_INSTANTIATE_DATA(SHOAL_SKELETON);
#define SHOAL_RESIDENT(T) \
  LraResult<LraValue<T>> lra<T>(Context&, MatrixBatch<const T>, const LraOptions&, Communicator&)
SHOAL_INSTANTIATE_DATA(SHOAL_RESIDENT);
#define SHOAL_STREAMED(T) LraResult<LraValue<T>> lra(Context&, const PanelStream<T>&, const LraOptions&, Communicator&)
SHOAL_INSTANTIATE_DATA(SHOAL_STREAMED);

}  // namespace shoal
