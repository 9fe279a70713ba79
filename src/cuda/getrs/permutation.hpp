// Row interchanges for matrices that no single kernel solves.
#pragma once

#include "cuda/getrs/triangular.hpp"

namespace shoal::cuda {

/// Fills `table`, n entries for each of `count` matrices, with the row to fetch for each row that is stored: of B for
/// interchanges before the sweeps, of the solution for those after. `troubles` may be null.
void tabulate(Engine& engine, VectorBatch<const std::int32_t> pivots, Index count, Interchange when,
              std::int32_t* table, std::int32_t* troubles);

template <Scalar T>
struct Gather {
  MatrixBatch<const T> from;
  MatrixBatch<T> to;
  const std::int32_t* table;  ///< to(i, :) = from(table[i], :), or from(i, :) without it
  bool conjugate;
  std::int32_t* troubles;
  std::int32_t trouble;  ///< raised for a non-finite element
};

template <Scalar T>
void gather_rows(Engine& engine, const Gather<T>& task);

}  // namespace shoal::cuda
