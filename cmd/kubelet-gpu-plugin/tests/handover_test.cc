// An upgrade with maxSurge: calls go on, a bad release gives the node back, and a plugin that cannot yield is waited
// for.

#include <fcntl.h>
#include <sys/file.h>

#include <future>

#include "absl/strings/match.h"
#include "cmd/kubelet-gpu-plugin/tests/handover_rig.h"
#include "lib/checkpoint/lock.h"
#include "lib/control/server.h"
#include "lib/sim/peers/health_watch.h"
#include "lib/sim/peers/xpumd.h"

namespace intel_gpu {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The parameter is whether the kubelet tells device plugins apart by their sockets.
class UpgradeTest : public HandoverTest, public testing::WithParamInterface<bool> {
 protected:
  UpgradeTest() {
    if (GetParam()) manager_.TellPluginsApartBySocket();
  }
};

TEST_P(UpgradeTest, NoCallFailsAndTheKubeletNeverLosesTheResource) {
  StartOld();
  AwaitOffers({{kI915, {"card1-0"}}});
  Churn churn(kubelet_, churning_, &manager_);
  for (int upgrade = 0; upgrade < 3; ++upgrade) {
    Upgrade();
    ASSERT_TRUE(churn.AwaitRound());
    EXPECT_THAT(old_->log() + plugin_->log(), Not(testing::ContainsRegex("Z (warning|error) ")));
  }
  EXPECT_THAT(churn.Stop(), IsEmpty());
  EXPECT_EQ(manager_.Resources().at(kI915).outages, 0);
  ExpectGuarantees();
}

TEST_P(UpgradeTest, ARollbackBeforeTheOldPodIsDeletedFailsNoAllocate) {
  StartOld();
  LaunchNew();
  RegisterNew();
  AwaitReady();
  Await("the second registration", [&] { return manager_.Resources().at(kI915).registrations == 3; });
  Register();  // As after a restart of the kubelet, the standby gets the calls.
  Churn churn(kubelet_, churning_, &manager_);
  ASSERT_TRUE(churn.AwaitRound());
  Stop();
  DropNew();
  ASSERT_TRUE(churn.AwaitRound());
  EXPECT_THAT(churn.Stop(), IsEmpty());
  EXPECT_EQ(manager_.Resources().at(kI915).outages, 0);
  ExpectGuarantees();
}

INSTANTIATE_TEST_SUITE_P(Kubelets, UpgradeTest, testing::Bool(),
                         [](const auto& info) { return info.param ? "From137" : "UpTo136"; });

TEST_F(HandoverTest, TheStandbyPassesCallsOnAndWritesNothing) {
  StartOld();
  LaunchNew();
  AwaitLog("registered gpu.intel.com/i915");
  EXPECT_FALSE(IsReady(port_));
  EXPECT_TRUE(IsReady(old_port_));
  EXPECT_EQ(NodesOf(Prepare(churning_)), kB580Nodes);
  EXPECT_THAT(plugin_->log(), HasSubstr("prepared claim default/churning"));
  EXPECT_THAT(old_->log(), Not(HasSubstr("default/churning")));
  Await("one watch", [&] { return api_->watches() == 1; });
}

TEST_F(HandoverTest, AResourceThatTheNewPluginLacksLeavesTheKubelet) {
  StartOld();
  Upgrade({});
  AwaitOffers({});
}

TEST_F(HandoverTest, TheNewPluginDoesNotAskTheKubeletWhileAnAllocateMayWait) {
  pods_.SetPods({{.name = "plex", .resource = kI915, .ids = {"card1-0"}}});
  StartOld();
  const int lists = pods_.lists();
  LaunchNew();
  AwaitLog("registered gpu.intel.com/i915");
  EXPECT_EQ(pods_.lists(), lists + 1);  // The old one's.
}

TEST_F(HandoverTest, HealthGoesOnAndTheStandbysStreamStaysOpen) {
  StartOld();
  const sim::HealthWatch old_health(plugin_directory_ + "/dra.sock", "v1");
  LaunchNew();
  AwaitSecondSocket();
  const sim::HealthWatch health(kubelet_.Register()->endpoint, "v1");
  Await("three reports", [&] { return health.Reports().size() >= 3; });
  EXPECT_EQ(health.Of(kA770).health, "HEALTHY");
  EXPECT_FALSE(old_health.ended());

  const size_t reports = old_health.Reports().size();
  DropNew();
  Await("a report of the old instance", [&] { return old_health.Reports().size() > reports; });
}

TEST_F(HandoverTest, TheOldPluginServesUntilItsPrepareHasEnded) {
  StartOld();
  ReplyWith({.delivery = sim::Delivery::kHang}, IsClaimRead, 1);
  const size_t reads = CountRequests(IsClaimRead);
  auto slow = std::async(std::launch::async, [&] { return Prepare(churning_); });
  Await("the read", [&] { return CountRequests(IsClaimRead) > reads; });
  const int lists = pods_.lists();
  LaunchNew();
  Await("a second try to yield", [&] { return pods_.lists() > lists + 1; });
  EXPECT_THAT(old_->log(), Not(HasSubstr("yielding")));
  api_->CloseConnections();
  EXPECT_EQ(slow.get().error, "");
  RegisterNew();
}

TEST_F(HandoverTest, TheRequestToYieldOutlastsALongHandoverTimeout) {
  ASSERT_OK(Disk().MakeDirectories(plugin_directory_));
  checkpoint::Lock lock(plugin_directory_);
  ASSERT_TRUE(lock.TryAcquire().value_or(false));
  std::atomic<Time> deadline = Time();
  const auto refuse = [&](bool, const CallContext& caller) -> absl::StatusOr<control::Yielded> {
    deadline = caller.deadline;
    return Refused("busy");
  };
  control::Server owner(plugin_directory_ + "/ctl.sock", {.yield = refuse});
  ASSERT_OK(owner.Listen());
  const Time start = Now();
  Launch({"--handover-timeout=10m"});
  Await("the request", [&] { return deadline.load() != Time(); });
  EXPECT_GT(deadline.load(), start + 10min);
}

TEST_F(HandoverTest, BadRulesEndTheNewPluginBeforeItAsks) {
  StartOld();
  LaunchNew({"--gpu-rules=[{exclude: perhaps}]"});
  EXPECT_EQ(plugin_->Wait(), 2);
  DropNew();
  EXPECT_THAT(plugin_->log(), Not(HasSubstr("yielding")));
  ExpectGuarantees();
}

TEST_F(HandoverTest, APluginThatCannotReadItsNodeDoesNotAsk) {
  StartOld();
  flags_["--node-name"] = "no-such-node";
  LaunchNew({"--ready-while-waiting"});
  AwaitLog("the running plugin stays");
  EXPECT_FALSE(IsReady(port_));
  DropNew();
  EXPECT_THAT(plugin_->log(), Not(HasSubstr("yielding")));
  ExpectGuarantees();
}

TEST_F(HandoverTest, APluginThatIsNotReadyInTimeGivesTheNodeBack) {
  StartOld();
  AwaitOffers({{kI915, {"card1-0"}}});
  Churn churn(kubelet_, churning_, nullptr);
  // The kubelet does not register it.
  LaunchNew({"--device-plugin", "--allow-ids=0x46a6", "--handover-timeout=2s"});
  EXPECT_EQ(plugin_->Wait(), 1);
  EXPECT_THAT(plugin_->log(), HasSubstr("not ready within --handover-timeout"));
  DropNew();
  ASSERT_TRUE(churn.AwaitRound());
  EXPECT_THAT(churn.Stop(), IsEmpty());
  ExpectGuarantees();
}

TEST_F(HandoverTest, ABadReleaseThatRestartsIsNeverReadyAndGivesTheNodeBackEachTime) {
  StartOld();
  const Strings bad = {"--ready-while-waiting", "--handover-timeout=1s"};
  LaunchNew(bad);
  for (int restart = 0; restart < 2; ++restart) {
    ASSERT_TRUE(sim::Eventually([&] {
      EXPECT_FALSE(IsReady(port_));
      return !plugin_->Running();
    }));
    EXPECT_THAT(plugin_->log(), HasSubstr("not ready within --handover-timeout"));
    if (restart == 0) Launch(bad);
  }
  DropNew();
  ExpectGuarantees();
}

TEST_F(HandoverTest, AnOwnerThatIsStillLoadingIsNotTakenForOneThatCannotYield) {
  UseMachine("three-gpus");
  const Fd hang = HangIgpu(machine_);
  Launch();
  Await("the lock", [&] { return checkpoint::Lock(plugin_directory_).OwnerCanYield(); });
  LaunchNew({"--ready-while-waiting"});
  ASSERT_TRUE(old_->WaitForLog("published"));
  EXPECT_FALSE(IsReady(port_));
  EXPECT_THAT(plugin_->log(), Not(HasSubstr("cannot yield")));
}

TEST_F(HandoverTest, ASlowApiServerDoesNotHoldUpTheOldPlugin) {
  StartOld();
  const auto is_list = [](const sim::Request& request) {
    return request.path.ends_with("/resourceslices") && !IsWatch(request);
  };
  const size_t lists = CountRequests(is_list);
  ReplyWith({.delivery = sim::Delivery::kHang}, is_list, 1);
  Await("a watch", [&] { return api_->watches() > 0; });
  api_->ExpireWatches();
  Await("the list", [&] { return CountRequests(is_list) > lists; });
  Upgrade();
}

TEST_F(HandoverTest, AGpuThatXpumdReportsAsFailedIsNeverPublishedAsHealthy) {
  sim::Xpumd xpumd(directory_ / "xpumd.sock");
  xpumd.Report({{"0000:07:00.0", "e20b", {{.severity = sim::XpumdVerdict::kFailed}}}});
  xpumd.Start();
  const Strings flags = {"--health-monitoring", "--xpumd-socket", directory_ / "xpumd.sock"};
  StartOld(flags);
  Upgrade(flags);
  EXPECT_EQ(CountRequests(IsSliceWrite), 1U);
  EXPECT_THAT(old_->log(), Not(HasSubstr("xpumd has gone")));
}

TEST_F(HandoverTest, CallsWaitWhileTheNewPluginHangsAndTheOldOneThenAnswers) {
  StartOld();
  // Only the new instance reads this directory.
  sim::Machine own(directory_ / "own-machine");
  ASSERT_OK(own.Build("three-gpus"));
  const Fd hang = HangIgpu(own);
  flags_["--sysfs-root"] = own.sysfs();
  LaunchNew({"--handover-timeout=1s"});
  ASSERT_TRUE(old_->WaitForLog("yielding"));
  EXPECT_EQ(Admit(kI915, {"card1-0"}).NodePaths(), kIgpuNodes);
  EXPECT_EQ(plugin_->Wait(), 1);
  DropNew();
  ExpectGuarantees();
}

TEST_F(HandoverTest, AnOldPluginWithAHungGpuExitsSoThatTheNewOneCanServe) {
  UseMachine("three-gpus");
  const Fd hang = HangIgpu(machine_);
  StartOld({});
  LaunchNew({});
  EXPECT_EQ(old_->Wait(), 1);
  EXPECT_THAT(old_->log(), HasSubstr("exiting so that the new plugin can serve"));
  Register();
  AwaitReady();
  ExpectRefusal(Allocate("rival", {{kA770}}), {"default/running"});
}

TEST_F(HandoverTest, APluginThatOnlyHoldsTheLockIsReplacedOnceTheDaemonSetRemovesIt) {
  Put(plugin_directory_ + "/lock", "");
  Fd lock(open((plugin_directory_ + "/lock").c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_EQ(flock(lock.get(), LOCK_EX), 0);
  Launch({"--ready-while-waiting"});
  AwaitReady();
  EXPECT_THAT(plugin_->log(), HasSubstr("cannot yield"));
  EXPECT_THAT(FilesNamed("gpu.intel.com-"), IsEmpty());
  EXPECT_EQ(CountRequests(IsSliceWrite), 0U);
  lock = Fd();
  Register();
  Await("the slice", [&] { return Published().size() == 3; });
}

TEST_F(HandoverTest, IntelsDriverHasNoLockAndIsWaitedForAllTheSame) {
  const std::string socket = plugin_directory_ + "/dra.sock";
  ASSERT_OK(Disk().MakeDirectories(plugin_directory_));
  Fd intel = ListenOn(socket);
  Launch({"--ready-while-waiting"});
  AwaitReady();
  EXPECT_THAT(FilesNamed("gpu.intel.com-"), IsEmpty());
  EXPECT_EQ(CountRequests(IsSliceWrite), 0U);
  intel = Fd();
  Register();
  EXPECT_EQ(NodesOf(Prepare(running_)), kA770Nodes);

  // Its container comes back.
  intel = ListenOn(directory_ / "intel.sock");
  ASSERT_OK(Disk().Rename(directory_ / "intel.sock", socket));
  ASSERT_OK(Disk().Remove(kubelet_root_ + "/plugins_registry/gpu.intel.com-reg.sock"));
  EXPECT_EQ(plugin_->Wait(), 1);
  EXPECT_THAT(plugin_->log(), HasSubstr("another driver has begun to serve"));
  EXPECT_TRUE(Exists(socket));
}

TEST_F(HandoverTest, TheInitContainerLeavesItsFindingsToTheNextOwner) {
  StartOld();
  const std::string checkpoint = boot_directory_ + "/devices/0000:03:00.0.json";
  ASSERT_OK(Disk().Remove(checkpoint));
  sim::Process probe(Command({"probe"}));
  EXPECT_EQ(probe.Wait(), 0);
  EXPECT_FALSE(Exists(checkpoint));

  Put(boot_directory_ + "/probed/0000:03:00.0.json", R"({"version": 1, "pciId": "0x56a0", "memoryBytes": 1073741824})");
  Upgrade();
  EXPECT_THAT(Slurp(checkpoint), HasSubstr("1073741824"));
  EXPECT_FALSE(Exists(boot_directory_ + "/probed"));
}

TEST_F(HandoverTest, TheOldPluginUndoesLimitsThatTheNewOneHasNoRuleFor) {
  UseMachine("three-gpus");
  const std::string file = machine_.PciDir("0000:07:00.0") / "tile0/gt0/freq0/max_freq";
  const int original = std::stoi(Slurp(file));
  StartOld({"--gpu-rules=[{match: {driver: xe}, maxFrequency: 1500MHz}]"});
  ASSERT_EQ(std::stoi(Slurp(file)), 1500);
  Upgrade({"--manage-binding=false"});
  EXPECT_EQ(std::stoi(Slurp(file)), original);
}

}  // namespace
}  // namespace intel_gpu
