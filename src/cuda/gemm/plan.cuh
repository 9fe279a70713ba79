// Divides a batch of products among thread blocks, and lays out a block's shared memory.
#pragma once

#include <utility>

#include "cuda/common/cursor.cuh"
#include "cuda/gemm/methods.hpp"
#include "cuda/gemm/staging.cuh"

namespace shoal::cuda::gemm {

/// What one block takes: `matrices` whole products, or one tile of one, `inner` terms of the sums at a time.
struct Share {
  Index rows;
  Index cols;
  Index inner;
  Index matrices;
};

template <class T>
struct Plan {
  Stage<T> a;
  Stage<T> b;
  Stage<T> c;
  Share share;
  unsigned row_tiles;
  unsigned col_tiles;
  Extent down;    ///< tiles in a column of the share
  Extent across;  ///< and in a row
  Value<T> alpha;
  Value<T> beta;
  int sign_of_a;  ///< masks for the sign bits of the imaginary parts
  int sign_of_sums;
  bool reads_c;
  bool has_tables;
  int shared_bytes;
};

template <class T>
class Planner {
 public:
  Planner(const GemmProblem<T>& problem, const Blocking& blocking) : p_(problem), blocking_(blocking) {}

  [[nodiscard]] Plan<T> plan(int multiprocessors) const {
    const Share share = choose_share(multiprocessors);
    int bytes = 0;
    Plan<T> plan{.a = stage(p_.a, share.rows, share.inner, share.matrices, input_unit(), bytes),
                 .b = stage(p_.b, share.inner, share.cols, share.matrices, input_unit(), bytes),
                 .c = stage(p_.c, share.rows, share.cols, share.matrices, width, bytes),
                 .share = share,
                 .row_tiles = static_cast<unsigned>(ceil_div(p_.c.rows, share.rows)),
                 .col_tiles = static_cast<unsigned>(ceil_div(p_.c.cols, share.cols)),
                 .down = Extent(ceil_div(share.rows, blocking_.tile)),
                 .across = Extent(ceil_div(share.cols, blocking_.tile)),
                 .alpha = load(&p_.alpha),
                 .beta = load(&p_.beta),
                 .sign_of_a = p_.conjugate_a != p_.conjugate_b ? sign_bit : 0,
                 .sign_of_sums = p_.conjugate_b ? sign_bit : 0,
                 .reads_c = p_.beta != T(0)};
    for (const Stage<T>* s : {&plan.a, &plan.b, &plan.c}) plan.has_tables |= s->spacing == Spacing::listed;
    plan.shared_bytes = bytes;
    return plan;
  }

 private:
  static constexpr Index width = Stage<T>::vector_width;
  using View = MatrixBatch<const T>;

  /// Whether lines of this length follow each other without gaps.
  static bool is_contiguous(const View& x, Index length) {
    return x.ld == length && length == (x.order == Order::row ? x.cols : x.rows);
  }

  /// Whether this many lines of one matrix lead on to those of the next.
  static bool are_evenly_spaced(const View& x, Index lines) {
    return x.pointers == nullptr && x.stride == x.ld * lines && lines == (x.order == Order::row ? x.rows : x.cols);
  }

  [[nodiscard]] Index input_unit() const { return blocking_.tile == warp_tile ? 4 : width; }

  /// A warp meets no bank twice when the pitch is an odd multiple of `unit`. But one long copy is cheaper than many
  /// short ones, so contiguous lines are padded only where their length is at or next to a multiple of the banks.
  [[nodiscard]] Index pitch_of(const View& x, Index length, Index unit) const {
    constexpr Index period = width == 1 ? 8 : 16;
    const bool is_near = width > 1 && (length + 1) % period <= 2 && length + 1 >= period * width;
    const bool conflicts = length % period == 0 || (is_near && blocking_.tile == warp_tile);
    if (length < 8 || (is_contiguous(x, length) && !conflicts)) return length;
    return (ceil_div(length, unit) | 1) * unit;
  }

  /// Shared memory for what the whole batch shares, and for each product.
  struct Need {
    Index once = 0;
    Index each = 0;
  };

