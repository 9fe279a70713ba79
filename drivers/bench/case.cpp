#include "case.hpp"

#include <algorithm>
#include <cctype>
#include <limits>
#include <map>
#include <regex>
#include <sstream>
#include <stdexcept>

namespace shoal::bench {

const char* const row_syntax =
    R"(A row is OP TYPE N BATCH. TYPE is S, D, C or Z, and for lra also H or J (half, complex half). OP is one of
  inverse, getrf, gemm, eigh, eigvalsh, eigcheck
  getrs_R, solve_R     with R right-hand sides: a number, or n
  lra, lra_exact       of one BATCH x N matrix
followed by any of these, as in solve_3:row:T or gemm:m=4:k=100:NC
  :row                 row order instead of column order
  :padded, :pointers   padded rows or columns; the same, reached through arrays of pointers
  :single, :double     the arithmetic, by default the data's (inverse:double is the library's default for S and C)
  :T, :C, :NT, ...     the op of A, and for gemm that of B; a transposed result for inverse
  :m=M, :k=K           gemm multiplies M x K by K x N
  :rank=K              lra stops at this rank
  :clustered           eigenvalues in one tight cluster
  :lower               only the lower triangle counts
  :checked             with the library's checks on
  :c                   through the C interface (not for lra))";

namespace {

Op op_named(char letter) {
  if (letter == 'N') return Op::none;
  return letter == 'T' ? Op::transpose : Op::conjugate_transpose;
}

void read_name(const std::string& name, Case& c) {
  static const std::map<std::string, Routine> routines = {
      {"inverse", Routine::inverse}, {"getrf", Routine::getrf},        {"gemm", Routine::gemm},
      {"eigh", Routine::eigh},       {"eigvalsh", Routine::eigvalsh},  {"eigcheck", Routine::eigcheck},
      {"lra", Routine::lra},         {"lra_exact", Routine::lra_exact}};
  static const std::regex with_count("(getrs|solve)_(n|[1-9][0-9]{0,8})");
  if (std::smatch parts; std::regex_match(name, parts, with_count)) {
    c.routine = parts[1] == "getrs" ? Routine::getrs : Routine::solve;
    c.right_hand_sides = parts[2] == "n" ? c.n : std::stol(parts[2]);
  } else if (routines.contains(name)) {
    c.routine = routines.at(name);
  } else {
    throw std::invalid_argument("unknown op '" + name + "'");
  }
}

void read_modifier(const std::string& word, Case& c) {
  static const std::regex size("(m|k|rank)=([1-9][0-9]{0,8})");
  static const std::regex ops("[NTC]{1,2}");
  if (std::smatch parts; std::regex_match(word, parts, size)) {
    const std::map<std::string, Index*> sizes = {{"m", &c.m}, {"k", &c.k}, {"rank", &c.rank}};
    *sizes.at(parts[1]) = std::stol(parts[2]);
  } else if (std::regex_match(word, ops)) {
    c.op_a = op_named(word[0]);
    c.op_b = word.size() == 2 ? op_named(word[1]) : Op::none;
  } else if (word == "row") {
    c.order = Order::row;
  } else if (word == "padded" || word == "pointers") {
    c.layout = word == "padded" ? Layout::padded : Layout::pointers;
  } else if (word == "single" || word == "double") {
    c.precision = word == "single" ? Precision::float32 : Precision::float64;
  } else if (word == "lower") {
    c.triangle = Triangle::lower;
  } else if (word == "clustered") {
    c.clustered = true;
  } else if (word == "checked") {
    c.checked = true;
  } else if (word == "c") {
    c.through_c = true;
  } else {
    throw std::invalid_argument("unknown modifier '" + word + "'");
  }
}

/// For one real matrix.
struct Cost {
  double elements;
  double flops;
};

Cost cost_of(const Case& c) {
  const auto n = static_cast<double>(c.n);
  const auto m = static_cast<double>(c.m);
  const auto k = static_cast<double>(c.k);
  const auto r = static_cast<double>(c.right_hand_sides);
  const double cube = n * n * n;
  switch (c.routine) {
    case Routine::inverse:
      return {2 * n * n, 2 * cube};
    case Routine::getrf:
      return {2 * n * n, 2 * cube / 3};
    case Routine::getrs:
      return {n * n + 2 * n * r, 2 * n * n * r};
    case Routine::solve:
      return {n * n + 2 * n * r, 2 * cube / 3 + 2 * n * n * r};
    case Routine::gemm:
      return {m * k + k * n + m * n, 2 * m * n * k};
    case Routine::eigh:
      return {2 * n * n, 14 * cube / 3};
    case Routine::eigvalsh:
      return {n * n, 4 * cube / 3};
    case Routine::eigcheck:
      return {2 * n * n, 3 * cube};
    default:
      return {std::numeric_limits<double>::quiet_NaN(), std::numeric_limits<double>::quiet_NaN()};
  }
}

}  // namespace

Case parse(const Row& row) {
  constexpr double most_elements = 1e12;
  if (row.type.size() != 1 || row.type.find_first_of("SDCZHJ") != 0) {
    throw std::invalid_argument("unknown type '" + row.type + "'");
  }
  if (row.n < 1 || row.batch < 1) throw std::invalid_argument("n and batch must be positive");
  Case c{.type = row.type[0], .n = row.n, .batch = row.batch, .m = row.n, .k = row.n};
  std::istringstream words(row.op);
  std::string word;
  std::getline(words, word, ':');
  read_name(word, c);
  while (std::getline(words, word, ':')) read_modifier(word, c);
  const bool is_lra = c.routine == Routine::lra || c.routine == Routine::lra_exact;
  c.half = c.type == 'H' || c.type == 'J';
  if (c.half && !is_lra) throw std::invalid_argument("only lra takes half precision");
  if (c.through_c && is_lra) throw std::invalid_argument("lra is timed only through C++");
  if (c.half) c.type = c.type == 'H' ? 'S' : 'C';
  const double elements = is_lra ? static_cast<double>(c.n) : cost_of(c).elements;
  if (elements * static_cast<double>(c.batch) > most_elements) throw std::invalid_argument("too large for any memory");
  return c;
}

std::vector<Row> read_rows(std::istream& table) {
  std::vector<Row> rows;
  int number = 0;
  for (std::string line; std::getline(table, line);) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    std::istringstream columns(line);
    Row row;
    if (!(columns >> row.op) || row.op.starts_with('#') || row.op == "op") continue;
    if (!(columns >> row.type >> row.n >> row.batch) || (!columns.eof() && std::isspace(columns.peek()) == 0)) {
      throw std::invalid_argument("line " + std::to_string(number) + " does not start with op, type, n and batch");
    }
    rows.push_back(row);
  }
  return rows;
}

double floor_ms(const Case& c) {
  constexpr double bytes_per_ms = 3.0e9;
  constexpr double flops_per_ms = 58.5e9;
  const int parts = c.type == 'C' || c.type == 'Z' ? 2 : 1;
  const int bytes = parts * (c.type == 'S' || c.type == 'C' ? 4 : 8);
  const Cost cost = cost_of(c);
  return static_cast<double>(c.batch) *
         std::max(cost.elements * bytes / bytes_per_ms, cost.flops * parts * parts / flops_per_ms);
}

}  // namespace shoal::bench
