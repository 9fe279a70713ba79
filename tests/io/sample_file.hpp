// An input file for one test, in a folder of its own.
#pragma once

#include <filesystem>

#include "io/dataset.hpp"

namespace shoal::testing {

class SampleFile {
 public:
  /// The dataset /A holds 0, 1, 2, ... as doubles. With `chunk`, it passes through a filter that counts its decodings.
  explicit SampleFile(const io::Shape& shape, const io::Shape& chunk = {});
  SampleFile(const SampleFile&) = delete;
  SampleFile& operator=(const SampleFile&) = delete;
  SampleFile(SampleFile&&) = delete;
  SampleFile& operator=(SampleFile&&) = delete;
  ~SampleFile();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::string path() const { return folder_ / "in.h5"; }
  [[nodiscard]] io::Dataset dataset(Order order = Order::row) const;

  /// Since the latest file was made.
  static Index chunks_decoded();

 private:
  std::filesystem::path folder_;
};

}  // namespace shoal::testing
