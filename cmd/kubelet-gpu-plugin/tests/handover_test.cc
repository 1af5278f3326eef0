// An upgrade with maxSurge: the new instance starts beside the old one, and either may fail at any step.

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <csignal>
#include <future>
#include <thread>

#include "absl/strings/match.h"
#include "cmd/kubelet-gpu-plugin/tests/device_plugin_rig.h"
#include "lib/checkpoint/lock.h"
#include "lib/sim/peers/health_watch.h"
#include "lib/sim/peers/xpumd.h"

namespace intel_gpu {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

// The iGPU is the device plugin's, and the cards are for claims.
const Strings kBothApis = {"--device-plugin", "--allow-ids=0x46a6"};

// Prepares and allocates without a pause, as the kubelet of a busy node, and keeps the errors.
class Churn {
 public:
  Churn(const sim::Kubelet& kubelet, const sim::ClaimId& claim, const sim::DeviceManager* manager)
      : thread_([=, this, &kubelet](const std::stop_token& stop) {
          for (; !stop.stop_requested(); ++rounds_) {
            const auto prepared = kubelet.Prepare({claim});
            Keep(prepared.ok() ? prepared->at(claim.uid).error : ErrorOf(prepared));
            if (manager != nullptr) Keep(ErrorOf(manager->Allocate(kI915, {{"card1-0"}})));
          }
        }) {}

  [[nodiscard]] bool AwaitRound() const {
    const int before = rounds_;
    return sim::Eventually([&] { return rounds_ > before + 1; });
  }

  Strings Stop() {
    thread_.request_stop();
    thread_.join();
    return errors_;
  }

 private:
  void Keep(const std::string& error) {
    if (!error.empty()) errors_.push_back(error);
  }

  Strings errors_;
  std::atomic<int> rounds_ = 0;
  std::jthread thread_;
};

class HandoverTest : public DevicePluginRig {
 protected:
  void StartOld(const Strings& extra = kBothApis) {
    Start(extra);
    prepared_ = Prepare(running_);
    ASSERT_EQ(prepared_.error, "");
  }

  // From now on `plugin_` is the new instance.
  void LaunchNew(const Strings& extra = kBothApis) {
    old_ = std::move(plugin_);
    old_port_ = std::exchange(port_, sim::FreePort());
    flags_["--healthcheck-port"] = absl::StrCat(port_);
    Launch(extra);
  }

  void RegisterNew() {
    Await("a second socket", [&] { return NamesIn(kubelet_root_ + "/plugins_registry").size() == 2; });
    Register();
  }

  void AwaitReady() {
    Await("readiness", [&] { return IsReady(port_); });
  }

  void Upgrade(const Strings& extra = kBothApis) {
    LaunchNew(extra);
    RegisterNew();
    AwaitReady();
    old_->Signal(SIGTERM);
    EXPECT_EQ(old_->Wait(), 0) << old_->log();
  }

  // Makes the old instance `plugin_` again.
  void DropNew() {
    plugin_ = std::move(old_);
    port_ = old_port_;
  }

  // The guarantees of docs/reliability.md, with `plugin_` alone on the node.
  void ExpectGuarantees() {
    AwaitReady();
    EXPECT_EQ(NodesOf(prepared_), kA770Nodes);
    ExpectRefusal(Allocate("rival", {{kA770}}), {"default/running"});
    EXPECT_EQ(Unprepare(running_), "");
    EXPECT_THAT(FilesNamed(running_.uid), IsEmpty());
    EXPECT_EQ(NodesOf(Prepare(Allocate("next", {{kA770}}))), kA770Nodes);
    Await("the device plugin", [&] { return manager_.Allocate(kI915, {{"card1-0"}}).ok(); });
    EXPECT_EQ(PublishedNames(), (Strings{kA770, kB580}));
    EXPECT_EQ(CountRequests(IsSliceWrite), 1U);
    Await("the sockets of one instance", [&] { return FilesNamed("-reg.sock").size() == 1; });
    Stop();
    EXPECT_THAT(FilesNamed(".sock"), testing::Each(testing::EndsWith("/kubelet.sock")));
    AwaitOffers({});
  }

  // While the result lives, a read of the machine's iGPU hangs.
  static Fd HangIgpu(const sim::Machine& machine) {
    const std::string vendor = machine.PciDir("0000:00:02.0") / "vendor";
    EXPECT_OK(Disk().Remove(vendor));
    EXPECT_EQ(mkfifo(vendor.c_str(), 0600), 0);
    return Fd(open(vendor.c_str(), O_RDWR | O_CLOEXEC));
  }

  static bool IsReady(int port) { return sim::Probe(port, "readiness").ok(); }

  const sim::ClaimId running_ = Allocate("running", {{kA770}});
  const sim::ClaimId churning_ = Allocate("churning", {{kB580}});
  sim::Prepared prepared_;
  std::unique_ptr<sim::Process> old_;
  int port_ = health_port_;
  int old_port_ = 0;
};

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
  Await("a second socket", [&] { return FilesNamed("-reg.sock").size() == 2; });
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

// Each is a line in the log of the old or the new instance, in the order of a handover.
struct Step {
  const char* name;
  bool of_old;
  const char* line;

  friend void PrintTo(const Step& step, std::ostream* out) { *out << step.name; }
};
constexpr Step kSteps[] = {{"Waiting", false, "waiting for another instance"},
                           {"Yielding", true, "yielding to a new instance"},
                           {"Released", true, "standing by"},
                           {"Loading", false, "has yielded"},
                           {"Serving", false, "registered gpu.intel.com/i915"},
                           {"HandedOver", true, "has handed over"}};  // The new one has yet to register again.

class KillTest : public HandoverTest, public testing::WithParamInterface<Step> {
 protected:
  void AwaitStep() {
    const Time deadline = Now() + sim::kTimeout;
    // Without a pause, since some steps last only a millisecond.
    while (!absl::StrContains((GetParam().of_old ? old_ : plugin_)->log(), GetParam().line))
      ASSERT_LT(Now(), deadline) << old_->log();
  }
};

TEST_P(KillTest, TheOldPluginServesAgainAndNoPrepareFails) {
  StartOld();
  Churn churn(kubelet_, churning_, nullptr);
  LaunchNew();
  AwaitStep();
  DropNew();
  ASSERT_TRUE(churn.AwaitRound());
  EXPECT_THAT(churn.Stop(), IsEmpty());
  ExpectGuarantees();
}

TEST_P(KillTest, TheNewPluginGoesOnWithoutTheOld) {
  StartOld();
  Churn churn(kubelet_, churning_, nullptr);
  LaunchNew();
  AwaitStep();
  old_.reset();
  churn.Stop();  // The calls that were in the old instance have failed, and the kubelet repeats them.
  Register();
  // Only the minute's timer would find the sockets of a process that was killed.
  ASSERT_OK(Disk().Remove(SpecPath(running_)));
  Await("the spec", [&] { return Exists(SpecPath(running_)); });
  ExpectGuarantees();
}

INSTANTIATE_TEST_SUITE_P(Steps, KillTest, testing::ValuesIn(kSteps), testing::PrintToStringParamName());

}  // namespace
}  // namespace intel_gpu
