// A summary in words, for the terminal and for the page alike.
#pragma once

#include <string>
#include <vector>

#include "inspect/summary.hpp"

namespace shoal::inspect {

inline constexpr const char* measures_title = "Measures";
inline constexpr const char* stages_title = "Seconds by stage";

struct Table {
  std::string title;
  std::vector<std::string> header;  ///< may be empty
  std::vector<std::vector<std::string>> rows;
  std::string note;  ///< what is left out
};

/// "2 of 800 matrices flagged"
std::string headline(const Summary& summary);

/// Those that have rows, each cut to `most_rows`.
std::vector<Table> tables(const Summary& summary, std::size_t most_rows);

std::string to_text(const Summary& summary);

}  // namespace shoal::inspect
