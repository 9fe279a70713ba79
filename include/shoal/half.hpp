// IEEE binary16 numbers, as storage. They have the layout of CUDA's __half and __half2.
#pragma once

#include <cstdint>

namespace shoal {

struct Half {
  std::uint16_t bits;
};

struct ComplexHalf {
  Half real;
  Half imag;
};

}  // namespace shoal
