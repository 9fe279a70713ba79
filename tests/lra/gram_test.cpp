#include "shoal/gram.hpp"

#include <cmath>

#include "lra/decompositions.hpp"
#include "lra/thread_ranks.hpp"
#include "support/backends.hpp"

namespace shoal::test {
namespace {

/// G's two parts.
template <Scalar T>
std::array<Matrix, 2> read(Context& context, const GramAccumulator<T>& gram, Index n) {
  const Batch<Wide<T>> high(context, n, n, 1, {Order::row, 2});
  const Batch<Wide<T>> low(context, n, n, 1);
  gram.read(high.view(), low.view());
  return {high.read()[0], low.read()[0]};
}

/// Integers under 2^bits in size.
Matrix integers(Index rows, Index cols, Kind kind, int bits) {
  Matrix a = scaled(uniform(rows, cols, kind, bits), bits + 1);
  for (Number& x : a.values) x = {std::trunc(x.real()), std::trunc(x.imag())};
  return a;
}

void expect_gram_of_integers(const Matrix& a, const std::array<Matrix, 2>& gram) {
  const auto whole = [](double x) { return static_cast<__int128_t>(x); };
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.cols; ++i) {
      __int128_t re = -whole(gram[0](i, j).real()) - whole(gram[1](i, j).real());
      __int128_t im = -whole(gram[0](i, j).imag()) - whole(gram[1](i, j).imag());
      for (Index t = 0; t < a.rows; ++t) {
        re += whole(a(t, i).real()) * whole(a(t, j).real()) + whole(a(t, i).imag()) * whole(a(t, j).imag());
        im += whole(a(t, i).real()) * whole(a(t, j).imag()) - whole(a(t, i).imag()) * whole(a(t, j).real());
      }
      ASSERT_LE(std::abs(Number(re, im)), 0x1p-104 * std::abs(gram[0](i, j))) << i << ", " << j;
    }
  }
}

template <Scalar T>
void expect_exact(Context& context, const Matrix& a, int bits) {
  const std::vector<double> bounds(a.cols, std::ldexp(1, bits) - 1);
  for (const Int8Scheme scheme : {Int8Scheme::limbs, Int8Scheme::crt}) {
    GramAccumulator<T> gram(context, bounds, bits, scheme);
    gram.add(Batch<T>(context, {rows_of(a, 0, 5)}, {Order::row}).view());
    gram.add(Batch<T>(context, {rows_of(a, 5, a.rows - 5)}).view());
    expect_gram_of_integers(a, read(context, gram, a.cols));
  }
}

SHOAL_TYPED_TEST(GramQuick, IsExactForIntegers) {
  for (const int bits : {1, 6, 7, 23, 38, 53}) {
    SCOPED_TRACE(bits);
    expect_exact<T>(context, integers(300, 19, kind_of<T>, bits), bits);
  }
}

SHOAL_TEST(Gram, SpansSeveralBlockColumns) {
  expect_exact<double>(context, integers(20, 530, kind_of<double>, 20), 20);
}

SHOAL_TYPED_TEST(Gram, IsExactWhenLongSumsAreCutUp) {
  expect_exact<T>(context, integers(50001, 3, kind_of<T>, 22), 22);
}

SHOAL_TEST(Gram, DoesNotOverflowOnTheLargestSums) {
  // The extreme integers, and one whose every low byte is -128.
  const std::array values{0x1p53 - 1, 1 - 0x1p53, -static_cast<double>(0x808080808080)};
  expect_exact<double>(context, Matrix(262200, 3, [&](Index /*i*/, Index j) { return values.at(j); }), 53);
}

SHOAL_TEST(Gram, SumsOverRanksOnce) {
  const Matrix a = integers(90, 7, kind_of<std::complex<double>>, 45);
  on_ranks(3, context.device(), [&](Context& mine, Communicator& ranks) {
    GramAccumulator<std::complex<double>> gram(mine, std::vector(7, 0x1p45 - 1), 45);
    gram.add(Batch<std::complex<double>>(mine, {rows_of(a, 30 * ranks.rank(), 30)}).view());
    gram.allreduce(ranks);
    expect_gram_of_integers(a, read(mine, gram, 7));
    EXPECT_EQ(status_of([&] { gram.allreduce(ranks); }), Status::invalid_value);
  });
}

SHOAL_TEST(Gram, RefusesEntriesBeyondTheirBounds) {
  for (const double entry : {2.5, std::nan("")}) {
    GramAccumulator<double> gram(context, std::vector(2, 1.0), 30);
    gram.add(Batch<double>(context, {from_rows({{1, 0.5}, {entry, 0}})}).view());
    EXPECT_EQ(status_of([&] { read(context, gram, 2); }), Status::invalid_value);
    EXPECT_EQ(status_of([&] { gram.add(Batch<double>(context, {Matrix(2, 3)}).view()); }), Status::shape_mismatch);
  }
  EXPECT_EQ(status_of([&] { GramAccumulator<float>(context, std::vector(2, 1.0), 54); }), Status::invalid_value);
  EXPECT_EQ(status_of([&] { GramAccumulator<float>(context, std::vector(2, -1.0), 20); }), Status::invalid_value);
}

}  // namespace
}  // namespace shoal::test
