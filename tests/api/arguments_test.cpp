// Each kind of misuse has its own status, and leaves the memory as it was.
#include <cmath>

#include "shoal/compare.hpp"
#include "shoal/gemm.hpp"
#include "shoal/getrf.hpp"
#include "shoal/inverse.hpp"
#include "shoal/solve.hpp"
#include "support/backends.hpp"
#include "support/batch.hpp"

namespace shoal::test {
namespace {

using T = std::complex<double>;
using View = MatrixBatch<T>;
constexpr Index n = 4;
constexpr Index count = 3;

/// Arguments that suit every operation. `x` is the result.
struct Call {
  View a;
  View b;
  View x;
  VectorBatch<std::int32_t> pivots;
  Report<T> report;
  Op op = Op::none;
  Precision precision = Precision::data;
  double limit = 1;
};

enum Operation { inverts = 1, factors = 2, substitutes = 4, solves = 8, multiplies = 16, compares = 32, any = 63 };

void perform(Context& context, Operation operation, const Call& c) {
  const SolveOptions options{c.op, c.precision, c.limit};
  if (operation == inverts) inverse(context, c.a, c.x, c.report, {c.precision, false, c.limit});
  if (operation == factors) getrf(context, c.a, c.x, c.pivots, c.report, {c.precision, c.limit});
  if (operation == substitutes) getrs(context, c.a, c.pivots, c.b, c.x, c.report, options);
  if (operation == solves) solve(context, c.a, c.b, c.x, c.report, options);
  if (operation == multiplies) gemm(context, c.a, c.b, c.x, {Op::none, c.op, 1, 0, c.precision}, c.report.info);
  if (operation == compares) compare<T>(context, c.x, c.a, c.limit, c.report.residual, c.report.info);
}

struct Mistake {
  const char* name;
  Status status;
  int operations;
  void (*make)(Call&);
};

T* bytes_further(T* pointer, int bytes) { return reinterpret_cast<T*>(reinterpret_cast<char*>(pointer) + bytes); }

constexpr int with_b = substitutes | solves | multiplies;
constexpr int writers = any & ~compares;

// NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): that is the mistake
const std::vector<Mistake> mistakes{
    {"null A", Status::null_pointer, any, [](Call& c) { c.a.data = nullptr; }},
    {"null B", Status::null_pointer, with_b, [](Call& c) { c.b.data = nullptr; }},
    {"null result", Status::null_pointer, any, [](Call& c) { c.x.data = nullptr; }},
    {"null pivots", Status::null_pointer, factors | substitutes, [](Call& c) { c.pivots.data = nullptr; }},
    {"null info", Status::null_pointer, any & ~multiplies, [](Call& c) { c.report.info = nullptr; }},
    {"op", Status::unknown_option, with_b, [](Call& c) { c.op = static_cast<Op>('T'); }},
    {"order", Status::unknown_option, any, [](Call& c) { c.a.order = static_cast<Order>(-1); }},
    {"precision", Status::unknown_option, writers, [](Call& c) { c.precision = static_cast<Precision>(3); }},
    {"negative order", Status::negative_size, any, [](Call& c) { c.a.rows = c.a.cols = -1; }},
    {"negative columns", Status::negative_size, with_b, [](Call& c) { c.b.cols = -1; }},
    {"negative count", Status::negative_size, any, [](Call& c) { c.x.count = -1; }},
    {"negative stride", Status::negative_stride, any, [](Call& c) { c.a.stride = -16; }},
    {"negative offset", Status::negative_stride, any, [](Call& c) { c.x.offset = -1; }},
    {"short lda", Status::short_leading_dimension, any, [](Call& c) { c.a.ld = n - 1; }},
    {"short ldb", Status::short_leading_dimension, with_b, [](Call& c) { c.b.ld = 0; }},
    {"A not square", Status::shape_mismatch, any, [](Call& c) { c.a.cols = n - 1; }},
    {"short B", Status::shape_mismatch, with_b, [](Call& c) { c.b.rows = n - 1; }},
    {"narrow result", Status::shape_mismatch, any, [](Call& c) { c.x.cols = n - 1; }},
    {"too few inputs", Status::shape_mismatch, any, [](Call& c) { c.a.count = count - 1; }},
    {"one result for many", Status::shape_mismatch, any, [](Call& c) { c.x.count = 1; }},
    {"short pivots", Status::shape_mismatch, factors | substitutes, [](Call& c) { c.pivots.size = n - 1; }},
    {"shared pivots as a result", Status::shape_mismatch, factors, [](Call& c) { c.pivots.count = 1; }},
    {"shared result", Status::overlapping_output, writers, [](Call& c) { c.x.stride = 0; }},
    {"short stride", Status::overlapping_output, writers, [](Call& c) { c.x.stride = n * n - 1; }},
    {"result over A", Status::overlapping_output, with_b, [](Call& c) { c.x = c.a; }},
    {"result over B", Status::overlapping_output, multiplies, [](Call& c) { c.x = c.b; }},
    {"result nearly over A", Status::overlapping_output, writers, [](Call& c) { c.x.data = c.a.data + 1; }},
    {"result over the transpose", Status::overlapping_output, writers, [](Call& c) { c.x = c.a.transposed(); }},
    {"result over a shared A", Status::overlapping_output, writers,
     [](Call& c) {
       c.x = c.a;
       c.a.count = 1;
     }},
    {"pivots in the result", Status::overlapping_output, factors | substitutes,
     [](Call& c) { c.pivots.data = reinterpret_cast<std::int32_t*>(c.x.data); }},
    {"odd address", Status::misaligned_pointer, any, [](Call& c) { c.a.data = bytes_further(c.a.data, 4); }},
    {"negative limit", Status::invalid_value, any & ~multiplies, [](Call& c) { c.limit = -1; }},
    {"NaN limit", Status::invalid_value, any & ~multiplies, [](Call& c) { c.limit = std::nan(""); }},
    {"huge order", Status::too_large, any, [](Call& c) { c.a.rows = c.a.cols = c.a.ld = Index{1} << 31; }},
    {"huge stride", Status::too_large, any, [](Call& c) { c.a.stride = Index{1} << 62; }},
    {"huge offset", Status::too_large, any, [](Call& c) { c.a.offset = std::numeric_limits<Index>::max(); }},
    {"huge count", Status::too_large, any, [](Call& c) { c.x.count = Index{1} << 60; }},
};
// NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)

struct Operands {
  explicit Operands(Context& context)
      : a(context, {identity(n)}, {}, count),
        b(context, {identity(n)}, {}, count),
        x(context, n, n, count),
        pivots(context, {as_column({1, 2, 3, 4})}, {}, count),
        info(context, count, 1, 1),
        residual(context, count, 1, 1) {}

