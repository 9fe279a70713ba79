#include "io/element.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <string>

#include "comm/failure.hpp"
#include "shoal/half.hpp"

namespace shoal::io {
namespace {

struct Traits {
  std::string_view name;
  Index size;
  ElementType real;
  ElementType complex;
};

const Traits& traits(ElementType type) {
  using enum ElementType;
  static constexpr std::array<Traits, 8> table{{{"float16", 2, float16, complex32},
                                                {"float32", 4, float32, complex64},
                                                {"float64", 8, float64, complex128},
                                                {"complex32", 4, float16, complex32},
                                                {"complex64", 8, float32, complex64},
                                                {"complex128", 16, float64, complex128},
                                                {"int32", 4, int32, complex128},
                                                {"int64", 8, int64, complex128}}};
  return table.at(static_cast<std::size_t>(type));
}

template <class To, class From>
To part_as(From value) {
  if constexpr (std::is_same_v<From, Half> && !std::is_same_v<To, Half>) {
    const std::uint32_t magnitude = value.bits & 0x7fffU;
    const float size = magnitude >= 0x7c00U ? std::bit_cast<float>(magnitude << 13U | 0x7f800000U)
                                            : std::bit_cast<float>(magnitude << 13U) * 0x1p112F;
    return (value.bits & 0x8000U) != 0 ? -size : size;
  } else {
    return static_cast<To>(value);
  }
}

/// Works from the end, a strip at a time, so that the output may lie on the input.
template <class From, class To>
void convert_parts(const std::byte* from, Index count, std::byte* to, bool add_imaginary) {
  constexpr Index strip = 1024;
  std::array<From, strip> in{};
  std::array<To, 2 * strip> out{};
  const Index step = add_imaginary ? 2 : 1;
  for (Index end = count; end > 0; end -= strip) {
    const Index size = std::min(end, strip);
    std::memcpy(in.data(), from + (end - size) * sizeof(From), size * sizeof(From));
    for (Index i = 0; i < size; ++i) out[i * step] = part_as<To>(in[i]);
    std::memcpy(to + (end - size) * step * sizeof(To), out.data(), size * step * sizeof(To));
  }
}

template <class To>
auto converter_from(ElementType part) {
  if (part == ElementType::float16) return convert_parts<Half, To>;
  return part == ElementType::float32 ? convert_parts<float, To> : convert_parts<double, To>;
}

}  // namespace

Index size_of(ElementType type) { return traits(type).size; }
std::string_view name_of(ElementType type) { return traits(type).name; }
bool is_complex_type(ElementType type) { return traits(type).complex == type; }
ElementType real_type(ElementType type) { return traits(type).real; }
ElementType complex_type(ElementType type) { return traits(type).complex; }

ElementType promote(ElementType a, ElementType b) {
  const ElementType part = std::max(real_type(a), real_type(b));
  return is_complex_type(a) || is_complex_type(b) ? complex_type(part) : part;
}

void convert(const std::byte* from, ElementType from_type, Index count, std::byte* to, ElementType to_type) {
  if (from_type == to_type) {
    if (from != to) std::copy_n(from, count * size_of(to_type), to);
    return;
  }
  const bool to_half = real_type(to_type) == ElementType::float16;
  if ((is_complex_type(from_type) && !is_complex_type(to_type)) || (to_half && from_type != ElementType::float16)) {
    throw Failure(std::string(name_of(from_type)).append(" cannot be read as ").append(name_of(to_type)));
  }
  auto converter = convert_parts<Half, Half>;
  if (real_type(to_type) == ElementType::float32) converter = converter_from<float>(real_type(from_type));
  if (real_type(to_type) == ElementType::float64) converter = converter_from<double>(real_type(from_type));
  converter(from, is_complex_type(from_type) ? 2 * count : count, to,
            is_complex_type(to_type) && !is_complex_type(from_type));
}

}  // namespace shoal::io
