// The checks of the decomposition's arguments.
#pragma once

#include "api/arguments.hpp"
#include "shoal/lra.hpp"

namespace shoal::lowrank {

/// One matrix of this shape, reached without an array of pointers.
void require_matrix(const Arguments& check, const Operand& matrix, Index rows, Index cols);

void require_scheme(const Arguments& check, Int8Scheme scheme);

/// For the calls that hand out pieces of an earlier result.
void require_pieces(const Arguments& check, const std::vector<Index>& indices, Index columns, bool has_sink);

/// Refuses options that are out of range, or that contradict each other.
void require_options(const Arguments& check, const LraOptions& options);

}  // namespace shoal::lowrank
