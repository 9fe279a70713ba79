#include "lra/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shoal::lowrank {
namespace {

template <class Enum>
void require_known(const Arguments& check, const char* name, Enum value, Enum last) {
  if (static_cast<unsigned>(value) <= static_cast<unsigned>(last)) return;
  check.refuse(Status::unknown_option, fmt::format("{} is no known {}", static_cast<int>(value), name));
}

}  // namespace

void require_matrix(const Arguments& check, const Operand& matrix, Index rows, Index cols) {
  if (matrix.view.pointers != nullptr) {
    check.refuse(Status::invalid_value, fmt::format("{} must be given by its address, not by an array", matrix.name));
  }
  check.input(matrix, 1);
  check.shape(matrix, rows, cols);
}

void require_scheme(const Arguments& check, Int8Scheme scheme) {
  require_known(check, "int8 scheme", scheme, Int8Scheme::crt);
}

void require_pieces(const Arguments& check, const std::vector<Index>& indices, Index columns, bool has_sink) {
  if (!std::ranges::all_of(indices, [&](Index j) { return j >= 0 && j < columns; })) {
    check.refuse(Status::pivot_out_of_range, "an index lies outside the matrix");
  }
  if (!has_sink) check.refuse(Status::null_pointer, "there is no function to take the pieces");
}

void require_options(const Arguments& check, const LraOptions& options) {
  require_known(check, "selection", options.select, Select::rows);
  require_known(check, "method", options.method, LraMethod::exact);
  require_known(check, "check", options.check, LraCheck::full);
  require_scheme(check, options.scheme);
  check.limit("tolerance", options.tolerance);
  check.limit("absolute tolerance", options.absolute_tolerance);
  if (options.tolerance && options.absolute_tolerance) {
    check.refuse(Status::invalid_value, "give a relative tolerance or an absolute one, not both");
  }
  if (options.max_rank.value_or(0) < 0 || options.oversample < 0 || options.memory.value_or(0) < 0) {
    check.refuse(Status::negative_size, "the largest rank, the oversampling and the memory cannot be negative");
  }
}

}  // namespace shoal::lowrank
