#include "job/job.hpp"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <string_view>

namespace shoal {
namespace {

std::string shell_word(const std::string& word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,:/@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

void enter(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::current_path(folder, error);
  if (error) throw Refusal("cannot enter the job's folder " + folder.string() + ": " + error.message());
}

}  // namespace

std::string Invocation::line() const {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : " ").append(shell_word(word));
  return text;
}

Job parse_work(const Parser& parse, Invocation invocation) {
  Job job = parse(std::move(invocation));
  if (job.kind != JobKind::work) throw Refusal("'" + job.invocation.line() + "' can only be run from the command line");
  return job;
}

Outcome execute(Session& session, const Job& job) {
  std::error_code ignored;  // the folder that a service started in may be gone; its jobs bring their own
  const std::filesystem::path home = std::filesystem::current_path(ignored);
  Exit code = Exit::good;
  const std::exception_ptr error = attempt([&] {
    if (!job.invocation.folder.empty()) session.world().agree([&] { enter(job.invocation.folder); });
    code = job.action(session, job.invocation);
  });
  std::filesystem::current_path(home, ignored);
  static_cast<void>(std::fflush(stdout));  // a closed pipe does not undo the job
  const Outcome outcome = session.settle(error);
  return outcome.code == Exit::good ? Outcome{code} : outcome;
}

}  // namespace shoal
