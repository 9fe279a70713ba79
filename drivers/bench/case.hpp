// One row of a benchmark: what to compute, on which shapes and layout.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "shoal/types.hpp"

namespace shoal::bench {

enum class Routine { inverse, getrf, getrs, solve, gemm, eigh, eigvalsh, eigcheck, lra, lra_exact };
enum class Layout { packed, padded, pointers };
enum class Sample { random, hermitian, clustered, sphere, not_a_number };

/// The first four columns of a table.
struct Row {
  std::string op;  ///< a name, then any modifiers, each after a colon
  std::string type;
  Index n = 0;
  Index batch = 0;
};

/// What a row means.
struct Case {
  Routine routine = Routine::inverse;
  char type = 'D';  ///< S, D, C or Z
  Index n = 0;
  Index batch = 0;
  Index m = 0;  ///< gemm multiplies m x k by k x n
  Index k = 0;
  Index right_hand_sides = 0;
  Index rank = 0;  ///< lra stops here; 0 leaves it to the tolerance
  Order order = Order::column;
  Layout layout = Layout::packed;
  Op op_a = Op::none;
  Op op_b = Op::none;
  Precision precision = Precision::data;
  Triangle triangle = Triangle::both;
  bool half = false;  ///< the data is stored in half precision, and `type` is that of the results
  bool clustered = false;
  bool checked = false;  ///< the library's own checks are timed too
  bool through_c = false;
};

/// The names and modifiers, for --help.
extern const char* const row_syntax;

/// Throws std::invalid_argument if the row means nothing.
Case parse(const Row& row);

/// The rows of a table. Skips the header, blank lines and lines that start with #.
std::vector<Row> read_rows(std::istream& table);

/// Awkward sizes, in every type, batch size, layout and op; the seed picks the combinations and some more sizes.
std::vector<Row> sweep(std::uint64_t seed);

/// The time in which an H100 could move the data once or do the arithmetic, whichever is longer. NaN for lra.
double floor_ms(const Case& c);

}  // namespace shoal::bench
