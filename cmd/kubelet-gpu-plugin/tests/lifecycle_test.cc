// The process from start to end: bad settings, registration, probes, logs and signals.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <future>

#include "cmd/kubelet-gpu-plugin/tests/rig.h"
#include "lib/checkpoint/lock.h"

namespace intel_gpu {
namespace {

using testing::HasSubstr;

bool Any(const sim::Request&) { return true; }

class LifecycleTest : public Rig {
 protected:
  void ExpectStartFails(const std::string& naming, const Strings& extra = {}) {
    Launch(extra);
    EXPECT_THAT(plugin_->Wait(), testing::Optional(testing::AnyOf(1, 2)));
    EXPECT_THAT(Lines(plugin_->log()), testing::ElementsAre(HasSubstr(naming)));
    EXPECT_EQ(FilesNamed(".sock"), Strings());
    EXPECT_EQ(CountRequests(IsSliceWrite), 0U);
  }

  void ExpectLiveButNotReady() {
    AwaitProbe("liveness");
    EXPECT_OK(sim::Probe(health_port_, ""));
    EXPECT_EQ(ErrorOf(sim::Probe(health_port_, "readiness")), "NOT_SERVING");
  }

  void ExpectLiveAndReady() {
    for (const char* service : {"", "liveness", "readiness"}) EXPECT_OK(sim::Probe(health_port_, service)) << service;
  }

