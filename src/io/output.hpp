// The life of OUTPUT: claimed, built as OUTPUT.partial, and renamed once it is complete and on stable storage.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "comm/ranks.hpp"
#include "comm/stopwatch.hpp"
#include "io/result_format.hpp"
#include "io/result_writer.hpp"

namespace shoal::io {

class OutputLock;

struct OutputOptions {
  std::string path;
  bool overwrite = false;
  bool skip_existing = false;
  bool allow_flagged = false;
  bool quiet = false;

  [[nodiscard]] Exit exit_code(Index flagged) const {
    return flagged > 0 && !allow_flagged ? Exit::flagged : Exit::good;
  }
};

/// The constructor, `add`, `resume` and `finish` are collective, and throw the same failure on every rank.
///
///     Output output(world, options, identity, invocation.line());
///     if (output.skipped()) return *output.skipped();
///     const auto offsets = output.add({{"X", ElementType::float64, {n, n}, Order::row}});
///     world.agree([&] { output.writer().write(offsets[0] + mine, bytes); });
///     return output.finish(device, flagged, seconds);
class Output {
 public:
  /// Refuses an OUTPUT that is an input, that a live job is writing, or that exists, and another job's partial file,
  /// unless the options allow it. Keeps other jobs away until it is destroyed.
  Output(const Ranks& world, OutputOptions options, JobIdentity identity, std::string command);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  Output(Output&&) = delete;
  Output& operator=(Output&&) = delete;
  ~Output();

  /// The earlier run's exit code if OUTPUT is this job's finished result and may be skipped. Nothing is then left to
  /// do.
  [[nodiscard]] std::optional<Exit> skipped() const { return skipped_; }

  /// Creates datasets, reserves their space, and returns their offsets. The first call starts a fresh partial file.
  std::vector<Index> add(const std::vector<ResultDataset>& datasets);

  struct Resumed {
    std::vector<Index> offsets;
    Checkpoint checkpoint;
  };
  /// Instead of `add`: takes up the partial file that this job left, if there is one with saved work.
  std::optional<Resumed> resume(const std::vector<ResultDataset>& datasets);

  /// Collective. Refuses the partial file as damaged, unless it may be overwritten.
  void reject_partial(const std::string& damage) const;

  /// Whether `add` or `resume` has made the partial file this run's own.
  [[nodiscard]] bool started() const { return writer_.has_value(); }

  /// After `add` or `resume`.
  [[nodiscard]] ResultWriter& writer() { return *writer_; }

  /// Rank 0 alone, from any thread, once the data that it covers has been synced.
  void save(const Checkpoint& checkpoint);

  /// Syncs, fills in the root attributes and renames. `flagged` and `resumed` are rank 0's, `seconds` each rank's own.
  Exit finish(Device device, Index flagged, const StageSeconds& seconds, Index resumed = 0);

  /// Removes the partial file, as when input turns out to be refused after work has begun. Call it on every rank.
  void discard();

  /// Where OUTPUT lies, with links followed.
  [[nodiscard]] std::filesystem::path folder() const { return path_.parent_path(); }

 private:
  std::optional<Index> claim();
  void refuse_inputs() const;
  void examine_partial();
  void require_space(const std::vector<ResultDataset>& datasets) const;
  std::vector<Index> start_partial(const std::vector<ResultDataset>& datasets) const;
  void open_writer();

  const Ranks& world_;
  OutputOptions options_;
  JobIdentity identity_;
  std::string command_;
  std::filesystem::path path_;
  std::filesystem::path partial_;
  Stopwatch running_;
  std::optional<Exit> skipped_;
  std::unique_ptr<OutputLock> lock_;
  Checkpoint earlier_;  // of the partial file that this job left
  std::string damage_;  // why the partial file cannot be read
  std::optional<ResultWriter> writer_;
};

}  // namespace shoal::io
