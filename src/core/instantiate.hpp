// Explicit instantiation for the four scalar types, which C++ cannot express without a macro.
#pragma once

#include <complex>

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declaration
/// Takes a declaration written in terms of a macro parameter: `#define DECLARE(T) void f<T>(T)`.
#define SHOAL_INSTANTIATE(DECLARE)       \
  template DECLARE(float);               \
  template DECLARE(double);              \
  template DECLARE(std::complex<float>); \
  template DECLARE(std::complex<double>)

/// Instantiates a back end's `run` for one kind of problem.
#define SHOAL_INSTANTIATE_RUN(Problem)                             \
  template void run(Engine&, const Problem<float>&);               \
  template void run(Engine&, const Problem<double>&);              \
  template void run(Engine&, const Problem<std::complex<float>>&); \
  template void run(Engine&, const Problem<std::complex<double>>&)
// NOLINTEND(bugprone-macro-parentheses)
