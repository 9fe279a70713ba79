#include "support/backends.hpp"
#include "support/c_calls.hpp"
#include "support/zoo.hpp"

namespace shoal::test {
namespace {

SHOAL_TYPED_TEST(CInterface, LowRankApproximationAndItsSvd) {
  constexpr Index rank = 3;
  const CContext handle = c_context(context);
  const Matrix a = rounded(uniform(30, rank, kind_of<T>, 1) * uniform(rank, 20, kind_of<T>, 2), kind_of<T>);
  const Batch<T> matrix(context, {a}, layouts()[3]);
  const shoal_matrices panel = c_matrices(matrix.view());
  for (const int select : {SHOAL_SELECT_COLUMNS, SHOAL_SELECT_ROWS}) {
    const shoal_lra_options options{.select = select, .tolerance = 1e-4};
    shoal_lra_result result{};
    ASSERT_EQ(shoal_lra(handle.get(), &panel, &options, nullptr, &result), SHOAL_SUCCESS) << shoal_last_error();
    ASSERT_EQ(result.rank, rank);
    EXPECT_EQ(result.info, SHOAL_INFO_GOOD);
    EXPECT_EQ(result.x.type, panel.type);
    EXPECT_EQ(result.x.order, select == SHOAL_SELECT_ROWS ? SHOAL_ROW_ORDER : SHOAL_COLUMN_ORDER);

    const Batch<T> u(context, a.rows, rank, 1, {Order::row});
    const Batch<T> vh(context, rank, a.cols, 1, {.padding = 2});
    const shoal_matrices left = c_matrices(u.view());
    const shoal_matrices right = c_matrices(vh.view());
    std::array<double, rank> s{};
    EXPECT_EQ(shoal_lra_svd(handle.get(), &panel, &result, nullptr, &right, s.data(), &left), SHOAL_SHAPE_MISMATCH);
    ASSERT_EQ(shoal_lra_svd(handle.get(), &panel, &result, nullptr, &left, s.data(), &right), SHOAL_SUCCESS);
    const Matrix values(rank, rank, [&](Index i, Index j) { return i == j ? s[i] : 0; });
    EXPECT_LT(frobenius(u.read()[0] * values * vh.read()[0] - a), 1e-4 * frobenius(a));
    shoal_lra_free(&result);
    EXPECT_EQ(result.owner, nullptr);
  }
}

SHOAL_TEST(CInterface, FailedCollectiveEndsTheApproximation) {
  const CContext handle = c_context(context);
  const Batch<double> matrix(context, {identity(4)});
  const shoal_matrices panel = c_matrices(matrix.view());
  const auto fail = [](void*, auto*, std::int64_t) { return 5; };
  shoal_communicator ranks{0, 2, nullptr, fail, fail, fail, fail};
  shoal_lra_result result{};
  EXPECT_EQ(shoal_lra(handle.get(), &panel, nullptr, &ranks, &result), SHOAL_RUNTIME_FAILURE);
  ranks.broadcast = nullptr;
  EXPECT_EQ(shoal_lra(handle.get(), &panel, nullptr, &ranks, &result), SHOAL_NULL_POINTER);
  EXPECT_EQ(result.owner, nullptr);
}

}  // namespace
}  // namespace shoal::test
