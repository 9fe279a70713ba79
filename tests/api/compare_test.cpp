#include "shoal/compare.hpp"

#include <cmath>

#include "support/backends.hpp"
#include "support/batch.hpp"
#include "support/zoo.hpp"

namespace shoal::test {
namespace {

struct Compared {
  Pivots info;
  std::vector<Number> deviation;
};

template <Scalar T>
Compared compared(Context& context, const std::vector<Matrix>& ours, const std::vector<Matrix>& theirs,
                  const Pivots& info) {
  const Batch<T> first(context, ours, layouts()[3]);
  const Batch<T> second(context, theirs, layouts()[6]);
  const Batch<std::int32_t> codes(context, {as_column(info)});
  const Batch<double> deviation(context, std::ssize(ours), 1, 1);
  compare<T>(context, first.view(), second.view(), 1e-3, deviation.data(), codes.data());
  return {as_pivots(codes.read()[0]), deviation.read()[0].values};
}

SHOAL_TYPED_TEST(CompareQuick, DeviationAtAnyScale) {
  for (const auto [rows, cols] : {std::array<Index, 2>{1, 1}, {9, 1}, {3, 70}, {130, 90}}) {
    for (const int exponent : {0, 1, -1}) {
      const Matrix a = scaled(uniform(rows, cols, kind_of<T>, 1), exponent * (kind_of<T>.max_exponent() - 24));
      const Compared result = compared<T>(context, {a, a, a}, {a, 1.0001 * a, 1.01 * a}, {0, 0, 0});
      EXPECT_EQ(result.info, (Pivots{0, 0, -4}));
      EXPECT_EQ(result.deviation[0], 0.0);
      EXPECT_NEAR(result.deviation[1].real(), 1e-4, 1e-6);
      EXPECT_NEAR(result.deviation[2].real(), 1e-2, 1e-6);
    }
  }
}

SHOAL_TYPED_TEST(CompareQuick, ZerosAndNaN) {
  const Matrix zero(2, 2);
  const Matrix nan(2, 2, std::nan(""));
  const Matrix faint = scaled(identity(2), -kind_of<T>.max_exponent());
  const Compared result = compared<T>(context, {zero, zero, identity(2), nan}, {zero, faint, nan, zero}, {0, 0, 0, 2});
  EXPECT_EQ(result.info, (Pivots{0, -4, -4, 2}));
  EXPECT_EQ(result.deviation[0], 0.0);
}

SHOAL_TEST(CompareQuick, SharedAndEmptyMatrices) {
  EXPECT_EQ(compared<double>(context, {identity(3), 2.0 * identity(3)}, {identity(3)}, {0, 0}).info, (Pivots{0, -4}));
  EXPECT_EQ(compared<double>(context, {Matrix(0, 3)}, {Matrix(0, 3)}, {0}).deviation[0], 0.0);
}

}  // namespace
}  // namespace shoal::test
