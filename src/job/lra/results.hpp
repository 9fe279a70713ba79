// The datasets of one decomposition in the result file.
#pragma once

#include <map>
#include <span>
#include <string>

#include "io/output.hpp"
#include "job/batch/stage_clock.hpp"
#include "job/lra/lra_job.hpp"

namespace shoal::lra_job {

class Results {
 public:
  struct Shape {
    std::string group;  ///< empty, or a path that ends in a slash
    io::ElementType type;
    Order order;
    Index rows;
    Index cols;
    Index rank;
  };

  /// Collective.
  Results(io::Output& output, batch::StageClock& clock, const Options& options, const Shape& shape);

  template <class T>
  void write(const std::string& name, std::span<const T> values) {
    write_bytes(places_.at(name).offset, std::as_bytes(values));
  }

  template <class T>
  void write_scalar(const std::string& name, T value) {
    write(name, std::span<const T>(&value, 1));
  }

  /// Writes a block, which is packed in the context's memory in either order, with its corner at (row, col).
  template <Scalar T>
  void write_block(Context& context, const std::string& name, Index row, Index col, MatrixBatch<const T> block);

 private:
  struct Place {
    Index offset;
    Index line_length;
  };

  void write_bytes(Index offset, std::span<const std::byte> bytes);

  io::Output* output_;
  batch::StageClock* clock_;
  Order order_;
  std::map<std::string, Place> places_;
};

}  // namespace shoal::lra_job
