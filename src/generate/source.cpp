#include "generate/source.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "core/samples.hpp"

namespace shoal::generate {
namespace {

/// Stores `count` elements of row i of a matrix, from column j on.
template <class V>
using RowFill = std::function<void(Index matrix, Index i, Index j, Index count, V* to)>;

template <class V, class Element>
RowFill<V> by_element(const Recipe& recipe, Element element) {
  return [batch = recipe.random, element](Index matrix, Index i, Index j, Index count, V* to) {
    const RandomStream stream = batch.fork(matrix);
    for (Index k = 0; k < count; ++k) to[k] = element(stream, i, j + k);
  };
}

/// A point costs more than an element, so those of the columns are kept, up to a bound on memory.
template <class V, class Points>
RowFill<V> by_distance(const Recipe& recipe, Points points) {
  constexpr Index most_kept = Index{1} << 20;
  std::vector<samples::Point> kept(static_cast<std::size_t>(std::min(recipe.cols, most_kept)));
  for (Index j = 0; j < std::ssize(kept); ++j) kept[j] = points.col_point(j);
  return [=, kept = std::move(kept), wavenumber = recipe.wavenumber](Index, Index i, Index j, Index count, V* to) {
    const samples::Point p = points.row_point(i);
    for (Index k = j; k < j + count; ++k) {
      to[k - j] = samples::wave_kernel<V>(p, k < std::ssize(kept) ? kept[k] : points.col_point(k), wavenumber);
    }
  };
}

template <class V>
RowFill<V> make_row_fill(const Recipe& recipe) {
  const Index n = recipe.cols;
  switch (recipe.kind) {
    case Kind::random:
      return by_element<V>(recipe, [n](RandomStream s, Index i, Index j) { return samples::random<V>(s, n, i, j); });
    case Kind::dominant:
      return by_element<V>(recipe, [n](RandomStream s, Index i, Index j) { return samples::dominant<V>(s, n, i, j); });
    case Kind::conditioned:
      return by_element<V>(recipe, [n, condition = recipe.condition](RandomStream s, Index i, Index j) {
        return samples::conditioned<V>(s, n, condition, i, j);
      });
    case Kind::hermitian:
      return by_element<V>(recipe, [n](RandomStream s, Index i, Index j) { return samples::hermitian<V>(s, n, i, j); });
    case Kind::frank:
      return by_element<V>(recipe, [](RandomStream, Index i, Index j) { return samples::frank<V>(i, j); });
    case Kind::clustered:
      return by_element<V>(recipe, [n](RandomStream s, Index i, Index j) { return samples::clustered<V>(s, n, i, j); });
    case Kind::sphere:
      return by_distance<V>(recipe, samples::Sphere{recipe.rows, n});
    case Kind::oscillatory:
      return by_distance<V>(recipe, samples::Patches{recipe.rows, recipe.separation});
  }
  throw Failure("unknown kind of matrix");
}

template <class Part, class V, class Round>
void store_parts(std::span<const V> values, std::byte* bytes, Round round) {
  auto* to = reinterpret_cast<Part*>(bytes);
  for (const V value : values) {
    *to++ = round(real_part(value));
    if constexpr (is_complex<V>) *to++ = round(imag_part(value));
  }
}

template <class V>
void store_as(io::ElementType part, std::span<const V> values, std::byte* to) {
  if (part == io::ElementType::float16) return store_parts<std::uint16_t>(values, to, half_bits);
  if (part == io::ElementType::float32)
    return store_parts<float>(values, to, [](double x) { return static_cast<float>(x); });
  store_parts<double>(values, to, std::identity{});
}

template <class V>
Source source_of(const Recipe& recipe) {
  return [recipe, fill = make_row_fill<V>(recipe), size = io::size_of(recipe.type), part = io::real_type(recipe.type)](
             Index first, Index count, std::byte* to) {
    std::array<V, 512> values;
    for (Index done = 0; done < count;) {
      const Index row = (first + done) / recipe.cols;
      const Index col = (first + done) % recipe.cols;
      const Index length = std::min({count - done, recipe.cols - col, std::ssize(values)});
      fill(row / recipe.rows, row % recipe.rows, col, length, values.data());
      store_as<V>(part, std::span(values).first(length), to + done * size);
      done += length;
    }
  };
}

}  // namespace

Source make_source(const Recipe& recipe) {
  return io::is_complex_type(recipe.type) ? source_of<Complex<double>>(recipe) : source_of<double>(recipe);
}

// Adding 2^(e + 42) rounds |x| to a multiple of 2^(e - 10), and leaves that multiple in the sum's lowest bits.
std::uint16_t half_bits(double x) {
  constexpr std::uint64_t least_exponent = 1023 - 14;  // biased, of a normal half
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t exponent = std::max(bits >> 52 & 0x7ff, least_exponent);
  const auto multiple =
      std::bit_cast<std::uint64_t>(std::fabs(x) + std::bit_cast<double>((exponent + 42) << 52)) & 0xfff;
  return static_cast<std::uint16_t>((bits >> 63 << 15) | (((exponent - least_exponent) << 10) + multiple));
}

}  // namespace shoal::generate
