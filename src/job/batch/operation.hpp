// How a batch command describes itself: one function that turns the datasets it is given into a Task.
#pragma once

#include <map>

#include "io/operand.hpp"
#include "job/batch/task.hpp"

namespace shoal::batch {

class TaskBuilder;

struct Operation {
  std::string name;
  std::string mathematics;  ///< its own options, in a fixed spelling: " --trans T"
  std::string input;        ///< the default name of INPUT's dataset
  std::function<void(TaskBuilder&)> describe;
};

/// The options that all operations share and that change the result.
struct MathOptions {
  io::ReadOptions reading;
  std::optional<Precision> precision;
  bool no_check = false;
  std::optional<double> threshold;
  std::string compare;
  std::optional<double> compare_tolerance;
};

enum class Holds {
  matrices,
  matrices_or_vectors,
  real_vectors,  ///< never read as complex pairs
};

/// Finds the operands of a job, and pairs patterned ones with INPUT's matches.
class Operands {
 public:
  Operands(const std::string& input, const std::string& default_name, const io::ReadOptions& options);

  [[nodiscard]] const io::Operand& input() const { return input_; }

  /// The dataset that goes with `match`. An empty `text` means the dataset `name` in INPUT's file.
  const io::Dataset& partner(const io::Match& match, const std::string& name, const std::string& text, Holds holds);

 private:
  struct Found {
    io::Operand operand;
    std::map<std::string, const io::Dataset*> by_key;
  };

  io::ReadOptions options_;
  std::string input_file_;
  io::OperandFinder finder_;
  io::Operand input_;
  std::map<std::pair<std::string, std::string>, Found> found_;
};

/// An operation first takes its inputs, then declares its results, the main one first, and then its call.
class TaskBuilder {
 public:
  TaskBuilder(Operands& operands, const io::Match& match, const Operation& operation, const MathOptions& options);

  [[nodiscard]] const MathOptions& options() const { return options_; }
  [[nodiscard]] Precision precision(Precision usual = Precision::data) const {
    return options_.precision.value_or(usual);
  }

  /// INPUT, which is already taken.
  [[nodiscard]] const io::Dataset& input() const { return match_.dataset; }
  /// Its order. Refuses it if it is not square.
  Index square_input();

  [[nodiscard]] io::Dataset find(const std::string& name, const std::string& text, Holds holds) const;

  /// Takes matrices or vectors of the data's type, which is promoted to hold them. Refuses a batch that does not fit.
  TaskInput& take(const std::string& name, io::Dataset dataset);
  /// Takes a vector of `size` real numbers for each matrix. They have the data's precision, unless `type` is given.
  TaskInput& take_real_vectors(const std::string& name, io::Dataset dataset, Index size,
                               std::optional<io::ElementType> type = {});

  /// Makes the data complex.
  void complexify() { type_ = io::complex_type(type_); }

  /// Calls declare(T{}) with the data's scalar type.
  template <class Declare>
  void with_type(Declare declare) {
    io::with_scalar(type_, declare);
  }

  void matrix_result(std::string_view name, Index rows, Index cols);
  TaskResult& vector_result(std::string_view name, Index size, io::ElementType type);
  void determinant_results();
  void rcond_result();
  /// Unless checks are off.
  void check_result(std::string_view name, double threshold);
  /// The check whose limit --threshold replaces.
  void residual_result(double threshold) { check_result("residual", options_.threshold.value_or(threshold)); }

  void call(std::function<void(Context&, const Arrays&)> function) { task_.call = std::move(function); }

  /// Adds `info`, and the comparison if one is asked for.
  Task finish();

 private:
  TaskInput& add_input(const std::string& name, io::Dataset dataset, io::ElementType type);
  void add_comparison();

  Operands& operands_;
  const io::Match& match_;
  const Operation& operation_;
  const MathOptions& options_;
  io::ElementType type_ = io::ElementType::float32;
  std::vector<std::size_t> of_data_type_;
  std::vector<std::size_t> of_real_type_;
  Task task_;
};

/// Refuses `dataset` unless each of its matrices is rows x cols. `because` completes "must be 3x4 ...".
void require_shape(const io::Dataset& dataset, Index rows, Index cols, const std::string& because);

/// "N", "T" or "C".
std::string_view letter_of(Op op);

}  // namespace shoal::batch