  const sim::Reply unavailable_ = sim::StatusReply(503, "ServiceUnavailable", "etcd is away");
};

TEST_F(LifecycleTest, AMissingSysfsRootEndsIt) {
  flags_.erase("--sysfs-root");
  env_ = {"SYSFS_ROOT=" + directory_ / "nowhere"};
  ExpectStartFails(directory_ / "nowhere");
}

TEST_F(LifecycleTest, ADirectoryThatIsNoSysfsEndsIt) {
  flags_["--sysfs-root"] = machine_.devfs();
  ExpectStartFails(machine_.devfs());
}

// A limit on the address space leaves room for only so many stacks. Unlike pids.max, it changes nothing on the host.
TEST_F(LifecycleTest, WithFewThreadsItServesOrEndsWithTheCause) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer needs all of the address space";
#endif
  UseMachine("three-gpus");
  const auto launch = [&](uint64_t threads) {
    constexpr uint64_t kStack = uint64_t{1} << 30;
    Strings command = Command();
    command.insert(command.begin(), {"/usr/bin/prlimit", absl::StrCat("--stack=", kStack),
                                     absl::StrCat("--as=", threads * kStack - kStack / 4)});
    plugin_ = std::make_unique<sim::Process>(command);
  };
  uint64_t needed = 2;
  for (uint64_t threads = 1; threads < needed; ++threads) {
    launch(threads);
    ASSERT_EQ(plugin_->Wait(), 1) << threads;
    const std::string log = plugin_->log();
    ASSERT_THAT(Lines(log), testing::ElementsAre(HasSubstr("Raise pids.max")));
    needed = std::stoul(log.substr(log.find("needs ") + std::string("needs ").size()));
  }
  launch(needed);
  Register();
  AwaitProbe("readiness");
  EXPECT_EQ(Prepare(Allocate("app", {{kA770}})).error, "");
}

TEST_F(LifecycleTest, AMissingNodeNameEndsIt) {
  flags_.erase("--node-name");
  ExpectStartFails("NODE_NAME");
}

TEST_F(LifecycleTest, ACdiDirectoryThatCannotBeMadeEndsIt) {
  Put(cdi_, "not a directory");
  flags_["--cdi-root"] = cdi_ + "/specs";
  ExpectStartFails(cdi_);
}

TEST_F(LifecycleTest, AnUnwritableCdiDirectoryEndsIt) {
  ASSERT_OK(Disk().MakeDirectories(cdi_));
  std::filesystem::permissions(cdi_, std::filesystem::perms(0555));
  // Modes do not stop root, but nobody can make a file in procfs.
  if (access(cdi_.c_str(), W_OK) == 0) flags_["--cdi-root"] = "/proc/self";
  ExpectStartFails(flags_["--cdi-root"]);
}

TEST_F(LifecycleTest, AMalformedKubeconfigEndsIt) {
  Put(kubeconfig_, "clusters: [");
  ExpectStartFails(kubeconfig_);
}

TEST_F(LifecycleTest, AnUnknownFlagEndsIt) { ExpectStartFails("--no-such-flag", {"--no-such-flag"}); }

TEST_F(LifecycleTest, TakesSettingsFromTheEnvironment) {
  for (const auto& [flag, name] : std::map<std::string, std::string>{{"--node-name", "NODE_NAME"},
                                                                     {"--sysfs-root", "SYSFS_ROOT"},
                                                                     {"--devfs-root", "DEVFS_ROOT"},
                                                                     {"--kubeconfig", "KUBECONFIG"}}) {
    env_.push_back(absl::StrCat(name, "=", flags_.at(flag)));
    flags_.erase(flag);
  }
  Start();
  EXPECT_EQ(Published().size(), 3U);
}

TEST_F(LifecycleTest, RegistersAgainWithARestartedKubelet) {
  Start();
  EXPECT_EQ(NamesIn(kubelet_root_ + "/plugins_registry"), Strings{"gpu.intel.com-reg.sock"});
  const absl::StatusOr<sim::PluginInfo> info = kubelet_.Register();
  ASSERT_OK(info);
  EXPECT_EQ(info->name, "gpu.intel.com");
  EXPECT_EQ(info->endpoint, plugin_directory_ + "/dra.sock");
  EXPECT_EQ(info->versions.at(0), "v1.DRAPlugin");
  ExpectLiveAndReady();
}

TEST_F(LifecycleTest, IsNotReadyUntilRegistered) {
  Launch();
  Await("a watch", [&] { return api_->watches() > 0; });
  ExpectLiveButNotReady();
  Register();
  AwaitProbe("readiness");
  EXPECT_FALSE(sim::Probe(health_port_, "no-such-service").ok());
}

TEST_F(LifecycleTest, IsLiveButNotReadyWhileAnotherInstanceHasTheLock) {
  ASSERT_OK(Disk().MakeDirectories(plugin_directory_));
  {
    checkpoint::Lock lock(plugin_directory_);
    ASSERT_TRUE(lock.TryAcquire().value());
    Launch();
    AwaitLog("another instance");
    ExpectLiveButNotReady();
    EXPECT_EQ(FilesNamed(".sock"), Strings());
    EXPECT_EQ(CountRequests(IsSliceWrite), 0U);
    Stop();
    Launch();
    AwaitLog("another instance");
  }
  Register();
  AwaitProbe("readiness");
}

TEST_F(LifecycleTest, IsLiveButNotReadyWhileTheApiServerIsDownAtStart) {
  ReplyWith(unavailable_, Any);
  Launch();
  Register();
  AwaitLog("etcd is away");
  ExpectLiveButNotReady();
  api_->Intercept(nullptr);
  AwaitProbe("readiness");
}

TEST_F(LifecycleTest, IsLiveButNotReadyWhileItsWholeSliceIsRefused) {
  ReplyWith(sim::InvalidReply({{"spec.pool.name", "is forbidden"}}), IsSliceWrite);
  Launch();
  Register();
  AwaitLog("is forbidden");
  ExpectLiveButNotReady();
}

TEST_F(LifecycleTest, IsReadyAndSilentWithoutAGpu) {
  UseMachine("no-gpu");
  Start();
  Resync();
  const std::string log = plugin_->log();
  ExpectLiveAndReady();
  api_->ExpireWatches();
  Stop();
  EXPECT_THAT(log, testing::Not(testing::ContainsRegex("Z (warning|error) ")));
  // Only the end is worth a line.
  EXPECT_LE(Lines(plugin_->log()).size(), Lines(log).size() + 1);
}

TEST_F(LifecycleTest, MakesALostSocketAgain) {
  ServeMetrics();
  Start();
  ASSERT_OK(Disk().Remove(kubelet_root_ + "/plugins_registry/gpu.intel.com-reg.sock"));
  Register();
  ExpectLiveAndReady();
  EXPECT_EQ(NodesOf(Prepare(Allocate("after", {{kA770}}))), kA770Nodes);
  EXPECT_EQ(Recoveries("socket"), 1);
}

TEST_F(LifecycleTest, IsNotLiveWhileItCannotHaveItsSockets) {
  Start();
  const std::string registry = kubelet_root_ + "/plugins_registry";
  // In one step, or the plugin could make the directory again in between.
  const std::string file = directory_ / "file";
  Put(file, "not a directory");
  ASSERT_EQ(renameat2(AT_FDCWD, file.c_str(), AT_FDCWD, registry.c_str(), RENAME_EXCHANGE), 0);
  ASSERT_OK(Disk().Remove(plugin_directory_ + "/dra.sock"));
  Await("a failing probe", [&] { return ErrorOf(sim::Probe(health_port_, "liveness")) == "NOT_SERVING"; });
  ASSERT_OK(Disk().Remove(registry));
  AwaitProbe("liveness");
}

TEST_F(LifecycleTest, SignalsEndItCleanlyAndLeavePodsAlone) {
  const sim::ClaimId claim = Allocate("running", {{kA770}});
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGQUIT}) {
    Start();
    const sim::Prepared prepared = Prepare(claim);
    plugin_->Signal(signal);
    EXPECT_EQ(plugin_->Wait(), 0) << "signal " << signal;
    EXPECT_EQ(FilesNamed(".sock"), Strings());
    EXPECT_EQ(NodesOf(prepared), kA770Nodes);
    EXPECT_EQ(Published().size(), 3U);
  }
}

