// This rank's rows of the matrix whose columns are selected, in batches of double or Complex<double>.
#pragma once

#include <functional>
#include <vector>

#include "lra/site.hpp"
#include "shoal/lra.hpp"

namespace shoal::lowrank {

template <LraScalar T>
using Working = Value<Wide<LraValue<T>>>;

template <class V>
class Source {
 public:
  /// Gives rows of A, times a scale. It either converts them into `storage` or leaves that alone.
  using Fetch = std::function<View<const V>(Index first, Index count, double scale, Matrix<V>& storage)>;
  using Visit = std::function<void(Index first, View<const V> batch)>;

  struct Shape {
    Index rows;
    Index cols;
    bool transposed;    ///< the caller's matrix is the transpose of this one
    Index fetch_bytes;  ///< memory that fetching an element takes
  };

  /// Collective.
  Source(const Site& site, Shape shape, Fetch fetch);

  [[nodiscard]] Index rows() const { return shape_.rows; }
  [[nodiscard]] Index cols() const { return shape_.cols; }
  [[nodiscard]] Index first_row() const { return first_row_; }
  [[nodiscard]] Index total_rows() const { return total_rows_; }
  [[nodiscard]] Index tallest_panel() const { return tallest_panel_; }

  /// The power of two by which the batches differ from A.
  [[nodiscard]] double scale() const { return scale_; }

  /// One pass. The batches leave room for `workspace` bytes a row.
  void for_each_batch(Index workspace, const Visit& visit) const;

  /// The largest part in each column, after setting a scale at which squares neither overflow nor underflow. Refuses
  /// non-finite input. Collective; only the first call reads A.
  const std::vector<double>& survey();
  [[nodiscard]] bool surveyed() const { return !maxima_.empty(); }

  /// After the survey, the norm of each column in this rank's rows, or infinity where its square is out of range.
  [[nodiscard]] const std::vector<double>& panel_norms() const { return panel_norms_; }

 private:
  [[noreturn]] void refuse_non_finite(Index column) const;

  const Site* site_;
  Shape shape_;
  Fetch fetch_;
  Index first_row_ = 0;
  Index total_rows_ = 0;
  Index tallest_panel_ = 0;
  double scale_ = 1;
  std::vector<double> maxima_;
  std::vector<double> panel_norms_;
};

/// `resident` says that reading a piece takes no memory.
template <LraScalar T>
Source<Working<T>> source_of(const Site& site, const PanelStream<T>& panel, Select select, bool resident = false);

template <LraScalar T>
Source<Working<T>> source_of(const Site& site, MatrixBatch<const T> panel, Select select);

}  // namespace shoal::lowrank
