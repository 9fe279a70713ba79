// Explicit instantiation for the families of types that the decomposition works in.
#pragma once

#include "core/instantiate.hpp"
#include "lra/double_double.hpp"
#include "shoal/half.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declaration
#define SHOAL_INSTANTIATE_WORKING(DECLARE) \
  template DECLARE(double);                \
  template DECLARE(Complex<double>)

#define SHOAL_INSTANTIATE_FACTORS(DECLARE) \
  SHOAL_INSTANTIATE_WORKING(DECLARE);      \
  template DECLARE(lowrank::DoubleDouble); \
  template DECLARE(Complex<lowrank::DoubleDouble>)

#define SHOAL_INSTANTIATE_DATA(DECLARE) \
  SHOAL_INSTANTIATE(DECLARE);           \
  template DECLARE(Half);               \
  template DECLARE(ComplexHalf)

#define SHOAL_RUN_UPDATE(V) void run(Engine&, const lowrank::UpdateProblem<V>&)
#define SHOAL_RUN_FACTOR(V) void run(Engine&, const lowrank::FactorProblem<V>&)
#define SHOAL_RUN_SUBSTITUTION(V) void run(Engine&, const lowrank::SubstitutionProblem<V>&)
#define SHOAL_RUN_GRAM(V) void run(Engine&, const lowrank::GramProblem<V>&)
#define SHOAL_RUN_SKETCH(V) void run(Engine&, const lowrank::SketchProblem<V>&)
// NOLINTEND(bugprone-macro-parentheses)
