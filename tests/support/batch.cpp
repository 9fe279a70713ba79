#include "support/batch.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "core/instantiate.hpp"

namespace shoal::test {
namespace {

constexpr Index guard = 64;  // poisoned elements at both ends; a multiple that keeps packed batches aligned

/// A NaN that no arithmetic makes, in either precision, and an integer that is no pivot or info.
template <class T>
T poison() {
  std::array<std::uint32_t, sizeof(T) / sizeof(std::uint32_t)> words{};
  words.fill(0x7ffdead5);
  return std::bit_cast<T>(words);
}

template <class T>
bool is_poison(T x) {
  using Bytes = std::array<std::byte, sizeof(T)>;
  return std::bit_cast<Bytes>(x) == std::bit_cast<Bytes>(poison<T>());
}

template <class T>
T* if_asked(const Batch<T>& array) {
  return array.view().count == 0 ? nullptr : array.data();
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Layout& layout) {
  return out << (layout.order == Order::row ? "row" : "column") << " order, padding " << layout.padding << ", gap "
             << layout.gap << ", offset " << layout.offset << (layout.indirect ? ", indirect" : "");
}

const std::vector<Layout>& layouts() {
  static const std::vector<Layout> all{
      {Order::column},          {Order::row},          {Order::column, 3, 0, 0},       {Order::row, 1, 5, 1},
      {Order::column, 0, 0, 1}, {Order::row, 4, 8, 4}, {Order::column, 2, 1, 3, true}, {Order::row, 0, 0, 0, true}};
  return all;
}

template <class T>
Batch<T>::Batch(Context& context, Index rows, Index cols, Index count, Layout layout) : context_(&context) {
  lay_out(rows, cols, count, layout);
  upload({});
}

template <class T>
Batch<T>::Batch(Context& context, const std::vector<Matrix>& matrices, Layout layout, Index count)
    : context_(&context) {
  lay_out(matrices[0].rows, matrices[0].cols, count > 0 ? count : std::ssize(matrices), layout);
  upload(matrices);
}

template <class T>
void Batch<T>::lay_out(Index rows, Index cols, Index count, Layout layout) {
  const bool by_rows = layout.order == Order::row;
  const Index ld = (by_rows ? cols : rows) + layout.padding;
  const Index stride = ld * (by_rows ? rows : cols) + layout.gap;
  initial_.assign(guard + layout.offset + count * stride + guard, poison<T>());
  memory_ = context_->allocate<T>(std::ssize(initial_));
  view_ = {memory_.get() + guard, rows, cols, count, layout.order, ld, stride, layout.offset};
  if (layout.indirect) {
    std::vector<T*> pointers(count);
    for (Index b = 0; b < count; ++b) pointers[b] = view_.data + (count - 1 - b) * stride;
    pointers_ = context_->allocate<T*>(count);
    context_->copy(pointers.data(), count, pointers_.get());
    view_.data = nullptr;
    view_.pointers = pointers_.get();
  }
}

template <class T>
Index Batch<T>::position(Index b, Index i, Index j) const {
  const Index slot = view_.pointers != nullptr ? view_.count - 1 - b : b;
  return guard + view_.offset + slot * view_.stride + i * view_.row_step() + j * view_.col_step();
}

template <class T>
void Batch<T>::upload(const std::vector<Matrix>& matrices) {
  for (Index b = 0; b < view_.count && !matrices.empty(); ++b) {
    const Matrix& a = matrices[b % std::ssize(matrices)];
    for (Index j = 0; j < a.cols; ++j) {
      for (Index i = 0; i < a.rows; ++i) initial_[position(b, i, j)] = stored<T>(a(i, j));
    }
  }
  // A copy from pageable memory has read its source when it returns, so there is no need to wait.
  if (view_.count > 0) context_->copy(initial_.data(), std::ssize(initial_), memory_.get());
}

template <class T>
std::vector<T> Batch<T>::download() const {
  if (view_.count == 0) return initial_;
  std::vector<T> elements(initial_.size());
  context_->copy(memory_.get(), std::ssize(elements), elements.data());
  context_->synchronize();
  return elements;
}

template <class T>
std::vector<Matrix> Batch<T>::read() const {
  std::vector<T> elements = download();
  std::vector<Matrix> matrices(view_.count, Matrix(view_.rows, view_.cols));
  Index unwritten = 0;
  for (Index b = 0; b < view_.count; ++b) {
    for (Index j = 0; j < view_.cols; ++j) {
      for (Index i = 0; i < view_.rows; ++i) {
        const T element = std::exchange(elements[position(b, i, j)], poison<T>());
        unwritten += is_poison(element) ? 1 : 0;
        matrices[b](i, j) = static_cast<Wide<T>>(element);
      }
    }
  }
  EXPECT_EQ(unwritten, 0) << "elements were not written, or were made from poison";
  EXPECT_TRUE(std::ranges::all_of(elements, is_poison<T>)) << "memory around the matrices was written";
  return matrices;
}

template <class T>
void Batch<T>::expect_intact() const {
  EXPECT_EQ(std::memcmp(download().data(), initial_.data(), initial_.size() * sizeof(T)), 0) << "an operand changed";
}

Matrix as_column(const Pivots& pivots) {
  return {std::ssize(pivots), 1, [&](Index i, Index) { return static_cast<double>(pivots[i]); }};
}

Pivots as_pivots(const Matrix& column) {
  Pivots pivots(column.values.size());
  std::ranges::transform(column.values, pivots.begin(), stored<std::int32_t>);
  return pivots;
}

template <Scalar T>
Reports<T>::Reports(Context& context, Index count, Asked asked)
    : info_(context, count, 1, 1),
      sign_(context, count, 1, asked.determinant ? 1 : 0),
      logabsdet_(context, count, 1, asked.determinant ? 1 : 0),
      rcond_(context, count, 1, asked.rcond ? 1 : 0),
      residual_(context, count, 1, asked.residual ? 1 : 0),
      orthogonality_(context, count, 1, asked.orthogonality ? 1 : 0) {}

template <Scalar T>
Report<T> Reports<T>::view() const {
  return {info_.data(),     if_asked(sign_),     if_asked(logabsdet_),
          if_asked(rcond_), if_asked(residual_), if_asked(orthogonality_)};
}

template <Scalar T>
std::vector<Outcome> Reports<T>::read() const {
  const Index count = info_.view().rows;
  const auto values = [count](const auto& array) {
    const std::vector<Matrix> read = array.read();
    return read.empty() ? std::vector<Number>(count, std::numeric_limits<double>::quiet_NaN()) : read[0].values;
  };
  const std::array columns{values(info_),  values(sign_),     values(logabsdet_),
                           values(rcond_), values(residual_), values(orthogonality_)};
  std::vector<Outcome> outcomes(count);
  for (Index b = 0; b < count; ++b) {
    outcomes[b] = {stored<std::int32_t>(columns[0][b]),
                   columns[1][b],
                   columns[2][b].real(),
                   columns[3][b].real(),
                   columns[4][b].real(),
                   columns[5][b].real()};
  }
  return outcomes;
}

std::vector<std::int32_t> info_of(const std::vector<Outcome>& outcomes) {
  std::vector<std::int32_t> codes(outcomes.size());
  std::ranges::transform(outcomes, codes.begin(), &Outcome::info);
  return codes;
}

#define SHOAL_BATCH(T) class Batch<T>
#define SHOAL_REPORTS(T) class Reports<T>
SHOAL_INSTANTIATE(SHOAL_BATCH);
SHOAL_INSTANTIATE(SHOAL_REPORTS);
template class Batch<std::int32_t>;

}  // namespace shoal::test
