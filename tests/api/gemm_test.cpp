#include "shoal/gemm.hpp"

#include <algorithm>
#include <cmath>

#include "support/backends.hpp"
#include "support/trials.hpp"

namespace shoal::test {
namespace {

const std::vector<Op> ops{Op::none, Op::transpose, Op::conjugate_transpose};

/// C = alpha A B + beta C. `a` and `b` have their ops applied; a single one is shared.
struct Product {
  std::vector<Matrix> a;
  std::vector<Matrix> b;
  std::vector<Matrix> c;
  Op op_a = Op::none;
  Op op_b = Op::none;
  Number alpha = 1;
  Number beta = 0;
};

struct Multiplied {
  std::vector<Matrix> c;
  std::vector<std::int32_t> info;
};

std::vector<Matrix> with_ops(std::vector<Matrix> matrices, Op op) {
  for (Matrix& a : matrices) a = with_op(a, op);
  return matrices;
}

/// Where beta is 0, C starts poisoned. An unchecked trial asks for no info.
template <Scalar T>
Multiplied multiply(Context& context, const Product& p, const Trial& trial = {}) {
  const Index count = trial.count > 0 ? trial.count : std::ssize(p.c);
  const Batch<T> a(context, with_ops(p.a, p.op_a), trial.input, p.a.size() == 1 ? 1 : count);
  const Batch<T> b(context, with_ops(p.b, p.op_b), trial.other, p.b.size() == 1 ? 1 : count);
  const Batch<T> c = p.beta == 0.0 ? Batch<T>(context, p.c[0].rows, p.c[0].cols, count, trial.result)
                                   : Batch<T>(context, p.c, trial.result, count);
  const Reports<T> reports(context, count);
  gemm(context, a.view(), b.view(), c.view(), {p.op_a, p.op_b, stored<T>(p.alpha), stored<T>(p.beta), trial.precision},
       trial.checked ? reports.view().info : nullptr);
  a.expect_intact();
  b.expect_intact();
  return {c.read(), trial.checked ? info_of(reports.read()) : std::vector<std::int32_t>(count)};
}

void expect_product(const Product& p, const Multiplied& result, Kind kind, const Trial& trial) {
  const double u = std::max(kind.roundoff(), kind.in(trial.precision).roundoff());
  const Number alpha = kind.complex ? p.alpha : p.alpha.real();
  const Number beta = kind.complex ? p.beta : p.beta.real();
  const auto repeats = [&](Index m, Index first) { return same(result.c[m], result.c[first]) && result.info[m] == 0; };
  for_each_distinct(std::vector<Member>(p.c.size()), std::ssize(result.c), repeats, [&](Index m, Index member) {
    const Matrix& a = p.a[member % p.a.size()];
    const Matrix& b = p.b[member % p.b.size()];
    const Matrix exact = alpha * (a * b) + beta * p.c[member];
    const double size = std::abs(alpha) * frobenius(a) * frobenius(b) + std::abs(beta) * frobenius(p.c[member]);
    EXPECT_LE(norm1(result.c[m] - exact), 8 * std::sqrt(a.rows) * u * size);
    EXPECT_EQ(result.info[m], info::good);
  });
}

Product random_product(Index m, Index n, Index k, Kind kind, Seed seed) {
  Product p;
  for (Seed member = 0; member < 9; member += 3) {
    p.a.push_back(uniform(m, k, kind, seed + member));
    p.b.push_back(uniform(k, n, kind, seed + member + 1));
    p.c.push_back(uniform(m, n, kind, seed + member + 2));
  }
  return p;
}

template <Scalar T>
void try_shape(Context& context, Index m, Index n, Index k, const Trial& trial) {
  Product p = random_product(m, n, k, kind_of<T>, trial.seed);
  p.op_a = trial.pick(30, ops);
  p.op_b = trial.pick(31, ops);
  p.alpha = trial.pick<Number>(32, {1, {0.5, -2}});
  p.beta = trial.pick<Number>(33, {0, 0, 1, {-3, 1.5}});
  const int shared = trial.pick<int>(34, {0, 0, 0, 0, 1, 2});
  if (shared != 0) (shared == 1 ? p.a : p.b).resize(1);
  SCOPED_TRACE(testing::Message() << "m " << m << ", n " << n << ", k " << k << ", ops " << static_cast<int>(p.op_a)
                                  << static_cast<int>(p.op_b) << ", beta " << p.beta << ", shared " << shared);
  expect_product(p, multiply<T>(context, p, trial), kind_of<T>, trial);
}

// A square product, and one with each of the other sizes thin, smaller or the same.
template <Scalar T>
void try_gemm(Context& context, const Trial& trial) {
  const Index n = trial.n;
  if (n < 300) try_shape<T>(context, n, n, n, trial);
  const Index most = trial.count > 0 ? n : n + 5;
  const auto size = [&](Index salt) {
    return std::min(most, trial.pick<Index>(salt, {1, 2, 3, 8, 13, n / 2 + 1, n, n + 5}));
  };
  std::array sizes{n, size(35), size(36)};
  std::rotate(sizes.begin(), sizes.begin() + trial.pick<Index>(37, {0, 1, 2}), sizes.end());
  try_shape<T>(context, sizes[0], sizes[1], sizes[2], trial);
}

SHOAL_SWEEPS(Gemm, try_gemm)

// Among them, thin complex products with a conjugated operand in row order.
SHOAL_TYPED_TEST(GemmQuick, EveryOpInEveryOrder) {
  for (const auto [m, n, k] : {std::array<Index, 3>{37, 1, 50}, {1, 40, 33}, {2, 3, 2}, {5, 12, 7}, {70, 66, 9}}) {
    Product p = random_product(m, n, k, kind_of<T>, 1);
    for (int choice = 0; choice < 9 * 8; ++choice) {
      p.op_a = ops[choice / 8 % 3];
      p.op_b = ops[choice / 24];
      const Trial trial{
          .input = layouts()[choice % 2], .result = layouts()[choice / 2 % 2], .other = layouts()[choice / 4 % 2]};
      SCOPED_TRACE(testing::Message() << "m " << m << ", ops " << choice / 8 % 3 << choice / 24 << ", " << trial);
      expect_product(p, multiply<T>(context, p, trial), kind_of<T>, trial);
    }
  }
}

// On a GPU, a thread block takes several of these products at once, and their sums piece by piece.
SHOAL_TYPED_TEST(Gemm, LongSumsOfManySmallProducts) {
  const Index count = context.device() == Device::gpu ? 2201 : 5;
  Seed seed = 0;
  for (const auto [m, n, k] : {std::array<Index, 3>{2, 3, 261}, {7, 5, 134}}) {
    for (const Layout& layout : {layouts()[0], layouts()[1], layouts().back()}) {
      try_shape<T>(context, m, n, k, {.seed = ++seed, .input = layout, .other = layout, .count = count});
    }
  }
}

SHOAL_TYPED_TEST(Gemm, EmptySizes) {
  for (const auto [m, n, k] : {std::array<Index, 3>{0, 4, 5}, {3, 0, 5}, {3, 4, 0}, {70, 80, 0}}) {
    for (Seed seed = 0; seed < 6; ++seed) {
      try_shape<T>(context, m, n, k, {.seed = seed, .precision = seed % 2 == 0 ? Precision::data : Precision::float32});
    }
  }
}

SHOAL_TYPED_TEST(Gemm, ZeroAlphaReadsNeitherFactor) {
  const Product p{
      {Matrix(3, 5, std::nan(""))}, {Matrix(5, 4, std::nan(""))}, {Matrix(3, 4, 1.0)}, Op::none, Op::none, 0, 2};
  const Multiplied result = multiply<T>(context, p);
  EXPECT_EQ(result.c[0], Matrix(3, 4, 2.0));
  EXPECT_EQ(result.info[0], info::good);
}

SHOAL_TYPED_TEST(Gemm, BadMatricesAreFlaggedOneByOne) {
  for (const Index n : {2, 5, 30, 90}) {
    Product p{std::vector(7, identity(n)), std::vector(7, identity(n)), std::vector(7, identity(n))};
    p.a[1](n - 1, 0) = std::nan("");
    p.a[2] = Matrix(n, n);  // Inf times 0
    p.b[2](0, 1) = std::numeric_limits<double>::infinity();
    p.c[3](1, 0) = std::nan("");
    p.a[5] = p.b[5] = scaled(identity(n), kind_of<T>.max_exponent() * 3 / 4);
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      p.beta = 1;
      const Multiplied result = multiply<T>(context, p, {.precision = precision});
      EXPECT_EQ(result.info, (std::vector{0, -1, -1, -1, 0, -4, 0})) << n;
      EXPECT_TRUE(all_nan(result.c[1]) && all_nan(result.c[2]) && all_nan(result.c[3])) << n;
      EXPECT_EQ(result.c[4], 2.0 * identity(n));
      p.beta = 0;
      EXPECT_EQ(multiply<T>(context, p, {.precision = precision}).info, (std::vector{0, -1, -1, 0, 0, -4, 0})) << n;
    }
  }
}

SHOAL_TEST(Gemm, SinglePrecisionScalesOrFlagsWhatFloatCannotHold) {
  const Matrix graded = from_rows({{1e30, 0}, {0, 1e-30}});
  const Matrix nilpotent = from_rows({{0, 1}, {0, 0}});
  const Product p{{scaled(identity(2), 700), graded, nilpotent},
                  {scaled(identity(2), -690), from_rows({{1e-30, 0}, {0, 1e30}}), nilpotent},
                  std::vector(3, Matrix(2, 2))};
  const Multiplied result = multiply<double>(context, p, {.precision = Precision::float32});
  EXPECT_EQ(result.info, (std::vector{0, -4, 0}));
  EXPECT_EQ(result.c[0], 1024.0 * identity(2));
  EXPECT_TRUE(all_nan(multiply<double>(context, p, {.checked = false, .precision = Precision::float32}).c[1]));
}

SHOAL_TEST(Gemm, NarrowingThatUnderflowsIsFlagged) {
  const Product p{{scaled(identity(2), -100)}, {scaled(identity(2), -100)}, {Matrix(2, 2)}};
  EXPECT_EQ(multiply<float>(context, p, {.precision = Precision::float64}).info[0], info::failed_check);
}

SHOAL_TYPED_TEST(Gemm, SlicesOfTheWorkspace) {
  context.set_workspace_limit(10'000);
  for (Seed seed = 0; seed < 8; ++seed) {
    const Precision other = kind_of<T>.single ? Precision::float64 : Precision::float32;
    try_shape<T>(context, 9, 7, 8, {.seed = seed, .input = layouts().back(), .precision = other, .count = 50});
  }
}

// The update of a blocked factorization: all three operands are blocks of the same matrices.
SHOAL_TYPED_TEST(Gemm, BlocksOfTheSameMatrices) {
  const Matrix a(6, 6, [](Index i, Index j) { return static_cast<double>(i - 2 * j); });
  const Batch<T> batch(context, {a, a}, {.padding = 1, .gap = 3});
  const MatrixBatch<T> view = batch.view();
  gemm(context, view.block(2, 0, 4, 2), view.block(0, 2, 2, 4), view.block(2, 2, 4, 4), {.alpha = -1, .beta = 1});
  const Matrix expected(6, 6, [&](Index i, Index j) {
    return i < 2 || j < 2 ? a(i, j) : a(i, j) - a(i, 0) * a(0, j) - a(i, 1) * a(1, j);
  });
  EXPECT_EQ(batch.read(), std::vector(2, expected));
}

}  // namespace
}  // namespace shoal::test
