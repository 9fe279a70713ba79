#include "service/queue.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

namespace shoal::service {
namespace {

namespace fs = std::filesystem;
using Ids = std::vector<Index>;

/// A queue that goes out of scope with a job in hand is a service that died.
class QueueTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  [[nodiscard]] Index add() const { return spool.add({"/somewhere", {"doctor"}}); }

  fs::path folder = testing::TempDir() + "shoal-spool-" + std::to_string(getpid());
  Spool spool{folder, Spool::Missing::create};
};

TEST(Record, KeepsEveryByte) {
  const Record record{"/a b\n", {"", "x\ny", "\xE9", ""}, 2, Exit::flagged, 0.25};
  const Record read = Record::decode(record.encode());
  EXPECT_EQ(std::tie(read.folder, read.words, read.deaths, read.code, read.seconds),
            std::tie(record.folder, record.words, record.deaths, record.code, record.seconds));
}

TEST(Record, CutShortIsNeverAnotherCommand) {
  const std::string bytes = Record{"/a", {"inverse", "in.h5", "-o", "out.h5", "--transpose"}}.encode();
  for (std::size_t size = 0; size < bytes.size(); ++size)
    EXPECT_TRUE(Record::decode(bytes.substr(0, size)).words.empty());
}

TEST_F(QueueTest, ServesInOrderAndSkipsTheCancelled) {
  for (Index id = 1; id <= 11; ++id) ASSERT_EQ(add(), id);
  Queue queue(folder);
  Ids taken{queue.take()->id};
  ASSERT_TRUE(spool.move(3, State::queued, State::cancelled));
  while (const auto entry = queue.take()) taken.push_back(entry->id);
  EXPECT_EQ(taken, (Ids{1, 2, 4, 5, 6, 7, 8, 9, 10, 11}));
}

TEST_F(QueueTest, NumbersAreNotReusedWhenTheCounterIsLost) {
  const Index first = add();
  fs::remove(folder / "control/last-id");
  fs::remove(spool.log(first));
  EXPECT_EQ(add(), first + 1);
}

TEST_F(QueueTest, AJobThatKeepsKillingTheServiceFailsAlone) {
  const Index fatal = add();
  const Index next = add();
  for (int deaths = 0; deaths < Queue::most_deaths; ++deaths) {
    const auto entry = Queue(folder).take();
    ASSERT_EQ(std::pair(entry->id, entry->record.deaths), std::pair(fatal, deaths));
  }
  EXPECT_EQ(Queue(folder).take()->id, next);
  EXPECT_EQ(spool.read(State::done, fatal)->code, Exit::failed);
}

TEST_F(QueueTest, ADeathWhileRecordingTheEndDoesNotRepeatTheJob) {
  const Index id = add();
  spool.settle(id, Queue(folder).take()->record, State::done);
  fs::copy(folder / "done/1", folder / "running/1");
  EXPECT_FALSE(Queue(folder).take());
  EXPECT_EQ(spool.list(State::running), Ids{});
}

TEST_F(QueueTest, ACancelThatRacesWithARequeueHolds) {
  const Index id = add();
  fs::copy(folder / "queued/1", folder / "cancelled/1");
  EXPECT_FALSE(Queue(folder).take());
  EXPECT_EQ(spool.state_of(id), State::cancelled);
}

}  // namespace
}  // namespace shoal::service
