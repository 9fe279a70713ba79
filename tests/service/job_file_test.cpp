#include "service/job_file.hpp"

#include <gtest/gtest.h>

namespace shoal::service {
namespace {

using Lines = std::vector<Line>;
using Words = std::vector<std::string>;

Words words_of(std::string_view text) { return split_job_file(text).at(0).words; }

TEST(JobFile, NumbersLinesUnderEveryLineEnding) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = "\xEF\xBB\xBF# it's a comment" + end + "a b " + end + " \t" + end + "\tc # d" + end + "e";
    EXPECT_EQ(split_job_file(text), (Lines{{2, {"a", "b"}}, {4, {"c"}}, {5, {"e"}}}));
  }
}

TEST(JobFile, QuotesAsAShellDoes) {
  EXPECT_EQ(words_of(R"('a b' "c'd" e\ f g#h '' x:'/H*' "\"\\\n" '\')"),
            (Words{"a b", "c'd", "e f", "g#h", "", "x:/H*", R"("\\n)", "\\"}));
  EXPECT_EQ(words_of("données.h5 '$(date); l’été'"), (Words{"données.h5", "$(date); l’été"}));
}

TEST(JobFile, BackslashJoinsLines) {
  EXPECT_EQ(split_job_file("a \\\r\n  b\\\nc\nd\\"), (Lines{{1, {"a", "bc"}}, {4, {"d"}}}));
}

TEST(JobFile, ReadsBackAnyQuotedLine) {
  const Words words{"inverse", "", "it's", "a \"b\"", "#", "$x\\", "\t", "é"};
  EXPECT_EQ(words_of(Invocation{words}.line()), words);
}

TEST(JobFile, RefusesWhatItWouldMisread) {
  using namespace std::string_literals;
  const std::vector<std::pair<std::string, std::string>> cases{{"a\nb 'c\nd'", "line 2: the quote ' is not closed"},
                                                               {"a -o $OUT/x.h5", "no shell"},
                                                               {"a > log", "no shell"},
                                                               {"a “b c”", "typographic"},
                                                               {"a\u00a0b", "no-break"},
                                                               {"a -o caf\xE9.h5", "not UTF-8"},
                                                               {"\xFF\xFE#\0\n\0"s, "UTF-16"}};
  for (const auto& each : cases) {
    const Outcome outcome = outcome_of(attempt([&] { split_job_file(each.first); }));
    EXPECT_EQ(outcome.code, Exit::refused) << each.first;
    EXPECT_NE(outcome.message.find(each.second), std::string::npos) << outcome.message;
  }
}

}  // namespace
}  // namespace shoal::service
