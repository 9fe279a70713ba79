// Operands and reports in a context's memory. All that a test does not set is poisoned, so reading it spoils the
// result, and writing around the data, or leaving a result unwritten, fails the test.
#pragma once

#include <ostream>
#include <vector>

#include "shoal/context.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"
#include "support/matrix.hpp"

namespace shoal::test {

struct Layout {
  Order order = Order::column;
  Index padding = 0;  ///< of the leading dimension
  Index gap = 0;      ///< between matrices
  Index offset = 0;
  bool indirect = false;  ///< through pointers, last matrix first
};

std::ostream& operator<<(std::ostream& out, const Layout& layout);

/// Packed in both orders, then padded, misaligned and indirect ones.
const std::vector<Layout>& layouts();

/// T is a scalar or std::int32_t.
template <class T>
class Batch {
 public:
  /// A result: `count` poisoned matrices.
  Batch(Context& context, Index rows, Index cols, Index count, Layout layout = {});

  /// An input. With a `count`, the matrices repeat until there are so many.
  Batch(Context& context, const std::vector<Matrix>& matrices, Layout layout = {}, Index count = 0);

  [[nodiscard]] MatrixBatch<T> view() const { return view_; }

  /// A direct batch of single columns as vectors, or of single elements as an array.
  [[nodiscard]] VectorBatch<T> vectors() const { return {data(), view_.rows, view_.count, view_.stride}; }
  [[nodiscard]] T* data() const { return view_.data + view_.offset; }

  /// Expects that every element has been written, and nothing around them.
  [[nodiscard]] std::vector<Matrix> read() const;

  /// Expects that no byte has changed.
  void expect_intact() const;

 private:
  void lay_out(Index rows, Index cols, Index count, Layout layout);
  void upload(const std::vector<Matrix>& matrices);
  [[nodiscard]] std::vector<T> download() const;
  [[nodiscard]] Index position(Index b, Index i, Index j) const;

  Context* context_;
  MatrixBatch<T> view_;
  std::vector<T> initial_;
  Buffer<T> memory_;
  Buffer<T*> pointers_;
};

Matrix as_column(const Pivots& pivots);
Pivots as_pivots(const Matrix& column);

/// One matrix's part of a report; NaN for what was not asked.
struct Outcome {
  std::int32_t info;
  Number sign;
  double logabsdet;
  double rcond;
  double residual;
  double orthogonality;
};

/// The members of a report besides `info`.
struct Asked {
  bool determinant = false;
  bool rcond = false;
  bool residual = false;
  bool orthogonality = false;
};

template <Scalar T>
class Reports {
 public:
  Reports(Context& context, Index count, Asked asked = {});

  [[nodiscard]] Report<T> view() const;

  /// Expects that all that was asked has been written.
  [[nodiscard]] std::vector<Outcome> read() const;

 private:
  Batch<std::int32_t> info_;
  Batch<Wide<T>> sign_;
  Batch<double> logabsdet_;
  Batch<double> rcond_;
  Batch<double> residual_;
  Batch<double> orthogonality_;
};

std::vector<std::int32_t> info_of(const std::vector<Outcome>& outcomes);

}  // namespace shoal::test
