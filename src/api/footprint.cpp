#include "api/footprint.hpp"

#include <numeric>
#include <utility>

namespace shoal {
namespace {

/// Whether runs of these lengths, `distance` apart, miss each other when both repeat with this period.
bool apart_modulo(Index period, Index distance, Index first_length, Index second_length) {
  if (period == 0) return distance >= first_length;
  return distance % period >= first_length && distance % period + second_length <= period;
}

/// A step that is never taken imposes no period.
Footprint without_idle_steps(Footprint view) {
  if (view.count == 1) view.stride = 0;
  if (view.lines == 1) view.ld = 0;
  return view;
}

}  // namespace

bool matrices_apart(const Footprint& view) {
  if (view.count == 1 || view.stride >= view.matrix_span()) return true;
  return view.stride >= view.length && (view.count - 1) * view.stride + view.length <= view.ld;
}

bool views_apart(Footprint a, Footprint b) {
  if (a.start > b.start) std::swap(a, b);
  a = without_idle_steps(a);
  b = without_idle_steps(b);
  const Index distance = b.start - a.start;
  if (distance >= a.span()) return true;
  const Index stride = std::gcd(a.stride, b.stride);
  if (apart_modulo(stride, distance, a.matrix_span(), b.matrix_span())) return true;
  // Where each pair of matrices stays within its own stride, the first pair stands for all.
  const bool in_pairs = std::max(a.matrix_span(), distance + b.matrix_span()) <= stride;
  return apart_modulo(std::gcd(std::gcd(a.ld, b.ld), in_pairs ? 0 : stride), distance, a.length, b.length);
}

}  // namespace shoal
