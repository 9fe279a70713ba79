// Declares a command's arguments. Only arguments.cpp includes CLI11, which is slow to compile.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "shoal/types.hpp"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace shoal::cli {

class Argument {
 public:
  explicit Argument(CLI::Option* option) : option_(option) {}
  Argument required();
  Argument excludes(Argument other);
  Argument needs(Argument other);

 private:
  CLI::Option* option_;
};

/// A name without dashes is positional; "-o,--output" gives two spellings. Targets must outlive the parse.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  Argument flag(const std::string& name, const std::string& help, std::function<void()> set);
  Argument flag(const std::string& name, const std::string& help, bool& target) {
    return flag(name, help, [&target] { target = true; });
  }

  /// `value` names the value in the help. `take` throws a Refusal for a bad one.
  Argument option(const std::string& name, const std::string& value, const std::string& help,
                  std::function<void(const std::string&)> take);

  Argument text(const std::string& name, const std::string& value, const std::string& help, std::string& target) {
    return option(name, value, help, [&target](const std::string& text) { target = text; });
  }

  /// All remaining positional words, such as those after `--`.
  Argument words(const std::string& name, const std::string& help, std::vector<std::string>& target);

  /// The target may be a std::optional.
  template <class Target>
  Argument integer(const std::string& name, const std::string& value, const std::string& help, Target& target,
                   Index least = 0) {
    return option(name, value, help, [&target, least](const std::string& text) { target = to_integer(text, least); });
  }

  /// A finite number. The target may be a std::optional.
  template <class Target>
  Argument number(const std::string& name, const std::string& value, const std::string& help, Target& target,
                  double least = 0) {
    return option(name, value, help, [&target, least](const std::string& text) { target = to_number(text, least); });
  }

  /// A number of bytes such as 512M or 2GiB, in powers of 1024.
  Argument bytes(const std::string& name, const std::string& help, std::optional<Index>& target);

  /// One of some words, in any letter case.
  template <class Value, class Target = Value>
  Argument choice(const std::string& name, const std::string& help, Target& target,
                  const std::vector<std::pair<std::string, Value>>& choices) {
    std::vector<std::string> names;
    for (const auto& each : choices) names.push_back(each.first);
    return one_of(name, help, names, [&target, choices](std::size_t which) { target = choices[which].second; });
  }

  static Index to_integer(const std::string& text, Index least);
  static double to_number(const std::string& text, double least);
  static std::complex<double> to_complex(const std::string& text);

 private:
  Argument one_of(const std::string& name, const std::string& help, const std::vector<std::string>& names,
                  std::function<void(std::size_t)> take);

  CLI::App& app_;
};

/// Declares arguments and fills their targets from `words`. Returns the help text instead if the words ask for it.
std::optional<std::string> parse_arguments(const std::string& usage, const std::string& description,
                                           const std::string& footer, const std::function<void(Arguments&)>& declare,
                                           const std::vector<std::string>& words);

}  // namespace shoal::cli
