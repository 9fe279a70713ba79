// Copies between layouts and precisions, scaled by powers of two so that the narrower type holds them.
#pragma once

#include <cstdint>

#include "core/workspace.hpp"

namespace shoal {

/// A result below this has lost too many digits to underflow.
template <Scalar T>
inline constexpr double least_accurate = std::numeric_limits<Real<T>>::min() / 16;

/// What one power of two applies to.
enum class Grain { matrix, column, upper_triangle };

/// An exponent for each element of a batch; 0 unless it comes from a Scaled.
struct Shift {
  const int* exponents = nullptr;
  Index matrix_step = 0;
  Grain grain = Grain::matrix;
  int sign = 1;

  [[nodiscard]] constexpr int operator()(Index b, Index i = 0, Index j = 0) const {
    if (exponents == nullptr || (grain == Grain::upper_triangle && i > j)) return 0;
    return sign * exponents[b * matrix_step + (grain == Grain::column ? j : 0)];
  }
  [[nodiscard]] constexpr Shift operator-() const { return {exponents, matrix_step, grain, -sign}; }
  [[nodiscard]] constexpr Shift whole_matrix() const { return {exponents, matrix_step, Grain::matrix, sign}; }
  [[nodiscard]] constexpr Shift upper_triangle() const { return {exponents, matrix_step, Grain::upper_triangle, sign}; }
};

/// A copy whose 1-norms are near 1: the original is view 2^shift.
template <Scalar T>
struct Scaled : Matrices<T> {
  Buffer<int> exponents;
  Shift shift;
};

/// to = from 2^(first + second), rounded once. `from` may be shared, and the two may differ in order.
template <Scalar From, Scalar To>
void convert(Engine& engine, MatrixBatch<const From> from, MatrixBatch<To> to, Shift first = {}, Shift second = {});

/// The same for a result. A good matrix becomes info::failed_check if an element overflows or a column underflows.
template <Scalar From, Scalar To>
void convert_result(Engine& engine, MatrixBatch<const From> from, MatrixBatch<To> to, std::int32_t* info, Shift first,
                    Shift second = {});

/// Writes the exponent of the 1-norm of each matrix, column or upper triangle.
template <Scalar T>
void norm_exponents(Engine& engine, MatrixBatch<const T> a, Grain grain, int* exponents);

template <Scalar To, Scalar From>
Matrices<To> copy_of(Engine& engine, MatrixBatch<const From> from) {
  Matrices<To> copy = allocate_like<To>(engine, from);
  convert(engine, from, copy.view);
  return copy;
}

template <Scalar To, Scalar From>
Scaled<To> scaled_copy(Engine& engine, MatrixBatch<const From> from, Grain grain, Order order) {
  const Index per_matrix = grain == Grain::column ? from.cols : 1;
  Scaled<To> copy{allocate_matrices<To>(engine, from.rows, from.cols, from.count, order),
                  engine.allocate<int>(from.count * per_matrix)};
  copy.shift = {copy.exponents.get(), from.count == 1 ? 0 : per_matrix, grain};
  norm_exponents(engine, from, grain, copy.exponents.get());
  convert(engine, from, copy.view, -copy.shift);
  return copy;
}

template <Scalar To, Scalar From>
Scaled<To> scaled_copy(Engine& engine, MatrixBatch<const From> from, Grain grain = Grain::matrix) {
  return scaled_copy<To>(engine, from, grain, from.order);
}

/// `from` in double: the view itself, without memory of its own, when it already is.
template <Scalar T>
Matrices<const Wide<T>> in_double(Engine& engine, MatrixBatch<const T> from) {
  if constexpr (std::is_same_v<T, Wide<T>>) {
    return {nullptr, from};
  } else {
    Matrices<Wide<T>> copy = copy_of<Wide<T>>(engine, from);
    return {std::move(copy.memory), copy.view};
  }
}

/// Whether writing `output` may change `input`. Arrays of pointers cannot be read here, so with them it may.
template <Scalar T>
bool may_overwrite(MatrixBatch<T> output, MatrixBatch<const T> input) {
  return input.pointers != nullptr || output.pointers != nullptr || input.matrix(0) == output.matrix(0);
}

/// `input` as it is now, for use after `output` has been written: a copy if need be, else the view itself.
template <Scalar T>
Matrices<const T> preserved(Engine& engine, MatrixBatch<const T> input, MatrixBatch<T> output) {
  if (!may_overwrite(output, input)) return {nullptr, input};
  Matrices<T> copy = copy_of<T>(engine, input);
  return {std::move(copy.memory), copy.view};
}

}  // namespace shoal
