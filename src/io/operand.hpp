// From an operand on the command line, FILE or FILE:/dataset or FILE:/pattern*, to its datasets.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "io/dataset.hpp"

namespace shoal::io {

struct OperandName {
  std::string file;
  std::string dataset;  ///< empty for a bare file
};

/// Splits at the last ":/".
OperandName split_operand(const std::string& text);

struct Match {
  std::string key;  ///< the text that the wildcards matched, by which patterned operands pair up
  Dataset dataset;
};

struct Operand {
  bool patterned = false;
  std::vector<Match> matches;  ///< one, unless patterned; never none
};

/// Opens each file once.
class OperandFinder {
 public:
  /// A bare file means its dataset `default_name`, else its only matrix dataset; one of vectors will do if it has no
  /// matrix and `least_axes` is 1. Refuses a missing or unusable dataset, listing the candidates.
  Operand find(const OperandName& name, const std::string& default_name, const ReadOptions& options,
               int least_axes = 2);

  /// A command's only operand: matrices that pass both refusals below.
  Operand find_input(const std::string& text, const std::string& default_name, const ReadOptions& options);

 private:
  std::map<std::string, std::shared_ptr<const InputFile>> files_;
};

/// Refuses a dataset that reads both as real and as complex, unless the options choose.
void refuse_ambiguous(const Dataset& dataset, const ReadOptions& options);

/// Refuses a dataset that stays real in spite of --complex-pairs.
void refuse_unpaired(const Dataset& dataset, const ReadOptions& options);

}  // namespace shoal::io
