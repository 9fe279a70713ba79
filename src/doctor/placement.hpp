// Where the ranks of a launch sit, and what is wrong with that.
#pragma once

#include <string>
#include <vector>

namespace shoal::doctor {

struct Placement {
  std::string host;
  int host_cores = 0;
  std::vector<int> cores;  ///< those that the rank may use
  int threads = 1;
  int gpus_visible = 0;
  std::string gpu_uuid;  ///< empty without a usable GPU
  std::string gpu_name;
};

/// "0-3,8"
std::string ranges(const std::vector<int>& ascending);

/// One sentence and its fix for each kind of mistake, which names the first host that has it. Index r is rank r.
std::vector<std::string> advice(const std::vector<Placement>& ranks);

}  // namespace shoal::doctor