  [[nodiscard]] Need need_of(const Share& share) const {
    Need need;
    const auto add = [&](const View& x, Index rows, Index cols, Index unit) {
      if (x.order == Order::row) std::swap(rows, cols);
      const Index table = are_evenly_spaced(x, cols) ? 0 : sizeof(T*);
      (x.shared() ? need.once : need.each) += cols * pitch_of(x, rows, unit) * Index{sizeof(T)} + table;
    };
    add(p_.a, share.rows, share.inner, input_unit());
    add(p_.b, share.inner, share.cols, input_unit());
    add(p_.c, share.rows, share.cols, width);
    return need;
  }

  [[nodiscard]] Share choose_share(int multiprocessors) const {
    constexpr Index blocks_per_multiprocessor = 4;
    const Index k = p_.a.cols;
    Share share{p_.c.rows, p_.c.cols, std::min(k, round_up(ceil_div(k, ceil_div(k, blocking_.inner)), 4)), 1};
    Need need = need_of(share);
    const auto is_too_large = [&] {
      const Index blocks = ceil_div(p_.c.rows, share.rows) * ceil_div(p_.c.cols, share.cols) * p_.c.count;
      const bool leaves_idle = blocks < multiprocessors && share.rows * share.cols > Index{4} * warp_tile * warp_tile;
      return need.once + need.each > blocking_.bytes || leaves_idle;
    };
    while (std::max(share.rows, share.cols) > warp_tile && is_too_large()) {
      const bool splits_cols = share.cols > warp_tile && 2 * share.cols > share.rows;  // long columns copy faster
      Index& size = splits_cols ? share.cols : share.rows;
      size = round_up(ceil_div(size, 2), warp_tile);
      need = need_of(share);
    }
    const Index spread = p_.c.count / (blocks_per_multiprocessor * multiprocessors);
    if (share.rows < p_.c.rows || share.cols < p_.c.cols || spread <= 1) return share;
    share.matrices = std::clamp<Index>((blocking_.bytes - need.once) / need.each, 1, spread);
    const bool strides_aligned = (p_.a.stride | p_.b.stride | p_.c.stride) % width == 0;
    if (!strides_aligned && share.matrices > width) share.matrices -= share.matrices % width;
    return share;
  }

  /// Places a rows x cols window of `matrices` matrices at `bytes`, and moves that on.
  [[nodiscard]] Stage<T> stage(MatrixBatch<const T> x, Index rows, Index cols, Index matrices, Index unit,
                               int& bytes) const {
    const bool by_rows = x.order == Order::row;
    const Index length = by_rows ? cols : rows;
    const Index lines = by_rows ? rows : cols;
    const Index pitch = pitch_of(x, length, unit);
    if (x.shared()) {
      matrices = 1;
      x.stride = 0;
    }
    Spacing spacing = Spacing::listed;
    bool aligned = x.ld % width == 0 && pitch % width == 0;
    if (x.pointers == nullptr && (matrices == 1 || are_evenly_spaced(x, lines))) {
      spacing = is_contiguous(x, length) && pitch == length ? Spacing::none : Spacing::even;
      x.data += std::exchange(x.offset, 0);
      aligned = (aligned || spacing == Spacing::none) && matrices * x.stride % width == 0 &&
                reinterpret_cast<std::uintptr_t>(x.data) % vector_bytes == 0;
    }
    const Index line_length = spacing == Spacing::none ? length * lines * matrices : length;
    const auto take = [&bytes](Index size) {
      return std::exchange(bytes, bytes + static_cast<int>(round_up(size, vector_bytes)));
    };
    return {.source = x,
            .spacing = spacing,
            .aligned = aligned,
            .lines = Extent(lines),
            .by_vector = Raster(ceil_div(line_length, width), blocking_.threads),
            .by_element = Raster(line_length, blocking_.threads),
            .start = take(matrices * lines * pitch * Index{sizeof(T)}),
            .table_start = take(spacing == Spacing::listed ? matrices * Index{sizeof(T*)} : 0),
            .pitch = static_cast<int>(pitch),
            .row_step = by_rows ? static_cast<int>(pitch) : 1,
            .col_step = by_rows ? 1 : static_cast<int>(pitch),
            .matrix_step = matrices == 1 ? 0 : static_cast<int>(lines * pitch)};
  }

  const GemmProblem<T>& p_;
  Blocking blocking_;
};

}  // namespace shoal::cuda::gemm
