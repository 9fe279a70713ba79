// Takes one matrix from its file to its results.
#pragma once

#include "comm/collectives.hpp"
#include "job/lra/panel.hpp"
#include "job/lra/results.hpp"

namespace shoal::lra_job {

struct Finding {
  std::string group;
  Index rank;
  double error;
  std::int32_t info;
  LraMethod method;
  bool streamed;
};

/// Every member is collective.
class Decomposer {
 public:
  Decomposer(Session& session, io::Output& output, const Options& options);

  Finding decompose(const io::Dataset& dataset, io::Reader& reader, Index matrix, const std::string& group);

  [[nodiscard]] Device device() const { return context_.device(); }
  [[nodiscard]] const char* transport() const { return ranks_.name(); }

  /// This rank's; not collective.
  [[nodiscard]] io::StageSeconds seconds() const;

 private:
  struct Task {
    Panel::Place place;
    std::string group;
    LraOptions lra;
    bool resident;
  };

  [[nodiscard]] Task plan(const io::Dataset& dataset, io::Reader& reader, Index matrix, const std::string& group) const;

  template <LraScalar T>
  Finding decompose_as(const Task& task);

  template <LraScalar T>
  void write(const Task& task, const PanelStream<T>& panel, const LraResult<LraValue<T>>& result, Results& results);

  const Ranks& world_;
  io::Output& output_;
  const Options& options_;
  Context& context_;
  Stopwatch running_;
  Collectives ranks_;
  Index device_bytes_;  ///< the least of the ranks' shares of their devices' memory
  batch::StageClock clock_;
};

}  // namespace shoal::lra_job
