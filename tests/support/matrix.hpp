// The tests' own arithmetic: matrices on the host, in complex double whatever type they stand for.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "shoal/types.hpp"

namespace shoal::test {

using Number = std::complex<double>;
using Pivots = std::vector<std::int32_t>;

/// A scalar type as a value, so that most test code is compiled once for all four.
struct Kind {
  bool complex;
  bool single;

  [[nodiscard]] double roundoff() const { return single ? 0x1p-24 : 0x1p-53; }
  [[nodiscard]] int max_exponent() const { return single ? 128 : 1024; }

  /// The type in which arithmetic of this precision is done.
  [[nodiscard]] Kind in(Precision precision) const {
    return {complex, precision == Precision::data ? single : precision == Precision::float32};
  }
};

template <Scalar T>
inline constexpr Kind kind_of{is_complex<T>, std::is_same_v<Real<T>, float>};

/// z as a T, which may be real or an integer.
template <class T>
T stored(Number z) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(z);
  } else {
    return static_cast<T>(z.real());
  }
}

struct Matrix {
  Index rows = 0;
  Index cols = 0;
  std::vector<Number> values;  ///< in column order

  Matrix() = default;
  Matrix(Index rows, Index cols, Number value = 0) : rows(rows), cols(cols), values(rows * cols, value) {}
  Matrix(Index rows, Index cols, const std::function<Number(Index, Index)>& element);

  Number& operator()(Index i, Index j) { return values[i + j * rows]; }
  Number operator()(Index i, Index j) const { return values[i + j * rows]; }
  bool operator==(const Matrix&) const = default;
};

Matrix identity(Index n);

/// Sylvester's, for a power of two.
Matrix hadamard(Index n);
Matrix from_rows(const std::vector<std::vector<Number>>& rows);

/// The nearest matrix that this type holds.
Matrix rounded(Matrix a, Kind kind);

/// a 2^exponent.
Matrix scaled(Matrix a, int exponent);

/// The exponent of the largest element; 0 for a zero matrix.
int largest_exponent(const Matrix& a);

Matrix with_op(const Matrix& a, Op op);
Matrix column(const Matrix& a, Index j);
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix operator*(Number factor, Matrix a);
Matrix operator+(Matrix a, const Matrix& b);
Matrix operator-(const Matrix& a, const Matrix& b);

/// NaN if an element is.
double norm1(const Matrix& a);
double frobenius(const Matrix& a);
bool all_finite(const Matrix& a);
bool all_nan(const Matrix& a);

/// x / y, with 0 / 0 = 0.
double ratio(double x, double y);

}  // namespace shoal::test
