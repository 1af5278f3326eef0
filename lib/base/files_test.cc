// Files, descriptors and the errors that they give.

#include "lib/base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <thread>

#include "absl/strings/cord.h"
#include "lib/base/testing.h"

namespace intel_gpu {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST(Status, ErrnoTellsMissingFromFailed) {
  EXPECT_EQ(ErrnoError(ENOENT, "cannot read x"), absl::NotFoundError("cannot read x: No such file or directory"));
  for (const int error : {EACCES, EIO, EROFS, ENOSPC, ENOTDIR}) {
    EXPECT_FALSE(ErrnoError(error, "x").ok()) << error;
    EXPECT_FALSE(absl::IsNotFound(ErrnoError(error, "x"))) << error;
  }
}

TEST(Status, WithinAddsContextAndKeepsCodeAndPayload) {
  absl::Status inner = absl::UnavailableError("busy");
  inner.SetPayload("retry", absl::Cord("5"));
  const absl::Status outer = Annotate("claim", Annotate("GPU", inner));
  EXPECT_TRUE(absl::IsUnavailable(outer));
  EXPECT_EQ(ErrorOf(outer), "claim: GPU: busy");
  EXPECT_TRUE(outer.GetPayload("retry") == absl::Cord("5"));
  EXPECT_EQ(ErrorOf(Annotate("GPU", absl::StatusOr<int>(inner))), "GPU: busy");
}

TEST(Status, WithinLeavesSuccessAlone) {
  EXPECT_OK(Annotate("GPU", absl::OkStatus()));
  EXPECT_EQ(Annotate("GPU", absl::StatusOr<int>(7)).value(), 7);
}

TEST(Status, QuotedEscapesAndCutsShort) {
  EXPECT_EQ(Quoted(""), R"("")");
  EXPECT_EQ(Quoted("a\"b\n\x1b"), R"("a\"b\n\x1b")");
  const std::string longest(128, 'x');
  EXPECT_EQ(Quoted("显卡\u00a0é\xff"), "\"显卡\\xc2\\xa0é\ufffd\"");
  EXPECT_EQ(Quoted(longest.substr(1) + "éé"), "\"" + longest.substr(1) + "é...\"");
  EXPECT_EQ(Quoted(longest), "\"" + longest + "\"");
  EXPECT_EQ(Quoted(longest + "y"), "\"" + longest + "...\"");
}

TEST(Status, ValidUtf8ReplacesOnlyWhatIsInvalid) {
  EXPECT_EQ(ValidUtf8("55 °C\n\"ok\""), "55 °C\n\"ok\"");
  EXPECT_EQ(ValidUtf8("x\xffy\xe2\x82"), "x\uFFFDy\uFFFD");
}

TEST(Paths, SplitAtTheLastSlash) {
  EXPECT_EQ(BaseName("/a/b/c"), "c");
  EXPECT_EQ(BaseName("c"), "c");
  EXPECT_EQ(BaseName(""), "");
  EXPECT_EQ(DirectoryOf("/a/b/c"), "/a/b");
  EXPECT_EQ(DirectoryOf("/a"), "/");
  EXPECT_EQ(DirectoryOf("a"), ".");
}

TEST(Fd, ClosesWhenItsLastOwnerGoes) {
  int ends[2];
  ASSERT_EQ(pipe2(ends, O_CLOEXEC | O_NONBLOCK), 0);
  const Fd reader(ends[0]);
  const auto writer_is_closed = [&] {
    char byte = 0;
    return read(reader.get(), &byte, 1) == 0;
  };
  std::optional<Fd> first(ends[1]);
  Fd second(*std::move(first));
  first = std::nullopt;
  EXPECT_FALSE(writer_is_closed());
  second = Fd();
  EXPECT_FALSE(second.valid());
  EXPECT_TRUE(writer_is_closed());
}

TEST(EventFd, StaysRaisedUntilTaken) {
  const EventFd flag;
  EXPECT_FALSE(flag.raised());
  EXPECT_FALSE(flag.Take());
  flag.Raise();
  flag.Raise();
  EXPECT_TRUE(flag.Wait(kNever));
  EXPECT_TRUE(flag.raised());
  EXPECT_TRUE(flag.Take());
  EXPECT_FALSE(flag.Take());
  EXPECT_FALSE(flag.Wait(Now() + 1ms));
}

TEST(Poll, SaysWhichDescriptorAnotherThreadMadeReady) {
  const EventFd quiet;
  const EventFd raised;
  const std::jthread other([&] { raised.Raise(); });
  pollfd fds[] = {{quiet.fd(), POLLIN}, {raised.fd(), POLLIN}};
  ASSERT_TRUE(Poll(fds, kNever));
  EXPECT_EQ(fds[0].revents, 0);
  EXPECT_EQ(fds[1].revents, POLLIN);
}

class Files : public ::testing::Test {
 protected:
  TempDirectory directory_;
  const std::string path_ = directory_ / "file";
  Disk disk_;
};

TEST_F(Files, ReadReturnsEveryByteUpToTheLimit) {
  for (const size_t size : {0U, 1U, 4096U, 4097U, 100000U}) {
    std::string content(size, '\0');
    for (size_t i = 0; i < size; ++i) content[i] = static_cast<char>(i % 251);
    Put(path_, content);
    EXPECT_TRUE(ReadFile(path_, size).value() == content) << size;
  }
}

TEST_F(Files, ReadRefusesOneByteMore) {
  Put(path_, "12345");
  EXPECT_EQ(ReadFile(path_, 4).status(), Invalid(path_, " is larger than the limit of 4 bytes"));
}

TEST_F(Files, WhatIsMissingIsNotFoundAndNamed) {
  for (const absl::Status& status :
       {StatusOf(ReadFile(path_, 1)), StatusOf(ListDirectory(path_)), StatusOf(ReadLink(path_))}) {
    EXPECT_TRUE(absl::IsNotFound(status)) << status;
    EXPECT_THAT(ErrorOf(status), HasSubstr(path_));
  }
}

TEST_F(Files, WhatIsOfTheWrongTypeIsNotMissing) {
  Put(path_, "");
  for (const absl::Status& status :
       {StatusOf(ReadFile(directory_.path(), 1)), StatusOf(ListDirectory(path_)), StatusOf(ReadLink(path_))}) {
    EXPECT_FALSE(status.ok());
    EXPECT_FALSE(absl::IsNotFound(status)) << status;
  }
}

TEST_F(Files, ReadDoesNotWaitForAPipeWithoutAWriter) {
  ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
  EXPECT_EQ(ReadFile(path_, 1).value(), "");
}

TEST_F(Files, ListIsSortedAndHasHiddenNames) {
  EXPECT_THAT(ListDirectory(directory_.path()).value(), IsEmpty());
  for (const char* name : {"b", ".hidden", "c/below", "a"}) Put(directory_ / name, "");
  EXPECT_THAT(ListDirectory(directory_.path()).value(), ElementsAre(".hidden", "a", "b", "c"));
}

TEST_F(Files, ListIfAnyForgivesOnlyAMissingDirectory) {
  EXPECT_THAT(ListDirectoryIfAny(path_).value(), IsEmpty());
  Put(path_, "");
  EXPECT_FALSE(ListDirectoryIfAny(path_).ok());
}

TEST_F(Files, ADanglingLinkExistsAndCanBeRemoved) {
  ASSERT_OK(disk_.Link("../nowhere", path_));
  EXPECT_TRUE(Exists(path_));
  EXPECT_EQ(ReadLink(path_).value(), "../nowhere");
  EXPECT_TRUE(absl::IsAlreadyExists(disk_.Link("elsewhere", path_)));
  EXPECT_OK(disk_.Remove(path_));
  EXPECT_FALSE(Exists(path_));
}

TEST_F(Files, ReplaceMakesDirectoriesAndLeavesOnlyTheFile) {
  for (const Durability durability : {Durability::kProcessCrash, Durability::kPowerLoss}) {
    ASSERT_OK(disk_.Replace(directory_ / "a/b/file", "content", durability));
    EXPECT_EQ(Slurp(directory_ / "a/b/file"), "content");
    EXPECT_THAT(NamesIn(directory_ / "a/b"), ElementsAre("file"));
    ASSERT_OK(disk_.Remove(directory_ / "a"));
  }
}

TEST_F(Files, ReplaceDoesNotChangeWhatAReaderHasOpen) {
  Put(path_, "old");
  const Fd reader(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_OK(disk_.Replace(path_, "newer"));
  char seen[8] = {};
  ASSERT_EQ(read(reader.get(), seen, sizeof seen), 3);
  EXPECT_STREQ(seen, "old");
  EXPECT_EQ(Slurp(path_), "newer");
}

TEST_F(Files, ReplaceOverwritesWhatACrashLeft) {
  Put(absl::StrCat(path_, Disk::kUnfinished), "a longer, unfinished text");
  ASSERT_OK(disk_.Replace(path_, "short"));
  EXPECT_EQ(Slurp(path_), "short");
  EXPECT_THAT(NamesIn(directory_.path()), ElementsAre("file"));
}

TEST_F(Files, AFailedReplaceKeepsTheOldContentAndLeavesNothing) {
  struct FullDisk : Disk {
    absl::Status Write(const std::string& path, absl::string_view content, Durability durability) override {
      RETURN_IF_ERROR(Disk::Write(path, content.substr(0, 1), durability));
      return ErrnoError(ENOSPC, "write");
    }
  };
  struct NoRename : Disk {
    absl::Status Rename(const std::string&, const std::string&) override { return ErrnoError(EIO, "rename"); }
  };
  Put(path_, "old");
  EXPECT_EQ(FullDisk().Replace(path_, "new"), ErrnoError(ENOSPC, "write"));
  EXPECT_THAT(NamesIn(directory_.path()), ElementsAre("file"));
  EXPECT_EQ(NoRename().Replace(path_, "new"), ErrnoError(EIO, "rename"));
  EXPECT_THAT(NamesIn(directory_.path()), ElementsAre("file"));
  EXPECT_EQ(Slurp(path_), "old");
}

TEST_F(Files, NothingCanBeMadeBelowAFile) {
  Put(path_, "");
  EXPECT_THAT(ErrorOf(disk_.Replace(path_ + "/below", "")), HasSubstr(path_ + "/below"));
  EXPECT_THAT(ErrorOf(disk_.MakeDirectories(path_ + "/below")), HasSubstr(path_ + "/below"));
}

TEST_F(Files, WriteDoesNotFollowALink) {
  Put(directory_ / "other", "kept");
  ASSERT_OK(disk_.Link("other", path_));
  EXPECT_FALSE(disk_.Write(path_, "new", Durability::kProcessCrash).ok());
  EXPECT_EQ(Slurp(directory_ / "other"), "kept");
}

TEST_F(Files, RemoveTakesADirectoryButNotWhatItsLinksLeadTo) {
  Put(directory_ / "kept/file", "");
  Put(directory_ / "gone/deep/file", "");
  ASSERT_OK(disk_.Link("../kept", directory_ / "gone/link"));
  EXPECT_OK(disk_.Remove(directory_ / "gone"));
  EXPECT_OK(disk_.Remove(directory_ / "gone"));
  EXPECT_THAT(NamesIn(directory_.path()), ElementsAre("kept"));
  EXPECT_TRUE(Exists(directory_ / "kept/file"));
}

TEST_F(Files, RemoveIfGoesOnAfterAnError) {
  struct StuckOnB : Disk {
    absl::Status Remove(const std::string& path) override {
      return BaseName(path) == "b" ? ErrnoError(EIO, "remove") : Disk::Remove(path);
    }
  };
  const auto unwanted = [](const std::string& name) { return name != "kept"; };
  for (const char* name : {"a", "b", "c", "kept"}) Put(directory_ / name, "");
  EXPECT_EQ(StuckOnB().RemoveIf(directory_.path(), unwanted), ErrnoError(EIO, "remove"));
  EXPECT_THAT(NamesIn(directory_.path()), ElementsAre("b", "kept"));
  EXPECT_OK(disk_.RemoveIf(directory_ / "missing", unwanted));
}

}  // namespace
}  // namespace intel_gpu
