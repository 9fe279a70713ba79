#include "service/job_file.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <optional>

#include "comm/signals.hpp"

namespace shoal::service {
namespace {

constexpr std::size_t largest_job_file = std::size_t{256} << 20;

class Splitter {
 public:
  explicit Splitter(std::string_view text) : rest_(text) {
    if (text.find('\0') != std::string_view::npos) refuse("this is not UTF-8 text; is it UTF-16, or a data file?");
  }

  std::vector<Line> lines() {
    std::vector<Line> lines;
    while (!rest_.empty()) {
      while (skip("\xEF\xBB\xBF")) continue;  // byte-order marks, also of files that were joined
      Line line{number_, words()};
      if (!line.words.empty()) lines.push_back(std::move(line));
    }
    return lines;
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const { throw Refusal(fmt::format("line {}: {}", number_, why)); }

  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  char take() {
    const char first = rest_.front();
    rest_.remove_prefix(1);
    return first;
  }

  [[nodiscard]] bool at_one_of(std::string_view characters) const {
    return !rest_.empty() && characters.find(rest_.front()) != std::string_view::npos;
  }
  [[nodiscard]] bool at_line_end() const { return rest_.empty() || at_one_of("\r\n"); }

  void skip_line_end() { number_ += static_cast<int>(skip("\r\n") || skip("\n") || skip("\r")); }

  /// Those up to the end of the line.
  std::vector<std::string> words() {
    std::vector<std::string> found;
    while (!at_line_end()) {
      if (skip("#")) {
        while (!at_line_end()) take();
      } else if (!skip(" ") && !skip("\t")) {
        if (std::optional<std::string> text = word()) found.push_back(std::move(*text));
      }
    }
    skip_line_end();
    return found;
  }

  /// Nothing for a backslash that only joins two lines.
  std::optional<std::string> word() {
    std::string text;
    bool quoted = false;
    while (!at_line_end() && !at_one_of(" \t")) {
      refuse_lookalikes();
      if (at_one_of("'\"")) {
        text += quotation();
        quoted = true;
      } else if (skip("\\") && at_line_end()) {
        skip_line_end();
      } else {
        text += take();
      }
    }
    if (attempt([&] { static_cast<void>(std::filesystem::path(text).u32string()); })) refuse("this is not UTF-8 text");
    return text.empty() && !quoted ? std::nullopt : std::optional(text);
  }

  std::string quotation() {
    const std::string quote(1, take());
    std::string text;
    while (!skip(quote)) {
      if (at_line_end()) refuse(fmt::format("the quote {} is not closed", quote));
      if (quote == "\"" && (rest_.starts_with("\\\"") || rest_.starts_with("\\\\"))) take();
      text += take();
    }
    return text;
  }

  /// Taken literally, these would end up in the name of an output.
  void refuse_lookalikes() const {
    if (at_one_of("$`|;&<>")) {
      refuse(fmt::format("no shell reads a job file; quote the {} if it is part of a name", rest_.front()));
    }
    for (const std::string_view quote : {"\u2018", "\u2019", "\u201c", "\u201d"}) {
      if (rest_.starts_with(quote)) refuse(fmt::format("{} is a typographic quote; use ' or \"", quote));
    }
    for (const std::string_view space : {"\u00a0", "\u202f", "\u200b"}) {
      if (rest_.starts_with(space)) refuse("there is a no-break or zero-width space; use a plain one");
    }
  }

  std::string_view rest_;
  int number_ = 1;
};

/// Pipes too, such as /dev/stdin.
std::string read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> block{};
  while (file && text.size() <= largest_job_file && text.find('\0', text.size() - file.gcount()) == std::string::npos) {
    file.read(block.data(), block.size());
    text.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!file.is_open() || file.bad()) {
    throw Refusal(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
  }
  if (text.size() > largest_job_file)
    throw Refusal(fmt::format("{} is over the limit of 256 MiB for a job file", path));
  return text;
}

Job parse_line(const Line& line, const Parser& parse) {
  try {
    return parse_work(parse, {.words = line.words, .skip_finished = true});
  } catch (const Refusal& refusal) {
    throw Refusal(fmt::format("line {}: {}", line.number, refusal.what()));
  }
}

/// Every rank finds the same fault, if there is one.
std::vector<Line> checked_lines(const std::string& file, const std::string& text, const Parser& parse) {
  try {
    std::vector<Line> lines = split_job_file(text);
    for (const Line& line : lines) parse_line(line, parse);
    return lines;
  } catch (const Refusal& refusal) {
    throw AgreedFailure(fmt::format("{}, {}", file, refusal.what()), Exit::refused);
  }
}

}  // namespace

std::vector<Line> split_job_file(std::string_view text) { return Splitter(text).lines(); }

Exit run_job_file(Session& session, const RunOptions& options, const Parser& parse) {
  const Ranks& world = session.world();
  std::string text;
  world.on_root([&] {
    if (options.part > options.parts) throw Refusal("--part must not exceed --parts");
    text = read_text(options.file);
  });
  world.broadcast(text);
  const std::vector<Line> lines = checked_lines(options.file, text, parse);
  if (lines.empty() && world.is_root()) fmt::print("{} holds no command; nothing to do\n", options.file);

  Exit code = Exit::good;
  for (Index i = options.part - 1; i < std::ssize(lines); i += std::min(options.parts, std::ssize(lines))) {
    const Outcome outcome = world.any(stop_requested())
                                ? Outcome{Exit::stopped, "stopped by a signal; run it again to go on"}
                                : execute(session, parse_line(lines[i], parse));
    if (outcome.code == Exit::flagged) {
      code = Exit::flagged;
    } else if (outcome.code != Exit::good) {
      throw AgreedFailure(fmt::format("{}, line {}: {}", options.file, lines[i].number, outcome.message), outcome.code);
    }
  }
  return code;
}

}  // namespace shoal::service
