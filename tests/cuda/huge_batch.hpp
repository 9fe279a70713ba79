// Batches too large for the host to make or to judge in good time.
#pragma once

#include "shoal/context.hpp"
#include "shoal/views.hpp"

namespace shoal::test {

/// Writes a different dominant matrix in each place.
void generate(Context& context, MatrixBatch<float> a);

/// Counts the matrices whose `info` is not good or that are not the inverses of the generated ones, judging each by
/// one column. It leaves zeros in `x` and bad codes in `info`, so that neither can pass twice.
Index count_wrong_inverses(Context& context, MatrixBatch<float> x, std::int32_t* info);

}  // namespace shoal::test
