// Householder reduction and the implicit QL algorithm in plain loops, for orders at which LAPACK spends most of its
// time on calls.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/scalar.hpp"
#include "cpu/pack.hpp"

namespace shoal::cpu {

inline constexpr int largest_small_eigh = 48;

/// V is double or Complex<double>.
template <class V>
class SmallEigh {
 public:
  /// `matrix` is Hermitian, packed in column order, and scaled to a largest element near 1.
  SmallEigh(int n, V* matrix, double* values) : n_(n), matrix_(matrix), diagonal_(values) {}

  /// Says whether it converged. The vectors replace the matrix, and `order` lists the values so that they ascend.
  SHOAL_VECTORISED bool solve(bool vectors, int* order) {
    for (int k = 0; k + 1 < n_; ++k) reduce_column(k);
    for (int k = 0; k < n_; ++k) diagonal_[k] = real_part(column(k)[k]);
    if (vectors) form_basis();
    constexpr int sweeps_per_value = 30;
    for (int top = 0, sweeps = 0; top < n_;) {
      int bottom = top;
      while (bottom + 1 < n_ && is_coupled(bottom)) ++bottom;
      if (bottom == top) {
        ++top;
      } else if (++sweeps > sweeps_per_value * n_) {
        return false;
      } else {
        sweep(top, bottom, vectors ? n_ : 0);
      }
    }
    std::iota(order, order + n_, 0);
    std::sort(order, order + n_, [this](int i, int j) { return diagonal_[i] < diagonal_[j]; });
    return true;
  }

 private:
  static constexpr double least_square = 0x1p-960;  ///< with all its digits

  [[nodiscard]] V* column(int j) const { return matrix_ + Index{j} * n_; }

  [[nodiscard]] V dot(const V* x, const V* y, int first) const {
    V sum = 0;
    for (int i = first; i < n_; ++i) sum += conjugate(x[i]) * y[i];
    return sum;
  }

  /// A = H^H A H for the H = I - tau v v^H that leaves one real number below the diagonal. v takes the column's place.
  void reduce_column(int k) {
    V* const v = column(k);
    const int first = k + 1;
    const double squared_norm = real_part(dot(v, v, first));
    if (squared_norm < least_square) return;
    off_[k] = std::copysign(std::sqrt(squared_norm), -real_part(v[first]));
    const V tau = tau_[k] = V(1) - v[first] / off_[k];
    const V scale = conjugate(tau) * (-1 / (off_[k] * squared_modulus(tau)));
    for (int i = first + 1; i < n_; ++i) v[i] *= scale;
    v[first] = 1;

    V* const w = scratch_.data();
    std::fill(w + first, w + n_, V(0));
    for (int j = first; j < n_; ++j) {
      const V factor = tau * v[j];
      for (int i = first; i < n_; ++i) w[i] += column(j)[i] * factor;
    }
    const double shift = real_part(tau * dot(w, v, first)) / 2;
    for (int i = first; i < n_; ++i) w[i] -= v[i] * shift;
    for (int j = first; j < n_; ++j) {
      const V of_v = conjugate(w[j]);
      const V of_w = conjugate(v[j]);
      for (int i = first; i < n_; ++i) column(j)[i] -= v[i] * of_v + w[i] * of_w;
    }
  }

  /// Q = H_0 H_1 ..., from the last factor to the first.
  void form_basis() {
    for (int first = n_ - 1; first >= 0; --first) {
      std::fill_n(column(first), n_, V(0));
      column(first)[first] = 1;
      for (int j = first; j < n_ && first > 0; ++j) {
        const V* const v = column(first - 1);
        const V factor = tau_[first - 1] * dot(v, column(j), first);
        for (int i = first; i < n_; ++i) column(j)[i] -= v[i] * factor;
      }
    }
  }

  [[nodiscard]] bool is_coupled(int i) const {
    const double beside = std::fabs(diagonal_[i]) + std::fabs(diagonal_[i + 1]);
    return std::fabs(off_[i]) > unit_roundoff<double> * beside && off_[i] * off_[i] >= least_square;
  }

  /// One QL step with Wilkinson's shift, applied also to so many rows of the vectors.
  void sweep(int top, int bottom, int rows) {
    const double half_gap = (diagonal_[top + 1] - diagonal_[top]) / 2;
    const double coupling = off_[top] * off_[top];
    const double radius = std::copysign(std::sqrt(half_gap * half_gap + coupling), half_gap);
    double g = diagonal_[bottom] - (diagonal_[top] - coupling / (half_gap + radius));
    double sine = 1;
    double cosine = 1;
    double moved = 0;
    for (int i = bottom - 1; i >= top; --i) {
      const double bulge = sine * off_[i];
      const double rest = cosine * off_[i];
      const double squared = bulge * bulge + g * g;
      const double length = squared >= least_square ? std::sqrt(squared) : 0;
      sine = length > 0 ? bulge / length : 0;
      cosine = length > 0 ? g / length : 1;
      off_[i + 1] = length;
      const double shifted = diagonal_[i + 1] - moved;
      const double r = (diagonal_[i] - shifted) * sine + 2 * rest * cosine;
      moved = sine * r;
      diagonal_[i + 1] = shifted + moved;
      g = cosine * r - rest;
      rotate(column(i), column(i + 1), rows, cosine, sine);
    }
    diagonal_[top] -= moved;
    off_[top] = g;
    off_[bottom] = 0;
  }

  static void rotate(V* left, V* right, int rows, double cosine, double sine) {
    for (int i = 0; i < rows; ++i) {
      const V held = left[i];
      left[i] = held * cosine - right[i] * sine;
      right[i] = right[i] * cosine + held * sine;
    }
  }

  int n_;
  V* matrix_;
  double* diagonal_;
  std::array<double, largest_small_eigh> off_{};
  std::array<V, largest_small_eigh> tau_{};
  std::array<V, largest_small_eigh> scratch_{};
};

}  // namespace shoal::cpu
