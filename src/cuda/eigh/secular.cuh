// One root of the secular equation f(x) = 1 + sum_i weight_i / (pole_i - x) = 0, by one thread.
#pragma once

#include "cuda/eigh/arithmetic.cuh"

namespace shoal::cuda::eigen {

struct alignas(16) Pole {
  double at;
  double weight;
};

/// origin + offset, where the origin is the nearest pole, so that the distance to every pole is known to full accuracy.
struct alignas(16) Root {
  double origin;
  double offset;

  [[nodiscard]] __device__ __forceinline__ double distance_to(double pole) const { return (pole - origin) - offset; }
};

/// The poles ascend strictly and the weights are positive.
class SecularEquation {
 public:
  __device__ SecularEquation(const Pole* poles, int count, double total_weight, double roundoff)
      : poles_(poles), count_(count), total_weight_(total_weight), roundoff_(roundoff) {}

  /// Finds the root above pole j, and says whether it converged. The steps are Gragg's, which are of third order,
  /// and one that leaves the bracket gives way to a bisection of the exponent.
  __device__ __forceinline__ bool solve(int j, Root& root) const {
    constexpr int most_steps = 100;
    const double gap = first_guess(j, root);
    double near = 0;  // the bracket of |offset|
    double far = std::fabs(gap) / 2;
    for (int step = 0; step < most_steps; ++step) {
      const Sums f = evaluate(root);
      const double noise = roundoff_ * f.size;
      if (std::fabs(f.value) <= 4 * noise) return true;
      const double distance = std::fabs(root.offset);
      (f.value * gap > 0 ? far : near) = distance;
      const double change = gragg_step(f, -root.offset, gap - root.offset);
      const double size = std::fabs(change);
      root.offset += change;
      // The residual after the step is about size^3 f' / distance^2.
      if (4 * size <= distance && 2 * size * size * size * f.slope <= noise * distance * distance) return true;
      const double reached = gap > 0 ? root.offset : -root.offset;
      if (reached > near && reached < far) continue;
      root.offset = std::copysign(near > 0 ? std::sqrt(near * far) : far / 16, gap);
      if (far - near <= 4 * roundoff_ * far) return true;
    }
    return false;
  }

 private:
  struct Sums {
    double value = 1;
    double size = 1;  ///< of the terms' moduli
    double slope = 0;
    double bend = 0;  ///< f'' / 2
  };

  __device__ __forceinline__ Sums evaluate(Root x) const {
    Sums f;
#pragma unroll 4
    for (int i = 0; i < count_; ++i) {
      const Pole pole = poles_[i];
      const double inverse = reciprocal(x.distance_to(pole.at));
      const double term = pole.weight * inverse;
      const double slope = term * inverse;
      f.value += term;
      f.size += std::fabs(term);
      f.slope += slope;
      f.bend += slope * inverse;
    }
    return f;
  }

  /// Chooses the origin by the sign of f half way between the two poles, and solves for those two with the other terms
  /// frozen there. Returns the distance from the origin to the other one. The last root gets a pole without weight.
  __device__ __forceinline__ double first_guess(int j, Root& root) const {
    const bool last = j + 1 == count_;
    const Pole left = poles_[j];
    const Pole right = last ? Pole{0, 0} : poles_[j + 1];
    const double width = last ? 2.5 * total_weight_ : right.at - left.at;
    const double middle = evaluate({left.at, width / 2}).value;
    const bool from_left = middle >= 0 || last;
    const double gap = from_left ? width : -width;
    const double own = from_left ? left.weight : right.weight;
    const double other = from_left ? right.weight : left.weight;
    const double rest = middle + 2 * (left.weight - right.weight) * reciprocal(width);
    const double b = rest * gap + own + other;
    const double radical = std::sqrt(squared_modulus(b - 2 * own) + 4 * own * other);
    const double offset = (b > 0 ? 2 * own * gap : b - radical) * reciprocal(b > 0 ? b + radical : 2 * rest);
    root = {from_left ? left.at : right.at, std::copysign(std::fmin(std::fabs(offset), width / 2), gap)};
    return gap;
  }

  /// The zero of c + s / (p - x) + t / (q - x) that agrees with f to second order; p and q lead to the two poles.
  __device__ __forceinline__ static double gragg_step(const Sums& f, double p, double q) {
    const double c = f.value - (p + q) * f.slope + p * q * f.bend;
    const double a = (p + q) * f.value - p * q * f.slope;
    const double b = p * q * f.value;
    const double radical = std::sqrt(std::fabs(a * a - 4 * b * c));
    return (a > 0 ? 2 * b : a - radical) * reciprocal(a > 0 ? a + radical : 2 * c);
  }

  const Pole* poles_;
  int count_;
  double total_weight_;  ///< or a bound on it
  double roundoff_;
};

}  // namespace shoal::cuda::eigen
