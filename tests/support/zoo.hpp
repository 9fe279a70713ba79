// Seeded test matrices, each already rounded to its type.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/matrix.hpp"

namespace shoal::test {

using Seed = std::uint64_t;

/// Parts uniform in [-0.5, 0.5).
Matrix uniform(Index rows, Index cols, Kind kind, Seed seed);

/// Uniform, with n + 1 added to the diagonal.
Matrix dominant(Index n, Kind kind, Seed seed);

/// Dense, with singular values that fall geometrically from 1 to 1 / condition.
Matrix conditioned(Index n, double condition, Kind kind, Seed seed);

/// A matrix, and the `info` that its inverse gets.
struct Member {
  std::string name;
  Matrix a;
  std::int32_t info = info::good;
};

/// Regular matrices between singular and non-finite ones, which must not disturb them. `arithmetic` bounds their
/// condition. The first two are dense and good, and the third has a zero column.
std::vector<Member> zoo(Index n, Kind kind, Kind arithmetic, Seed seed, Index most = 100);

/// The kinds of matrix that LAPACK tests getrf with, from its own generator.
std::vector<Member> lapack_zoo(Index n, Kind kind);

std::vector<Matrix> matrices_of(const std::vector<Member>& members);

}  // namespace shoal::test
