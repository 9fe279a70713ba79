// Householder reduction and the implicit QL algorithm in plain loops, for orders at which LAPACK spends most of its
// time on calls.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/tridiagonal.hpp"
#include "cpu/pack.hpp"

namespace shoal::cpu {

// Above these orders LAPACK is faster.
inline constexpr int largest_small_eigh = 88;
inline constexpr int largest_small_eigvalsh = 56;

/// V is double or Complex<double>.
template <class V>
class SmallEigh {
 public:
  /// `matrix` is Hermitian, packed in column order, and scaled to a largest element near 1.
  SmallEigh(int n, V* matrix, double* values) : n_(n), matrix_(matrix), values_(values) {}

  /// Says whether it converged. The vectors replace the matrix, and `order` lists the values so that they ascend.
  SHOAL_VECTORISED bool solve(bool vectors, int* order) {
    for (int k = 0; k + 1 < n_; ++k) reduce_column(k);
    for (int k = 0; k < n_; ++k) band_[k].diagonal = real_part(column(k)[k]);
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
    for (int k = 0; k < n_; ++k) {
      values_[k] = band_[k].diagonal;
      if (std::isnan(values_[k])) return false;
    }
    std::iota(order, order + n_, 0);
    std::sort(order, order + n_, [this](int i, int j) { return values_[i] < values_[j]; });
    return true;
  }

 private:
  struct Math {
    template <class X>
    static X reciprocal(X x) {
      if constexpr (is_complex<X>) {
        return conjugate(x) / squared_modulus(x);
      } else {
        return 1 / x;
      }
    }

    /// A square that has lost digits would spoil a rotation, so it ends the attempt. The root and the quotient overlap.
    static double reciprocal_root(double x) {
      return x >= least_square<double> ? std::sqrt(x) * (1 / x) : not_a_number<double>();
    }
  };

  [[nodiscard]] V* column(int j) const { return matrix_ + Index{j} * n_; }

  [[nodiscard]] V dot(const V* x, const V* y, int first) const {
    double re = 0;
    double im = 0;
#pragma omp simd reduction(+ : re, im)
    for (int i = first; i < n_; ++i) {
      re += real_part(conjugate(x[i]) * y[i]);
      im += imag_part(conjugate(x[i]) * y[i]);
    }
    return from_parts<V>(re, im);
  }

  /// A = H^H A H for the H = I - tau v v^H that leaves one real number below the diagonal. v takes the column's place.
  void reduce_column(int k) {
    V* const v = column(k);
    const int first = k + 1;
    const Reflector<V, Math> h(v[first], real_part(dot(v, v, first)));
    band_[k].off = h.beta;
    tau_[k] = h.tau;
    for (int i = first + 1; i < n_; ++i) v[i] *= h.scale;
    v[first] = 1;

    V* const w = scratch_.data();
    std::fill(w + first, w + n_, V(0));
    for (int j = first; j < n_; ++j) {
      const V factor = v[j];
      for (int i = first; i < n_; ++i) w[i] += column(j)[i] * factor;
    }
    const double product = real_part(dot(v, w, first));
    for (int i = first; i < n_; ++i) w[i] = update_vector(h.tau, v[i], w[i], product);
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
    const double off = band_[i].off;
    const double beside = std::fabs(band_[i].diagonal) + std::fabs(band_[i + 1].diagonal);
    return std::fabs(off) > unit_roundoff<double> * beside && off * off >= least_square<double>;
  }

  /// The rotations are also applied to so many rows of the vectors.
  void sweep(int top, int bottom, int rows) {
    QlSweep<double, Math> ql(&band_[top], band_[bottom].diagonal);
    for (int i = bottom - 1; i >= top; --i) {
      band_[i + 1] = ql.step(band_[i]);
      rotate(column(i), column(i + 1), rows, ql.cosine, ql.sine);
    }
    band_[top] = ql.top();
    band_[bottom].off = 0;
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
  double* values_;
  std::array<BandRow<double>, largest_small_eigh> band_;
  std::array<V, largest_small_eigh> tau_;
  std::array<V, largest_small_eigh> scratch_;
};

}  // namespace shoal::cpu
