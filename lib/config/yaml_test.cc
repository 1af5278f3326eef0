#include "lib/config/yaml.h"

#include "lib/base/testing.h"

namespace intel_gpu::config {
namespace {

using testing::HasSubstr;

std::string Read(const std::string& text) {
  const absl::StatusOr<Json> json = ParseYaml(text, {.bytes = 4096, .depth = 8});
  return json.ok() ? Dump(*json) : ErrorOf(json);
}

TEST(Yaml, ScalarsStayAsTyped) {
  EXPECT_EQ(Read("a: [0x56A5, no, 1.0, ~]"), R"({"a":["0x56A5","no","1.0",null]})");
  EXPECT_EQ(Read(R"({"a": 1})"), R"({"a":"1"})");
  EXPECT_EQ(Read("# nothing\n"), "null");
}

TEST(Yaml, ReadsFilesAsEditorsSaveThem) {
  EXPECT_EQ(Read("# note\ra: b\r"), R"({"a":"b"})");
  EXPECT_EQ(Read("\xEF\xBB\xBF---\r\na: b \r\nc: d\r\n---\r\n"), R"({"a":"b","c":"d"})");
  EXPECT_EQ(Read(std::string("\xFF\xFE"
                             "a\0:\0 \0b\0",
                             10)),
            R"({"a":"b"})");
}

TEST(Yaml, FollowsAliasesAndMergeKeys) {
  EXPECT_EQ(Read("- &x {a: 1, b: 2}\n- {<<: *x, b: 3}"), R"([{"a":"1","b":"2"},{"a":"1","b":"3"}])");
}

TEST(Yaml, RefusesWhatWouldLoseText) {
  EXPECT_EQ(Read("a: 1\na: 2"), "line 2: \"a\" is given twice");
  EXPECT_THAT(Read("a: 1\n---\nb: 2"), HasSubstr("second document"));
  EXPECT_THAT(Read("a: [1"), HasSubstr("line 1"));
}

TEST(Yaml, RefusesWhatIsPastItsLimits) {
  EXPECT_THAT(Read(std::string(4097, ' ')), HasSubstr("limit of 4096 bytes"));
  EXPECT_THAT(Read(std::string(2000, '[')), HasSubstr("limit of 8 levels"));
  EXPECT_THAT(Read("&a [*a]"), HasSubstr("refers to itself"));
  EXPECT_THAT(Read(","), HasSubstr("line 1"));
  std::string bomb = "- &a0 xxxxxxxx\n";
  for (int i = 1; i < 7; ++i) {
    absl::StrAppend(&bomb, "- &a", i, " [");
    for (int copy = 0; copy < 9; ++copy) absl::StrAppend(&bomb, "*a", i - 1, ", ");
    bomb += "]\n";
  }
  EXPECT_THAT(Read(bomb), HasSubstr("expands past"));
}

}  // namespace
}  // namespace intel_gpu::config
