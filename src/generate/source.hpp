// The elements of a generated batch, in the order and the type of the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

#include "core/random.hpp"
#include "generate/generate.hpp"

namespace shoal::generate {

struct Recipe {
  Kind kind = Kind::random;
  Index rows = 0;
  Index cols = 0;
  io::ElementType type = io::ElementType::float64;
  RandomStream random{0};
  double condition = 1;
  double wavenumber = 1;
  Index separation = 0;
};

/// Stores elements first .. first + count - 1 of the batch, counted in row order. Threads may call it at once.
using Source = std::function<void(Index first, Index count, std::byte* to)>;

Source make_source(const Recipe& recipe);

/// The bits of the nearest IEEE half, with ties to even. |x| must be below 65520.
std::uint16_t half_bits(double x);

}  // namespace shoal::generate
