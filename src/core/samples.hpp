// Sample matrices, each a formula for element (i, j) that runs on the host and on the GPU. V is double or
// Complex<double>. Give each matrix of a batch its own stream: RandomStream(seed).fork(b).
#pragma once

#include <cmath>
#include <numbers>

#include "core/random.hpp"
#include "core/scalar.hpp"

namespace shoal::samples {

/// Parts uniform in [-0.5, 0.5).
template <class V>
constexpr V random(RandomStream stream, Index cols, Index i, Index j) {
  return stream.centered<V>(i * cols + j);
}

/// Random, with n added to the diagonal.
template <class V>
constexpr V dominant(RandomStream stream, Index n, Index i, Index j) {
  return random<V>(stream, n, i, j) + V(i == j ? static_cast<double>(n) : 0);
}

/// Random below the diagonal, mirrored above it.
template <class V>
constexpr V hermitian(RandomStream stream, Index n, Index i, Index j) {
  if (i == j) return V(real_part(random<V>(stream, n, i, i)));
  return i > j ? random<V>(stream, n, i, j) : conjugate(random<V>(stream, n, j, i));
}

/// min(i, j), counted from 1. Its eigenvalues are 1 / (2 - 2 cos((2k - 1) pi / (2n + 1))).
template <class V>
constexpr V frank(Index i, Index j) {
  return V(static_cast<double>((i < j ? i : j) + 1));
}

/// I + u u^H - 2 v v^H + 1e-10 * hermitian, with orthonormal u and v: a tight cluster at 1, and outliers at 2 and -1.
template <class V>
SHOAL_PORTABLE V clustered(RandomStream stream, Index n, Index i, Index j) {
  const auto size = static_cast<double>(n);
  const auto wave = [size](Index k) { return std::cos(std::numbers::pi * (static_cast<double>(k) + 0.5) / size); };
  const Index below = i > j ? i : j;
  const Index above = i > j ? j : i;
  const RandomStream phases = stream.fork(-1);
  const double outliers = (1 - 4 * wave(below) * wave(above)) / size;
  const V lower = i == j ? V(1 + outliers) : phases.phase<V>(below) * conjugate(phases.phase<V>(above)) * outliers;
  const V element = lower + hermitian<V>(stream, n, below, above) * 1e-10;
  return i < j ? conjugate(element) : element;
}

/// U diag(r^k) V^H, whose singular values fall geometrically from 1 to 1 / condition. U and V are the Hartley
/// transform with randomly shifted and phased rows, so each element is a sum of two geometric series.
template <class V>
SHOAL_PORTABLE V conditioned(RandomStream stream, Index n, double condition, Index i, Index j) {
  const auto size = static_cast<double>(n);
  const double log_ratio = n == 1 ? 0 : -std::log(condition) / (size - 1);
  const double gap = -std::expm1(log_ratio);  // 1 - r
  // The sum over k of (r exp(2 pi i d / n))^k / n.
  const auto series = [=](Index d) {
    const Index nearest = (d % n + n + n / 2) % n - n / 2;
    if (gap == 0) return Complex<double>(nearest == 0 ? 1 : 0);
    const double half_angle = std::numbers::pi * static_cast<double>(nearest) / size;
    const double sine = std::sin(half_angle);
    const Complex<double> z(gap + 2 * (1 - gap) * sine * sine, 2 * (1 - gap) * sine * std::cos(half_angle));
    return z * (-std::expm1(size * log_ratio) / (size * squared_modulus(z)));
  };
  const Index row = i + static_cast<Index>(stream.uniform(-1) * size);
  const Index col = j + static_cast<Index>(stream.uniform(-2) * size);
  return stream.phase<V>(i) * stream.phase<V>(n + j) * (series(row - col).re + series(row + col).im);
}

struct Point {
  double x;
  double y;
  double z;
};

/// exp(i w d) / d, or its real part, for the distance d between two points.
template <class V>
SHOAL_PORTABLE V wave_kernel(Point p, Point q, double wavenumber) {
  const double d = std::sqrt((p.x - q.x) * (p.x - q.x) + (p.y - q.y) * (p.y - q.y) + (p.z - q.z) * (p.z - q.z));
  return from_parts<V>(std::cos(wavenumber * d), is_complex<V> ? std::sin(wavenumber * d) : 0) / d;
}

/// A Fibonacci spiral on the unit sphere: first the columns' points, then the rows'.
struct Sphere {
  Index rows;
  Index cols;

  [[nodiscard]] SHOAL_PORTABLE Point row_point(Index i) const { return col_point(cols + i); }

  [[nodiscard]] SHOAL_PORTABLE Point col_point(Index j) const {
    const double x = 1 - 2 * static_cast<double>(j) / static_cast<double>(rows + cols - 1);
    const double radius = std::sqrt(1 - x * x);
    const double angle = static_cast<double>(j) * std::numbers::pi * (3 - std::sqrt(5.0));
    return {x, radius * std::cos(angle), radius * std::sin(angle)};
  }
};

/// Two patches of a unit grid 128 points high, with `separation` empty grid lines between them.
struct Patches {
  static constexpr Index height = 128;
  Index rows;
  Index separation = 0;

  [[nodiscard]] constexpr Point row_point(Index i) const {
    const Index line = i / height;
    return {static_cast<double>(line), static_cast<double>(i % height), 0};
  }

  [[nodiscard]] constexpr Point col_point(Index j) const {
    return row_point(round_up(rows, height) + separation * height + j);
  }
};

template <class V>
SHOAL_PORTABLE V sphere(Index rows, Index cols, Index i, Index j, double wavenumber = 1) {
  const Sphere points{rows, cols};
  return wave_kernel<V>(points.row_point(i), points.col_point(j), wavenumber);
}

}  // namespace shoal::samples
