// Misuse and run-time failures throw. Numerical trouble never does: it goes in `info`.
#pragma once

#include <stdexcept>
#include <string>

namespace shoal {

enum class Status {
  success = 0,
  null_context,
  null_pointer,
  unknown_option,  ///< an op, order, triangle or precision that is none of its enumerators
  negative_size,
  negative_stride,  ///< or offset
  short_leading_dimension,
  shape_mismatch,
  pivot_out_of_range,
  overlapping_output,
  misaligned_pointer,
  invalid_value,
  too_large,
  no_gpu,
  out_of_memory,
  runtime_failure,  ///< CUDA or a numerical library reported an error
};

class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const noexcept { return status_; }

 private:
  Status status_;
};

}  // namespace shoal
