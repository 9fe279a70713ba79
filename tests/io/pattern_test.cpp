#include "io/pattern.hpp"

#include <gtest/gtest.h>

#include "io/operand.hpp"

namespace shoal::io {
namespace {

TEST(Pattern, TheKeyIsWhatTheWildcardsMatched) {
  EXPECT_EQ(match_name("H*", "H12"), "12/");
  EXPECT_EQ(match_name("H*", "H"), "/");
  EXPECT_EQ(match_name("*_k*_re", "a_b_k3_re"), "a_b/3/");
  EXPECT_EQ(match_name("H?[0-4][!x]", "Ha3y"), "a/3/y/");
  EXPECT_EQ(match_name("a[*", "a[1"), "1/");
  EXPECT_EQ(match_name("H*", "S1"), std::nullopt);
}

TEST(Operand, SplitsAtTheLastColonAndSlash) {
  EXPECT_EQ(split_operand("run:/in.h5:/a/b").file, "run:/in.h5");
  EXPECT_EQ(split_operand("run:/in.h5:/a/b").dataset, "/a/b");
  EXPECT_EQ(split_operand("12:30.h5").file, "12:30.h5");
}

}  // namespace
}  // namespace shoal::io
