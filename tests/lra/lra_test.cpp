#include <algorithm>
#include <cmath>

#include "core/samples.hpp"
#include "lra/decompositions.hpp"
#include "support/backends.hpp"

namespace shoal::test {
namespace {

constexpr Kind real_double = kind_of<double>;

template <Scalar T>
constexpr double default_tolerance = kind_of<T>.single ? 1e-5 : 1e-12;

SHOAL_TYPED_TEST(LraQuick, MeetsTheDefaultTolerance) {
  const Matrix a = decaying(150, 131, kind_of<T>, 110, 7);
  for (const LraMethod method : both_methods) {
    expect_good(a, decompose<T>(context, a, {.method = method}), default_tolerance<T>);
  }
}

SHOAL_TYPED_TEST(LraQuick, SketchesATallMatrixInEitherOrder) {
  const Matrix a = decaying(3001, 13, kind_of<T>, 7);
  for (const Order order : {Order::column, Order::row}) {
    expect_good(a, decompose<T>(context, a, {.method = LraMethod::fast}, {order, 1}), default_tolerance<T>);
  }
}

SHOAL_TYPED_TEST(Lra, TakesRandomShapesLayoutsAndSelections) {
  const RandomStream random(7);
  for (int trial = 0; trial < 12; ++trial) {
    const auto draw = [&](int which, Index count) {
      return static_cast<Index>(random.fork(trial).bits(which) % count);
    };
    const Matrix a = decaying(1 + draw(0, 160), 1 + draw(1, 160), kind_of<T>, 1 + draw(2, 70));
    const Layout layout{draw(3, 2) == 0 ? Order::row : Order::column, draw(4, 4), 0, draw(5, 3)};
    const LraOptions options{.select = trial % 2 == 0 ? Select::columns : Select::rows,
                             .method = both_methods.at(trial / 2 % 2),
                             .check = draw(6, 2) == 0 ? LraCheck::probes : LraCheck::full,
                             .seed = static_cast<std::uint64_t>(trial)};
    SCOPED_TRACE(trial);
    expect_good(a, decompose<T>(context, a, options, layout), default_tolerance<T>, options.select);
  }
}

SHOAL_TYPED_TEST(Lra, NeedsNoGramMatrixOfManyColumns) {
  const Matrix a = decaying(90, 5000, kind_of<T>, 80, 6);
  expect_good(a, decompose<T>(context, a, {}), default_tolerance<T>);
  EXPECT_EQ(status_of([&] { decompose<T>(context, a, {.method = LraMethod::exact, .memory = 1 << 20}); }),
            Status::too_large);
}

Matrix kahan(Index n, double shrink) {
  return {n, n, [=](Index i, Index j) {
            return i > j ? 0 : std::pow(std::sin(1.1), i) * (i == j ? 1 : -std::cos(1.1)) * std::pow(shrink, j);
          }};
}

std::vector<Member> hard_matrices() {
  const Matrix a = decaying(2500, 70, real_double);
  const auto like_a = [&](const std::function<Number(Index, Index)>& element) {
    return Matrix(a.rows, a.cols, element);
  };
  return {{"Kahan within one block", kahan(120, 1 - 1e-7)},
          {"Kahan over several blocks", kahan(270, 1 - 1e-7)},
          {"Kahan with shrinking columns", kahan(120, 0.8)},
          {"spiky", like_a([&](Index i, Index j) { return a(i, j) * (i % 256 == 3 ? 1e7 : 1); })},
          {"lone entries", like_a([](Index i, Index j) { return i == 32 * j ? 1 : 0; })},
          {"graded columns", like_a([&](Index i, Index j) { return a(i, j) * std::pow(10.0, j / 3.0); })},
          {"graded rows", like_a([&](Index i, Index j) { return a(i, j) * std::pow(0.9, i); })},
          {"duplicate columns", like_a([&](Index i, Index j) { return a(i, j % 6); })},
          {"near duplicates", like_a([&](Index i, Index j) { return a(i, 0) + 1e-9 * a(i, j); })},
          {"noise just under the tolerance", a + 8e-13 * (frobenius(a) / 120.8) * uniform(2500, 70, real_double, 5)},
          {"full rank", uniform(100, 100, real_double, 3)},
          {"full rank and wide", uniform(30, 400, real_double, 4)},
          {"tiny", scaled(a, -980)},
          {"near overflow", scaled(a, 1022 - largest_exponent(a))},
          {"zero", Matrix(40, 9)},
          {"no rows", Matrix(0, 9)},
          {"no columns", Matrix(9, 0)}};
}

SHOAL_TEST(Lra, KeepsItsPromiseOnHardMatrices) {
  for (const auto& [name, a, info] : hard_matrices()) {
    for (const LraMethod method : both_methods) {
      SCOPED_TRACE(name + (method == LraMethod::fast ? ", fast" : ", exact"));
      expect_good(a, decompose<double>(context, a, {.method = method}), 1e-12);
    }
  }
}

SHOAL_TEST(Lra, KeepsTheSpheresCoefficientsSmall) {
  const Matrix a(500, 400, [](Index i, Index j) { return samples::sphere<double>(500, 400, i, j); });
  for (const LraMethod method : both_methods) {
    const Found found = decompose<double>(context, a, {.method = method});
    expect_good(a, found, 1e-12);
    for (const Number x : found.x.values) ASSERT_LT(std::abs(x), 10);
  }
}

SHOAL_TEST(Lra, GrowsASketchThatIsTooSmallForTheRank) {
  // With so many columns, the memory limit allows a first sketch of 69 rows.
  const Matrix a = decaying(170, 40000, real_double, 50, 100);
  const Found found = decompose<double>(context, a, {.memory = 16 << 20});
  EXPECT_EQ(found.rank(), 50);
  EXPECT_LE(true_error(a, found), 1e-12);
}

SHOAL_TEST(Lra, FollowsTheStoppingRules) {
  const Matrix a = scaled(decaying(200, 90, real_double), 600);
  for (const LraMethod method : both_methods) {
    const auto with = [&](LraOptions options) {
      options.method = method;
      options.check = LraCheck::full;
      return decompose<double>(context, a, options);
    };
    const Found plain = with({.tolerance = 1e-7});
    expect_good(a, plain, 1e-7);
    EXPECT_NEAR(plain.decay.back(), plain.error, plain.error / 10);
    EXPECT_TRUE(std::ranges::is_sorted(plain.decay, std::greater()));
    EXPECT_EQ(with({.tolerance = 1e-7, .oversample = 6}).rank(), plain.rank() + 6);
    expect_good(a, with({.absolute_tolerance = std::ldexp(1e-4, 600)}), 1e-4 / frobenius(scaled(a, -600)));

    const Found capped = with({.max_rank = 9});
    EXPECT_EQ(capped.rank(), 9);
    EXPECT_EQ(capped.info, info::good);
    EXPECT_NEAR(capped.error, true_error(a, capped), 1e-10);
    EXPECT_EQ(with({.tolerance = 1e-7, .max_rank = 9}).info, info::failed_check);
    EXPECT_EQ(with({.max_rank = 0}).error, 1);
    EXPECT_EQ(with({.tolerance = 2}).rank(), 0);
  }
}

SHOAL_TEST(Lra, IsAccurateWhenTheLimitIsTheTrueRank) {
  const Matrix a = decaying(200, 90, real_double, 20);
  expect_good(a, decompose<double>(context, a, {.max_rank = 20, .method = LraMethod::fast}), 1e-12);
}

SHOAL_TEST(LraQuick, ReadsHalfPrecision) {
  // Normal and subnormal numbers of both signs; columns 2 and 3 are column 0 negated, and column 1 again.
  const std::vector<Half> bits{{0x3c00}, {0xc100}, {0x7bff}, {0x0001}, {0x7800}, {0x83ff},
                               {0xbc00}, {0x4100}, {0xfbff}, {0x0001}, {0x7800}, {0x83ff}};
  const Buffer<Half> memory = context.allocate<Half>(12);
  context.copy(bits.data(), 12, memory.get());
  const Matrix a =
      from_rows({{1, 0x1p-24, -1, 0x1p-24}, {-2.5, 32768, 2.5, 32768}, {65504, -0x3ffp-24, -65504, -0x3ffp-24}});
  const MatrixBatch<const Half> view = packed(memory.get(), 3, 4, 1);
  const LraResult<float> result = lra(context, view);
  expect_good(a, to_host(context, result), 1e-2);
  lra_skeleton<Half>(context, {3, 4, [&](Index /*first*/, Index /*count*/) { return view; }}, result,
                     [&](Index /*first*/, MatrixBatch<const float> piece) {
                       EXPECT_TRUE(to_host(context, piece) == skeleton_of(a, result.indices, Select::columns));
                     });

  const Matrix paired(2, 3, [&](Index i, Index j) {
    return Number(a.values[4 * j + 2 * i].real(), a.values[4 * j + 2 * i + 1].real());
  });
  expect_good(paired, to_host(context, lra(context, packed(reinterpret_cast<ComplexHalf*>(memory.get()), 2, 3, 1))),
              1e-2);
}

SHOAL_TEST(Lra, RefusesWhatItCannotDo) {
  const Matrix a = decaying(20, 10, real_double);
  const auto status = [&](const LraOptions& options) {
    return status_of([&] { decompose<double>(context, a, options); });
  };
  EXPECT_EQ(status({.tolerance = 1e-17}), Status::invalid_value);
  EXPECT_EQ(status({.tolerance = std::nan("")}), Status::invalid_value);
  EXPECT_EQ(status({.absolute_tolerance = 1e-30}), Status::invalid_value);
  EXPECT_EQ(status({.tolerance = 1e-3, .absolute_tolerance = 1e-3}), Status::invalid_value);
  EXPECT_EQ(status({.max_rank = -1}), Status::negative_size);
  EXPECT_EQ(status({.method = static_cast<LraMethod>(3)}), Status::unknown_option);
  EXPECT_EQ(status_of([&] { decompose<float>(context, a, {.tolerance = 1e-9}); }), Status::invalid_value);
  EXPECT_EQ(status_of([&] { lra(context, packed<double>(nullptr, 3, 3, 1)); }), Status::null_pointer);
  EXPECT_EQ(status_of([&] { lra(context, PanelStream<double>{3, 3}); }), Status::null_pointer);
}

}  // namespace
}  // namespace shoal::test
