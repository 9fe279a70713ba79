#include "lra/slicing.hpp"

#include <algorithm>
#include <cmath>

namespace shoal::lowrank {
namespace {

Slicing by_digits(int bits) {
  Slicing slicing{.residues = false, .planes = static_cast<int>(ceil_div(bits + 2, 8))};
  for (int product = 0; product < slicing.products(); ++product) {
    slicing.weights[product] = Uint128{1} << 8 * (product / slicing.planes + product % slicing.planes);
  }
  return slicing;
}

/// By the Chinese remainder theorem: a weight is 1 modulo its own modulus, and 0 modulo the others.
Slicing by_residues(double largest_sum) {
  Slicing slicing{.residues = true,
                  .moduli = {256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199, 197, 193},
                  .range = 1};
  const double needed = 2.01 * largest_sum;  // both signs, and a gap between them
  while (static_cast<double>(slicing.range) < needed) slicing.range *= slicing.moduli.at(slicing.planes++);
  for (int plane = 0; plane < slicing.planes; ++plane) {
    const int modulus = slicing.moduli[plane];
    const Uint128 others = slicing.range / modulus;
    const auto residue = static_cast<int>(others % modulus);
    int inverse = 1;
    while (inverse * residue % modulus != 1) ++inverse;
    slicing.weights[plane] = others * inverse;
    slicing.fractions[plane] = static_cast<double>(inverse) / modulus;
    slicing.reciprocals[plane] = 1.0 / modulus;
  }
  return slicing;
}

}  // namespace

Slicing choose_slicing(Int8Scheme scheme, int bits, Index depth, double norm) {
  const Slicing digits = by_digits(bits);
  if (scheme == Int8Scheme::limbs) return digits;
  const double root = std::sqrt(static_cast<double>(depth));
  const double integer_norm = std::min(std::ldexp(root, bits), norm + root / 2);
  const Slicing residues = by_residues(integer_norm * integer_norm);  // by Cauchy and Schwarz
  return scheme == Int8Scheme::crt || residues.products() < digits.products() ? residues : digits;
}

}  // namespace shoal::lowrank
