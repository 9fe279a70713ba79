// The steps of the elimination by halves. They work on row-major matrices, where a row interchange is a few long
// copies.
#pragma once

#include "cuda/lu/elimination.hpp"

namespace shoal::cuda {

template <Scalar T>
inline constexpr int tall_panel_width = sizeof(T) > 8 ? 16 : 32;

/// Packed matrices being eliminated, and tables of n entries for each.
template <Scalar T>
struct Tableau {
  MatrixBatch<T> a;
  T* signed_pivots;
  std::int32_t* pivot_rows;  ///< the row that gave each pivot
  std::int32_t* positions;   ///< where each row belongs
  VectorBatch<std::int32_t> pivots;
};

/// The most rows that a panel can have on this GPU.
Index tallest_panel(const Engine& engine);

/// Eliminates up to tall_panel_width columns. LU then interchanges the rows of the whole matrix; Gauss-Jordan never
/// does.
template <Method method, Scalar T>
void eliminate_tall_panel(Engine& engine, const Tableau<T>& tableau, Index first, Index columns);

/// Moves the rows of pivots first .. first + taken.rows - 1, from column `col` on, into `taken`, and leaves zeros.
template <Scalar T>
void take_pivot_rows(Engine& engine, const Tableau<T>& tableau, Index first, Index col, MatrixBatch<T> taken);

}  // namespace shoal::cuda
