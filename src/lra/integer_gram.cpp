#include "lra/integer_gram.hpp"

#include <cmath>
#include <limits>

#include "lra/backend.hpp"
#include "lra/elements.hpp"
#include "lra/instantiate.hpp"

namespace shoal::lowrank {
namespace {

constexpr Index width_unit = 16;

/// The power of two that takes a bound to at most 2^bits. The squares of a column under 2^-900 underflow anyway.
double multiplier_for(double bound, int bits) {
  constexpr int least_exponent = -900;
  return std::ldexp(1, bits - 1 - std::max(std::ilogb(bound), least_exponent));
}

std::vector<double> multipliers_for(std::span<const double> bounds, int bits) {
  std::vector<double> multipliers;
  multipliers.reserve(bounds.size());
  for (const double bound : bounds) multipliers.push_back(multiplier_for(bound, bits));
  return multipliers;
}

double largest_multiplied(std::span<const double> norms, std::span<const double> bounds, int bits) {
  double largest = norms.empty() ? std::numeric_limits<double>::infinity() : 0;
  for (std::size_t j = 0; j < norms.size(); ++j)
    largest = std::max(largest, norms[j] * multiplier_for(bounds[j], bits));
  return largest;
}

/// A narrow Gram matrix has too few tiles to occupy a GPU, so its long sums are cut up. Only the products of residues
/// then still form one strided batch.
Index segments_for(const Slicing& slicing, Index rows, Index width) {
  constexpr Index least_depth = 16384;
  return slicing.residues && width <= 1024 ? std::clamp<Index>(rows / least_depth, 1, most_segments) : 1;
}

}  // namespace

template <class V>
IntegerGram<V>::IntegerGram(const Site& site, std::span<const double> bounds, int bits, Int8Scheme scheme,
                            std::span<const double> norms)
    : site_(site),
      columns_(std::ssize(bounds)),
      bits_(bits),
      scheme_(scheme),
      largest_norm_(largest_multiplied(norms, bounds, bits)),
      multipliers_(site.upload(multipliers_for(bounds, bits))) {
  words_ = zeros<std::int64_t>(site.engine(), words().size());
}

template <class V>
Index IntegerGram<V>::padded_width() const {
  return round_up(words().order, width_unit);
}

template <class V>
Index IntegerGram<V>::workspace_per_row() const {
  return choose_slicing(scheme_, bits_, most_depth, largest_norm_).planes * padded_width();
}

template <class V>
void IntegerGram<V>::add(View<const V> rows) {
  if (rows.rows == 0 || columns_ == 0) return;
  Engine& engine = site_.engine();
  const Index most = std::min(most_depth, site_.batch_bytes() / workspace_per_row() + 1);
  const Index depth = round_up(ceil_div(rows.rows, ceil_div(rows.rows, round_up(most, depth_unit))), depth_unit);
  const Slicing slicing = choose_slicing(scheme_, bits_, depth, largest_norm_);
  const Index segments = segments_for(slicing, depth, padded_width());
  const auto planes_for = [&](std::int8_t* data, Index count) {
    return Planes{data, round_up(ceil_div(count, segments), depth_unit), padded_width(), segments};
  };
  const Buffer<std::int8_t> bytes = engine.allocate<std::int8_t>(slicing.planes * planes_for(nullptr, depth).stride());
  for (Index first = 0; first < rows.rows; first += depth) {
    const Index count = std::min(depth, rows.rows - first);
    const Planes planes = planes_for(bytes.get(), count);
    quantize(engine, rows.row_range(first, count), multipliers_.get(), std::ldexp(1, bits_), slicing, planes,
             words().violations());
    add_products(slicing, planes);
  }
}

/// There is no int8 product for a triangle, so this goes by block columns down to the diagonal.
template <class V>
void IntegerGram<V>::add_products(const Slicing& slicing, Planes planes) {
  Engine& engine = site_.engine();
  const Index column_sums = slicing.products() * planes.segments * planes.width;
  const Index column_bytes = bytes_of<std::int32_t>(column_sums);
  const Index preferred = planes.width <= 4096 ? 256 : 512;
  const Index block = std::min({preferred, round_up(site_.batch_bytes() / column_bytes + 1, width_unit), planes.width});
  const Buffer<std::int32_t> sums = engine.allocate<std::int32_t>(column_sums * block);
  for (Index first = 0; first < planes.width; first += block) {
    const Index cols = std::min(block, planes.width - first);
    const Index rows = first + cols;
    for (int product = 0; product < slicing.products(); product += slicing.planes) {
      const std::int8_t* right = planes.data + product / slicing.planes * planes.stride() + first * planes.depth;
      const Index step = planes.segment_stride();
      run_on(engine,
             Int8Problem{planes.data, step, right, slicing.residues ? step : 0, sums.get() + product * rows * cols,
                         rows, cols, planes.depth, slicing.planes * planes.segments});
    }
    accumulate(engine, sums.get(), rows, cols, first, planes.segments, slicing, words());
  }
}

#define SHOAL_INTEGER_GRAM(V) class IntegerGram<V>
SHOAL_INSTANTIATE_WORKING(SHOAL_INTEGER_GRAM);

}  // namespace shoal::lowrank
