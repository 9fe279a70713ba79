#include "support/hermitian.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "cpu/blas.hpp"

namespace shoal::test {
namespace {

using Sequence = std::function<double(double)>;

/// Element i of `off` joins rows i and i + 1.
Matrix tridiagonal(Index n, const Sequence& diagonal, const Sequence& off) {
  return {n, n, [&](Index i, Index j) {
            const auto k = static_cast<double>(std::min(i, j));
            return i == j ? diagonal(k) : std::abs(i - j) == 1 ? off(k) : 0;
          }};
}

Sequence constant(double value) {
  return [value](double) { return value; };
}

Matrix with_element(Matrix a, Index i, Index j, Number value) {
  a(i, j) = value;
  return a;
}

}  // namespace

Matrix hermitian_part(const Matrix& a) { return 0.5 * a + 0.5 * with_op(a, Op::conjugate_transpose); }

Matrix random_hermitian(Index n, Kind kind, Seed seed) {
  return rounded(hermitian_part(uniform(n, n, kind, seed)), kind);
}

Matrix with_spectrum(Index n, const std::function<double(Index)>& value, Kind kind, Seed seed) {
  Matrix q = uniform(n, n, kind, seed);
  std::vector<Number> tau(n);
  const int size = cpu::blas_int(n);
  EXPECT_EQ(LAPACKE_zgeqrf(LAPACK_COL_MAJOR, size, size, q.values.data(), size, tau.data()), 0);
  EXPECT_EQ(LAPACKE_zungqr(LAPACK_COL_MAJOR, size, size, size, q.values.data(), size, tau.data()), 0);
  const Matrix stretched(n, n, [&](Index i, Index j) { return q(i, j) * value(j); });
  return rounded(hermitian_part(stretched * with_op(q, Op::conjugate_transpose)), kind);
}

Matrix frank(Index n) {
  return {n, n, [](Index i, Index j) { return static_cast<double>(std::min(i, j) + 1); }};
}

std::vector<Member> hermitian_zoo(Index n, Kind kind, Seed seed, Index most) {
  const Matrix dense = random_hermitian(n, kind, seed);
  const double u = kind.roundoff();
  const auto fraction = [n](Index k) { return static_cast<double>(k) / static_cast<double>(n); };
  std::vector<Member> members;
  const auto add = [&](const char* name, const Matrix& a, std::int32_t code = info::good) {
    if (std::ssize(members) < most) members.push_back({name, rounded(a, kind), code});
  };
  const auto add_spectrum = [&](const char* name, const std::function<double(Index)>& value) {
    if (std::ssize(members) < most) add(name, with_spectrum(n, value, kind, seed + members.size()));
  };
  const double corner = std::abs(dense(n - 1, 0)) + 1;
  const Number nudge = kind.complex ? Number(0, 1) : Number(1);
  const bool can_be_skewed = n > 1 || kind.complex;

  add("random", dense);
  add_spectrum("cluster with outliers", [&](Index k) {
    return k == 0 ? -3 : k == 1 ? 5 : 1 + static_cast<double>(k) * u;
  });
  add("NaN", with_element(dense, 0, n - 1, std::nan("")), info::not_finite);
  add_spectrum("graded", [&](Index k) { return std::pow(1e-20, fraction(k)) * (k % 2 == 0 ? 1 : -1); });
  add("Frank", frank(n));
  add("skewed", with_element(dense, n - 1, 0, corner * nudge), can_be_skewed ? info::not_hermitian : info::good);
  add("zero", Matrix(n, n));
  add_spectrum("three repeated values", [](Index k) { return static_cast<double>(k % 3 - 1); });
  add("tiny", scaled(dense, kind.single ? -96 : -960));
  add("huge", scaled(dense, kind.single ? 96 : 960));
  add("slightly skewed",
      with_element(dense, n - 1, 0, dense(n - 1, 0) + std::abs(dense(0, 0)) * std::sqrt(u) / 4 * nudge));
  add("rank one", Matrix(n, n, 1.0));
  add("infinite", with_element(dense, n / 2, n / 2, std::numeric_limits<double>::infinity()), info::not_finite);
  add_spectrum("cluster of width sqrt(u)", [&](Index k) { return 1 + std::sqrt(u) * fraction(k); });
  add("diagonal", Matrix(n, n, [&](Index i, Index j) { return i == j ? dense(i, i) : 0; }));
  add("graded rows",
      Matrix(n, n, [&](Index i, Index j) { return dense(i, j) * std::pow(u * u * u, fraction(i + j)); }));
  add("identity", identity(n));
  return members;
}

std::vector<Member> hard_tridiagonals(Index n, Kind kind) {
  const auto size = static_cast<double>(n);
  const double u = kind.roundoff();
  const auto random = [](double k) { return RandomStream(1).uniform(static_cast<Index>(k)); };
  const auto glued = [&](double glue) {
    return tridiagonal(
        n, [](double k) { return std::abs(std::fmod(k, 11) - 5); },
        [=](double k) { return std::fmod(k, 11) == 10 ? glue : 1; });
  };
  const auto falling = [&](double k) { return std::pow(u * u * u, k / size); };
  const auto rising = [&](double k) { return falling(size - 1 - k); };
  const auto wild = [&](double k) { return std::pow(u * u, random(k)) * (random(-k) < 0.5 ? -1 : 1); };
  std::vector<Member> members{
      {"second difference", tridiagonal(n, constant(2), constant(-1))},
      {"Wilkinson", tridiagonal(
                        n, [&](double k) { return std::abs(k - (size - 1) / 2); }, constant(1))},
      {"Clement", tridiagonal(n, constant(0), [&](double k) { return std::sqrt((k + 1) * (size - 1 - k)); })},
      {"glued by sqrt(u)", glued(std::sqrt(u))},
      {"glued by 100 u", glued(100 * u)},
      {"identity coupled by 20 u", tridiagonal(n, constant(1), constant(20 * u))},
      {"weakly coupled pairs",
       tridiagonal(n, constant(0), [&](double k) { return std::fmod(k, 2) == 0 ? 1 : 30 * u; })},
      {"coupled ever more weakly", tridiagonal(n, constant(1), falling)},
      {"falling", tridiagonal(n, falling, falling)},
      {"rising", tridiagonal(n, rising, rising)},
      {"valley", tridiagonal(n, constant(0), [&](double k) { return falling(k) + rising(k); })},
      {"wild", tridiagonal(n, wild, [&](double k) { return wild(k + size); })},
      {"wild couplings", tridiagonal(n, constant(0), wild)},
      {"localised", tridiagonal(n, random, constant(1e-2))}};
  for (Member& member : members) member.a = rounded(member.a, kind);
  return members;
}

Decomposition lapack_eigenpairs(const Matrix& a) {
  const int n = cpu::blas_int(a.rows);
  Matrix z = a;
  std::vector<double> values(n);
  EXPECT_EQ(LAPACKE_zheevd(LAPACK_COL_MAJOR, 'V', 'L', n, z.values.data(), n, values.data()), 0);
  return {Matrix(n, 1, [&](Index i, Index) { return values[i]; }), z};
}

double eigen_residual(const Matrix& a, const Decomposition& pairs) {
  const int exponent = largest_exponent(a);
  const Matrix unit = scaled(a, -exponent);
  const Matrix w = scaled(pairs.w, -exponent);
  const Matrix& z = pairs.z;
  double size = 0;
  for (const Number value : w.values) size = std::max(size, std::abs(value));
  for (Index j = 0; j < a.cols; ++j) size = std::max(size, frobenius(column(unit, j)));
  return ratio(frobenius(unit * z - Matrix(z.rows, z.cols, [&](Index i, Index j) { return z(i, j) * w(j, 0); })), size);
}

double departure_from_orthogonality(const Matrix& z) {
  return frobenius(with_op(z, Op::conjugate_transpose) * z - identity(z.cols));
}

}  // namespace shoal::test
