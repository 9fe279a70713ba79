#include "job/batch/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "comm/failure.hpp"
#include "core/scalar.hpp"
#include "shoal/compare.hpp"

namespace shoal::batch {
namespace {

/// MATLAB has no vectors, only matrices of one row or column. Others have one axis less than their matrices.
io::Dataset vectors_of(io::Dataset dataset, Index size, const io::Shape& batch) {
  const bool is_line = dataset.item_axes == 2 && dataset.item_elements() == size &&
                       (dataset.rows() == 1 || dataset.cols() == 1) &&
                       (dataset.batch() == batch || (dataset.count() == 1 && size > 1));
  if (is_line) {
    dataset.order = dataset.shape.back() == 1 ? Order::row : Order::column;  // as one column; the bytes are the same
    dataset.order_reason = "as vectors";
    return dataset;
  }
  dataset.item_axes = 1;
  if (dataset.rows() == size) return dataset;
  throw Refusal(fmt::format("{} must hold {} numbers for each matrix, but its shape is {}", dataset.name(), size,
                            io::to_string(dataset.shape)));
}

template <Scalar T>
void compare_after(Task& task, std::string_view name, double tolerance) {
  task.call = [call = std::move(task.call), name, tolerance](Context& context, const Arrays& arrays) {
    call(context, arrays);
    compare<T>(context, arrays.result<T>(name), arrays.input<T>("compare"), tolerance,
               arrays.numbers<double>("deviation"), arrays.numbers<std::int32_t>("info"));
  };
}

}  // namespace

Operands::Operands(const std::string& input, const std::string& default_name, const io::ReadOptions& options)
    : options_(options),
      input_file_(io::split_operand(input).file),
      input_(finder_.find(io::split_operand(input), default_name, options)) {}

const io::Dataset& Operands::partner(const io::Match& match, const std::string& name, const std::string& text,
                                     Holds holds) {
  auto [entry, is_new] = found_.try_emplace({name, text});
  Found& found = entry->second;
  if (is_new) {
    const io::ReadOptions options{options_.order, holds == Holds::real_vectors ? io::Pairs::real : options_.pairs};
    const io::OperandName where =
        text.empty() ? io::OperandName{input_file_, fmt::format("/{}", name)} : io::split_operand(text);
    found.operand = finder_.find(where, name, options, holds == Holds::matrices ? 2 : 1);
    for (const io::Match& each : found.operand.matches) found.by_key.emplace(each.key, &each.dataset);
  }
  if (!found.operand.patterned) return found.operand.matches.front().dataset;
  if (!input_.patterned) throw Refusal(fmt::format("{} is a pattern, so INPUT must be one too", text));
  const auto paired = found.by_key.find(match.key);
  if (paired != found.by_key.end()) return *paired->second;
  throw Refusal(fmt::format("no dataset of {} pairs up with {}: the wildcards must match the same text", text,
                            match.dataset.name()));
}

TaskBuilder::TaskBuilder(Operands& operands, const io::Match& match, const Operation& operation,
                         const MathOptions& options)
    : operands_(operands), match_(match), operation_(operation), options_(options) {
  io::refuse_ambiguous(input(), options.reading);
  if (operands.input().patterned) task_.group = input().path;
  task_.batch = input().batch();
  take(operation.input, input());
}

Index TaskBuilder::square_input() {
  const io::Dataset& a = input();
  if (a.rows() == a.cols()) return task_.n = a.rows();
  const bool may_be_pairs = !io::is_complex_type(a.type) && a.shape.size() > 2 && a.shape.back() == 2;
  throw Refusal(
      fmt::format("{} needs square matrices, but {} has shape {}{}", operation_.name, a.name(), io::to_string(a.shape),
                  may_be_pairs ? "; give --complex-pairs if its last axis holds real and imaginary parts" : ""));
}

io::Dataset TaskBuilder::find(const std::string& name, const std::string& text, Holds holds) const {
  return operands_.partner(match_, name, text, holds);
}

TaskInput& TaskBuilder::add_input(const std::string& name, io::Dataset dataset, io::ElementType type) {
  const io::Shape batch = dataset.batch();
  if (task_.count() == 1 && (dataset.count() != 1 || batch.size() > task_.batch.size())) task_.batch = batch;
  if (dataset.count() != 1 && batch != task_.batch) {
    throw Refusal(
        fmt::format("{} of shape {} has the batch shape {}, but the other operands have {}; batches must be "
                    "equal, or a single matrix that all share",
                    dataset.name(), io::to_string(dataset.shape), io::to_string(batch), io::to_string(task_.batch)));
  }
  const Order order = dataset.order;
  const bool shared = dataset.count() == 1;
  return task_.inputs.emplace_back(TaskInput{name, std::move(dataset), type, order, shared});
}

TaskInput& TaskBuilder::take(const std::string& name, io::Dataset dataset) {
  type_ = io::promote(type_, dataset.type);
  of_data_type_.push_back(task_.inputs.size());
  return add_input(name, std::move(dataset), type_);
}

TaskInput& TaskBuilder::take_real_vectors(const std::string& name, io::Dataset dataset, Index size,
                                          std::optional<io::ElementType> type) {
  if (io::is_complex_type(dataset.type)) throw Refusal(dataset.name() + " must be real, but is complex");
  if (!type) {
    type_ = io::promote(type_, dataset.type);
    of_real_type_.push_back(task_.inputs.size());
  }
  return add_input(name, vectors_of(std::move(dataset), size, task_.batch), type.value_or(type_));
}

void TaskBuilder::matrix_result(std::string_view name, Index rows, Index cols) {
  const Order order = input().order;
  task_.results.push_back({name, type_, order == Order::row ? io::Shape{rows, cols} : io::Shape{cols, rows}, order});
}

TaskResult& TaskBuilder::vector_result(std::string_view name, Index size, io::ElementType type) {
  return task_.results.emplace_back(TaskResult{name, type, {size}});
}

void TaskBuilder::determinant_results() {
  task_.results.push_back({"sign", io::promote(type_, io::ElementType::float64)});
  task_.results.push_back({"logabsdet"});
}

void TaskBuilder::rcond_result() { task_.results.push_back({.name = "rcond", .worst = Worst::smallest}); }

void TaskBuilder::check_result(std::string_view name, double threshold) {
  if (!options_.no_check) task_.results.push_back({.name = name, .threshold = threshold, .worst = Worst::largest});
}

void TaskBuilder::add_comparison() {
  if (task_.results.empty() || task_.results.front().item.empty()) {
    throw Refusal(fmt::format("--compare does not apply to {}, which has no result to compare", operation_.name));
  }
  const TaskResult ours = task_.results.front();
  const bool is_real_vector = !ours.order && !io::is_complex_type(ours.type);
  const Holds holds = is_real_vector ? Holds::real_vectors : Holds::matrices_or_vectors;
  io::Dataset theirs = find(std::string(ours.name), options_.compare, ours.order ? Holds::matrices : holds);
  if (io::is_complex_type(theirs.type) && !io::is_complex_type(ours.type)) {
    throw Refusal(fmt::format("--compare: {} is complex, but {} is real", theirs.name(), ours.name));
  }
  if (ours.order) {
    const bool by_rows = ours.order == Order::row;
    require_shape(theirs, ours.item[by_rows ? 0 : 1], ours.item[by_rows ? 1 : 0], fmt::format("as {} is", ours.name));
  } else {
    theirs = vectors_of(std::move(theirs), ours.item[0], task_.batch);
  }
  const io::Shape batch = task_.batch;
  if (task_.count() == 1 && theirs.count() != 1) {
    throw Refusal(fmt::format("--compare: {} has shape {}, but there is one {}", theirs.name(),
                              io::to_string(theirs.shape), ours.name));
  }
  add_input("compare", std::move(theirs), ours.type);
  task_.batch = batch;
  io::with_scalar(ours.type, [&]<class T>(T) {
    const double tolerance = options_.compare_tolerance.value_or(std::sqrt(unit_roundoff<T>));
    task_.results.push_back({.name = "deviation", .threshold = tolerance, .worst = Worst::largest});
    compare_after<T>(task_, ours.name, tolerance);
  });
}

Task TaskBuilder::finish() {
  for (const std::size_t which : of_data_type_) task_.inputs[which].type = type_;
  for (const std::size_t which : of_real_type_) task_.inputs[which].type = io::real_type(type_);
  if (!io::is_complex_type(type_)) io::refuse_unpaired(input(), options_.reading);
  if (!options_.compare.empty()) add_comparison();
  task_.results.push_back({"info", io::ElementType::int32});
  return std::move(task_);
}

void require_shape(const io::Dataset& dataset, Index rows, Index cols, const std::string& because) {
  if (dataset.rows() == rows && dataset.cols() == cols) return;
  throw Refusal(fmt::format("the matrices of {} must be {}x{} {}, but are {}x{} (shape {} in {} order)", dataset.name(),
                            rows, cols, because, dataset.rows(), dataset.cols(), io::to_string(dataset.shape),
                            dataset.order == Order::row ? "row" : "column"));
}

std::string_view letter_of(Op op) {
  if (op == Op::none) return "N";
  return op == Op::transpose ? "T" : "C";
}

}  // namespace shoal::batch
