#include "io/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cerrno>

#include "io/output_lock.hpp"

namespace shoal::io {
namespace {

namespace fs = std::filesystem;

fs::path with_suffix(fs::path path, const char* suffix) { return path += suffix; }

/// Follows links, also one whose target does not exist yet.
fs::path resolve(const std::string& name) {
  std::error_code error;
  fs::path path = fs::weakly_canonical(fs::absolute(name, error), error);
  if (!error && fs::is_symlink(path, error)) path = fs::weakly_canonical(path.parent_path() / fs::read_symlink(path));
  if (!path.has_filename()) throw Refusal(fmt::format("the output '{}' is not a file name", name));
  return path;
}

/// On a full disk, HDF5 may report no error and the missing data would read as zeros.
void reserve(const fs::path& path, Index from) {
  const File file(path, O_RDWR);
  const Index size = file.size() - from;
  int status = 0;
  do {
    status = size > 0 ? fallocate(file.descriptor(), 0, from, size) : 0;
  } while (status != 0 && errno == EINTR);
  if (status != 0 && errno != EOPNOTSUPP && errno != ENOSYS && errno != EINVAL) {
    throw_file_error("reserve space for", path);
  }
}

/// Nothing if the file belongs to this job.
std::optional<std::string> difference(const ResultHeader& header, const JobIdentity& identity) {
  if (header.mathematics != identity.mathematics()) {
    return fmt::format("its options were '{}' and are now '{}'", header.mathematics, identity.mathematics());
  }
  if (header.fingerprint == identity.fingerprint()) return std::nullopt;
  std::string files;
  for (const auto& source : identity.sources()) {
    if (files.size() < 200) files.append(files.empty() ? "" : ", ").append(source.first);
  }
  return fmt::format("an input has changed in name, size, modification time, shape, type or order ({})", files);
}

}  // namespace

Output::Output(const Ranks& world, OutputOptions options, JobIdentity identity, std::string command)
    : world_(world), options_(std::move(options)), identity_(std::move(identity)), command_(std::move(command)) {
  std::uint64_t layout = identity_.layout();
  world_.broadcast(layout);
  std::optional<Index> flagged;
  world_.agree([&] {
    if (layout != identity_.layout()) throw Refusal("it sees other input datasets than rank 0 does");
    path_ = resolve(options_.path);
    partial_ = with_suffix(path_, ".partial");
    if (world_.is_root()) flagged = claim();
  });
  world_.broadcast(flagged);
  world_.broadcast(earlier_);
  world_.broadcast(damage_);
  if (!flagged) return;
  skipped_ = options_.exit_code(*flagged);
  if (world_.is_root() && !options_.quiet) {
    fmt::print("{} is this job's finished result ({} flagged); nothing to do\n", options_.path, *flagged);
  }
}

Output::~Output() = default;

/// Returns the earlier run's count of flagged matrices if this run is skipped.
std::optional<Index> Output::claim() {
  refuse_inputs();
  std::string why_not_skipped;
  if (fs::exists(path_)) {
    if (!fs::is_regular_file(path_)) throw Refusal(fmt::format("the output {} is not a regular file", options_.path));
    ResultHeader header;
    if (options_.skip_existing) {
      why_not_skipped = outcome_of(attempt([&] { header = read_header(path_); })).message;
      if (why_not_skipped.empty()) why_not_skipped = difference(header, identity_).value_or("");
      if (why_not_skipped.empty() && header.flagged < 0) why_not_skipped = "it is unfinished";
      if (why_not_skipped.empty()) return header.flagged;
      why_not_skipped = " and is not this job's result: " + why_not_skipped;
    }
  }
  const auto refuse_existing = [&] {
    if (options_.overwrite || !fs::exists(path_)) return;
    throw Refusal(fmt::format("{} already exists{}; --overwrite replaces it", options_.path, why_not_skipped));
  };
  refuse_existing();
  lock_ = std::make_unique<OutputLock>(with_suffix(partial_, ".lock"), options_.path);
  refuse_existing();  // its holder may have just finished
  if (fs::exists(partial_)) examine_partial();
  return std::nullopt;
}

void Output::refuse_inputs() const {
  for (const auto& source : identity_.sources()) {
    std::error_code absent;
    if (fs::equivalent(source.first, path_, absent) || fs::equivalent(source.first, partial_, absent)) {
      throw Refusal(fmt::format("the output {} would replace the input {}", options_.path, source.first));
    }
  }
}

void Output::examine_partial() {
  ResultHeader header;
  damage_ = outcome_of(attempt([&] { header = read_header(partial_); })).message;
  if (!damage_.empty()) return;
  if (const auto changed = difference(header, identity_)) {
    if (options_.overwrite) return;
    throw Refusal(fmt::format("{}.partial is the unfinished work of another job: {}; --overwrite starts afresh",
                              options_.path, *changed));
  }
  if (!header.checkpoint) damage_ = "its checkpoint is unreadable";
  earlier_ = header.checkpoint.value_or(Checkpoint{});
}

void Output::reject_partial(const std::string& damage) const {
  if (options_.overwrite) return;
  throw AgreedFailure(fmt::format("{}.partial is damaged: {}; --overwrite starts afresh", options_.path, damage),
                      Exit::refused);
}

std::optional<Output::Resumed> Output::resume(const std::vector<ResultDataset>& datasets) {
  Resumed resumed{{}, earlier_};
  if (earlier_.done > 0 && world_.is_root()) {
    damage_ = outcome_of(attempt([&] { resumed.offsets = find_datasets(partial_, datasets); })).message;
  }
  world_.broadcast(damage_);
  if (!damage_.empty()) reject_partial(damage_);
  if (!damage_.empty() || earlier_.done == 0) return std::nullopt;
  world_.broadcast(resumed.offsets);
  open_writer();
  return resumed;
}

void Output::require_space(const std::vector<ResultDataset>& datasets) const {
  double needed = 0;
  for (const ResultDataset& dataset : datasets) needed += static_cast<double>(dataset.bytes());
  std::error_code unknown;
  const fs::space_info space = fs::space(folder(), unknown);
  if (unknown || space.capacity == 0 || needed <= static_cast<double>(space.available)) return;
  // A result beyond the whole disk, from an input that holds a thousandth of it, comes from a wrong shape.
  double stored = 0;
  for (const auto& source : identity_.sources()) stored += static_cast<double>(source.second.size);
  const bool absurd = needed > static_cast<double>(space.capacity) && needed > 1000 * stored;
  throw Failure(fmt::format("No space left on the disk for {}: a result of shape {} is too large, needing {} where {} "
                            "is free",
                            options_.path, to_string(datasets.front().shape), format_bytes(needed),
                            format_bytes(static_cast<double>(space.available))),
                absurd ? Exit::refused : Exit::failed);
}

/// The partial file appears whole, so a kill at any moment leaves a readable one or none.
std::vector<Index> Output::start_partial(const std::vector<ResultDataset>& datasets) const {
  const fs::path fresh = with_suffix(partial_, ".new");
  fs::remove(partial_);
  fs::remove(fresh);
  require_space(datasets);
  try {
    create_result(fresh, identity_, command_, world_.size());
    std::vector<Index> offsets = add_datasets(fresh, datasets);
    reserve(fresh, 0);
    File(fresh, O_RDWR).sync();
    fs::rename(fresh, partial_);
    return offsets;
  } catch (...) {
    std::error_code ignored;
    fs::remove(fresh, ignored);
    throw;
  }
}

std::vector<Index> Output::add(const std::vector<ResultDataset>& datasets) {
  std::vector<Index> offsets;
  world_.on_root([&] {
    if (!writer_) {
      offsets = start_partial(datasets);
      return;
    }
    require_space(datasets);
    const auto before = static_cast<Index>(fs::file_size(partial_));
    offsets = add_datasets(partial_, datasets);
    reserve(partial_, before);
  });
  world_.broadcast(offsets);
  if (!writer_) open_writer();
  return offsets;
}

void Output::open_writer() {
  const bool several_hosts = std::ssize(world_.neighbours()) < world_.size();
  world_.agree([&] {
    if (!world_.is_root() && !fs::exists(partial_)) {
      throw Failure(
          fmt::format("cannot see {}: the output must lie on a file system that all hosts share", partial_.string()));
    }
    writer_.emplace(partial_, several_hosts);
  });
}

void Output::save(const Checkpoint& checkpoint) {
  write_checkpoint(partial_, checkpoint);
  writer_->sync();
}

Exit Output::finish(Device device, Index flagged, const StageSeconds& seconds, Index resumed) {
  if (!writer_) add({});
  StageSeconds mine = seconds;
  world_.agree([&] {
    const Stopwatch syncing;
    if (!world_.is_root()) writer_->sync();
    mine[Stage::write] += syncing.seconds();
    identity_.require_unchanged();
  });
  const std::vector<StageSeconds> all = world_.allgather(mine);
  world_.on_root([&] {
    write_totals(partial_, {device, flagged, resumed, running_.seconds(), all});
    writer_->sync();
    if (!options_.overwrite && fs::exists(path_)) {
      throw Failure(fmt::format("{} appeared while the job ran; move it away and run again", options_.path));
    }
    fs::rename(partial_, path_);
    lock_.reset();
    sync_folder(folder());
  });
  world_.broadcast(flagged);
  return options_.exit_code(flagged);
}

void Output::discard() {
  writer_.reset();
  std::error_code ignored;
  if (world_.is_root()) fs::remove(partial_, ignored);
}

}  // namespace shoal::io
