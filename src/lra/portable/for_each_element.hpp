// A loop over the elements of a matrix, on either back end.
#pragma once

#include <algorithm>

#include "portable/team.hpp"

namespace shoal::lowrank {

template <class Work>
struct ColumnPieces {
  static constexpr Index height = 1024;
  Index rows;
  Index cols;
  Work work;

  // Neighbouring teams take neighbouring columns, so that a transposed operand is found in the cache.
  SHOAL_PORTABLE void operator()(Team team, Index item) const {
    const Index first = item / cols * height;
    const Index end = first + height < rows ? first + height : rows;
    const Index j = item % cols;
    for (Index i = first + team.rank; i < end; i += team.size) work(i, j);
  }
};

/// Calls work(i, j) for every element, with consecutive threads on consecutive rows.
template <class Work>
void for_each_element(Engine& engine, Index rows, Index cols, Work work, int elements_per_thread = 4) {
  constexpr Index height = ColumnPieces<Work>::height;
  if (rows == 0 || cols == 0) return;
  for_each_team(engine, ceil_div(rows, height) * cols, std::min(rows, height) * 8 / elements_per_thread,
                ColumnPieces<Work>{rows, cols, work});
}

}  // namespace shoal::lowrank
