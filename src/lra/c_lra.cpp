// shoal.h: the low-rank approximation.
#include <algorithm>
#include <memory>

#include "api/arguments.hpp"
#include "api/c_bridge.hpp"
#include "portable/convert.hpp"
#include "shoal/lra.hpp"

namespace shoal::c {
namespace {

static_assert(SHOAL_SELECT_ROWS == static_cast<int>(Select::rows) &&
              SHOAL_METHOD_EXACT == static_cast<int>(LraMethod::exact) &&
              SHOAL_SCHEME_CRT == static_cast<int>(Int8Scheme::crt) &&
              SHOAL_CHECK_FULL == static_cast<int>(LraCheck::full));

class Callbacks final : public Communicator {
 public:
  explicit Callbacks(const shoal_communicator& calls) : calls_(calls) {
    if (calls.sum_double == nullptr || calls.sum_int64 == nullptr || calls.max_double == nullptr ||
        calls.broadcast == nullptr) {
      throw Error(Status::null_pointer, "the communicator lacks one of its four functions");
    }
    if (calls.rank < 0 || calls.rank >= calls.size)
      throw Error(Status::invalid_value, "the rank is outside the communicator");
  }

  [[nodiscard]] int rank() const override { return calls_.rank; }
  [[nodiscard]] int size() const override { return calls_.size; }
  void sum(Context& /*context*/, double* values, Index count) override { call(calls_.sum_double, values, count); }
  void sum(Context& /*context*/, std::int64_t* values, Index count) override { call(calls_.sum_int64, values, count); }
  void max(Context& /*context*/, double* values, Index count) override { call(calls_.max_double, values, count); }
  void broadcast(Context& /*context*/, std::byte* bytes, Index count) override { call(calls_.broadcast, bytes, count); }

 private:
  template <class Collective, class T>
  void call(Collective collective, T* values, Index count) const {
    const int status = collective(calls_.user, values, count);
    if (status != 0) throw Error(Status::runtime_failure, "a collective returned " + std::to_string(status));
  }

  shoal_communicator calls_;
};

/// What shoal_lra_result::owner points to.
struct Owner {
  LraOptions options;
  std::int32_t panel_type;
  std::shared_ptr<void> result;  ///< an LraResult of that type's values
};

template <class Number>
std::optional<Number> unless_zero(Number value) {
  return value == 0 ? std::nullopt : std::optional(value);
}

LraOptions options_from(const shoal_lra_options& o) {
  return {.select = static_cast<Select>(o.select),
          .tolerance = unless_zero(o.tolerance),
          .absolute_tolerance = unless_zero(o.absolute_tolerance),
          .max_rank = unless_zero(o.max_rank),
          .oversample = o.oversample,
          .method = static_cast<LraMethod>(o.method),
          .scheme = static_cast<Int8Scheme>(o.scheme),
          .check = static_cast<LraCheck>(o.check),
          .seed = o.seed,
          .memory = unless_zero(o.memory)};
}

std::int32_t value_type(std::int32_t type) {
  if (type == SHOAL_HALF) return SHOAL_FLOAT;
  return type == SHOAL_COMPLEX_HALF ? SHOAL_COMPLEX_FLOAT : type;
}

/// Calls operation(context, panel, communicator) with the panel's own type.
template <class Operation>
shoal_status dispatch(shoal_context* handle, const shoal_matrices* panel, const shoal_communicator* ranks,
                      Operation operation) {
  return guarded([&] {
    Context& context = context_of(handle);
    std::optional<Callbacks> callbacks;
    Communicator& communicator = ranks != nullptr ? callbacks.emplace(*ranks) : single_process();
    const std::int32_t type = required(panel, "panel").type;
    const auto call = [&]<class T>(T) { operation(context, view_of<const T>(panel, "panel", type), communicator); };
    if (type == SHOAL_HALF) return call(Half());
    if (type == SHOAL_COMPLEX_HALF) return call(ComplexHalf());
    with_scalar(type, call);
  });
}

template <LraScalar T>
void write_svd(Context& context, MatrixBatch<const T> panel, const Owner& owner, Communicator& ranks,
               MatrixBatch<LraValue<T>> u, double* s, MatrixBatch<LraValue<T>> vh) {
  using V = LraValue<T>;
  const auto& result = *static_cast<const LraResult<V>*>(owner.result.get());
  const Index rank = std::ssize(result.indices);
  const Arguments check(context, "lra_svd");
  check.input({"panel", panel}, 1);
  check.output({"U", u}, 1);
  check.output({"Vh", vh}, 1);
  check.shape({"U", u}, panel.rows, rank);
  check.shape({"Vh", vh}, rank, panel.cols);
  check.apart({"U", u}, {{"panel", panel}, {"Vh", vh}});
  check.apart({"Vh", vh}, {{"panel", panel}});
  check.array("s", s, rank);

  const bool by_rows = owner.options.select == Select::columns;  // how the panel is streamed
  const auto read = [&](Index first, Index count) {
    return by_rows ? panel.block(first, 0, count, panel.cols) : panel.block(0, first, panel.rows, count);
  };
  const auto take = [&](Index first, MatrixBatch<const V> piece) {
    convert(context.engine(), piece,
            by_rows ? u.block(first, 0, piece.rows, rank) : vh.block(0, first, rank, piece.cols));
  };
  const LraSvd<V> svd = lra_svd<T>(context, {panel.rows, panel.cols, read}, result, take, owner.options, ranks);
  convert<V, V>(context.engine(), svd.shared, by_rows ? vh : u);
  std::ranges::copy(svd.values, s);
}

}  // namespace

extern "C" {

shoal_status shoal_lra(shoal_context* context, const shoal_matrices* panel, const shoal_lra_options* options,
                       const shoal_communicator* ranks, shoal_lra_result* result) {
  if (result != nullptr) *result = {};
  return dispatch(context, panel, ranks, [&]<class T>(Context& on, MatrixBatch<const T> a, Communicator& communicator) {
    shoal_lra_result& out = required(result, "result");
    const LraOptions chosen = options_from(or_default(options));
    const auto found = std::make_shared<LraResult<LraValue<T>>>(lra<T>(on, a, chosen, communicator));
    const auto& x = found->x;
    out = {std::ssize(found->indices),
           found->indices.data(),
           found->decay.data(),
           found->error,
           found->info,
           static_cast<std::int32_t>(found->method),
           {value_type(panel->type), SHOAL_ROW_ORDER + static_cast<int>(x.order), x.data, nullptr, x.rows, x.cols, 1,
            x.ld, x.stride, x.offset},
           new Owner{chosen, panel->type, found}};
  });
}

shoal_status shoal_lra_svd(shoal_context* context, const shoal_matrices* panel, const shoal_lra_result* result,
                           const shoal_communicator* ranks, const shoal_matrices* u, double* s,
                           const shoal_matrices* vh) {
  return dispatch(context, panel, ranks, [&]<class T>(Context& on, MatrixBatch<const T> a, Communicator& communicator) {
    const Owner& owner = required(static_cast<const Owner*>(required(result, "result").owner), "result->owner");
    const std::int32_t type = value_type(typed(panel, "panel", owner.panel_type).type);
    write_svd(on, a, owner, communicator, view_of<LraValue<T>>(u, "u", type), s, view_of<LraValue<T>>(vh, "vh", type));
  });
}

void shoal_lra_free(shoal_lra_result* result) {
  if (result == nullptr) return;
  delete static_cast<Owner*>(result->owner);
  *result = {};
}

}  // extern "C"
}  // namespace shoal::c
