#include <gtest/gtest.h>

#include <numeric>

#include "io/reader.hpp"
#include "io/sample_file.hpp"
#include "job/batch/batch_job.hpp"

namespace shoal::batch {
namespace {

using testing::SampleFile;

/// X = A, after `before` has seen each run of matrices.
Operation copying(const std::function<void(MatrixBatch<const double>)>& before) {
  const auto describe = [before](TaskBuilder& task) {
    task.matrix_result("X", task.input().rows(), task.input().cols());
    task.call([before](Context& context, const Arrays& arrays) {
      const MatrixBatch<const double> a = arrays.input<double>("A");
      before(a);
      context.copy(a.data, a.count * a.stride, arrays.result<double>("X").data);
      std::fill_n(arrays.numbers<std::int32_t>("info"), a.count, info::good);
    });
  };
  return {"copy", "", "A", describe};
}

Outcome run(const SampleFile& file, const Operation& operation) {
  const BatchOptions options{.input = file.path(),
                             .output = {.path = file.folder() / "out.h5", .quiet = true},
                             .device = DeviceChoice::cpu,
                             .memory = 1 << 20};
  Session session;
  return execute(session, {.action = [&](Session& running, const Invocation& invocation) {
                   return run_batch(running, invocation, operation, options);
                 }});
}

void expect_copied(const SampleFile& file) {
  const io::Dataset x = io::describe(std::make_shared<io::InputFile>(file.folder() / "out.h5"), "/X", {});
  std::vector<double> expected(static_cast<std::size_t>(io::element_count(x.shape)));
  std::iota(expected.begin(), expected.end(), 0);
  std::vector<double> got(expected.size());
  io::Reader(x).read(0, x.count(), x.type, got.data());
  EXPECT_EQ(x.shape, file.dataset().shape);
  EXPECT_TRUE(got == expected);
}

auto fits(Index matrices) {
  return [matrices](MatrixBatch<const double> a) {
    if (a.count > matrices) throw Error(Status::out_of_memory, "no room");
  };
}

TEST(Pipeline, DecodesEachChunkOfTheInputOnce) {
  const SampleFile file({12000, 20, 20}, {5500, 5, 7});
  ASSERT_EQ(run(file, copying(fits(12000))).code, Exit::good);
  EXPECT_EQ(SampleFile::chunks_decoded(), 3 * 4 * 3);
  expect_copied(file);
}

TEST(Pipeline, ChunksShrinkWhileMemoryIsShort) {
  for (const Index room : {1, 37}) {
    const SampleFile file({3000, 8, 8});
    ASSERT_EQ(run(file, copying(fits(room))).code, Exit::good);
    expect_copied(file);
  }
}

TEST(Pipeline, FailsWhenNotEvenOneMatrixFits) {
  const SampleFile file({3000, 8, 8});
  const Outcome outcome = run(file, copying(fits(0)));
  EXPECT_EQ(outcome.code, Exit::failed);
  EXPECT_EQ(outcome.message, "rank 0 on " + host_name() + ": no room");
  EXPECT_FALSE(exists(file.folder() / "out.h5"));
}

TEST(Pipeline, AfterAFailureOnlyUnsavedWorkIsRedone) {
  const SampleFile file({30000, 8, 8});
  Index calls = 0;
  Index matrices = 0;
  const auto count = [&](MatrixBatch<const double> a) { matrices += a.count; };
  const auto fail_late = [&](MatrixBatch<const double> /*a*/) {
    if (++calls > 70) throw Error(Status::runtime_failure, "GPU error");
  };
  ASSERT_EQ(run(file, copying(fail_late)).code, Exit::failed);
  const Index saved = io::read_header(file.folder() / "out.h5.partial").checkpoint->done;
  ASSERT_EQ(run(file, copying(count)).code, Exit::good);
  EXPECT_EQ(matrices, 30000 - saved);
  expect_copied(file);
}

}  // namespace
}  // namespace shoal::batch
