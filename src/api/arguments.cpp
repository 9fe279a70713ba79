#include "api/arguments.hpp"

#include <fmt/format.h>

#include <limits>

#include "api/footprint.hpp"

namespace shoal {
namespace {

using View = MatrixBatch<const void>;

constexpr Index largest_size = std::numeric_limits<std::int32_t>::max() - 1;  // BLAS takes int, and info holds n + 1
constexpr double most_bytes = 0x1p56;

Index line_length(const View& view) { return view.order == Order::row ? view.cols : view.rows; }
Index line_count(const View& view) { return view.order == Order::row ? view.rows : view.cols; }
bool is_empty(const View& view) { return view.rows == 0 || view.cols == 0 || view.count == 0; }
bool is_aligned(const void* pointer, Index bytes) { return reinterpret_cast<std::uintptr_t>(pointer) % bytes == 0; }
bool has_footprint(const View& view) { return view.pointers == nullptr && !is_empty(view); }

Footprint footprint(const Operand& operand) {
  const View& view = operand.view;
  const Index size = operand.element_size;
  const bool shared = view.shared();
  return {static_cast<Index>(reinterpret_cast<std::uintptr_t>(view.data)) + view.offset * size,
          line_length(view) * size,
          line_count(view),
          view.ld * size,
          shared ? 1 : view.count,
          shared ? 0 : view.stride * size};
}

/// Whether element (i, j) of each matrix is at the same place in both, where that can be told.
bool same_view(const Operand& first, const Operand& second) {
  const View& a = first.view;
  const View& b = second.view;
  const bool same_start =
      a.pointers != nullptr ? a.offset == b.offset : footprint(first).start == footprint(second).start;
  const bool same_stride = a.pointers != nullptr || a.count == 1 || a.stride == b.stride;
  return same_start && same_stride && a.count == b.count && (a.rows == 1 || a.row_step() == b.row_step()) &&
         (a.cols == 1 || a.col_step() == b.col_step());
}

bool overlap(const Operand& a, const Operand& b) {
  if (has_footprint(a.view) && has_footprint(b.view)) return !views_apart(footprint(a), footprint(b));
  const bool same_pointers = a.view.pointers == b.view.pointers && a.view.offset == b.view.offset;
  return same_pointers && !is_empty(a.view) && !is_empty(b.view);
}

}  // namespace

void Arguments::refuse(Status status, const std::string& reason) const {
  throw Error(status, fmt::format("{}: {}", operation_, reason));
}

void Arguments::refuse_option(const char* name, int value) const {
  refuse(Status::unknown_option, fmt::format("{} is no known {}", value, name));
}

void Arguments::sizes(const Operand& operand) const {
  const auto& [name, view, element_size, host_alignment] = operand;
  known("order", view.order, Order::column);
  if (view.rows < 0 || view.cols < 0 || view.count < 0) {
    refuse(Status::negative_size,
           fmt::format("{} has a negative size: {} matrices of {} x {}", name, view.count, view.rows, view.cols));
  }
  if (view.stride < 0 || view.offset < 0) {
    refuse(Status::negative_stride,
           fmt::format("{} has a negative stride or offset: {} and {}", name, view.stride, view.offset));
  }
  if (view.ld < line_length(view)) {
    refuse(Status::short_leading_dimension,
           fmt::format("the leading dimension of {} is {}, but its {} have {} elements", name, view.ld,
                       view.order == Order::row ? "rows" : "columns", line_length(view)));
  }
  if (view.ld > largest_size || line_count(view) > largest_size) {
    refuse(Status::too_large, fmt::format("{} has a size or leading dimension above {}", name, largest_size));
  }
  const double step = std::max<double>(view.count > 1 ? view.stride : 0, view.shared() ? 0 : view.rows * view.cols);
  const double elements = step * view.count + static_cast<double>(view.ld * line_count(view)) + view.offset;
  if (elements * element_size > most_bytes) refuse(Status::too_large, fmt::format("{} spans over 2^56 bytes", name));
}

void Arguments::addresses(const Operand& operand) const {
  const View& view = operand.view;
  const auto check = [&](const void* pointer, Index alignment) {
    if (pointer == nullptr) refuse(Status::null_pointer, fmt::format("a pointer to {} is null", operand.name));
    if (!is_aligned(pointer, alignment)) {
      refuse(Status::misaligned_pointer, fmt::format("{} is not aligned to {} bytes", operand.name, alignment));
    }
  };
  if (is_empty(view)) return;
  if (view.pointers == nullptr) {
    return check(view.data, device_ == Device::gpu ? operand.element_size : operand.host_alignment);
  }
  check(view.pointers, sizeof(void*));
  if (device_ == Device::gpu) return;
  for (Index b = 0; b < view.count; ++b) check(view.pointers[b], operand.host_alignment);
}

void Arguments::input(const Operand& operand, Index count) const {
  sizes(operand);
  if (operand.view.count != count && !(operand.view.shared() && operand.view.count > 0)) {
    refuse(Status::shape_mismatch,
           fmt::format("{} has {} matrices, but the batch has {}", operand.name, operand.view.count, count));
  }
  if (count > 0) addresses(operand);
}

void Arguments::output(const Operand& operand, Index count) const {
  input(operand, count);
  if (operand.view.count != count) {
    refuse(Status::shape_mismatch,
           fmt::format("{} is a result, so the batch of {} cannot share it", operand.name, count));
  }
  if (has_footprint(operand.view) && count > 1 && (operand.view.shared() || !matrices_apart(footprint(operand)))) {
    refuse(Status::overlapping_output,
           fmt::format("the matrices of {} overlap: its stride is {}", operand.name, operand.view.stride));
  }
}

void Arguments::shape(const Operand& operand, Index rows, Index cols) const {
  if (operand.view.rows == rows && operand.view.cols == cols) return;
  refuse(Status::shape_mismatch, fmt::format("{} is {} x {}, but must be {} x {}", operand.name, operand.view.rows,
                                             operand.view.cols, rows, cols));
}

void Arguments::apart(const Operand& output, std::initializer_list<Operand> others) const {
  for (const Operand& other : others) {
    if (overlap(output, other)) {
      refuse(Status::overlapping_output, fmt::format("{} overlaps {}", output.name, other.name));
    }
  }
}

void Arguments::apart_or_same(const Operand& output, const Operand& input) const {
  if (overlap(output, input) && !same_view(output, input)) {
    refuse(Status::overlapping_output,
           fmt::format("{} overlaps {}, but is not the very same view", output.name, input.name));
  }
}

void Arguments::limit(const char* name, std::optional<double> value) const {
  if (value && !(*value >= 0))
    refuse(Status::invalid_value, fmt::format("the {} is {}, not zero or more", name, *value));
}

void Arguments::pivot_values(VectorBatch<const std::int32_t> pivots) const {
  if (device_ == Device::gpu) return;
  for (Index b = 0; b < pivots.count; ++b) {
    for (Index i = 0; i < pivots.size; ++i) {
      const std::int32_t pivot = pivots.vector(b)[i];
      if (pivot > i && pivot <= pivots.size) continue;
      refuse(Status::pivot_out_of_range,
             fmt::format("pivot {0} of matrix {1} is {2}, outside {0}..{3}: pivots count from 1", i + 1, b, pivot,
                         pivots.size));
    }
  }
}

}  // namespace shoal
