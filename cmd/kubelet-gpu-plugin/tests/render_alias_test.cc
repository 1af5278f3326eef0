// /dev/dri/renderD128 as a second name. On the machine `three-gpus` it is really the iGPU's.

#include "cmd/kubelet-gpu-plugin/tests/device_plugin_rig.h"

namespace intel_gpu {
namespace {

constexpr char kAlias[] = "/dev/dri/renderD128";

class RenderAliasTest : public DevicePluginRig {
 protected:
  // The minor that a container has under that name, or 0.
  static uint64_t AliasIn(const sim::Container& container) {
    return container.nodes.contains(kAlias) ? container.nodes.at(kAlias).minor : 0;
  }
  uint64_t AliasOf(const sim::Prepared& prepared) const { return AliasIn(ContainerOf(prepared)); }

  sim::ClaimId WithParameter(const std::string& name, const char* gpu, const Json& value) {
    return Allocate(name, {{gpu}}, [&](Json& claim) {
      claim["status"]["allocation"]["devices"]["config"].push_back(
          {{"source", "FromClaim"},
           {"opaque", {{"driver", "gpu.intel.com"}, {"parameters", {{"renderD128", value}}}}}});
    });
  }
  sim::ClaimId OwnedBy(const std::string& pod, const std::string& name, const char* gpu) {
    return Allocate(name, {{gpu}}, [&](Json& claim) {
      claim["metadata"]["ownerReferences"].push_back({{"kind", "Pod"}, {"name", pod}});
      claim["status"]["reservedFor"] = Json::array({{{"resource", "pods"}, {"name", pod}, {"uid", pod}}});
    });
  }
};

TEST_F(RenderAliasTest, AParameterBeatsTheFlagAndTheRealNameStays) {
  Start();
  const sim::Prepared asks = Prepare(WithParameter("asks", kA770, true));
  EXPECT_EQ(NodesOf(asks), Strings({"/dev/dri/card2", kAlias, "/dev/dri/renderD129"}));
  const sim::Prepared silent = Prepare(Allocate("silent", {{kB580}}));
  EXPECT_EQ(AliasOf(silent), 0U);
  ExpectRefusal(WithParameter("quoted", kIgpu, "true"), {"renderD128", "true or false"});
  Start({"--render-d128"});
  EXPECT_EQ(AliasOf(asks), 129U);
  EXPECT_EQ(AliasOf(silent), 130U);
}

TEST_F(RenderAliasTest, AParameterCanDeclineItAndTwoGpusGetNone) {
  Start({"--render-d128"});
  const sim::ClaimId declines = WithParameter("declines", kA770, false);
  EXPECT_EQ(AliasOf(Prepare(declines)), 0U);
  EXPECT_EQ(Unprepare(declines), "");
  EXPECT_EQ(AliasOf(Prepare(Allocate("both", {{kA770}, {kB580}}))), 0U);
}

TEST_F(RenderAliasTest, ASecondClaimOfTheContainerTakesItAwayAndOneOfAnotherPodDoesNot) {
  Start({"--render-d128"});
  const sim::Prepared card = Prepare(OwnedBy("pod", "card", kA770));
  const sim::ClaimId other = OwnedBy("other", "other", kIgpu);
  EXPECT_EQ(AliasOf(Prepare(other)), 128U);
  EXPECT_EQ(AliasOf(card), 129U);
  EXPECT_EQ(Unprepare(other), "");
  EXPECT_EQ(AliasOf(Prepare(OwnedBy("pod", "igpu", kIgpu))), 128U);
  EXPECT_EQ(AliasOf(card), 0U);
}

TEST_F(RenderAliasTest, AClaimThatANewPodCouldCombineWithTheRealOneHasNone) {
  Start({"--render-d128"});
  const sim::Prepared card = Prepare(Allocate("card", {{kA770}}));
  const sim::ClaimId igpu = Allocate("igpu", {{kIgpu}});
  ASSERT_EQ(Prepare(igpu).error, "");
  EXPECT_EQ(AliasOf(card), 0U);
  EXPECT_EQ(Unprepare(igpu), "");
  EXPECT_EQ(AliasOf(card), 129U);
}

TEST_F(RenderAliasTest, AContainerThatAlsoHasAGpuOfTheDevicePluginHasNone) {
  StartBoth({"--render-d128", "--allow-ids=0x46a6"});
  pods_.SetPods({{.name = "pod", .resource = kI915, .ids = {"card1-0"}, .claims = {"mixed"}}});
  EXPECT_EQ(AliasOf(Prepare(OwnedBy("pod", "mixed", kA770))), 0U);
  EXPECT_EQ(AliasOf(Prepare(OwnedBy("other", "alone", kB580))), 130U);
}

TEST_F(RenderAliasTest, AClaimThatANewPodCouldCombineWithTheDevicePluginsRealOneHasNone) {
  StartBoth({"--render-d128", "--allow-ids=0x46a6"});
  EXPECT_EQ(AliasOf(Prepare(Allocate("card", {{kA770}}))), 0U);
}

TEST_F(RenderAliasTest, SuchAClaimLosesItWhenTheRealOneAppears) {
  UseMachine("three-gpus");
  ASSERT_OK(machine_.Unbind("0000:00:02.0"));
  StartBoth({"--render-d128", "--allow-ids=0x46a6"});
  const sim::Prepared card = Prepare(Allocate("card", {{kA770}}));
  ASSERT_EQ(AliasOf(card), 129U);
  ASSERT_OK(machine_.Bind("0000:00:02.0", "i915"));
  Prepare(Allocate("syncs-the-igpu", {{.device = kIgpu, .admin = true}}, [](Json& claim) {
    claim["metadata"]["ownerReferences"].push_back({{"kind", "Pod"}, {"name", "monitor"}});
  }));
  EXPECT_EQ(AliasOf(card), 0U);
}

TEST_F(RenderAliasTest, AContainerThatAlsoHasTheMonitoringResourceHasNone) {
  Start({"--render-d128", "--enable-monitoring"});
  pods_.SetPods({{.name = "pod", .resource = "gpu.intel.com/monitoring", .ids = {"all"}, .claims = {"mixed"}}});
  EXPECT_EQ(AliasOf(Prepare(OwnedBy("pod", "mixed", kA770))), 0U);
}

TEST_F(RenderAliasTest, APrepareFailsRatherThanGuessWhileTheKubeletDoesNotListItsPods) {
  StartBoth({"--render-d128", "--allow-ids=0x46a6"});
  const sim::ClaimId claim = OwnedBy("pod", "card", kA770);
  pods_.Throttle(true);
  ExpectRefusal(claim, {"renderD128"});
  pods_.Throttle(false);
  EXPECT_EQ(AliasOf(Prepare(claim)), 129U);
}

TEST_F(RenderAliasTest, AnotherPodsExtendedResourcesAreNoReasonToAskTheKubelet) {
  Start({"--render-d128"});
  ASSERT_EQ(Prepare(OwnedBy("other", "other-extended-resources", kB580)).error, "");
  pods_.Throttle(true);
  EXPECT_EQ(AliasOf(Prepare(OwnedBy("pod", "card", kA770))), 129U);
}

TEST_F(RenderAliasTest, TheDevicePluginGivesItIfTheRealOneIsUnderTheSameResource) {
  StartAlone({"--render-d128"});
  const sim::Allocation allocation = Admit(kI915, {"card2-0"});
  EXPECT_EQ(allocation.nodes.at(kAlias).host_path, "/dev/dri/renderD129");
  EXPECT_EQ(AliasIn(Resolve(allocation)), 129U);
  EXPECT_EQ(AliasIn(Resolve(Admit(kI915, {"card1-0", "card2-0"}))), 128U);
  EXPECT_FALSE(Admit(kXe, {"card3-0"}).nodes.contains(kAlias));
}

}  // namespace
}  // namespace intel_gpu
