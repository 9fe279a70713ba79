// A matrix in pieces: over ranks, and streamed.
#include <algorithm>
#include <cmath>

#include "lra/decompositions.hpp"
#include "lra/thread_ranks.hpp"
#include "support/backends.hpp"

namespace shoal::test {
namespace {

template <Scalar T>
constexpr double tolerance = kind_of<T>.single ? 1e-4 : 1e-11;

/// Rank r takes the rows from cuts[r] to cuts[r + 1]. Expects the same result on every rank.
template <Scalar T>
Found decompose_across(Device device, const Matrix& a, const std::vector<Index>& cuts, const LraOptions& options) {
  std::vector<Found> found(cuts.size() - 1);
  on_ranks(static_cast<int>(found.size()), device, [&](Context& context, Communicator& ranks) {
    const int r = ranks.rank();
    found[r] = decompose<T>(context, rows_of(a, cuts[r], cuts[r + 1] - cuts[r]), options, {}, ranks);
  });
  for (const Found& other : found) {
    EXPECT_TRUE(other.indices == found[0].indices && other.x == found[0].x && other.error == found[0].error);
  }
  return found[0];
}

template <Scalar T>
PanelStream<T> stream_of(const Batch<T>& matrix, Select select, Index& largest_piece) {
  const MatrixBatch<const T> a = matrix.view();
  return {a.rows, a.cols, [a, select, &largest_piece](Index first, Index count) {
            largest_piece = std::max(largest_piece, count);
            return select == Select::rows ? a.block(0, first, a.rows, count) : a.block(first, 0, count, a.cols);
          }};
}

SHOAL_TYPED_TEST(LraPanels, MayBeUnevenOrEmpty) {
  const LraOptions options{.tolerance = tolerance<T>, .method = LraMethod::fast};
  const Matrix tall = decaying(4000, 60, kind_of<T>);
  expect_good(tall, decompose_across<T>(context.device(), tall, {0, 0, 3, 3500, 4000}, options), tolerance<T>);
  const Matrix wide = decaying(70, 600, kind_of<T>);
  expect_good(wide, decompose_across<T>(context.device(), wide, {0, 69, 69, 70}, options), tolerance<T>);
}

SHOAL_TYPED_TEST(LraPanels, GiveTheExactMethodTheSameBits) {
  const Matrix a = decaying(700, 50, kind_of<T>);
  LraOptions options{.method = LraMethod::exact};
  const Found whole = decompose<T>(context, a, options);
  const auto expect_same = [&](const Found& other) {
    EXPECT_TRUE(other.indices == whole.indices && other.x == whole.x);
  };
  expect_same(decompose_across<T>(context.device(), a, {0, 1, 1, 431, 700}, options));
  options.memory = 100 << 10;
  expect_same(decompose<T>(context, a, options, {Order::row}));
  options.scheme = Int8Scheme::limbs;
  expect_same(decompose_across<T>(context.device(), a, {0, 350, 700}, options));
}

/// Residues are as few as the columns' norms allow, and digits take no notice of those.
SHOAL_TEST(LraPanels, ResiduesHoldTheSumsOfSpikyAndFaintColumns) {
  const Matrix noise = uniform(600, 12, kind_of<double>, 3);
  for (const int faintness : {0, 450, 600}) {
    for (int spike = 0; spike < 8; ++spike) {
      const Matrix a(600, 12, [&](Index i, Index j) {
        return j == 0 ? std::ldexp(0.99, -faintness) : noise(i, j) * std::ldexp(1, i == j ? spike : 0);
      });
      const auto by = [&](Int8Scheme scheme) {
        const LraOptions options{.tolerance = std::ldexp(1e-9, spike), .method = LraMethod::exact, .scheme = scheme};
        return decompose_across<double>(context.device(), a, {0, 5, 600}, options).x;
      };
      EXPECT_TRUE(by(Int8Scheme::crt) == by(Int8Scheme::limbs)) << faintness << " " << spike;
    }
  }
}

SHOAL_TEST(LraPanels, AllRefuseNonFiniteInputAndNameItsPlace) {
  Matrix a = decaying(3000, 12, kind_of<double>);
  a(2871, 5) = std::nan("");
  for (const LraMethod method : both_methods) {
    on_ranks(2, context.device(), [&](Context& mine, Communicator& ranks) {
      try {
        decompose<double>(mine, rows_of(a, 1500 * ranks.rank(), 1500), {.method = method}, {}, ranks);
        ADD_FAILURE() << "it was accepted";
      } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find("row 2871, column 5"), std::string::npos) << error.what();
      }
    });
  }
}

SHOAL_TEST(LraPanels, MustAgreeInWidth) {
  on_ranks(2, context.device(), [](Context& mine, Communicator& ranks) {
    EXPECT_EQ(status_of([&] { decompose<double>(mine, Matrix(4, 3 + ranks.rank(), 1), {}, {}, ranks); }),
              Status::shape_mismatch);
  });
}

/// Puts each piece that it is given in its place.
template <Scalar T>
PieceSink<T> collect(Context& context, Select select, Matrix& whole) {
  return [&context, select, &whole](Index first, MatrixBatch<const T> piece) {
    const Matrix part = to_host(context, piece);
    const Index row = select == Select::columns ? first : 0;
    for (Index j = 0; j < part.cols; ++j)
      std::copy_n(&part.values[j * part.rows], part.rows, &whole(row, first - row + j));
  };
}

SHOAL_TYPED_TEST(LraPanels, StreamWithinTheMemoryLimitIntoASkeletonAndAnSvd) {
  for (const Select select : {Select::columns, Select::rows}) {
    const bool by_columns = select == Select::columns;
    const Matrix a = decaying(by_columns ? 2000 : 55, by_columns ? 55 : 2000, kind_of<T>);
    const Batch<T> matrix(context, {a});
    Index largest_piece = 0;
    const PanelStream<T> panel = stream_of(matrix, select, largest_piece);
    const LraOptions options{.select = select, .tolerance = tolerance<T>, .memory = 4 << 20};
    const LraResult<T> result = lra(context, panel, options);
    expect_good(a, to_host(context, result), tolerance<T>, select);

    const Index k = std::ssize(result.indices);
    Matrix streamed(by_columns ? a.rows : k, by_columns ? k : a.cols);
    lra_skeleton(context, panel, result, collect<T>(context, select, streamed), options);
    EXPECT_TRUE(streamed == skeleton_of(a, result.indices, select));

    const LraSvd<T> svd = lra_svd(context, panel, result, collect<T>(context, select, streamed), options);
    const Matrix u = by_columns ? streamed : to_host<T>(context, svd.shared);
    const Matrix vh = by_columns ? to_host<T>(context, svd.shared) : streamed;
    const Matrix s(k, k, [&](Index i, Index j) { return i == j ? svd.values[i] : 0; });
    EXPECT_LE(frobenius(a - u * s * vh), 1.01 * tolerance<T> * frobenius(a));
    EXPECT_LE(frobenius(with_op(u, Op::conjugate_transpose) * u - identity(k)), 30 * k * kind_of<T>.roundoff());
    EXPECT_LE(frobenius(vh * with_op(vh, Op::conjugate_transpose) - identity(k)), 30 * k * kind_of<T>.roundoff());
    EXPECT_TRUE(std::ranges::is_sorted(svd.values, std::greater()));
    EXPECT_LE(largest_piece * 55 * Index{sizeof(T)}, *options.memory / 4);
  }
}

}  // namespace
}  // namespace shoal::test
