// What the plugin mends while it runs: each case ends well, is counted, and is shown by `doctor` while it is pending.

#include <fcntl.h>

#include <csignal>
#include <cstdio>

#include "cmd/kubelet-gpu-plugin/tests/rig.h"
#include "lib/checkpoint/lock.h"

namespace intel_gpu {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class RecoveryTest : public Rig {
 protected:
  void SetUp() override {
    flags_["--runtime-socket"] = directory_ / "cri.sock";
    flags_["--xpumd-socket"] = directory_ / "xpumd.sock";
    ServeMetrics();
    Start();
    claim_ = Allocate("running", {{kA770}});
    prepared_ = Prepare(claim_);
    ASSERT_EQ(NodesOf(prepared_), kA770Nodes);
  }

  // The findings of doctor's check `recovery` that are not ok, a line for each.
  Strings Pending() const {
    sim::Process doctor(Command({"doctor", "--output=json"}));
    EXPECT_TRUE(doctor.Wait());
    const Json report = Json::parse(doctor.output());
    Strings lines;
    bool checked = false;
    for (const Json& finding : ListAt(report, {"findings"})) {
      const auto text = [&](const char* key) { return TextAt(finding, {key}); };
      if (text("check") != "recovery") continue;
      checked = true;
      if (text("status") != "ok")
        lines.push_back(absl::StrCat(text("status"), " ", text("subject"), ": ", text("cause")));
    }
    EXPECT_TRUE(checked);
    return lines;
  }

  // Starts a further process, without probes, as `plugin_`. Returns the one before it.
  std::unique_ptr<sim::Process> LaunchSecond() {
    std::unique_ptr<sim::Process> first = std::move(plugin_);
    flags_["--healthcheck-port"] = "-1";
    ServeMetrics();
    Launch();
    return first;
  }

  void ExpectStillHeld() {
    EXPECT_EQ(NodesOf(prepared_), kA770Nodes);
    ExpectRefusal(Allocate("rival", {{kA770}}), {"default/running"});
  }

