#include "arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>

#include "comm/failure.hpp"

namespace shoal::cli {

namespace {

Index to_size(const std::string& text) {
  std::string unit = CLI::detail::to_lower(text);
  unit.erase(0, unit.find_first_not_of("0123456789."));
  constexpr std::string_view prefixes = "bkmgt";
  const std::size_t power = unit.empty() ? 0 : prefixes.find(unit.front());
  const bool known = unit.size() < 2 || (power > 0 && (unit.substr(1) == "b" || unit.substr(1) == "ib"));
  double bytes = 0;
  if (power != std::string_view::npos && known &&
      CLI::detail::lexical_cast(text.substr(0, text.size() - unit.size()), bytes)) {
    bytes = std::ldexp(bytes, 10 * static_cast<int>(power));
  }
  if (bytes < 1 || bytes > 0x1p62) throw Refusal(fmt::format("'{}' is not a size such as 512M or 1.5G", text));
  return static_cast<Index>(bytes);
}

}  // namespace

Argument Argument::required() { return Argument(option_->required()); }
Argument Argument::excludes(Argument other) { return Argument(option_->excludes(other.option_)); }
Argument Argument::needs(Argument other) { return Argument(option_->needs(other.option_)); }

Argument Arguments::flag(const std::string& name, const std::string& help, std::function<void()> set) {
  return Argument(app_.add_flag_callback(name, std::move(set), help));
}

Argument Arguments::option(const std::string& name, const std::string& value, const std::string& help,
                           std::function<void(const std::string&)> take) {
  const auto named = [name, take = std::move(take)](const std::string& text) {
    try {
      take(text);
    } catch (const Refusal& refusal) {
      throw CLI::ValidationError(name, refusal.what());
    }
  };
  return Argument(app_.add_option_function<std::string>(name, named, help)->type_name(value));
}

Argument Arguments::words(const std::string& name, const std::string& help, std::vector<std::string>& target) {
  return Argument(app_.add_option(name, target, help)->type_name(""));
}

Argument Arguments::bytes(const std::string& name, const std::string& help, std::optional<Index>& target) {
  return option(name, "SIZE", help, [&target](const std::string& text) { target = to_size(text); });
}

Argument Arguments::one_of(const std::string& name, const std::string& help, const std::vector<std::string>& names,
                           std::function<void(std::size_t)> take) {
  const std::string all = CLI::detail::join(names, "|");
  return option(name, all, help, [names, all, take = std::move(take)](const std::string& text) {
    const auto found = std::ranges::find(names, CLI::detail::to_lower(text), CLI::detail::to_lower);
    if (found == names.end()) throw Refusal(fmt::format("'{}' is not one of {}", text, all));
    take(static_cast<std::size_t>(found - names.begin()));
  });
}

Index Arguments::to_integer(const std::string& text, Index least) {
  Index value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end || value < least) {
    throw Refusal(fmt::format("'{}' is not a whole number of at least {}", text, least));
  }
  return value;
}

double Arguments::to_number(const std::string& text, double least) {
  double value = 0;
  if (!CLI::detail::lexical_cast(text, value) || !std::isfinite(value) || value < least) {
    throw Refusal(fmt::format("'{}' is not a finite number of at least {}", text, least));
  }
  return value;
}

std::complex<double> Arguments::to_complex(const std::string& text) {
  // Each term is a sign, a number and an i, of which one of the last two may be missing: "-3+1.5i", "2j", "1e-3-i".
  std::optional<double> real;
  std::optional<double> imaginary;
  const char* at = text.c_str();
  while (*at != '\0' && (at == text.c_str() || *at == '+' || *at == '-')) {
    char* end = nullptr;
    double term = std::strtod(at, &end);
    const bool has_number = end != at;
    if (!has_number) term = *at == '-' ? -1 : 1;
    at = has_number ? end : at + static_cast<int>(*at == '+' || *at == '-');
    const bool is_imaginary = *at == 'i' || *at == 'j';
    std::optional<double>& part = is_imaginary ? imaginary : real;
    if (part || !std::isfinite(term) || !(has_number || is_imaginary)) break;
    part = term;
    at += static_cast<int>(is_imaginary);
    if (*at == '\0') return {real.value_or(0), imaginary.value_or(0)};
  }
  throw Refusal(fmt::format("'{}' is not a finite number such as 2, -0.5i or 1+2i", text));
}

std::optional<std::string> parse_arguments(const std::string& usage, const std::string& description,
                                           const std::string& footer, const std::function<void(Arguments&)>& declare,
                                           const std::vector<std::string>& words) {
  CLI::App app(description, usage);
  app.footer(footer);
  app.get_formatter()->column_width(34);
  Arguments arguments(app);
  declare(arguments);
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ParseError& error) {
    throw Refusal(fmt::format("{} (see {} --help)", error.what(), usage));
  }
  return std::nullopt;
}

}  // namespace shoal::cli
