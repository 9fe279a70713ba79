// How the eigensolvers read a Hermitian matrix: which elements count, whether they are fit to use, and at what scale.
// A `Group` is the threads that share one matrix. It has `rank`, `size` and a `max` that keeps NaN.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/exponent.hpp"
#include "core/matrix_ref.hpp"

namespace shoal {

/// The group of one thread.
struct Alone {
  static constexpr int rank = 0;
  static constexpr int size = 1;

  template <class R>
  static constexpr R max(R x) {
    return x;
  }
};

/// The Hermitian matrix that a stored one stands for: one triangle and its mirror image, or (A + A^H) / 2.
template <Scalar T, class Stored = MatrixRef<const T>>
struct HermitianRef {
  Stored stored;
  Triangle triangle;

  [[nodiscard]] constexpr HermitianRef transposed() const {
    const Triangle other = triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
    return {stored.transposed(), triangle == Triangle::both ? triangle : other};
  }

  /// An element as it is stored, and as its mirror image implies. With one triangle, both come from that one.
  struct Readings {
    Value<T> direct;
    Value<T> mirrored;
  };

  [[nodiscard]] SHOAL_PORTABLE Readings readings(int i, int j) const {
    const bool transposed = triangle == Triangle::lower ? i < j : i > j;
    const bool single = triangle != Triangle::both;
    const bool flip_first = single && transposed;
    const bool flip_second = !single || transposed;
    return {element(i, j, flip_first), element(i, j, flip_second)};
  }

  /// Element (i, j), worked out in V.
  template <class V>
  [[nodiscard]] SHOAL_PORTABLE V at(int i, int j) const {
    const auto [direct, mirrored] = readings(i > j ? i : j, i > j ? j : i);
    const V mean =
        static_cast<V>(direct) + (static_cast<V>(mirrored) - static_cast<V>(direct)) * static_cast<Real<V>>(0.5);
    return i < j ? conjugate(mean) : mean;
  }

 private:
  /// As in LAPACK, the imaginary part of the diagonal of a single triangle is not read.
  [[nodiscard]] SHOAL_PORTABLE Value<T> element(int i, int j, bool flipped) const {
    const Value<T> x = stored(flipped ? j : i, flipped ? i : j);
    if (i == j && triangle != Triangle::both) return real_part(x);
    return flipped ? conjugate(x) : x;
  }
};

/// The exponent that brings x into [1, 2), or 0 where there is none.
template <class R>
SHOAL_PORTABLE int leading_exponent(R x) {
  return x > 0 && is_finite(x) ? std::ilogb(x) : 0;
}

struct Screening {
  std::int32_t info;  ///< good, not_finite or not_hermitian
  bool exact;         ///< the stored matrix is the Hermitian one, element for element
  double largest;     ///< of the real and imaginary parts

  [[nodiscard]] SHOAL_PORTABLE int exponent() const { return leading_exponent(largest); }
};

/// Calls visit(readings) at least once in the group for each element of the lower triangle, in rows top..n.
/// Neighbouring members take a patch of the matrix, so that both triangles are read in whole sectors, and each reads
/// several pairs `at_once`.
template <int at_once, class Group, Scalar T, class Visit>
SHOAL_PORTABLE void for_each_pair(const Group& group, const HermitianRef<T>& a, int n, Visit visit, int top = 0) {
  const int height = group.size < 8 ? group.size : 8;
  if constexpr (at_once > 1) {
    if (n <= 2 * height) return for_each_pair<1>(group, a, n, visit, top);
  }
  for (int j = group.rank / height; j < n; j += group.size / height) {
    for (int i = std::max(j / height * height, top) + group.rank % height; i < n; i += at_once * height) {
      std::array<typename HermitianRef<T>::Readings, at_once> pairs{};
      for (int k = 0; k < at_once; ++k) pairs[k] = a.readings(i + k * height < n ? i + k * height : i, j);
      for (int k = 0; k < at_once; ++k) visit(pairs[k]);
    }
  }
}

template <class V>
SHOAL_PORTABLE Real<V> largest_part(V x) {
  if constexpr (is_complex<V>) {
    return max_or_nan(std::fabs(x.re), std::fabs(x.im));
  } else {
    return std::fabs(x);
  }
}

/// The largest real or imaginary parts of A and of A - A^H. Only the first keeps NaN.
template <class R>
struct Extremes {
  R largest = 0;
  R defect = 0;

