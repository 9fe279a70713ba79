// The HDF5 structure of a result. Its datasets are contiguous and allocated up front, so that any rank can write their
// bytes; its attributes are created at their final size, so that no later update can leave the file unreadable.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/identity.hpp"

namespace shoal::io {

struct ResultDataset {
  std::string path;  ///< "X", or "/k/H2/X"; groups are created on the way
  ElementType type = ElementType::float64;
  Shape shape;  ///< as stored; empty for a scalar
  std::optional<Order> order = {};
  std::optional<double> threshold = {};
  std::optional<int> index_base = {};

  [[nodiscard]] Index bytes() const;
};

/// The stages of a rank's work, in the order of the columns of the attribute `rank_seconds`.
enum class Stage { read, compute, communication, write };
inline constexpr std::array stage_names{"read", "compute", "communication", "write"};

struct StageSeconds {
  std::array<double, stage_names.size()> seconds{};
  double& operator[](Stage stage) { return seconds.at(static_cast<std::size_t>(stage)); }
};

/// The first `done` matrices are on stable storage, and their bytes have this checksum.
struct Checkpoint {
  Index done = 0;
  std::uint64_t checksum = 0;
};

/// The root attributes that say which job a file belongs to and how far it got.
struct ResultHeader {
  std::string mathematics;
  std::string fingerprint;
  Index flagged = 0;                          ///< -1 until the job has finished
  std::optional<Checkpoint> checkpoint = {};  ///< nothing if it is damaged
};

/// The root attributes that are filled in at the end.
struct Totals {
  Device device = Device::cpu;
  Index flagged = 0;
  Index resumed = 0;
  double seconds = 0;
  std::vector<StageSeconds> ranks;
};

void create_result(const std::filesystem::path& file, const JobIdentity& identity, const std::string& command,
                   int ranks);

/// Both return each dataset's offset in the file. Finding throws a Failure if one is not as described.
std::vector<Index> add_datasets(const std::filesystem::path& file, const std::vector<ResultDataset>& datasets);
std::vector<Index> find_datasets(const std::filesystem::path& file, const std::vector<ResultDataset>& datasets);

/// Throws a Failure if the file is not a readable result of Shoal.
ResultHeader read_header(const std::filesystem::path& file);

void write_checkpoint(const std::filesystem::path& file, const Checkpoint& checkpoint);
void write_totals(const std::filesystem::path& file, const Totals& totals);

}  // namespace shoal::io
