#include "job/batch/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <limits>

namespace shoal::batch {
namespace {

constexpr double bar_interval = 0.1;
constexpr double first_line_seconds = 5;
constexpr double longest_line_interval = 300;
constexpr Index bar_width = 24;
constexpr const char* clear_line = "\r\033[K";

/// A log that cannot be written is no reason to end the job.
void print(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

}  // namespace

Progress::Progress(std::string label, Index start, Index total, bool quiet)
    : label_(std::move(label)),
      start_(start),
      total_(total),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_seconds_(on_terminal_ ? bar_interval : first_line_seconds) {
  if (quiet || total == 0) next_seconds_ = std::numeric_limits<double>::infinity();
}

Progress::~Progress() {
  if (bar_drawn_) print(clear_line);
}

void Progress::show(Index done) {
  const double seconds = running_.seconds();
  if (seconds < next_seconds_) return;
  std::string text = fmt::format("{}% ({} of {})", 100 * done / total_, done, total_);
  if (done > start_) {
    const auto left =
        static_cast<Index>(seconds * static_cast<double>(total_ - done) / static_cast<double>(done - start_));
    text += fmt::format(", {}:{:02}:{:02} left", left / 3600, left / 60 % 60, left % 60);
  }
  if (on_terminal_) {
    print(fmt::format("{}{} [{:{}}] {}", clear_line, label_, std::string(bar_width * done / total_, '#'), bar_width,
                      text));
    bar_drawn_ = true;
    next_seconds_ = seconds + bar_interval;
  } else {
    print(fmt::format("{}: {}\n", label_, text));
    next_seconds_ = seconds + std::min(seconds, longest_line_interval);
  }
}

}  // namespace shoal::batch
