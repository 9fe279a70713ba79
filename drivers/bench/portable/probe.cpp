#include "probe.hpp"

#include "core/instantiate.hpp"
#include "core/matrix_ref.hpp"
#include "core/random.hpp"
#include "portable/team.hpp"

namespace shoal::bench {
namespace {

/// An element of a vector, and the sum of the squares of the terms that made it.
template <class V>
struct Element {
  V value;
  double energy;
};

template <class V>
struct Vectors {
  Buffer<Element<V>> elements;
  Index size;
};

template <class T>
MatrixBatch<const T> oriented(const Factor<T>& factor) {
  return factor.op == Op::none ? factor.matrix : factor.matrix.transposed();
}

template <class V>
Vectors<V> random_vectors(Context& context, Index size, Index count) {
  Vectors<V> v{context.allocate<Element<V>>(size * count), size};
  Element<V>* const to = v.elements.get();
  const RandomStream stream(count);
  for_each_team(context.engine(), size * count, 1, [=] SHOAL_PORTABLE(Team, Index i) {
    const double length = 1 + stream.uniform(-1 - i);
    to[i] = {stream.phase<V>(i) * length, length * length};
  });
  return v;
}

template <class V>
void interchange(Context& context, const std::int32_t* pivots, Element<V>* y, Index n, Index count) {
  for_each_team(context.engine(), count, 1, [=] SHOAL_PORTABLE(Team, Index b) {
    Element<V>* const vector = y + b * n;
    for (Index i = 0; i < n; ++i) {
      const Index other = pivots[b * n + i] - 1;
      if (other < i || other >= n) {
        vector[i].value = not_a_number<V>();
        return;
      }
      const Element<V> kept = vector[i];
      vector[i] = vector[other];
      vector[other] = kept;
    }
  });
}

template <class T, class V>
Vectors<V> apply_factor(Context& context, const Factor<T>& factor, const Element<V>* x) {
  const MatrixBatch<const T> a = oriented(factor);
  const Part part = factor.part;
  const bool conjugated = factor.op == Op::conjugate_transpose;
  Vectors<V> result{context.allocate<Element<V>>(a.rows * a.count), a.rows};
  Element<V>* const y = result.elements.get();
  for_each_team(context.engine(), a.rows * a.count, 1, [=] SHOAL_PORTABLE(Team, Index item) {
    const Index i = item % a.rows;
    const MatrixRef<const T> matrix = matrix_of(a, item / a.rows);
    const Element<V>* const vector = x + item / a.rows * a.cols;
    Element<V> sum = part == Part::unit_lower ? vector[i] : Element<V>{V(0), 0};
    const Index end = part == Part::unit_lower ? i : a.cols;
    for (Index j = part == Part::upper ? i : 0; j < end; ++j) {
      const auto entry = static_cast<V>(matrix(i, j));
      sum.value += (conjugated ? conjugate(entry) : entry) * vector[j].value;
      sum.energy += squared_modulus(entry) * vector[j].energy;
    }
    y[item] = sum;
  });
  if (factor.pivots != nullptr) interchange(context, factor.pivots, y, a.rows, a.count);
  return result;
}

template <class T, class V>
Vectors<V> apply_product(Context& context, const Product<T>& product, Vectors<V> x) {
  for (auto factor = product.rbegin(); factor != product.rend(); ++factor) {
    x = apply_factor(context, *factor, x.elements.get());
  }
  return x;
}

template <class V>
void compare_vectors(Context& context, const Element<V>* x, const Element<V>* y, Index n, Index count, double* result) {
  for_each_team(context.engine(), count, n, [=] SHOAL_PORTABLE(Team team, Index b) {
    double gap = 0;
    double energy = 0;
    for (Index i = b * n + team.rank; i < (b + 1) * n; i += team.size) {
      gap = max_or_nan(gap, squared_modulus(x[i].value - y[i].value));
      energy = std::fmax(energy, std::fmax(x[i].energy, y[i].energy));
    }
    gap = team.max(gap);
    energy = team.max(energy);
    if (team.rank == 0) result[b] = gap == 0 ? 0 : std::sqrt(gap / energy);
  });
}

}  // namespace

template <Scalar T>
std::vector<double> discrepancies(Context& context, const Product<T>& left, const Product<T>& right) {
  using V = Value<Wide<T>>;
  const MatrixBatch<const T> last = oriented(left.back());
  const Vectors<V> x = apply_product(context, left, random_vectors<V>(context, last.cols, last.count));
  const Vectors<V> y = apply_product(context, right, random_vectors<V>(context, last.cols, last.count));
  const Buffer<double> result = context.allocate<double>(last.count);
  compare_vectors(context, x.elements.get(), y.elements.get(), x.size, last.count, result.get());
  return to_host(context, result, last.count);
}

#define SHOAL_DECLARE(T) std::vector<double> discrepancies(Context&, const Product<T>&, const Product<T>&)
SHOAL_INSTANTIATE(SHOAL_DECLARE);

}  // namespace shoal::bench
