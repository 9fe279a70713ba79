// Reads the inputs of chunks.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "job/batch/plan.hpp"

namespace shoal::batch {

class Intake {
 public:
  Intake(const Plan& plan, std::filesystem::path scratch_folder)
      : plan_(plan), scratch_folder_(std::move(scratch_folder)) {}

  /// Take a turn before choosing the next chunk, and pass it to `read`.
  [[nodiscard]] std::unique_lock<std::mutex> turn() { return std::unique_lock(mutex_); }

  /// What HDF5 decodes is read within the turn, hence in order, so that nothing is decoded twice. Plain bytes are read
  /// after it, by several threads at once.
  void read(const Chunk& chunk, std::byte* buffer, std::unique_lock<std::mutex> turn);

 private:
  class Source;
  using Sources = std::vector<std::unique_ptr<Source>>;

  std::shared_ptr<Sources> open(std::size_t task);

  const Plan& plan_;
  std::filesystem::path scratch_folder_;
  std::mutex mutex_;
  std::size_t open_task_ = 0;
  std::shared_ptr<Sources> open_sources_;
};

}  // namespace shoal::batch
