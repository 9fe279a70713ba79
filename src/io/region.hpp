// A part of a batch, as it is stored.
#pragma once

#include "io/dataset.hpp"

namespace shoal::io {

struct Range {
  Index first = 0;
  Index count = 0;

  [[nodiscard]] Index end() const { return first + count; }
};

/// Each stored matrix is a run of lines: its rows, or its columns in column order. A vector is one line.
struct Region {
  Range matrices;
  Range lines;
  Range positions;  ///< within each line

  [[nodiscard]] Index elements() const { return matrices.count * lines.count * positions.count; }
};

inline Region whole_matrices(const Dataset& dataset, Range matrices) {
  return {matrices, {0, dataset.item_axes == 1 ? 1 : dataset.shape.end()[-2]}, {0, dataset.shape.back()}};
}

}  // namespace shoal::io
