#include "io/operand.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "comm/failure.hpp"
#include "io/pattern.hpp"

namespace shoal::io {
namespace {

using FilePointer = std::shared_ptr<const InputFile>;

/// What a file has to offer, for a bare operand and for messages.
struct Contents {
  std::vector<Dataset> arrays;
  std::vector<std::string> unreadable;  ///< any of these may be the matrix that the user means
  std::vector<std::string> others;

  Contents(const FilePointer& file, const ReadOptions& options) {
    for (const std::string& path : file->list()) {
      try {
        arrays.push_back(describe(file, path, options));
      } catch (const NoArray& refusal) {
        others.emplace_back(refusal.what());
      } catch (const Refusal& refusal) {
        unreadable.emplace_back(refusal.what());
      }
    }
    std::ranges::stable_partition(arrays, [](const Dataset& dataset) { return dataset.item_axes == 2; });
  }

  [[nodiscard]] std::string text() const {
    constexpr std::size_t most_lines = 40;
    std::vector<std::string> lines;
    for (const Dataset& array : arrays) {
      lines.push_back(fmt::format("{}  {} {}", array.path, to_string(array.shape), name_of(array.type)));
    }
    lines.insert(lines.end(), unreadable.begin(), unreadable.end());
    lines.insert(lines.end(), others.begin(), others.end());
    std::string text = lines.empty() ? " It holds no datasets." : " It holds:";
    for (std::size_t i = 0; i < std::min(lines.size(), most_lines); ++i) text += fmt::format("\n  {}", lines[i]);
    if (lines.size() > most_lines)
      text += fmt::format("\n  and {} more (see shoal inspect)", lines.size() - most_lines);
    return text;
  }
};

Dataset only_array(const FilePointer& file, const std::string& name, const ReadOptions& options, int least_axes) {
  const Contents contents(file, options);
  const auto matrices = std::ranges::count(contents.arrays, 2, &Dataset::item_axes);
  const bool one_fits = matrices == 1 || (least_axes == 1 && contents.arrays.size() == 1);
  if (one_fits && contents.unreadable.empty()) return contents.arrays.front();
  if (matrices == 0 && contents.unreadable.size() == 1) throw Refusal(contents.unreadable.front());
  throw Refusal(fmt::format("{} has no dataset {} and {}; name one as FILE:/dataset.{}", file->path(), name,
                            matrices == 0 ? "no other matrix" : "several other matrices", contents.text()));
}

/// A group, but not one that stands for a MATLAB variable, which is refused by name.
bool is_plain_group(const InputFile& file, const std::string& path) {
  const hid_t id = H5Gopen2(file.id(), path.c_str(), H5P_DEFAULT);
  return id >= 0 && H5Aexists(Handle(id, "open a group"), "MATLAB_class") <= 0;
}

Operand find_pattern(const FilePointer& file, const std::string& pattern, const ReadOptions& options) {
  Operand operand{true};
  std::vector<PathMatch> paths;
  blame_input(file->path(), [&] { paths = match_paths(*file, pattern); });
  for (PathMatch& match : paths) {
    try {
      operand.matches.push_back({std::move(match.key), describe(file, match.path, options)});
    } catch (const NoArray&) {
      if (!is_plain_group(*file, match.path)) throw;
    }
  }
  return operand;
}

}  // namespace

OperandName split_operand(const std::string& text) {
  const std::size_t colon = text.rfind(":/");
  if (colon == std::string::npos) return {text};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

Operand OperandFinder::find(const OperandName& name, const std::string& default_name, const ReadOptions& options,
                            int least_axes) {
  const auto lock = lock_hdf5();
  FilePointer& file = files_[name.file];
  if (!file) file = std::make_shared<InputFile>(name.file);

  Operand operand;
  const std::string path = name.dataset.empty() ? fmt::format("/{}", default_name) : name.dataset;
  if (has_link(file->id(), path) && !is_plain_group(*file, path)) {
    operand.matches.push_back({"", describe(file, path, options)});
  } else if (name.dataset.empty()) {
    operand.matches.push_back({"", only_array(file, default_name, options, least_axes)});
  } else if (has_wildcard(path)) {
    operand = find_pattern(file, path, options);
  }
  if (operand.matches.empty()) {
    throw Refusal(fmt::format("{} has no dataset {}{}.{}", name.file, operand.patterned ? "that matches " : "", path,
                              Contents(file, options).text()));
  }
  for (const Match& match : operand.matches) {
    const Dataset& dataset = match.dataset;
    if (dataset.item_axes >= least_axes) continue;
    throw Refusal(fmt::format("{} is not a matrix: its shape is {}{}", dataset.name(), to_string(dataset.shape),
                              dataset.pair_axis ? " of complex pairs" : ""));
  }
  return operand;
}

Operand OperandFinder::find_input(const std::string& text, const std::string& default_name,
                                  const ReadOptions& options) {
  Operand operand = find(split_operand(text), default_name, options);
  for (const Match& match : operand.matches) {
    refuse_ambiguous(match.dataset, options);
    refuse_unpaired(match.dataset, options);
  }
  return operand;
}

void refuse_ambiguous(const Dataset& dataset, const ReadOptions& options) {
  if (options.pairs != Pairs::unstated || !dataset.reads_both_ways()) return;
  throw Refusal(
      fmt::format("{} has shape {}, which reads both ways; give --complex-pairs if its last axis holds real "
                  "and imaginary parts, or --real if it is a batch of real 2x2 matrices",
                  dataset.name(), to_string(dataset.shape)));
}

void refuse_unpaired(const Dataset& dataset, const ReadOptions& options) {
  if (options.pairs != Pairs::complex || is_complex_type(dataset.type)) return;
  throw Refusal(fmt::format("--complex-pairs needs a last axis of length 2, but {} has shape {}", dataset.name(),
                            to_string(dataset.shape)));
}

}  // namespace shoal::io
