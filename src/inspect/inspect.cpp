#include "inspect/inspect.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <fstream>

#include "inspect/tables.hpp"
#include "io/file.hpp"
#include "io/operand.hpp"

namespace shoal::inspect {
namespace {

Entry entry_of(const std::shared_ptr<const io::InputFile>& file, const std::string& path,
               const io::ReadOptions& options) {
  try {
    return {path, io::describe(file, path, options)};
  } catch (const Failure& failure) {
    const std::string why = failure.what();
    const std::string name = file->path() + ":" + path + ": ";
    return {path, std::nullopt, why.substr(why.starts_with(name) ? name.size() : 0)};
  }
}

Summary summarize(const Options& options) {
  const io::OperandName name = io::split_operand(options.file);
  Summary summary{name.file};
  if (!name.dataset.empty()) {
    for (const io::Match& match : io::OperandFinder().find(name, "", options.reading, 1).matches) {
      summary.entries.push_back({match.dataset.path, match.dataset});
    }
    return summary;
  }
  const auto file = std::make_shared<const io::InputFile>(name.file);
  summary.result = read_result(*file);
  if (summary.result) return summary;
  for (const std::string& path : file->list()) summary.entries.push_back(entry_of(file, path, options.reading));
  return summary;
}

/// A slip such as `--html in.h5` must not cost anyone their data.
void write_page(const std::filesystem::path& path, const Summary& summary) {
  const bool holds_data = std::filesystem::is_regular_file(path) && !std::filesystem::is_empty(path);
  const bool named_as_page = path.extension() == ".html" || path.extension() == ".htm";
  if (holds_data && (!named_as_page || std::filesystem::equivalent(path, summary.file))) {
    throw Refusal(fmt::format("--html would replace {}, which is not a page", path.string()));
  }
  const std::string html = to_html(summary);
  std::ofstream page(path);
  if (!page) throw Refusal(fmt::format("cannot create {}: {}", path.string(), std::generic_category().message(errno)));
  page << html;
  page.close();
  if (!page) io::throw_file_error("write", path);
}

}  // namespace

Exit run(Session& session, const Options& options) {
  session.world().on_root([&] {
    const Summary summary = summarize(options);
    if (!options.html.empty()) write_page(options.html, summary);
    fmt::print("{}", options.json ? to_json(summary) : to_text(summary));
  });
  return Exit::good;
}

}  // namespace shoal::inspect
