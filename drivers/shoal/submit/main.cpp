// shoal-submit: `shoal submit` without the numerical libraries, which leaves it to the service to check the command.
#include <fmt/format.h>

#include <cstdio>

#include "comm/signals.hpp"
#include "submit_arguments.hpp"

namespace shoal::cli {
namespace {

Exit submit(const std::vector<std::string>& words) {
  service::SubmitOptions options;
  const auto declare = [&](Arguments& arguments) { declare_submit_arguments(arguments, options); };
  if (const auto help = parse_arguments("shoal submit", submit_summary, "", declare, words)) {
    fmt::print("{}", *help);
    return Exit::good;
  }
  options.words = submitted_words(words);
  install_signal_handlers();
  return service::submit(options);
}

}  // namespace
}  // namespace shoal::cli

int main(int argc, char** argv) {
  try {
    return static_cast<int>(shoal::cli::submit({argv + 1, argv + argc}));
  } catch (...) {
    const shoal::Outcome outcome = shoal::outcome_of(std::current_exception());
    fmt::print(stderr, "shoal: {}\n", outcome.message);
    return static_cast<int>(outcome.code);
  }
}
