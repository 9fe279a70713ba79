#include "shoal/gram.hpp"

#include <cmath>

#include "lra/arguments.hpp"
#include "lra/elements.hpp"
#include "lra/instantiate.hpp"
#include "lra/integer_gram.hpp"
#include "lra/source.hpp"

namespace shoal {

template <LraScalar T>
struct GramAccumulator<T>::State {
  lowrank::Site site;
  Arguments check;
  Index columns;
  lowrank::IntegerGram<lowrank::Working<T>> sums;
  bool reduced = false;

  void require_open() const {
    if (reduced)
      check.refuse(Status::invalid_value, "another allreduce would count rows twice, so only read may follow one");
  }
};

template <LraScalar T>
GramAccumulator<T>::GramAccumulator(Context& context, std::span<const double> bounds, int bits, Int8Scheme scheme) {
  const Arguments check(context, "GramAccumulator");
  lowrank::require_scheme(check, scheme);
  if (bits < 1 || bits > lowrank::most_bits) check.refuse(Status::invalid_value, "the bits must be 1 to 53");
  if (!std::ranges::all_of(bounds, [](double bound) { return bound >= 0 && std::isfinite(bound); })) {
    check.refuse(Status::invalid_value, "each bound must be finite, and zero or more");
  }
  const lowrank::Site site(context, single_process());
  state_ = std::make_unique<State>(State{site, check, std::ssize(bounds), {site, bounds, bits, scheme}});
}

template <LraScalar T>
GramAccumulator<T>::GramAccumulator(GramAccumulator&&) noexcept = default;
template <LraScalar T>
GramAccumulator<T>& GramAccumulator<T>::operator=(GramAccumulator&&) noexcept = default;
template <LraScalar T>
GramAccumulator<T>::~GramAccumulator() = default;

template <LraScalar T>
void GramAccumulator<T>::add(MatrixBatch<const T> rows) {
  state_->require_open();
  lowrank::require_matrix(state_->check, {"the batch of rows", rows}, rows.rows, state_->columns);
  lowrank::source_of(state_->site, rows, Select::columns).for_each_batch(0, [&](Index /*first*/, auto batch) {
    state_->sums.add(batch);
  });
}

template <LraScalar T>
void GramAccumulator<T>::allreduce(Communicator& ranks) {
  state_->require_open();
  state_->sums.allreduce({state_->site.context(), ranks});
  state_->reduced = true;
}

template <LraScalar T>
void GramAccumulator<T>::read(MatrixBatch<Entry> high, std::optional<MatrixBatch<Entry>> low) const {
  const auto& [site, check, n, sums, reduced] = *state_;
  lowrank::require_matrix(check, {"G", high}, n, n);
  if (low) {
    lowrank::require_matrix(check, {"G's low part", *low}, n, n);
    check.apart({"G", high}, {{"G's low part", *low}});
  }
  if (!sums.valid()) check.refuse(Status::invalid_value, "an entry was not finite, or exceeded its column's bound");

  // A double-double is two doubles, and a complex one two of those, so each part is a strided view of doubles.
  constexpr Index parts = is_complex<Entry> ? 2 : 1;
  const auto gram = sums.template read<lowrank::Extended<lowrank::Working<T>>>();
  const auto write = [&](const MatrixBatch<Entry>& to, Index half, Engine& engine) {
    for (Index part = 0; part < parts; ++part) {
      const auto* from = reinterpret_cast<const double*>(gram.data) + 2 * part + half;
      lowrank::copy(engine, lowrank::View<const double>{from, to.rows, to.cols, 2 * parts, 2 * parts * to.rows},
                    lowrank::View<double>{reinterpret_cast<double*>(to.matrix(0)) + part, to.rows, to.cols,
                                          parts * to.row_step(), parts * to.col_step()});
    }
  };
  write(high, 0, site.engine());
  if (low) write(*low, 1, site.engine());
}

#define SHOAL_ACCUMULATOR(T) class GramAccumulator<T>
SHOAL_INSTANTIATE_DATA(SHOAL_ACCUMULATOR);

}  // namespace shoal
