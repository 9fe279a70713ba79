// Which bytes a strided view covers.
#pragma once

#include "shoal/types.hpp"

namespace shoal {

/// `count` matrices, `stride` apart, of `lines` lines, `ld` apart, of `length` each; all in bytes from `start`.
struct Footprint {
  Index start;
  Index length;
  Index lines;
  Index ld;
  Index count;
  Index stride;

  [[nodiscard]] Index matrix_span() const { return (lines - 1) * ld + length; }
  [[nodiscard]] Index span() const { return (count - 1) * stride + matrix_span(); }
};

/// Whether the matrices follow one another, or lie side by side within the leading dimension.
bool matrices_apart(const Footprint& view);

/// Whether two views are sure to share no byte: they lie apart, or interleave as blocks of the same matrices do.
bool views_apart(Footprint a, Footprint b);

}  // namespace shoal