  [[nodiscard]] Call call() const {
    return {a.view(), b.view(), x.view(), pivots.vectors(), {.info = info.data(), .residual = residual.data()}};
  }

  Batch<T> a;
  Batch<T> b;
  Batch<T> x;
  Batch<std::int32_t> pivots;
  Batch<std::int32_t> info;
  Batch<double> residual;
};

SHOAL_TEST(ArgumentsQuick, EachMistakeHasItsStatus) {
  const Operands operands(context);
  for (const Operation operation : {inverts, factors, substitutes, solves, multiplies, compares}) {
    for (const Mistake& mistake : mistakes) {
      if ((mistake.operations & operation) == 0) continue;
      Call call = operands.call();
      mistake.make(call);
      EXPECT_EQ(status_of([&] { perform(context, operation, call); }), mistake.status)
          << mistake.name << ", operation " << operation;
    }
  }
  for (const Batch<T>* batch : {&operands.a, &operands.b, &operands.x}) batch->expect_intact();
  operands.pivots.expect_intact();
  operands.info.expect_intact();
  operands.residual.expect_intact();
}

SHOAL_TEST(ArgumentsQuick, MessagesNameTheOperationAndTheArgument) {
  const Operands operands(context);
  Call call = operands.call();
  call.b.ld = 3;
  try {
    perform(context, solves, call);
    ADD_FAILURE() << "no error";
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "solve: the leading dimension of B is 3, but its columns have 4 elements");
  }
}

SHOAL_TEST(ArgumentsQuick, EmptyBatchesNeedNoMemory) {
  const View none = packed<T>(nullptr, n, n, 0);
  for (const Operation operation : {inverts, factors, substitutes, solves, multiplies, compares}) {
    const Call call{none, none, none, packed_vectors<std::int32_t>(nullptr, n, 0), {}};
    EXPECT_EQ(status_of([&] { perform(context, operation, call); }), Status::success) << operation;
  }
}

// std::complex<double> needs only 8 bytes of alignment, but a GPU loads its 16 at once.
SHOAL_TEST(ArgumentsQuick, ComplexNumbersAlignedToTheirParts) {
  const Operands operands(context);
  const Batch<double> parts(
      context, {Matrix(2, n * n, [](Index i, Index j) { return i == 0 && j % 5 == 0 ? 2.0 : 0.0; })}, {.offset = 1});
  Call call = operands.call();
  call.a = packed(reinterpret_cast<T*>(parts.data()), n, n, 1);
  const Status status = status_of([&] { perform(context, inverts, call); });
  ASSERT_EQ(status, context.device() == Device::gpu ? Status::misaligned_pointer : Status::success);
  if (status != Status::success) return;
  EXPECT_EQ(operands.x.read(), std::vector(count, 0.5 * identity(n)));
}

// [A | B] in one array, and matrices whose columns interleave.
SHOAL_TEST(ArgumentsQuick, InterleavedViewsDoNotOverlap) {
  const Batch<double> augmented(context, {from_rows({{2, 0, 6}, {0, 4, 8}})}, {Order::row}, count);
  const Reports<double> reports(context, count);
  const MatrixBatch<double> b = augmented.view().block(0, 2, 2, 1);
  solve(context, augmented.view().block(0, 0, 2, 2), b, b, reports.view());
  EXPECT_EQ(augmented.read(), std::vector(count, from_rows({{2, 0, 3}, {0, 4, 2}})));

  const Batch<double> stacked(context, {from_rows({{2, 0}, {0, 2}, {4, 0}, {0, 4}})});
  const MatrixBatch<double> pair{stacked.data(), 2, 2, 2, Order::column, 4, 2};
  inverse(context, pair, pair, reports.view());
  EXPECT_EQ(stacked.read()[0], from_rows({{0.5, 0}, {0, 0.5}, {0.25, 0}, {0, 0.25}}));
}

TEST(Arguments, NullInAnArrayOfPointers) {
  Context context = Context::cpu();
  double element = 1;
  const std::array<double*, 2> pointers{&element, nullptr};
  std::array<std::int32_t, 2> info{};
  const MatrixBatch<double> view = indirect(pointers.data(), 1, 1, 2, 1);
  EXPECT_EQ(status_of([&] { inverse(context, view, view, {info.data()}); }), Status::null_pointer);
}

}  // namespace
}  // namespace shoal::test
