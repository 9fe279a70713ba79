// The batch operations, each with its own options. An operand left empty is the dataset of that name in INPUT's file.
#pragma once

#include "job/batch/operation.hpp"

namespace shoal::batch {

struct InverseRequest {
  bool transpose = false;
};
Operation inverse_operation(const InverseRequest& request);

Operation getrf_operation();

enum class RightHandSides { unstated, vectors, matrix };

struct SolveRequest {
  Op op = Op::none;
  std::string b;
  RightHandSides rhs = RightHandSides::unstated;
  std::string pivots;  ///< this and `pivot_base` are getrs's
  int pivot_base = 1;
};
Operation solve_operation(const SolveRequest& request);
Operation getrs_operation(const SolveRequest& request);

struct GemmRequest {
  Op op_a = Op::none;
  Op op_b = Op::none;
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  std::string b;
  std::string c;
};
Operation gemm_operation(const GemmRequest& request);

struct EigenRequest {
  Triangle triangle = Triangle::both;
  bool values_only = false;  ///< eigh's
  std::string w;             ///< this and `z` are eigcheck's
  std::string z;
};
Operation eigh_operation(const EigenRequest& request);
Operation eigcheck_operation(const EigenRequest& request);

}  // namespace shoal::batch
