#include "operand.hpp"

#include "core/instantiate.hpp"
#include "core/matrix_ref.hpp"
#include "core/samples.hpp"
#include "portable/team.hpp"

namespace shoal::bench {
namespace {

constexpr Index padding_multiple = 16;

template <class T>
struct FillLine {
  using V = Value<Wide<T>>;
  MatrixBatch<T> batch;
  Sample sample;
  RandomStream stream;

  [[nodiscard]] constexpr Index lines() const { return batch.order == Order::row ? batch.rows : batch.cols; }
  [[nodiscard]] constexpr Index length() const { return batch.order == Order::row ? batch.cols : batch.rows; }

  [[nodiscard]] SHOAL_PORTABLE V element(RandomStream own, Index i, Index j) const {
    switch (sample) {
      case Sample::random:
        return samples::random<V>(own, batch.cols, i, j);
      case Sample::hermitian:
        return samples::hermitian<V>(own, batch.cols, i, j);
      case Sample::clustered:
        return samples::clustered<V>(own, batch.cols, i, j);
      case Sample::sphere:
        return samples::sphere<V>(batch.rows, batch.cols, i, j);
      default:
        return not_a_number<V>();
    }
  }

  SHOAL_PORTABLE void operator()(Team team, Index item) const {
    const Index line = item % lines();
    const MatrixRef<T> matrix = matrix_of(batch, item / lines());
    const RandomStream own = stream.fork(item / lines());
    for (Index along = team.rank; along < length(); along += team.size) {
      const Index i = batch.order == Order::row ? line : along;
      const Index j = batch.order == Order::row ? along : line;
      matrix.set(i, j, static_cast<Value<T>>(element(own, i, j)));
    }
  }
};

}  // namespace

template <Scalar T>
Operand<T>::Operand(Context& context, const Case& c, Index rows, Index cols, Sample sample, std::uint64_t seed)
    : context_(context), sample_(sample), seed_(seed), view_(packed<T>(nullptr, rows, cols, c.batch, c.order)) {
  if (c.layout != Layout::packed) {
    const Index lines = view_.stride / view_.ld;
    view_.ld = round_up(view_.ld + 1, padding_multiple);
    view_.stride = view_.ld * lines;
  }
  memory_ = context.allocate<T>(view_.stride * c.batch);
  view_.data = memory_.get();
  if (c.layout == Layout::pointers) {
    pointers_ = addresses_of(context, view_);
    view_ = indirect(pointers_.get(), rows, cols, c.batch, view_.ld, c.order);
  }
  restore();
}

template <Scalar T>
void Operand<T>::restore() const {
  const FillLine<T> fill{view_, sample_, RandomStream(seed_)};
  for_each_team(context_.engine(), view_.count * fill.lines(), fill.length(), fill);
}

template <Scalar T>
Buffer<T*> addresses_of(Context& context, const MatrixBatch<T>& batch) {
  Buffer<T*> addresses = context.allocate<T*>(batch.count);
  T** const to = addresses.get();
  for_each_team(context.engine(), batch.count, 1, [=] SHOAL_PORTABLE(Team, Index b) { to[b] = batch.matrix(b); });
  return addresses;
}

#define SHOAL_OPERAND(T) class Operand<T>
#define SHOAL_ADDRESSES(T) Buffer<std::add_pointer_t<T>> addresses_of(Context&, const MatrixBatch<T>&)
SHOAL_INSTANTIATE(SHOAL_OPERAND);
SHOAL_INSTANTIATE(SHOAL_ADDRESSES);

}  // namespace shoal::bench
