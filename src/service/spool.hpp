// A queue of jobs in a private folder. Each job is a file named by its number, which moves between the subfolders
// queued, running, cancelled and done by atomic renames, so a process may die at any point. What a job prints is in
// logs.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "comm/failure.hpp"
#include "io/file.hpp"

namespace shoal::service {

/// A crash or a race can leave a job in two states. The later in this list holds.
enum class State { queued, running, cancelled, done };
inline constexpr std::array all_states{State::queued, State::running, State::cancelled, State::done};

const char* name_of(State state);

struct Record {
  std::string folder;  ///< the submitter's working folder
  std::vector<std::string> words;
  int deaths = 0;  ///< how many services died while running it
  Exit code = Exit::good;
  double seconds = 0;

  /// Fields end with a NUL, the one byte that no path or argument holds.
  [[nodiscard]] std::string encode() const;
  /// A damaged record has no words.
  static Record decode(const std::string& bytes);
};

class Spool {
 public:
  enum class Missing { create, refuse };

  /// A new or empty folder becomes a private spool. One in which another user could plant a job is refused.
  Spool(const std::filesystem::path& folder, Missing missing);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path folder(State state) const { return path_ / name_of(state); }
  [[nodiscard]] std::filesystem::path log(Index id) const { return path_ / "logs" / std::to_string(id); }

  /// Queues a job and returns its number, once it is on stable storage.
  [[nodiscard]] Index add(const Record& record) const;

  /// In ascending order.
  [[nodiscard]] std::vector<Index> list(State state) const;
  [[nodiscard]] std::optional<State> state_of(Index id) const;

  /// These two report a job that is not in that state.
  [[nodiscard]] std::optional<Record> read(State state, Index id) const;
  bool move(Index id, State from, State to) const;

  /// Moves a running job to another state, with a changed record, on stable storage.
  void settle(Index id, const Record& record, State to) const;

  /// The service holds an OutputLock on this file.
  [[nodiscard]] std::filesystem::path lock_file() const { return control() / "lock"; }
  [[nodiscard]] bool is_served() const;

  void set_stop(bool requested) const;
  [[nodiscard]] bool stop_is_set() const;

 private:
  [[nodiscard]] std::filesystem::path control() const { return path_ / "control"; }
  [[nodiscard]] std::filesystem::path file(State state, Index id) const { return folder(state) / std::to_string(id); }
  [[nodiscard]] Index reserve_id() const;
  void publish(Index id, const Record& record, State state) const;

  std::filesystem::path path_;
};

}  // namespace shoal::service
