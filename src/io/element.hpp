// The types of the numbers in memory and in results.
#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "shoal/types.hpp"

namespace shoal::io {

/// Complex numbers are two adjacent parts; complex32 is complex half. The integers appear in results only.
enum class ElementType { float16, float32, float64, complex32, complex64, complex128, int32, int64 };

Index size_of(ElementType type);
std::string_view name_of(ElementType type);
bool is_complex_type(ElementType type);

/// The type of one part of a number, and the complex type with such parts.
ElementType real_type(ElementType type);
ElementType complex_type(ElementType type);

/// As NumPy's result_type.
ElementType promote(ElementType a, ElementType b);

/// Converts `count` floating-point numbers, in place if `to` is `from` and the new type is no smaller. Complex never
/// becomes real, and only half becomes half.
void convert(const std::byte* from, ElementType from_type, Index count, std::byte* to, ElementType to_type);

template <class T>
constexpr ElementType element_type_of() {
  if constexpr (std::is_integral_v<T>) return sizeof(T) == 4 ? ElementType::int32 : ElementType::int64;
  if constexpr (is_complex<T>) return sizeof(T) == 8 ? ElementType::complex64 : ElementType::complex128;
  return sizeof(T) == 4 ? ElementType::float32 : ElementType::float64;
}

/// Returns visit(T{}) for the library's scalar type T that holds `type`: half is widened to float.
template <class Visit>
auto with_scalar(ElementType type, Visit visit) {
  const bool wide = real_type(type) == ElementType::float64;
  if (is_complex_type(type)) return wide ? visit(std::complex<double>{}) : visit(std::complex<float>{});
  return wide ? visit(double{}) : visit(float{});
}

}  // namespace shoal::io