TEST_F(LifecycleTest, SigtermEndsItWhileTheApiServerHangs) {
  ReplyWith({.delivery = sim::Delivery::kHang}, Any);
  Launch();
  Register();
  const sim::ClaimId claim = Allocate("stuck", {{kA770}});
  auto call = std::async(std::launch::async, [&] { return kubelet_.Prepare({claim}); });
  Await("the read", [&] { return CountRequests(IsClaimRead) > 0; });
  Stop();
  EXPECT_EQ(FilesNamed(claim.uid), Strings());
}

TEST_F(LifecycleTest, JsonLogsHaveOneObjectForEachLine) {
  Start({"--logging-format", "json", "-v", "4"});
  EXPECT_EQ(Prepare(Allocate("logged", {{kA770}})).error, "");
  EXPECT_NE(Prepare({"default", "two\nlines", "1234"}).error, "");
  Stop();
  std::set<std::string> levels;
  for (const std::string& line : Lines(plugin_->log())) {
    const Json event = ParseJson(line).value_or(Json());
    EXPECT_NE(TextAt(event, {"ts"}), "") << line;
    EXPECT_NE(TextAt(event, {"msg"}), "") << line;
    levels.insert(TextAt(event, {"level"}));
  }
  EXPECT_THAT(levels, testing::IsSupersetOf({"debug", "info", "error"}));
  EXPECT_THAT(plugin_->log(), HasSubstr("default/logged"));
  EXPECT_EQ(plugin_->output(), "");
}

TEST_F(LifecycleTest, PutsBackItsDirectoriesWhenTheyAreRemoved) {
  Start();
  const sim::ClaimId claim = Allocate("running", {{kA770}});
  const sim::Prepared prepared = Prepare(claim);
  std::filesystem::rename(cdi_, directory_ / "old-cdi");
  std::filesystem::rename(plugin_directory_, directory_ / "old-plugin");
  Await("its files", [&] {
    return Exists(SpecPath(claim)) && Exists(RecordPath(claim)) && Exists(plugin_directory_ + "/dra.sock");
  });
  EXPECT_EQ(NodesOf(prepared), kA770Nodes);
  EXPECT_TRUE(Exists(plugin_directory_ + "/lock"));
}

TEST_F(LifecycleTest, AGpuWhoseSysfsHangsStallsNeitherProbesNorOtherClaimsNorTheEnd) {
  UseMachine("three-gpus");
  // A read of a pipe waits for as long as a silent writer has it open.
  const std::string vendor = machine_.PciDir("0000:03:00.0") / "vendor";
  ASSERT_OK(Disk().Remove(vendor));
  ASSERT_EQ(mkfifo(vendor.c_str(), 0600), 0);
  const Fd writer(open(vendor.c_str(), O_RDWR | O_CLOEXEC));
  Start();
  ExpectLiveAndReady();
  EXPECT_EQ(PublishedNames(), (Strings{kIgpu, kB580}));
  EXPECT_EQ(NodesOf(Prepare(Allocate("other", {{kB580}}))), kB580Nodes);
  AwaitLog("does not answer");
  Stop();
}

}  // namespace
}  // namespace intel_gpu
