#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <thread>

#include "io/checksum.hpp"
#include "io/output_lock.hpp"
#include "io/sample_file.hpp"

namespace shoal::io {
namespace {

std::vector<std::byte> noise(std::size_t size) {
  std::mt19937 generator(1);
  std::vector<std::byte> bytes(size);
  for (std::byte& each : bytes) each = static_cast<std::byte>(generator());
  return bytes;
}

TEST(Checksum, IgnoresTheCutsButNoByteOrPlace) {
  std::vector<std::byte> bytes = noise(400);
  const std::span all(bytes);
  const auto whole = [&](Index offset) { return checksum(std::array{Extent{offset, all}}); };
  const std::uint64_t sum = whole(6);
  EXPECT_EQ(checksum(std::array{Extent{50, all.subspan(44)}, Extent{6, all.first(44)}}), sum);
  EXPECT_NE(whole(10), sum);
  for (std::byte& each : bytes) {
    each ^= std::byte{0x80};
    ASSERT_NE(whole(6), sum);
    each ^= std::byte{0x80};
  }
}

TEST(ResultWriter, DirectAndMergedWritesLeaveNoSeam) {
  const testing::SampleFile file({1, 1});
  std::vector<std::byte> memory = noise(5 * least_direct_bytes);
  const auto to_page = -reinterpret_cast<std::uintptr_t>(memory.data()) % page_bytes;
  const std::span source = std::span(memory).subspan(to_page, 4 * least_direct_bytes);
  std::vector<Extent> extents;
  Index offset = 0;
  for (const Index size :
       {Index{12}, Index{100}, least_direct_bytes + 4, least_direct_bytes, Index{8}, 5 * page_bytes}) {
    extents.push_back({offset, source.subspan(offset, size)});
    offset += size;
  }
  ResultWriter writer(file.path(), false);
  for (const std::size_t i : {0, 1, 3, 5, 4, 2}) writer.write(extents[i].offset, extents[i].bytes);
  writer.sync();
  std::vector<std::byte> back(static_cast<std::size_t>(offset));
  writer.read(0, back);
  EXPECT_TRUE(std::ranges::equal(back, source.first(offset)));
}

TEST(OutputLock, AHeartbeatFromAnotherHostKeepsItOut) {
  const testing::SampleFile file({1, 1});
  const std::filesystem::path path = file.folder() / "lock";
  std::ofstream(path) << "on elsewhere, process 1; beat 1\n";
  {
    const std::jthread elsewhere([&] {
      std::this_thread::sleep_for(std::chrono::seconds(2));
      std::ofstream(path) << "on elsewhere, process 1; beat 2\n";
    });
    EXPECT_THROW(OutputLock(path, "out.h5"), Refusal);
  }
  EXPECT_NO_THROW(OutputLock(path, "out.h5"));
  EXPECT_FALSE(exists(path));
}

}  // namespace
}  // namespace shoal::io
