#include <cmath>

#include "shoal/eigh.hpp"
#include "support/backends.hpp"
#include "support/hermitian.hpp"
#include "support/trials.hpp"

namespace shoal::test {
namespace {

using Codes = std::vector<std::int32_t>;

struct Claims {
  std::vector<Matrix> a;
  std::vector<Matrix> w;
  std::vector<Matrix> z;

  /// The first m of LAPACK's eigenpairs, `count` times over.
  Claims(const Matrix& matrix, Index m, Kind kind, Index count) : a(count, matrix) {
    const int exponent = largest_exponent(matrix);
    const Decomposition all = lapack_eigenpairs(scaled(hermitian_part(matrix), -exponent));
    w.assign(count, rounded(scaled(Matrix(m, 1, [&](Index i, Index) { return all.w(i, 0); }), exponent), kind));
    z.assign(count, rounded(Matrix(matrix.rows, m, [&](Index i, Index j) { return all.z(i, j); }), kind));
  }
};

template <Scalar T>
std::vector<Outcome> run_eigcheck(Context& context, const Claims& claims, const Trial& trial = {},
                                  const EigenOptions& options = {}) {
  const Index count = trial.count != 0 ? trial.count : std::ssize(claims.w);
  const auto copies = [&](const std::vector<Matrix>& matrices) { return matrices.size() == 1 ? 1 : count; };
  const Batch<T> a(context, claims.a, trial.input, copies(claims.a));
  const Batch<Real<T>> w(context, claims.w, {.gap = trial.other.gap}, copies(claims.w));
  const Batch<T> z(context, claims.z, trial.result, copies(claims.z));
  const Reports<T> reports(context, count, {.residual = true, .orthogonality = true});
  eigcheck(context, a.view(), w.vectors(), z.view(), reports.view(), options);
  a.expect_intact();
  w.expect_intact();
  z.expect_intact();
  return reports.read();
}

/// Wrong pairs make every element count, so the two figures must agree with the formulas to many digits.
template <Scalar T>
void try_figures(Context& context, const Trial& trial) {
  const Index n = trial.n;
  const Index m = trial.pick<Index>(10, {n, n, (n + 2) / 3});
  const Kind kind = kind_of<T>;
  Claims claims(random_hermitian(n, kind, trial.seed), m, kind, 3);
  claims.z[1] = uniform(n, m, kind, trial.seed + 1);
  claims.z[2] = uniform(n, m, kind, trial.seed + 2);
  claims.w[2] = rounded(0.01 * claims.w[2], kind);
  claims.a[2] = rounded(
      claims.a[2] + std::sqrt(kind.roundoff()) * std::abs(claims.a[2](0, 0)) / 4 * uniform(n, n, kind, 3), kind);
  const std::vector<Outcome> outcomes = run_eigcheck<T>(context, claims, trial);
  for (std::size_t b = 0; b < claims.a.size(); ++b) {
    const double residual = eigen_residual(hermitian_part(claims.a[b]), {claims.w[b], claims.z[b]});
    const double departure = departure_from_orthogonality(claims.z[b]);
    const double noise = 1e-15 * static_cast<double>(n);
    for (std::size_t copy = b; copy < outcomes.size(); copy += claims.a.size()) {
      EXPECT_EQ(outcomes[copy].info, b == 0 ? info::good : info::failed_check) << copy;
      EXPECT_NEAR(outcomes[copy].residual, residual, noise * (1 + residual)) << copy;
      EXPECT_NEAR(outcomes[copy].orthogonality, departure, noise * (1 + departure)) << copy;
    }
  }
}

SHOAL_SWEEP(Eigcheck, SmallSizes, small, try_figures)
SHOAL_SWEEP(Eigcheck, MediumSizes, medium, try_figures)
SHOAL_SWEEP(Eigcheck, BlockedSizes, blocked, try_figures)

SHOAL_SWEEP(Eigcheck, CrowdedBatches, crowded, try_figures)

/// A full GPU takes the largest tiles, and each remainder at their edges has a loop of its own.
SHOAL_TYPED_TEST(Eigcheck, EveryEdgeOfATile) {
  const Index count = context.device() == Device::gpu ? 140 : 3;
  for (Index n = 97; n <= 230; n += context.device() == Device::gpu ? 13 : 65) {
    const Layout layout = layouts()[n % std::ssize(layouts())];
    try_figures<T>(context, {.n = n, .seed = static_cast<Seed>(n), .input = layout, .result = layout, .count = count});
  }
}

SHOAL_TYPED_TEST(EigcheckQuick, EveryKernel) {
  for (const Index n : {5, 7, 13, 19, 30, 41, 60, 90, 125, 140, 190}) {
    const Index count = n == 125 ? 66 : n > 125 ? 26 : 3;  // large tiles are for batches that fill the GPU
    const Layout layout = layouts()[n % 2];
    try_figures<T>(context, {.n = n, .seed = 1, .input = layout, .result = layout, .count = count});
  }
}

SHOAL_TYPED_TEST(Eigcheck, OneTriangleIsEnough) {
  for (const Index n : {5, 30, 150}) {
    const Claims whole(random_hermitian(n, kind_of<T>, 7), n, kind_of<T>, 2);
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      Claims claims = whole;
      claims.w[1] = 2 * claims.w[1];
      claims.a.assign(2, Matrix(n, n, [&](Index i, Index j) {
                        return (triangle == Triangle::lower ? i >= j : i <= j) ? whole.a[0](i, j) : std::nan("");
                      }));
      for (const Layout& layout : {layouts()[0], layouts()[1]}) {
        EXPECT_EQ(info_of(run_eigcheck<T>(context, claims, {.input = layout}, {.triangle = triangle})), (Codes{0, -4}));
      }
    }
  }
}

SHOAL_TYPED_TEST(Eigcheck, Verdicts) {
  for (const auto& [n, m] : {std::pair<Index, Index>{5, 5}, {12, 12}, {70, 9}}) {
    Claims claims(random_hermitian(n, kind_of<T>, 4), m, kind_of<T>, 12);
    auto& [a, w, z] = claims;
    const double size = std::max(std::abs(w[0](0, 0)), std::abs(w[0](m - 1, 0)));
    const double limit = eigen_threshold<T>(n, Precision::data) * size;
    w[1](3, 0) += limit / 2;
    w[2](3, 0) += limit * 2;
    w[3](1, 0) = w[3](0, 0);  // a true pair, twice
    for (Index i = 0; i < n; ++i) z[3](i, 1) = z[3](i, 0);
    z[4] = Matrix(n, m);
    z[5] = scaled(z[5], kind_of<T>.max_exponent() - 2);
    w[6](m - 1, 0) = std::nan("");
    z[7](n - 1, m - 1) = std::numeric_limits<double>::infinity();
    a[8](4, 4) = std::nan("");
    a[9](0, 4) += 1;
    a[10] = a[9];
    z[10](0, 0) = std::nan("");
    const std::vector<Outcome> outcomes = run_eigcheck<T>(context, claims);
    EXPECT_EQ(info_of(outcomes), (Codes{0, 0, -4, -4, -4, -4, -1, -1, -1, -2, -1, 0})) << n;
    for (int b = 6; b <= 10; ++b)
      EXPECT_TRUE(std::isnan(outcomes[b].residual) && std::isnan(outcomes[b].orthogonality));
    EXPECT_EQ(run_eigcheck<T>(context, claims, {}, {.threshold = 0.01})[2].info, info::good);
  }
}

SHOAL_TYPED_TEST(Eigcheck, NoElementEscapesTheSurvey) {
  for (const Index n : {33, 130, 270}) {
    const std::array<Index, 5> lines{0, 31, 32, std::min<Index>(128, n - 2), n - 1};
    Claims claims(random_hermitian(n, kind_of<T>, n), 1, kind_of<T>, std::ssize(lines) * std::ssize(lines));
    Codes expected;
    for (const Index i : lines) {
      for (const Index j : lines) {
        claims.a[expected.size()](i, j) += i == j ? std::nan("") : 0.25;
        expected.push_back(i == j ? info::not_finite : info::not_hermitian);
      }
    }
    EXPECT_EQ(info_of(run_eigcheck<T>(context, claims)), expected) << n;
  }
}

SHOAL_TYPED_TEST(Eigcheck, ExtremeScales) {
  const int reach = kind_of<T>.max_exponent() - 30;
  for (const Index n : {4, 20, 40, 120}) {
    for (const int exponent : {-reach, reach}) {
      Claims claims(scaled(random_hermitian(n, kind_of<T>, 5), exponent), n, kind_of<T>, 4);
      claims.w[1] = 1.001 * claims.w[1];
      claims.a[2] = claims.a[3] = Matrix(n, n);
      claims.w[3] = Matrix(n, 1);
      const std::vector<Outcome> outcomes = run_eigcheck<T>(context, claims);
      EXPECT_EQ(info_of(outcomes), (Codes{0, -4, -4, 0})) << n << " at 2^" << exponent;
      EXPECT_EQ(outcomes[3].residual, 0);
    }
  }
}

SHOAL_TYPED_TEST(Eigcheck, SharedOperands) {
  Claims claims(random_hermitian(10, kind_of<T>, 6), 10, kind_of<T>, 3);
  claims.a.resize(1);
  claims.z.resize(1);
  claims.w[1] = 2 * claims.w[1];
  EXPECT_EQ(info_of(run_eigcheck<T>(context, claims)), (Codes{0, -4, 0}));
}

SHOAL_TEST(Eigcheck, MismatchedShapesAreRefused) {
  const auto status = [&](Index values, Index rows, Index cols) {
    Claims claims(identity(4), 4, kind_of<double>, 1);
    claims.w = {Matrix(values, 1)};
    claims.z = {Matrix(rows, cols)};
    return status_of([&] { run_eigcheck<double>(context, claims); });
  };
  EXPECT_EQ(status(3, 4, 4), Status::shape_mismatch);
  EXPECT_EQ(status(4, 5, 4), Status::shape_mismatch);
  EXPECT_EQ(status(5, 4, 5), Status::shape_mismatch);
  EXPECT_EQ(status(0, 4, 0), Status::success);
}

}  // namespace
}  // namespace shoal::test
