#include "support/zoo.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/samples.hpp"
#include "cpu/blas.hpp"

namespace shoal::test {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

Number number(Complex<double> z) { return {z.re, z.im}; }

Matrix keeping(const Matrix& a, const std::function<bool(Index, Index)>& keep) {
  return {a.rows, a.cols, [&](Index i, Index j) { return keep(i, j) ? a(i, j) : 0; }};
}

Matrix with_element(Matrix a, Index i, Index j, Number value) {
  a(i, j) = value;
  return a;
}

Member without_columns(const std::string& name, const Matrix& a, Index first, Index last) {
  return {name, keeping(a, [=](Index, Index j) { return j < first || j > last; }),
          static_cast<std::int32_t>(first + 1)};
}

/// Random singular vectors, and singular values from 1 to 1 / condition, within these bandwidths.
Matrix latms(Index n, Kind kind, double condition, Index below, Index above) {
  std::array<int, 4> seed{1, 2, static_cast<int>(n % 4096), 3};
  std::vector<double> values(n);
  std::vector<double> real(n * n);
  Matrix a(n, n);
  constexpr int geometric = 3;
  const auto generate = [&](auto routine, auto* to) {
    return routine(LAPACK_COL_MAJOR, n, n, 'S', seed.data(), 'N', values.data(), geometric, condition, 1, below, above,
                   'N', to, n);
  };
  EXPECT_EQ(kind.complex ? generate(LAPACKE_zlatms, a.values.data()) : generate(LAPACKE_dlatms, real.data()), 0);
  if (!kind.complex) std::ranges::copy(real, a.values.begin());
  return a;
}

std::vector<Member> all_rounded(std::vector<Member> members, Kind kind) {
  for (Member& member : members) member.a = rounded(std::move(member.a), kind);
  return members;
}

}  // namespace

Matrix uniform(Index rows, Index cols, Kind kind, Seed seed) {
  const RandomStream stream(seed);
  return rounded(
      {rows, cols, [&](Index i, Index j) { return number(samples::random<Complex<double>>(stream, cols, i, j)); }},
      kind);
}

Matrix dominant(Index n, Kind kind, Seed seed) {
  return rounded(uniform(n, n, kind, seed) + static_cast<double>(n + 1) * identity(n), kind);
}

Matrix conditioned(Index n, double condition, Kind kind, Seed seed) {
  const RandomStream stream(seed);
  const auto element = [&](Index i, Index j) {
    return kind.complex ? number(samples::conditioned<Complex<double>>(stream, n, condition, i, j))
                        : samples::conditioned<double>(stream, n, condition, i, j);
  };
  return rounded({n, n, element}, kind);
}

std::vector<Member> zoo(Index n, Kind kind, Kind arithmetic, Seed seed, Index most) {
  const RandomStream stream(seed);
  const auto place = [&](Index which) { return static_cast<Index>(stream.bits(which) % n); };
  const auto order = static_cast<std::int32_t>(n);
  const int extreme = kind.max_exponent() * (kind.single ? 12 : 15) / 16;
  const double u = std::max(kind.roundoff(), arithmetic.roundoff());
  const Matrix d = dominant(n, kind, seed);
  const Matrix easy = conditioned(n, 10, kind, seed + 1);
  const Matrix upper = keeping(d, std::less_equal());
  const auto rows_from = [n](const Matrix& a, auto source) {
    return Matrix(n, n, [&](Index i, Index j) { return a(source(i), j); });
  };
  const std::vector<std::function<Member()>> makers{
      [&] {
        return Member{"uniform", uniform(n, n, kind, seed + 2)};
      },
      [&] {
        return Member{"easy", easy};
      },
      [&] { return without_columns("zero column", easy, place(0), place(0)); },
      [&] {
        return Member{"one NaN", with_element(d, place(1), place(2), nan), info::not_finite};
      },
      [&] {
        return Member{"tiny", scaled(easy, -extreme)};
      },
      [&] {
        return Member{"huge", scaled(easy, extreme)};
      },
      [&] {
        return Member{"every pivot moves", rows_from(upper, [n](Index i) { return (i + n - 1) % n; })};
      },
      [&] {
        return Member{"all NaN", Matrix(n, n, nan), info::not_finite};
      },
      [&] {
        return Member{"hard", conditioned(n, 1 / std::sqrt(20 * u), kind, seed + 3)};
      },
      [&] {
        const Number inf = kind.complex ? Number(1, -infinity) : infinity;
        return Member{"one Inf", with_element(easy, place(3), place(4), inf), info::not_finite};
      },
      [&] {
        return Member{"upside down", rows_from(-1.0 * d, [n](Index i) { return n - 1 - i; })};
      },
      [&] {
        return Member{"zero row", keeping(d, [&](Index i, Index) { return i != place(5); }), order};
      },
      [&] {
        return Member{"diagonal", keeping(d, std::equal_to())};
      },
      [&] {
        return Member{"zero", Matrix(n, n), 1};
      },
      [&] {
        return Member{"lower", keeping(d, std::greater_equal())};
      },
      [&] {
        return Member{"NaN in the last corner", with_element(Matrix(n, n), n - 1, n - 1, nan), info::not_finite};
      },
      [&] {
        const Matrix a(n, n, [&](Index i, Index j) { return d(i, j) * (i == place(6) ? 1e-20 : 1); });
        return Member{"one faint row", a, n == 1 ? info::good : order + 1};
      }};
  std::vector<Member> members;
  for (Index k = 0; k < std::min<Index>(most, std::ssize(makers)); ++k) members.push_back(makers[k]());
  return all_rounded(std::move(members), kind);
}

std::vector<Member> lapack_zoo(Index n, Kind kind) {
  if (n == 0) return {{"empty", Matrix(0, 0)}};
  const double epsilon = 2 * kind.roundoff();
  const int extreme = kind.max_exponent() - 2 + std::ilogb(epsilon) + 2;  // 4 safe minimum / epsilon, and its inverse
  const Matrix dense = latms(n, kind, 2, n - 1, n - 1);
  return all_rounded({{"diagonal", latms(n, kind, 2, 0, 0)},
                      {"upper", latms(n, kind, 2, 0, n - 1)},
                      {"lower", latms(n, kind, 2, n - 1, 0)},
                      {"dense", dense},
                      without_columns("zero first column", dense, 0, 0),
                      without_columns("zero last column", dense, n - 1, n - 1),
                      without_columns("zero second half", dense, n / 2, n - 1),
                      {"condition sqrt(0.1 / epsilon)", latms(n, kind, std::sqrt(0.1 / epsilon), n - 1, n - 1)},
                      {"condition 0.1 / epsilon", latms(n, kind, 0.1 / epsilon, n - 1, n - 1)},
                      {"near underflow", scaled(dense, -extreme)},
                      {"near overflow", scaled(dense, extreme)}},
                     kind);
}

std::vector<Matrix> matrices_of(const std::vector<Member>& members) {
  std::vector<Matrix> matrices(members.size());
  std::ranges::transform(members, matrices.begin(), &Member::a);
  return matrices;
}

}  // namespace shoal::test
