// The checks that come before any memory is touched. Each throws an Error that names the operation and the argument.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

#include "shoal/context.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"

namespace shoal {

/// A named view of any element type.
struct Operand {
  const char* name;
  MatrixBatch<const void> view;
  Index element_size;
  Index host_alignment;

  template <class T>
  Operand(const char* name, const MatrixBatch<T>& v)
      : name(name),
        view{v.data,   v.rows,   v.cols,
             v.count,  v.order,  v.ld,
             v.stride, v.offset, reinterpret_cast<const void* const*>(v.pointers)},
        element_size(sizeof(T)),
        host_alignment(alignof(T)) {}

  template <class T>
  Operand(const char* name, const VectorBatch<T>& vectors) : Operand(name, vectors.as_columns()) {}
};

class Arguments {
 public:
  Arguments(const Context& context, const char* operation) : device_(context.device()), operation_(operation) {}

  /// A result of `count` matrices, each with memory of its own.
  void output(const Operand& operand, Index count) const;

  /// An input of `count` matrices, or a shared one.
  void input(const Operand& operand, Index count) const;

  void shape(const Operand& operand, Index rows, Index cols) const;
  void square(const Operand& operand) const { shape(operand, operand.view.rows, operand.view.rows); }

  /// `output` shares no element with any of the others. Arrays of pointers are taken on trust.
  void apart(const Operand& output, std::initializer_list<Operand> others) const;

  /// `output` shares no element with `input`, or is the very same view.
  void apart_or_same(const Operand& output, const Operand& input) const;

  /// An array with one element per matrix.
  template <class T>
  void array(const char* name, const T* data, Index count) const {
    input({name, packed_vectors(data, 1, count)}, count);
  }

  template <Scalar T>
  void report(const Report<T>& arrays, Index count) const {
    array("info", arrays.info, count);
    optional_array("sign", arrays.sign, count);
    optional_array("logabsdet", arrays.logabsdet, count);
    optional_array("rcond", arrays.rcond, count);
    optional_array("residual", arrays.residual, count);
    optional_array("orthogonality", arrays.orthogonality, count);
  }

  template <class T>
  void optional_array(const char* name, const T* data, Index count) const {
    if (data != nullptr) array(name, data, count);
  }

  void option(Op op) const { known("op", op, Op::conjugate_transpose); }
  void option(Precision precision) const { known("precision", precision, Precision::float64); }
  void option(Triangle triangle) const { known("triangle", triangle, Triangle::upper); }

  /// A threshold or a tolerance, if given, is zero or more.
  void limit(const char* name, std::optional<double> value) const;

  /// Pivot i lies in i..n. Only a CPU context can look.
  void pivot_values(VectorBatch<const std::int32_t> pivots) const;

  [[noreturn]] void refuse(Status status, const std::string& reason) const;

 private:
  template <class Enum>
  void known(const char* name, Enum value, Enum last) const {
    if (static_cast<unsigned>(value) > static_cast<unsigned>(last)) refuse_option(name, static_cast<int>(value));
  }
  [[noreturn]] void refuse_option(const char* name, int value) const;
  void sizes(const Operand& operand) const;
  void addresses(const Operand& operand) const;

  Device device_;
  const char* operation_;
};

/// A checked input with each distinct matrix once, so that a shared one has count 1.
template <class T>
constexpr MatrixBatch<T> distinct(const MatrixBatch<T>& input) {
  return input.shared() ? input.slice(0, 1) : input;
}

template <class T>
constexpr VectorBatch<T> distinct(const VectorBatch<T>& input) {
  return input.stride == 0 ? input.slice(0, 1) : input;
}

}  // namespace shoal
