#pragma once

#include <algorithm>
#include <string>

namespace shoal::io {

/// A name or path for a terminal, with its control characters replaced.
inline std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == '\x7f'; }, '?');
  return text;
}

}  // namespace shoal::io
