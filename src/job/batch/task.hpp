// All that the pipeline knows of an operation on one dataset: arrays in, arrays out, and the call between them.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/dataset.hpp"
#include "shoal/context.hpp"
#include "shoal/report.hpp"
#include "shoal/views.hpp"

namespace shoal::batch {

class Arrays;

struct TaskInput {
  std::string name;
  io::Dataset dataset;
  io::ElementType type = io::ElementType::float64;  ///< in memory
  Order order = Order::row;                         ///< in memory
  bool shared = false;                              ///< one copy serves the whole batch
  /// Checks or rewrites items first .. first + count - 1 in host memory, once they are read.
  std::function<void(std::byte* data, Index first, Index count)> prepare = {};

  [[nodiscard]] Index item_bytes() const { return dataset.item_elements() * io::size_of(type); }
};

/// Which end of a per-matrix number the summary reports.
enum class Worst { unreported, largest, smallest };

struct TaskResult {
  std::string_view name;
  io::ElementType type = io::ElementType::float64;
  io::Shape item = {};  ///< one matrix's part, as stored
  std::optional<Order> order = {};
  std::optional<double> threshold = {};
  std::optional<int> index_base = {};
  Worst worst = Worst::unreported;

  [[nodiscard]] Index item_bytes() const { return io::element_count(item) * io::size_of(type); }
};

struct Task {
  std::string group;  ///< of the results; empty for the root
  io::Shape batch;
  Index n = 0;  ///< the order of the matrices, which gives `info` its meaning
  std::vector<TaskInput> inputs;
  std::vector<TaskResult> results;  ///< the last is `info`
  std::function<void(Context&, const Arrays&)> call;

  [[nodiscard]] Index count() const { return io::element_count(batch); }
};

/// A run of a task's matrices in the context's memory, by the names of its inputs and results.
class Arrays {
 public:
  /// `places` are the offsets from `memory` of the inputs, then of the results.
  Arrays(const Task& task, Index count, std::byte* memory, std::span<const Index> places)
      : task_(task), count_(count), memory_(memory), places_(places) {}

  /// Vectors come as matrices of one column.
  template <class T>
  [[nodiscard]] MatrixBatch<const T> input(std::string_view name) const {
    const std::size_t which = position(task_.inputs, name);
    const TaskInput& input = task_.inputs.at(which);
    return packed(at<const T>(which), input.dataset.rows(), input.dataset.cols(), input.shared ? 1 : count_,
                  input.order);
  }

  template <class T>
  [[nodiscard]] MatrixBatch<T> result(std::string_view name) const {
    const TaskResult& result = task_.results.at(position(task_.results, name));
    if (!result.order) return packed(numbers<T>(name), result.item.back(), 1, count_);
    const bool by_rows = result.order == Order::row;
    return packed(numbers<T>(name), result.item[by_rows ? 0 : 1], result.item[by_rows ? 1 : 0], count_, *result.order);
  }

  /// Null if the task has no such result.
  template <class T>
  [[nodiscard]] T* numbers(std::string_view name) const {
    const std::size_t which = position(task_.results, name);
    return which == task_.results.size() ? nullptr : at<T>(task_.inputs.size() + which);
  }

  template <Scalar T>
  [[nodiscard]] Report<T> report() const {
    return {numbers<std::int32_t>("info"), numbers<Wide<T>>("sign"),    numbers<double>("logabsdet"),
            numbers<double>("rcond"),      numbers<double>("residual"), numbers<double>("orthogonality")};
  }

 private:
  template <class Named>
  static std::size_t position(const std::vector<Named>& all, std::string_view name) {
    std::size_t which = 0;
    while (which < all.size() && all[which].name != name) ++which;
    return which;
  }

  template <class T>
  [[nodiscard]] T* at(std::size_t which) const {
    return reinterpret_cast<T*>(memory_ + places_[which]);
  }

  const Task& task_;
  Index count_;
  std::byte* memory_;
  std::span<const Index> places_;
};

template <class T>
VectorBatch<T> as_vectors(MatrixBatch<T> columns) {
  return packed_vectors(columns.data, columns.rows, columns.count);
}

}  // namespace shoal::batch