  template <class Group>
  [[nodiscard]] SHOAL_PORTABLE Extremes of_all(const Group& group) const {
    return {static_cast<R>(group.max(largest)), static_cast<R>(group.max(defect))};
  }
};

/// Of this member's share of rows top..n and their mirror image.
template <int at_once, class Group, Scalar T>
SHOAL_PORTABLE Extremes<Real<T>> find_extremes(const Group& group, const HermitianRef<T>& a, int n, int top = 0) {
  Extremes<Real<T>> own;
  const auto visit = [&](typename HermitianRef<T>::Readings x) {
    own.largest = max_or_nan(own.largest, max_or_nan(largest_part(x.direct), largest_part(x.mirrored)));
    own.defect = std::fmax(own.defect, largest_part(x.direct - x.mirrored));
  };
  // The usual case has a loop of its own, in which nothing depends on the triangle.
  if (at_once > 1 && a.triangle == Triangle::both) {
    for_each_pair<at_once>(group, HermitianRef<T>{a.stored, Triangle::both}, n, visit, top);
  } else {
    for_each_pair<at_once>(group, a, n, visit, top);
  }
  return own;
}

/// Finds what is not finite, and max|A - A^H| > sqrt(v) max|A|, from each member's extremes.
template <class Group, Scalar T>
SHOAL_PORTABLE Screening screen(const Group& group, const HermitianRef<T>& a, int n, Extremes<Real<T>> own) {
  using R = Real<T>;
  using Readings = typename HermitianRef<T>::Readings;
  const auto [largest, defect] = own.of_all(group);
  const PowerOfTwo<R> to_unit(-leading_exponent(largest));
  R size_squared = squared_modulus(to_unit(largest));
  R defect_squared = squared_modulus(to_unit(defect));
  constexpr auto v = static_cast<R>(unit_roundoff<T>);
  if constexpr (is_complex<T>) {
    if (2 * defect_squared > v * size_squared) {  // too close to tell from the parts
      for_each_pair<1>(group, a, n, [&](Readings x) {
        size_squared = std::fmax(size_squared, squared_modulus(to_unit(x.direct)));
        size_squared = std::fmax(size_squared, squared_modulus(to_unit(x.mirrored)));
        defect_squared = std::fmax(defect_squared, squared_modulus(to_unit(x.direct - x.mirrored)));
      });
    }
    size_squared = group.max(size_squared);
    defect_squared = group.max(defect_squared);
  }
  if (!is_finite(largest)) return {info::not_finite, false, 0};
  if (defect_squared > v * size_squared) return {info::not_hermitian, false, 0};
  return {info::good, defect == 0 && a.triangle == Triangle::both, largest};
}

template <int at_once = 1, class Group, Scalar T>
SHOAL_PORTABLE Screening screen(const Group& group, const HermitianRef<T>& a, int n) {
  return screen(group, a, n, find_extremes<at_once>(group, a, n));
}

/// Writes the Hermitian matrix times 2^-exponent, packed in column order.
template <Scalar Work, class Group, Scalar T>
SHOAL_PORTABLE void copy_scaled(const Group& group, const HermitianRef<T>& a, int n, int exponent, Work* to) {
  const PowerOfTwo<double> to_unit(-exponent);
  const int height = group.size < 32 ? group.size : 32;
  for (int j = group.rank / height; j < n; j += group.size / height) {
    for (int i = group.rank % height; i < n; i += height) {
      store(to + i + Index{j} * n, static_cast<Value<Work>>(to_unit(a.template at<Value<Wide<T>>>(i, j))));
    }
  }
}

}  // namespace shoal
