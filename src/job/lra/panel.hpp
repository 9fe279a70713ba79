// This rank's panel of a matrix in a file, kept on the device if there is room, and otherwise read at every pass.
#pragma once

#include <vector>

#include "io/reader.hpp"
#include "job/batch/stage_clock.hpp"
#include "shoal/lra.hpp"

namespace shoal::lra_job {

/// Lines first .. first + count - 1 of a block: its rows, or its columns for Select::rows.
io::Block lines_of(io::Block block, Select select, Index first, Index count);

class Panel {
 public:
  struct Place {
    const io::Dataset* dataset;
    io::Reader* reader;
    Index matrix;
    io::Block block;
    Select select;
  };

  Panel(Context& context, batch::StageClock& clock, const Place& place, bool resident)
      : context_(&context), clock_(&clock), place_(place), resident_(resident) {}

  /// T is the dataset's type. The panel must outlive the stream.
  template <LraScalar T>
  PanelStream<T> stream() {
    return {place_.block.height, place_.block.width, [this](Index first, Index count) {
              const io::Block piece = lines_of(place_.block, place_.select, first, count);
              hold(resident_ ? place_.block : piece);
              const auto held = packed(reinterpret_cast<const T*>(memory_.get()), held_.height, held_.width, 1,
                                       place_.dataset->order);
              return held.block(piece.row - held_.row, piece.col - held_.col, piece.height, piece.width);
            }};
  }

 private:
  /// Throws Stopped once a signal has asked for that.
  void hold(const io::Block& block);
  void load(const io::Block& block);

  Context* context_;
  batch::StageClock* clock_;
  Place place_;
  bool resident_;
  io::Block held_;
  Buffer<std::byte> memory_;
  Index capacity_ = 0;
  std::vector<std::byte> staging_;
};

}  // namespace shoal::lra_job
