// The checks of results, all in double. Each writes `residual`, and turns a good `info` into info::failed_check where
// the residual is above the threshold or NaN.
#pragma once

#include <cstdint>

#include "portable/convert.hpp"

namespace shoal {

struct Check {
  double threshold;
  double* residual;
  std::int32_t* info;

  [[nodiscard]] constexpr Check from(Index first) const { return {threshold, residual + first, info + first}; }

  constexpr void record(Index b, double value) const {
    residual[b] = value;
    if (info[b] == info::good && !(value <= threshold)) info[b] = info::failed_check;
  }
};

/// x / y, with 0 / 0 = 0.
constexpr double ratio(double x, double y) { return x == 0 ? 0 : x / y; }

/// min(|I - XA|_1, |I - AX|_1) / (|A|_1 |X|_1); the second only where the first fails.
template <Scalar T>
void check_inverse(Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> x, Check check);

/// |PA - LU|_1 / |A|_1.
template <Scalar T>
void check_factors(Engine& engine, MatrixBatch<const T> a, MatrixBatch<const T> lu,
                   VectorBatch<const std::int32_t> pivots, Check check);

/// P^T L U: the matrices that these factors stand for.
template <Scalar T>
Scaled<Wide<T>> unfactor(Engine& engine, MatrixBatch<const T> lu, VectorBatch<const std::int32_t> pivots);

/// The worst column's |b - op(A) x|_1 / (|op(A)|_1 |x|_1). A shared A is prepared once for any number of checks.
template <Scalar T>
class SolutionCheck {
 public:
  SolutionCheck(Engine& engine, Scaled<Wide<T>> a, Op op);
  void operator()(MatrixBatch<const T> b, MatrixBatch<const T> x, Check check) const;

 private:
  Engine* engine_;
  Scaled<Wide<T>> a_;
  bool conjugated_;
  Buffer<double> norms_;
};

}  // namespace shoal
