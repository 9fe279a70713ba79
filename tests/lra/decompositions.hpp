// Matrices to decompose, and a decomposition on the host with the checks that every one must pass.
#pragma once

#include <array>

#include "shoal/lra.hpp"
#include "support/batch.hpp"
#include "support/zoo.hpp"

namespace shoal::test {

inline constexpr std::array both_methods{LraMethod::fast, LraMethod::exact};

/// A sum of `terms` random outer products, which fall tenfold every `per_digit`.
Matrix decaying(Index rows, Index cols, Kind kind, Index terms = 64, double per_digit = 4);

Matrix rows_of(const Matrix& a, Index first, Index count);

/// A packed matrix in the context's memory.
template <Scalar T>
Matrix to_host(Context& context, MatrixBatch<const T> matrix) {
  std::vector<T> values(matrix.rows * matrix.cols);
  context.copy(matrix.data, std::ssize(values), values.data());
  context.synchronize();
  return {matrix.rows, matrix.cols,
          [&](Index i, Index j) { return Number(values[i * matrix.row_step() + j * matrix.col_step()]); }};
}

struct Found {
  std::vector<Index> indices;
  Matrix x;
  std::vector<double> decay;
  double error = 0;
  std::int32_t info = 0;

  [[nodiscard]] Index rank() const { return std::ssize(indices); }
};

template <Scalar T>
Found to_host(Context& context, const LraResult<T>& result) {
  return {result.indices, to_host<T>(context, result.x), result.decay, result.error, result.info};
}

/// Also expects that the input is left alone.
template <Scalar T>
Found decompose(Context& context, const Matrix& a, const LraOptions& options, Layout layout = {},
                Communicator& ranks = single_process()) {
  const Batch<T> panel(context, {a}, layout);
  Found found = to_host(context, lra(context, panel.view(), options, ranks));
  panel.expect_intact();
  return found;
}

/// The chosen columns, or rows.
Matrix skeleton_of(const Matrix& a, const std::vector<Index>& indices, Select select);

/// Expects distinct indices at which X is the identity, and returns the relative error.
double true_error(const Matrix& a, const Found& found, Select select = Select::columns);

/// The tolerance is met, the reported error is about the true one, and the rank is near that of pivoted QR.
void expect_good(const Matrix& a, const Found& found, double tolerance, Select select = Select::columns);

}  // namespace shoal::test
