#include "service/spool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <sstream>

namespace shoal::service {
namespace {

namespace fs = std::filesystem;

/// 0 unless the text is a number.
Index to_id(const std::string& text) {
  Index id = 0;
  std::from_chars(text.data(), text.data() + text.size(), id);
  return std::to_string(id) == text ? id : 0;
}

std::optional<std::string> read_if_present(const fs::path& path) {
  const io::File file = io::File::try_open(path, O_RDONLY);
  if (file.is_open()) return file.read_all();
  if (errno != ENOENT) io::throw_file_error("open", path);
  return std::nullopt;
}

void make_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0) return io::sync_folder(path.parent_path());
  if (errno != EEXIST) io::throw_file_error("create the folder", path);
}

/// Whoever can write to a spool can run jobs as its owner.
void require_private(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) io::throw_file_error("examine", path);
  if (!S_ISDIR(status.st_mode)) throw Refusal(fmt::format("{} is not a folder", path.string()));
  if (status.st_uid != geteuid()) throw Refusal(fmt::format("{} belongs to another user", path.string()));
  if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Refusal(fmt::format("other users can write to {}; check what is in it, then chmod 700 it", path.string()));
  }
}

fs::path prepare(const fs::path& folder, Spool::Missing missing) {
  if (missing == Spool::Missing::create && !fs::exists(folder)) fs::create_directories(folder);
  if (!fs::is_directory(folder)) throw Refusal(fmt::format("there is no spool folder {}", folder.string()));
  fs::path path = fs::canonical(folder);
  const bool empty = fs::is_empty(path);
  if (missing == Spool::Missing::refuse && !empty && !fs::exists(path / "control")) {
    throw Refusal(fmt::format("{} is not a spool", folder.string()));
  }
  struct stat status {};
  if (empty && stat(path.c_str(), &status) == 0 && status.st_uid == geteuid()) {
    fs::permissions(path, fs::perms::owner_all);
  }
  require_private(path);
  for (const char* name : {"control", "logs", "queued", "running", "cancelled", "done"}) {
    make_private_folder(path / name);
    require_private(path / name);
  }
  return path;
}

}  // namespace

const char* name_of(State state) {
  return std::array{"queued", "running", "cancelled", "done"}.at(static_cast<std::size_t>(state));
}

std::string Record::encode() const {
  std::string bytes = fmt::format("{} {} {} {}", deaths, static_cast<int>(code), seconds, words.size());
  bytes += '\0' + folder + '\0';
  for (const std::string& word : words) bytes += word + '\0';
  return bytes;
}

Record Record::decode(const std::string& bytes) {
  std::istringstream fields(bytes);
  Record record;
  int code = 0;
  std::size_t count = 0;
  fields >> record.deaths >> code >> record.seconds >> count;
  record.code = static_cast<Exit>(code);
  std::getline(fields.ignore(), record.folder, '\0');
  for (std::string word; std::getline(fields, word, '\0');) record.words.push_back(word);
  return record.words.size() == count && bytes.ends_with('\0') ? record : Record{.code = Exit::refused};
}

Spool::Spool(const fs::path& folder, Missing missing) {
  const Outcome outcome = outcome_of(attempt([&] { path_ = prepare(folder, missing); }));
  if (outcome.code != Exit::good) throw Refusal(outcome.message);
}

// Creating the log is what takes a number. The file last-id only saves counting from 1.
Index Spool::reserve_id() const {
  const io::File last(control() / "last-id", O_RDWR | O_CREAT);
  for (Index id = to_id(last.read_all()) + 1;; ++id) {
    if (state_of(id)) continue;
    if (io::File::try_open(log(id), O_WRONLY | O_CREAT | O_EXCL).is_open()) {
      const std::string text = std::to_string(id);
      last.write(0, std::as_bytes(std::span(text)));
      return id;
    }
    if (errno != EEXIST) io::throw_file_error("create", log(id));
  }
}

void Spool::publish(Index id, const Record& record, State state) const {
  const std::string bytes = record.encode();
  const io::File draft(control() / fmt::format("draft-{}", id), O_WRONLY | O_CREAT | O_TRUNC);
  draft.write(0, std::as_bytes(std::span(bytes)));
  draft.sync();
  io::rename_durably(draft.path(), file(state, id));
}

Index Spool::add(const Record& record) const {
  const Index id = reserve_id();
  publish(id, record, State::queued);
  return id;
}

std::vector<Index> Spool::list(State state) const {
  std::vector<Index> ids;
  for (const fs::path& entry : fs::directory_iterator(folder(state))) {
    if (const Index id = to_id(entry.filename()); id > 0) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

// Jobs move the way that this looks, so it misses none. Opening a folder makes NFS forget what it thought absent.
std::optional<State> Spool::state_of(Index id) const {
  std::optional<State> latest;
  for (const State state : all_states) {
    const io::File opened(folder(state), O_RDONLY);
    if (fs::exists(file(state, id))) latest = state;
  }
  return latest;
}

std::optional<Record> Spool::read(State state, Index id) const {
  const std::optional<std::string> bytes = read_if_present(file(state, id));
  return bytes ? std::optional(Record::decode(*bytes)) : std::nullopt;
}

bool Spool::move(Index id, State from, State to) const {
  if (rename(file(from, id).c_str(), file(to, id).c_str()) == 0) return true;
  if (errno != ENOENT) io::throw_file_error("move", file(from, id));
  return false;
}

void Spool::settle(Index id, const Record& record, State to) const {
  publish(id, record, to);
  fs::remove(file(State::running, id));
}

// Tests the lock without taking it. Where the file system has no locks, the file's presence has to do.
bool Spool::is_served() const {
  const io::File lock = io::File::try_open(lock_file(), O_RDWR);
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  return lock.is_open() && (fcntl(lock.descriptor(), F_OFD_GETLK, &whole) != 0 || whole.l_type != F_UNLCK);
}

void Spool::set_stop(bool requested) const {
  if (requested) {
    const io::File created(control() / "stop", O_WRONLY | O_CREAT);
  } else {
    fs::remove(control() / "stop");
  }
}

bool Spool::stop_is_set() const {
  const io::File opened(control(), O_RDONLY);
  return fs::exists(control() / "stop");
}

}  // namespace shoal::service
