#include "lra/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "lra/arguments.hpp"
#include "lra/elements.hpp"
#include "lra/instantiate.hpp"

namespace shoal::lowrank {
namespace {

/// The rows as they are if they can be, and otherwise a copy in the same order.
template <class T>
View<const Working<T>> widen(Engine& engine, View<const T> rows, double scale, Matrix<Working<T>>& storage) {
  using V = Working<T>;
  if (sizeof(T) == sizeof(V) && scale == 1 && reinterpret_cast<std::uintptr_t>(rows.data) % alignof(V) == 0) {
    return {reinterpret_cast<const V*>(rows.data), rows.rows, rows.cols, rows.row_step, rows.col_step};
  }
  const bool by_columns = rows.row_step == 1;
  storage = by_columns ? Matrix<V>(engine, rows.rows, rows.cols) : Matrix<V>(engine, rows.cols, rows.rows);
  const View<V> wide = by_columns ? storage.view() : storage.transposed();
  copy(engine, rows, wide, {.scale = scale});
  return wide;
}

}  // namespace

template <class V>
Source<V>::Source(const Site& site, Shape shape, Fetch fetch) : site_(&site), shape_(shape), fetch_(std::move(fetch)) {
  const std::vector<Index> widths = site.gather(shape.cols);
  if (std::ranges::min(widths) != std::ranges::max(widths)) {
    throw Error(Status::shape_mismatch, fmt::format("the ranks' panels have from {} to {} {}", std::ranges::min(widths),
                                                    std::ranges::max(widths), shape.transposed ? "rows" : "columns"));
  }
  const std::vector<Index> heights = site.gather(shape.rows);
  first_row_ = std::reduce(heights.begin(), heights.begin() + site.rank());
  total_rows_ = std::reduce(heights.begin(), heights.end());
  tallest_panel_ = std::ranges::max(heights);
}

template <class V>
void Source<V>::for_each_batch(Index workspace, const Visit& visit) const {
  if (rows() == 0) return;
  const Index row_bytes = workspace + cols() * std::max<Index>(shape_.fetch_bytes, scale_ == 1 ? 0 : sizeof(V));
  const Index most = row_bytes == 0 ? rows() : std::max<Index>(1, site_->batch_bytes() / row_bytes);
  constexpr Index alignment = 256;  // for the vendor libraries' fastest kernels
  const Index even = ceil_div(rows(), ceil_div(rows(), most));
  const Index size = most < 4 * alignment ? even : round_up(even, alignment);
  for (Index first = 0; first < rows(); first += size) {
    Matrix<V> storage;
    visit(first, fetch_(first, std::min(size, rows() - first), scale_, storage));
  }
}

template <class V>
const std::vector<double>& Source<V>::survey() {
  if (surveyed()) return maxima_;
  Engine& engine = site_->engine();
  const Matrix<double> sizes = zeros<double>(engine, cols(), 2);
  for_each_batch(0, [&](Index /*first*/, View<const V> batch) {
    raise_column_maxima(engine, batch, sizes.column(0), sizes.column(1));
  });
  site_->max(sizes.column(0), cols());
  maxima_ = site_->download(sizes.data, 2 * cols());
  panel_norms_.assign(maxima_.begin() + cols(), maxima_.end());
  maxima_.resize(cols());
  const auto largest = std::ranges::max_element(maxima_);
  if (std::isinf(*largest)) refuse_non_finite(largest - maxima_.begin());
  constexpr int harmless = 150;
  constexpr int most_shift = 1000;
  const int exponent = *largest == 0 ? 0 : std::ilogb(*largest);
  if (std::abs(exponent) > harmless) scale_ = std::ldexp(1, std::clamp(-exponent, -most_shift, most_shift));
  for (Index j = 0; j < cols(); ++j) {
    const bool underflowed = maxima_[j] > 0 && maxima_[j] < 0x1p-400;
    panel_norms_[j] = underflowed ? std::numeric_limits<double>::infinity() : std::sqrt(panel_norms_[j]) * scale_;
    maxima_[j] *= scale_;
  }
  return maxima_;
}

template <class V>
void Source<V>::refuse_non_finite(Index column) const {
  Index row = total_rows_;
  for_each_batch(sizeof(V), [&](Index first, View<const V> batch) {
    const Matrix<V> part = gather(site_->engine(), batch.col_range(column, 1));
    const std::vector<V> values = site_->download(part.data, part.rows);
    const auto bad = std::ranges::find_if_not(values, is_finite<V>);
    if (bad != values.end()) row = std::min(row, first_row_ + first + (bad - values.begin()));
  });
  row = std::ranges::min(site_->gather(row));
  if (shape_.transposed) std::swap(row, column);
  throw Error(Status::invalid_value,
              fmt::format("the entry in row {}, column {} (counted from 0) is NaN, infinite or missing", row, column));
}

template <LraScalar T>
Source<Working<T>> source_of(const Site& site, const PanelStream<T>& panel, Select select, bool resident) {
  using V = Working<T>;
  const Arguments check(site.context(), "lra");
  if (panel.rows < 0 || panel.cols < 0) check.refuse(Status::negative_size, "the panel has a negative size");
  if (!panel.read) check.refuse(Status::null_pointer, "the panel has no function that reads it");
  const bool transposed = select == Select::rows;
  const Index cols = transposed ? panel.rows : panel.cols;
  const auto bytes = static_cast<Index>((resident ? 0 : sizeof(T)) + (sizeof(T) == sizeof(V) ? 0 : sizeof(V)));
  const auto fetch = [=, &engine = site.engine(), read = panel.read](Index first, Index count, double scale,
                                                                     Matrix<V>& storage) {
    const MatrixBatch<const T> piece = transposed ? read(first, count).transposed() : read(first, count);
    require_matrix(check, {"a piece of the panel", piece}, count, cols);
    return widen(engine, view_of(piece), scale, storage);
  };
  return {site, {transposed ? panel.cols : panel.rows, cols, transposed, bytes}, fetch};
}

template <LraScalar T>
Source<Working<T>> source_of(const Site& site, MatrixBatch<const T> panel, Select select) {
  require_matrix({site.context(), "lra"}, {"the panel", panel}, panel.rows, panel.cols);
  const auto read = [=](Index first, Index count) {
    return select == Select::rows ? panel.block(0, first, panel.rows, count) : panel.block(first, 0, count, panel.cols);
  };
  return source_of(site, PanelStream<T>{panel.rows, panel.cols, read}, select, true);
}

#define SHOAL_SOURCE(V) class Source<V>
SHOAL_INSTANTIATE_WORKING(SHOAL_SOURCE);
#define SHOAL_SOURCE_OF(T) Source<Working<T>> source_of(const Site&, const PanelStream<T>&, Select, bool)
SHOAL_INSTANTIATE_DATA(SHOAL_SOURCE_OF);
#define SHOAL_RESIDENT(T) Source<Working<T>> source_of(const Site&, MatrixBatch<const T>, Select)
SHOAL_INSTANTIATE_DATA(SHOAL_RESIDENT);

}  // namespace shoal::lowrank
