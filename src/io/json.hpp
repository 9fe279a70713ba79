#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace shoal::io {

using Json = nlohmann::ordered_json;

/// Names and paths may hold any bytes: those that are not UTF-8 become U+FFFD. NaN and infinities become null.
inline std::string to_text(const Json& value) {
  return value.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace shoal::io
