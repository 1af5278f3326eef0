// The device plugin's registration: restarts on either side, a cluster without DRA, and rival plugins.

#include "cmd/kubelet-gpu-plugin/tests/device_plugin_rig.h"

namespace intel_gpu {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kRival[] = "another plugin serves";

class DevicePluginLifecycleTest : public DevicePluginRig {
 protected:
  void AwaitServing() {
    AwaitOffers(kOneIdEach);
    AwaitProbe("readiness");
    EXPECT_EQ(Admit(kI915, {"card1-0"}).NodePaths(), kIgpuNodes);
    EXPECT_EQ(Admit(kXe, {"card3-0"}).NodePaths(), kB580Nodes);
  }

  void AwaitYieldingI915() {
    AwaitLine(kRival, kI915);
    AwaitOffers({{kXe, {"card3-0"}}});
    EXPECT_FALSE(manager_.Resources().contains(kI915));
    EXPECT_FALSE(Ready());
    EXPECT_TRUE(Live());
  }

  const std::string rival_socket_ = device_plugins_ + "/gpu.intel.com-i915.sock";
};

TEST_F(DevicePluginLifecycleTest, WithoutDraItNeverCallsTheApiServer) {
  StartAlone({"--consumable-shares=unlimited"});
  AwaitServing();
  Stop();
  EXPECT_EQ(api_->connections(), 0);
  EXPECT_FALSE(Exists(kubelet_root_ + "/plugins_registry"));
}

TEST_F(DevicePluginLifecycleTest, WithoutDraItNeedsNoCredentialsOrNodeName) {
  flags_.erase("--kubeconfig");
  flags_.erase("--node-name");
  StartAlone();
  EXPECT_EQ(Offered(), kOneIdEach);
}

TEST_F(DevicePluginLifecycleTest, ServesWhileTheApiServerIsDown) {
  ReplyWith(sim::StatusReply(503, "ServiceUnavailable", "starting"), [](const sim::Request&) { return true; });
  Launch({"--device-plugin", "--consumable-shares=3"});
  AwaitOffers(kOneIdEach);
  EXPECT_EQ(Admit(kXe, {"card3-0"}).NodePaths(), kB580Nodes);
}

TEST_F(DevicePluginLifecycleTest, NeedsNoPodResources) {
  pods_.Stop();
  StartAlone();
  EXPECT_EQ(Offered(), kOneIdEach);
}

TEST_F(DevicePluginLifecycleTest, WaitsForTheKubelet) {
  manager_.Stop();
  LaunchAlone();
  AwaitLine("cannot register", "kubelet.sock");
  EXPECT_FALSE(Ready());
  EXPECT_TRUE(Live());
  manager_.Start();
  AwaitServing();
}

TEST_F(DevicePluginLifecycleTest, LogsARefusalAndTriesAgain) {
  manager_.RefuseRegistrations("not just now");
  LaunchAlone();
  AwaitLine("cannot register", "not just now");
  EXPECT_FALSE(Ready());
  manager_.RefuseRegistrations("");
  AwaitServing();
}

TEST_F(DevicePluginLifecycleTest, RegistersAgainAfterEachRestartOfTheKubelet) {
  StartAlone();
  for (int round = 0; round < 3; ++round) {
    manager_.Start();
    AwaitServing();
  }
  EXPECT_THAT(plugin_->log(), Not(HasSubstr(kRival)));
}

TEST_F(DevicePluginLifecycleTest, DoesNotTakeItsEarlierSelfForARival) {
  StartAlone();
  StartAlone();
  AwaitServing();
  EXPECT_EQ(manager_.Resources().at(kI915).registrations, 2);
  EXPECT_THAT(plugin_->log(), Not(HasSubstr(kRival)));
}

TEST_F(DevicePluginLifecycleTest, AStopEndsTheStreamsAndRemovesTheSockets) {
  StartAlone({"--enable-monitoring"});
  Stop();
  AwaitOffers({});
  EXPECT_EQ(NamesIn(device_plugins_), Strings({"kubelet.sock"}));
}

TEST_F(DevicePluginLifecycleTest, YieldsToARivalsSocketWhileThatIsLive) {
  Fd conflicting = ListenOn(rival_socket_);
  LaunchAlone();
  AwaitYieldingI915();
  EXPECT_TRUE(Exists(rival_socket_));
  conflicting = Fd();
  AwaitServing();
}

TEST_F(DevicePluginLifecycleTest, YieldsToARivalThatOnlyTheKubeletKnows) {
  pods_.SetAllocatable(kI915, {"card1-0"});
  pods_.SetAllocatable("example.com/xe", {"0"});
  LaunchAlone();
  AwaitYieldingI915();
  pods_.SetAllocatable(kI915, {});
  AwaitServing();
}

TEST_F(DevicePluginLifecycleTest, YieldsToARivalThatComesLater) {
  StartAlone();
  Fd conflicting = ListenOn(rival_socket_);
  AwaitLine(kRival, kI915);
  EXPECT_EQ(manager_.Resources().at(kI915).registrations, 1);
  EXPECT_FALSE(Ready());
  conflicting = Fd();
  Await("a new stream", [&] {
    const auto resource = manager_.Resources().at(kI915);
    return resource.registrations == 2 && resource.connected;
  });
  AwaitServing();
}

TEST_F(DevicePluginLifecycleTest, ADeadSocketIsNoRival) {
  ListenOn(rival_socket_);
  StartAlone();
  EXPECT_EQ(Offered(), kOneIdEach);
  EXPECT_THAT(plugin_->log(), Not(HasSubstr(kRival)));
}

}  // namespace
}  // namespace intel_gpu
