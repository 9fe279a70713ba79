// Low-rank approximation by interpolative decomposition: A ~ A[:, indices] X, or A ~ X A[indices, :].
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "shoal/communicator.hpp"
#include "shoal/context.hpp"
#include "shoal/half.hpp"
#include "shoal/views.hpp"

namespace shoal {

template <class T>
concept LraScalar = Scalar<T> || std::same_as<T, Half> || std::same_as<T, ComplexHalf>;

/// The type of the results for data of type T: T itself, but single precision for half.
template <LraScalar T>
using LraValue = std::conditional_t<std::same_as<T, Half>, float,
                                    std::conditional_t<std::same_as<T, ComplexHalf>, std::complex<float>, T>>;

/// With `columns`, each rank holds a panel of A's rows; with `rows`, a panel of its columns. Panels follow each other
/// in rank order, and may be uneven or empty.
enum class Select { columns, rows };

/// `exact` gives the same bits for any number of ranks and any batching. `automatic` tries `fast` first.
enum class LraMethod { automatic, fast, exact };

/// How integers are split for int8 products: into bytes, or into residues.
enum class Int8Scheme { automatic, limbs, crt };

/// `probes` estimates the error from 16 random vectors, and computes it in full if that leaves a doubt.
enum class LraCheck { probes, full };

/// The same on every rank.
struct LraOptions {
  Select select = Select::columns;
  std::optional<double> tolerance;           ///< relative, Frobenius; by default 1e-12, 1e-5 in float, 1e-2 in half
  std::optional<double> absolute_tolerance;  ///< instead of `tolerance`
  std::optional<Index> max_rank;
  Index oversample = 0;  ///< pivots to take beyond the tolerance
  LraMethod method = LraMethod::automatic;
  Int8Scheme scheme = Int8Scheme::automatic;
  LraCheck check = LraCheck::probes;
  std::uint64_t seed = 0;
  std::optional<Index> memory;  ///< bytes of the context's memory to work in
};

/// The same on every rank.
template <Scalar T>
struct LraResult {
  std::vector<Index> indices;  ///< 0-based, in pivot order; there are as many as the rank
  std::vector<double> decay;   ///< the relative error after each pivot, as the factorization saw it
  double error = 0;            ///< relative, measured on A
  std::int32_t info = 0;       ///< info::failed_check if the tolerance was missed, unless max_rank came without one
  LraMethod method = LraMethod::fast;  ///< the one that gave this result
  MatrixBatch<T> x;                    ///< rank x N in column order, or M x rank in row order
  Buffer<T> storage;                   ///< of x, in the context's memory
};

/// A panel that is read piece by piece, several times over.
template <LraScalar T>
struct PanelStream {
  Index rows = 0;
  Index cols = 0;

  /// Rows first .. first + count - 1 of the panel (columns, for Select::rows), in the context's memory. Work on the
  /// previous piece may still be on the context's stream.
  std::function<MatrixBatch<const T>(Index first, Index count)> read;
};

/// `panel` is one matrix, in the context's memory. The call is collective and waits for the context's stream. It
/// throws Status::invalid_value, on every rank, for non-finite input or a tolerance that T cannot reach.
template <LraScalar T>
LraResult<LraValue<T>> lra(Context& context, MatrixBatch<const T> panel, const LraOptions& options = {},
                           Communicator& ranks = single_process());

template <LraScalar T>
LraResult<LraValue<T>> lra(Context& context, MatrixBatch<T> panel, const LraOptions& options = {},
                           Communicator& ranks = single_process()) {
  return lra<T>(context, MatrixBatch<const T>(panel), options, ranks);
}

template <LraScalar T>
LraResult<LraValue<T>> lra(Context& context, const PanelStream<T>& panel, const LraOptions& options = {},
                           Communicator& ranks = single_process());

/// Takes a packed piece in the context's memory, which belongs to the panel's rows (columns, for Select::rows) from
/// `first` on.
template <Scalar T>
using PieceSink = std::function<void(Index first, MatrixBatch<const T> piece)>;

/// Gives `sink` the panel's part of the chosen columns or rows.
template <LraScalar T>
void lra_skeleton(Context& context, const PanelStream<T>& panel, const LraResult<LraValue<T>>& result,
                  const PieceSink<LraValue<T>>& sink, const LraOptions& options = {});

/// The part of U diag(S) Vh that every rank holds.
template <Scalar T>
struct LraSvd {
  std::vector<double> values;  ///< S, descending
  MatrixBatch<T> shared;       ///< Vh, or U for Select::rows; shaped and ordered as x
  Buffer<T> storage;           ///< of `shared`, in the context's memory
};

/// The singular value decomposition of the approximation that lra() gave for this panel and these options. `sink`
/// takes the panel's rows of U, or its columns of Vh. The call is collective.
template <LraScalar T>
LraSvd<LraValue<T>> lra_svd(Context& context, const PanelStream<T>& panel, const LraResult<LraValue<T>>& result,
                            const PieceSink<LraValue<T>>& sink, const LraOptions& options = {},
                            Communicator& ranks = single_process());

}  // namespace shoal