  sim::ClaimId claim_;
  sim::Prepared prepared_;
};

TEST_F(RecoveryTest, AnUntroubledLifeCountsNothing) {
  EXPECT_THAT(Pending(), IsEmpty());
  EXPECT_EQ(Unprepare(claim_), "");
  Resync();
  for (const char* kind : {"stale_claim", "unreadable_record", "file", "socket", "slice", "node", "instance", "rebind"})
    EXPECT_EQ(Recoveries(kind), 0) << kind;
}

TEST_F(RecoveryTest, TheServiceSocketIsDeleted) {
  ASSERT_OK(Disk().Remove(plugin_directory_ + "/dra.sock"));
  AwaitRecoveries("socket", 1);
  Await("the socket", [&] { return Exists(plugin_directory_ + "/dra.sock"); });
  Register();
  ExpectStillHeld();
}

TEST_F(RecoveryTest, TheLockIsDeleted) {
  ASSERT_OK(Disk().Remove(plugin_directory_ + "/lock"));
  AwaitRecoveries("file", 1);
  const auto first = LaunchSecond();
  AwaitLog("waiting for another instance");
}

TEST_F(RecoveryTest, TheCdiDirectoryIsDeletedTwice) {
  for (int round = 1; round <= 2; ++round) {
    std::filesystem::rename(cdi_, directory_ / "old-cdi");
    ASSERT_OK(Disk().Remove(directory_ / "old-cdi"));
    AwaitRecoveries("file", round);
    ExpectStillHeld();
  }
  EXPECT_THAT(Pending(), IsEmpty());
}

TEST_F(RecoveryTest, AMissingSpecIsPendingUntilThePluginRuns) {
  Stop();
  ASSERT_OK(Disk().Remove(SpecPath(claim_)));
  EXPECT_THAT(Pending(), ElementsAre(HasSubstr("warning claim default/running: its CDI spec is missing")));
  Start();
  EXPECT_THAT(Pending(), IsEmpty());
}

TEST_F(RecoveryTest, AClaimWithAnUnreadableRecordKeepsItsSpecWhenAnotherOfItsPodIsPrepared) {
  const sim::ClaimId first = AllocateFor("pod", "first", {{kB580}});
  const sim::ClaimId second = AllocateFor("pod", "second", {{.device = kIgpu, .admin = true}});
  for (const sim::ClaimId& claim : {first, second}) ASSERT_EQ(Prepare(claim).error, "");
  Stop();
  Put(RecordPath(first), "{");
  Start();
  EXPECT_EQ(Prepare(second).error, "");
  EXPECT_TRUE(Exists(SpecPath(first)));
}

TEST_F(RecoveryTest, AnUnreadableAndANewerRecordArePendingUntilTheKubeletCalls) {
  const sim::ClaimId newer = Allocate("newer", {{kB580}});
  ASSERT_EQ(Prepare(newer).error, "");
  Stop();
  Put(RecordPath(claim_), "{\"vers");
  Put(RecordPath(newer), R"({"version": 1000})");
  Start();
  const auto unreadable = [](const sim::ClaimId& claim) {
    return HasSubstr("warning claim " + claim.uid + ": its record is unreadable");
  };
  EXPECT_THAT(Pending(), ElementsAre(unreadable(claim_), unreadable(newer)));
  EXPECT_EQ(Recoveries("unreadable_record"), 0);

  EXPECT_EQ(Prepare(claim_).error, "");
  EXPECT_EQ(Unprepare(newer), "");
  EXPECT_EQ(Recoveries("unreadable_record"), 2);
  EXPECT_THAT(Pending(), IsEmpty());
  ExpectStillHeld();
}

TEST_F(RecoveryTest, AStaleClaimIsPendingUntilItHasBeenInTheWayForTheTimeout) {
  Start({"--stale-claim-timeout=1s"});
  api_->DeleteClaim(claim_.ns, claim_.name);
  EXPECT_THAT(Pending(),
              ElementsAre(AllOf(HasSubstr("warning claim default/running"), HasSubstr("no longer allocated"))));

  const sim::ClaimId next = Allocate("next", {{kA770}});
  const Time start = Now();
  Await("the GPU", [&] { return Prepare(next).error.empty(); });
  EXPECT_GE(Now() - start, 1s);
  EXPECT_EQ(Recoveries("stale_claim"), 1);
  EXPECT_EQ(FilesNamed(claim_.uid), Strings());
  EXPECT_THAT(Pending(), IsEmpty());
}

TEST_F(RecoveryTest, AnInstanceWhoseLockAnotherHasTakenEndsAndLeavesItsSockets) {
  plugin_->Signal(SIGSTOP);
  ASSERT_OK(Disk().Remove(plugin_directory_ + "/lock"));
  checkpoint::Lock other(plugin_directory_);
  ASSERT_TRUE(other.TryAcquire().value());
  plugin_->Signal(SIGCONT);
  EXPECT_EQ(plugin_->Wait(), 1);
  EXPECT_THAT(plugin_->log(), HasSubstr("another instance has taken over"));
  EXPECT_TRUE(Exists(plugin_directory_ + "/dra.sock"));
}

TEST_F(RecoveryTest, TheNodeIsDeletedAndMadeAgain) {
  // The garbage collector deletes what the Node owned.
  api_->DeleteNode(sim::kNodeName);
  api_->DeleteSlices();
  AwaitLog("not found");
  EXPECT_THAT(api_->Slices(), IsEmpty());
  ExpectStillHeld();

  api_->PutNode(sim::kNodeName, "new-uid");
  Await("the slice", [&] { return Published().size() == 3; });
  EXPECT_EQ(TextAt(api_->Slices().at(0)["metadata"]["ownerReferences"].at(0), {"uid"}), "new-uid");
  EXPECT_EQ(api_->MostSlices(), 1U);
  EXPECT_EQ(Recoveries("node"), 1);
}

class UnwritableTest : public Rig {
 protected:
  // Modes do not stop root, so a file takes the directory's place: in one step, or the plugin could make it again.
  void ExpectToFailUntilMended(const std::string& directory) {
    Start();
    const std::string file = directory_ / "file";
    Put(file, "not a directory");
    ASSERT_OK(Disk().MakeDirectories(directory));
    ASSERT_EQ(renameat2(AT_FDCWD, file.c_str(), AT_FDCWD, directory.c_str(), RENAME_EXCHANGE), 0);
    const sim::ClaimId claim = Allocate("blocked", {{kA770}});
    // The second call must not be answered from memory.
    for (int call = 0; call < 2; ++call) ExpectRefusal(claim, {directory});
    ASSERT_OK(Disk().Remove(directory));

    const sim::ClaimId other = Allocate("other", {{kA770}});
    EXPECT_EQ(Prepare(other).error, "");
    EXPECT_EQ(Unprepare(other), "");
    EXPECT_EQ(NodesOf(Prepare(claim)), kA770Nodes);
    EXPECT_TRUE(Exists(RecordPath(claim)));
  }
};

TEST_F(UnwritableTest, TheDirectoryOfRecords) { ExpectToFailUntilMended(boot_directory_ + "/claims"); }

TEST_F(UnwritableTest, TheDirectoryOfMounts) { ExpectToFailUntilMended(plugin_directory_ + "/mounts"); }

TEST_F(UnwritableTest, TheCdiDirectory) { ExpectToFailUntilMended(cdi_); }

}  // namespace
}  // namespace intel_gpu
