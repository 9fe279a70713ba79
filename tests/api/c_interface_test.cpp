// shoal.h passes each argument to the right place, and turns every failure into a status and a message.
#include <cmath>
#include <thread>

#include "support/backends.hpp"
#include "support/c_calls.hpp"
#include "support/reference.hpp"
#include "support/zoo.hpp"

namespace shoal::test {
namespace {

constexpr Index n = 5;

SHOAL_TYPED_TEST(CInterface, InverseAndCompare) {
  const CContext handle = c_context(context);
  const Matrix matrix = dominant(n, kind_of<T>, 1);
  const Batch<T> a(context, {matrix, matrix}, layouts()[3]);
  const Batch<T> x(context, n, n, 2, layouts()[6]);
  const Reports<T> reports(context, 2, {true, true, true});
  const shoal_matrices from = c_matrices(a.view());
  const shoal_matrices to = c_matrices(x.view());
  const shoal_report report = c_report(reports.view());
  const shoal_options options{.op = SHOAL_OP_TRANSPOSE};
  ASSERT_EQ(shoal_inverse(handle.get(), &from, &to, &report, &options), SHOAL_SUCCESS) << shoal_last_error();
  EXPECT_LT(inverse_residual(with_op(x.read()[1], Op::transpose), matrix), 1e-6);
  const Outcome outcome = reports.read()[1];
  EXPECT_NEAR(outcome.logabsdet, slogdet(matrix).logabsdet, 1e-12) << "float is inverted in double";
  EXPECT_NEAR(outcome.rcond * condition(matrix), 1, 1e-6);

  ASSERT_EQ(shoal_compare(handle.get(), &from, &to, 0.1, report.residual, report.info), SHOAL_SUCCESS);
  EXPECT_EQ(reports.read()[1].info, SHOAL_INFO_FAILED_CHECK);
}

SHOAL_TYPED_TEST(CInterface, FactorSolveAndMultiply) {
  const CContext handle = c_context(context);
  const Matrix matrix = uniform(n, n, kind_of<T>, 2);
  const Matrix right = uniform(n, 2, kind_of<T>, 3);
  const std::array batches{Batch<T>(context, {matrix}), Batch<T>(context, n, n, 1), Batch<T>(context, {right}),
                           Batch<T>(context, n, 2, 1)};
  const auto [a, lu, b, x] = std::array{c_matrices(batches[0].view()), c_matrices(batches[1].view()),
                                        c_matrices(batches[2].view()), c_matrices(batches[3].view())};
  const Batch<std::int32_t> pivot_batch(context, n, 1, 1);
  const shoal_vectors pivots = c_vectors(pivot_batch.vectors());
  const Reports<T> reports(context, 1, {.residual = true});
  const shoal_report report = c_report(reports.view());
  const shoal_options options{.op = SHOAL_OP_CONJUGATE_TRANSPOSE, .precision = SHOAL_PRECISION_DOUBLE};

  ASSERT_EQ(shoal_getrf(handle.get(), &a, &lu, &pivots, &report, nullptr), SHOAL_SUCCESS);
  ASSERT_EQ(shoal_getrs(handle.get(), &lu, &pivots, &b, &x, &report, nullptr), SHOAL_SUCCESS);
  EXPECT_LT(solve_residual(matrix, batches[3].read()[0], right), 1e-5);
  ASSERT_EQ(shoal_solve(handle.get(), &a, &b, &x, &report, &options), SHOAL_SUCCESS);
  const T alpha = 2;
  const T beta = -1;
  ASSERT_EQ(shoal_gemm(handle.get(), &alpha, &a, &x, &beta, &b, report.info, &options), SHOAL_SUCCESS);
  EXPECT_LT(norm1(batches[2].read()[0] - right), 1e-4) << "2 A^H X - B is B";
  EXPECT_EQ(reports.read()[0].info, SHOAL_INFO_GOOD);
}

SHOAL_TYPED_TEST(CInterface, Eigenpairs) {
  const CContext handle = c_context(context);
  const Batch<T> matrix(context, {from_rows({{2, 99}, {1, 2}})});
  const Batch<T> vectors(context, 2, 2, 1);
  const Batch<Real<T>> values(context, 2, 1, 1);
  const Reports<T> reports(context, 1, {.residual = true, .orthogonality = true});
  const shoal_matrices a = c_matrices(matrix.view());
  const shoal_matrices z = c_matrices(vectors.view());
  const shoal_vectors w = c_vectors(values.vectors());
  const shoal_report report = c_report(reports.view());
  const shoal_options lower{.triangle = SHOAL_TRIANGLE_LOWER};
  const shoal_options upper{.triangle = SHOAL_TRIANGLE_UPPER};

  ASSERT_EQ(shoal_eigh(handle.get(), &a, &w, &z, &report, &lower), SHOAL_SUCCESS);
  EXPECT_LT(norm1(values.read()[0] - from_rows({{1}, {3}})), 1e-5);
  ASSERT_EQ(shoal_eigcheck(handle.get(), &a, &w, &z, &report, &lower), SHOAL_SUCCESS);
  EXPECT_EQ(reports.read()[0].info, SHOAL_INFO_GOOD);
  ASSERT_EQ(shoal_eigvalsh(handle.get(), &a, &w, &report, &upper), SHOAL_SUCCESS);
  EXPECT_LT(norm1(values.read()[0] - from_rows({{-97}, {101}})), 1e-3);
}

SHOAL_TEST(CInterface, Memory) {
  const CContext handle = c_context(context);
  const double sent = 3;
  double received = 0;
  void* memory = nullptr;
  ASSERT_EQ(shoal_allocate(handle.get(), sizeof sent, &memory), SHOAL_SUCCESS);
  EXPECT_EQ(shoal_copy(handle.get(), &sent, sizeof sent, memory), SHOAL_SUCCESS);
  EXPECT_EQ(shoal_copy(handle.get(), memory, sizeof sent, &received), SHOAL_SUCCESS);
  EXPECT_EQ(shoal_synchronize(handle.get()), SHOAL_SUCCESS);
  EXPECT_EQ(received, sent);
  EXPECT_EQ(shoal_free(handle.get(), memory), SHOAL_SUCCESS);
  EXPECT_EQ(shoal_free(handle.get(), memory), SHOAL_INVALID_VALUE);
  EXPECT_EQ(shoal_allocate(handle.get(), -1, &memory), SHOAL_NEGATIVE_SIZE);
  EXPECT_EQ(memory, nullptr);
}

TEST(CInterface, MisuseGivesAStatusAndAMessage) {
  const CContext handle = c_context(context_on(Device::cpu));
  double element = 2;
  std::int32_t code = 7;
  const shoal_report report{&code};
  const shoal_matrices good = shoal_packed(SHOAL_DOUBLE, SHOAL_ROW_ORDER, &element, 1, 1, 1);
  const auto invert = [&](shoal_matrices a, shoal_options options = {}) {
    return shoal_inverse(handle.get(), &a, &good, &report, &options);
  };
  EXPECT_EQ(shoal_inverse(nullptr, &good, &good, &report, nullptr), SHOAL_NULL_CONTEXT);
  EXPECT_EQ(shoal_inverse(handle.get(), nullptr, &good, &report, nullptr), SHOAL_NULL_POINTER);
  EXPECT_EQ(shoal_inverse(handle.get(), &good, &good, nullptr, nullptr), SHOAL_NULL_POINTER);
  EXPECT_EQ(invert(shoal_packed(SHOAL_HALF, SHOAL_ROW_ORDER, &element, 1, 1, 1)), SHOAL_UNKNOWN_OPTION);
  EXPECT_EQ(invert(shoal_packed(SHOAL_DOUBLE, 0, &element, 1, 1, 1)), SHOAL_UNKNOWN_OPTION);
  EXPECT_EQ(invert(shoal_packed(SHOAL_FLOAT, SHOAL_ROW_ORDER, &element, 1, 1, 1)), SHOAL_INVALID_VALUE);
  EXPECT_EQ(invert(good, {.op = SHOAL_OP_CONJUGATE_TRANSPOSE}), SHOAL_UNKNOWN_OPTION);
  EXPECT_EQ(invert(good, {.threshold = -1}), SHOAL_INVALID_VALUE);
  EXPECT_EQ(invert(shoal_indirect(SHOAL_DOUBLE, SHOAL_ROW_ORDER, &element, 1, 1, 1, 0)), SHOAL_SHORT_LEADING_DIMENSION);
  std::thread([] { EXPECT_STREQ(shoal_last_error(), "") << "each thread has its own"; }).join();
  EXPECT_STREQ(shoal_last_error(), "inverse: the leading dimension of A is 0, but its rows have 1 elements");
  EXPECT_EQ(element, 2);
  EXPECT_EQ(code, 7);

  shoal_context* none = handle.get();
  EXPECT_EQ(shoal_create_gpu(shoal_gpu_count(), nullptr, &none), SHOAL_NO_GPU);
  EXPECT_EQ(none, nullptr);
}

}  // namespace
}  // namespace shoal::test
