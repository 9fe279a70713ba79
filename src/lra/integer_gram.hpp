// The exact Gram matrix of rows that are rounded to integers, column by column.
#pragma once

#include <span>

#include "lra/site.hpp"
#include "lra/slicing.hpp"

namespace shoal::lowrank {

/// V is double or Complex<double>.
template <class V>
class IntegerGram {
 public:
  /// The columns' `norms`, over all rows that will be added, can save products. They never change the result.
  IntegerGram(const Site& site, std::span<const double> bounds, int bits, Int8Scheme scheme,
              std::span<const double> norms = {});

  void add(View<const V> rows);
  void allreduce(const Site& site) { site.sum(words().data, words().size()); }

  /// Whether every entry so far has kept its bound.
  [[nodiscard]] bool valid() const { return site_.download(words().violations(), 1).front() == 0; }

  /// In V or in its double-double form.
  template <class Entry>
  [[nodiscard]] Matrix<Entry> read() const {
    Matrix<Entry> gram(site_.engine(), columns_, columns_);
    read_words(site_.engine(), words(), multipliers_.get(), gram.view());
    return gram;
  }

 private:
  [[nodiscard]] Words words() const { return {words_.data, is_complex<V> ? 2 * columns_ : columns_}; }
  [[nodiscard]] Index padded_width() const;
  [[nodiscard]] Index workspace_per_row() const;
  void add_products(const Slicing& slicing, Planes planes);

  Site site_;
  Index columns_;
  int bits_;
  Int8Scheme scheme_;
  double largest_norm_;  ///< after the multipliers
  Buffer<double> multipliers_;
  Matrix<std::int64_t> words_;
};

}  // namespace shoal::lowrank
