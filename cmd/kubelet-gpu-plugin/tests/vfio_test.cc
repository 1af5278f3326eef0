// GPUs that the admin has bound to VFIO, and each refusal to bind one.

#include <sstream>

#include "cmd/kubelet-gpu-plugin/tests/binding_rig.h"

namespace intel_gpu {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

Json Parameters(const std::string& source, const Json& parameters, const Strings& requests = {}) {
  return {{"source", source},
          {"requests", requests},
          {"opaque", {{"driver", "gpu.intel.com"}, {"parameters", parameters}}}};
}

class VfioTest : public BindingRig {
 protected:
  sim::ClaimId Configured(const std::vector<Json>& entries, const std::vector<sim::Result>& results = {{kCard}}) {
    return Allocate("vm", results, [&](Json& claim) { claim["status"]["allocation"]["devices"]["config"] = entries; });
  }

  // Prepares and unprepares the claim.
  void ExpectVfio(const sim::ClaimId& claim) {
    const sim::Container container = ContainerOf(Prepare(claim));
    const std::string group = std::filesystem::read_symlink(machine_.PciDir(kAddress) / "iommu_group").filename();
    EXPECT_THAT(container.NodePaths(), testing::UnorderedElementsAre("/dev/iommu", "/dev/vfio/" + group,
                                                                     "/dev/vfio/devices/vfio0", "/dev/vfio/vfio"));
    EXPECT_THAT(container.env, Contains(testing::Pair("INTEL_GPU_0000_03_00_0_PCI_ADDRESS", kAddress)));
    EXPECT_THAT(container.env, Not(Contains(testing::Key(testing::EndsWith("_NODE")))));
    ASSERT_THAT(container.mounts, ElementsAre(testing::Key(testing::EndsWith("/numbers")),
                                              testing::Key(testing::EndsWith("/vm/gpu/gpu.intel.com-metadata.json"))));
    const Json metadata = FirstObjectIn(container.mounts.rbegin()->second.host_path);
    EXPECT_EQ(TextAt(metadata.at("requests").at(0).at("devices").at(0),
                     {"attributes", "resource.kubernetes.io/pciBusID", "string"}),
              kAddress);
    EXPECT_EQ(Unprepare(claim), "");
  }

  // The slice, prepare, list and doctor agree that the card cannot go, and it still serves an ordinary claim.
  void ExpectCannotGo(const std::string& reason, const Strings& extra = {}) {
    Freeze();
    Start(extra);
    EXPECT_EQ(Offer(), "xe");
    ExpectRefusal(VfioClaim(), {"GPU 0000:03:00.0 cannot be bound to VFIO: ", reason});
    const Json listed = Listed(extra);
    EXPECT_EQ(listed.at("vfio"), false);
    EXPECT_THAT(TextAt(listed, {"vfioReason"}), HasSubstr(reason));
    EXPECT_THAT(Findings("vfio", extra), Contains(AllOf(StartsWith("ok "), HasSubstr(reason))));
    EXPECT_THAT(NodesOf(Prepare(Allocate("app", {{kCard}}))), Contains(StartsWith("/dev/dri/renderD")));
  }

 private:
  static Json FirstObjectIn(const std::string& path) {
    Json object;
    std::istringstream(Slurp(path)) >> object;
    return object;
  }
};

class BoundByHandTest : public VfioTest {
 protected:
  void SetUp() override {
    UseMachine("vfio-host");
    ASSERT_OK(machine_.Unbind(kAddress));
    ASSERT_OK(machine_.Bind(kAddress, "vfio-pci"));
    AddNeighbour();
    Freeze();
  }
};

TEST_F(BoundByHandTest, IsOfferedForVfioAloneAndNeverShared) {
  api_->SetGates({.consumable_capacity = true});
  Start({"--consumable-shares=3"});
  EXPECT_EQ(Offer(), "vfio-pci vfio vfioOnly");
  EXPECT_FALSE(TrueAt(Published().at(kCard), {"allowMultipleAllocations"}));
  EXPECT_EQ(Published().at(kCard).at("attributes").at("parentPciAddress").at("string"), "");
  EXPECT_EQ(Offer(kB580), "xe");
  const Json listed = Listed();
  for (const char* key : {"offered", "vfio", "vfioOnly"}) EXPECT_EQ(listed.at(key), true) << key;
  EXPECT_EQ(listed.at("vfioReason"), nullptr);
}

TEST_F(BoundByHandTest, GoesToTheVfioClass) {
  Start();
  ExpectVfio(VfioClaim());
  ExpectVfio(VfioClaim(kCard, "gpu/first-choice"));
}

TEST_F(BoundByHandTest, GoesToParametersOfAClass) {
  Start();
  const Json yes = {{"vfio", true}};
  ExpectVfio(Configured({Parameters("FromClass", yes)}));
  ExpectVfio(Configured({Parameters("FromClass", {{"apiVersion", "a/v1"}, {"kind", "GpuConfig"}, {"vfio", true}})}));
  ExpectVfio(Configured({Parameters("FromClass", yes, {"gpu"})}, {{kCard, "gpu/first-choice"}}));
}

TEST_F(BoundByHandTest, AClaimCannotAskForVfioByItself) {
  Start();
  const Json yes = Parameters("FromClaim", {{"vfio", true}});
  const Strings words = {"vfio: true", "only a DeviceClass"};
  ExpectRefusal(Configured({yes}), words);
  ExpectRefusal(Configured({yes}, {{kB580}}), words);
  ExpectRefusal(Configured({Parameters("FromClass", {{"vfio", false}}), yes}), words);
}

TEST_F(BoundByHandTest, AClaimThatHasItsGpuThroughItsOwnParameterKeepsItAfterAReboot) {
  Start();
  const sim::ClaimId claim = Configured({Parameters("FromClass", {{"vfio", true}})});
  ASSERT_EQ(Prepare(claim).error, "");
  Json stored = sim::AllocatedClaim(claim.ns, claim.name, claim.uid, {{kCard}});
  stored["status"]["allocation"]["devices"]["config"].push_back(Parameters("FromClaim", {{"vfio", true}}));
  api_->PutClaim(stored);
  Reboot();
  Start();
  ExpectVfio(claim);
}

TEST_F(BoundByHandTest, ParametersReachOnlyTheirRequests) {
  Start();
  const sim::Prepared prepared =
      Prepare(Configured({Parameters("FromClass", {{"vfio", true}}, {"gpu"})}, {{kCard}, {kB580, "encoder"}}));
  EXPECT_THAT(NodesOf(prepared, "gpu"), AllOf(Contains("/dev/vfio/vfio"), Not(Contains(StartsWith("/dev/dri")))));
  EXPECT_THAT(NodesOf(prepared, "encoder"), ElementsAre(StartsWith("/dev/dri/card"), StartsWith("/dev/dri/renderD")));
}

TEST_F(BoundByHandTest, RefusesAnOrdinaryClaim) {
  Start();
  ExpectRefusal(Allocate("app", {{kCard}}), {kAddress, "VFIO"});
  ExpectRefusal(Configured({Parameters("FromClass", {{"vfio", true}}), Parameters("FromClaim", {{"vfio", false}})}),
                {kAddress, "VFIO"});
}

TEST_F(BoundByHandTest, RefusesBadParameters) {
  Start();
  for (const Json& value : {Json("true"), Json(1), Json::object()}) {
    ExpectRefusal(Configured({Parameters("FromClaim", {{"vfio", value}})}), {"vfio"});
  }
  ExpectRefusal(Configured({Parameters("FromClaim", {{"vfio", true}, {"reset", true}})}), {"reset"});
  ExpectRefusal(Configured({Parameters("FromClaim", {{"vfio", true}, {"kind", "NicConfig"}})}), {"kind"});
  ExpectRefusal(
      Configured({Parameters("FromClaim", {{"vfio", false}})}, {{.device = kCard, .device_class = kVfioClass}}),
      {kVfioClass});
}

TEST_F(BoundByHandTest, TakesOneVmAndGivesAnAdminNoNodes) {
  Start();
  const sim::ClaimId vm = VfioClaim();
  ASSERT_EQ(Prepare(vm).error, "");
  ExpectRefusal(Allocate("rival", {{.device = kCard, .device_class = kVfioClass}}), {kAddress, "default/vm"});
  for (const char* name : {"gpu.intel.com", kVfioClass}) {
    EXPECT_THAT(NodesOf(Prepare(Allocate("monitor", {{.device = kCard, .admin = true, .device_class = name}}))),
                IsEmpty());
  }
  ExpectVfio(vm);
}

TEST_F(BoundByHandTest, StaysBoundThroughRestartsAndAReboot) {
  Start();
  const sim::ClaimId claim = VfioClaim();
  const sim::Prepared prepared = Prepare(claim);
  const Strings nodes = NodesOf(prepared);
  Start();
  EXPECT_EQ(NodesOf(prepared), nodes);
  Reboot();
  Start();
  ExpectVfio(claim);
  Start();
  EXPECT_EQ(Offer(), "vfio-pci vfio vfioOnly");
}

TEST_F(BoundByHandTest, IsAllThatCanGoWithoutManagedBinding) {
  Start({"--manage-binding=false"});
  EXPECT_EQ(Offer(), "vfio-pci vfio vfioOnly");
  EXPECT_EQ(Offer(kB580), "xe");
  ExpectVfio(VfioClaim());
}

TEST_F(VfioTest, AnAdminClaimNeverRebindsAndKeepsTheGpuFromVfio) {
  UseMachine("vfio-host");
  Freeze();
  Start();
  EXPECT_EQ(Offer(), "xe vfio");
  const sim::ClaimId admin = Allocate("monitor", {{.device = kCard, .admin = true, .device_class = kVfioClass}});
  EXPECT_THAT(NodesOf(Prepare(admin)), Not(Contains(StartsWith("/dev/vfio"))));
  Await("the attribute to fall", [&] { return Offer() == "xe"; });
  ExpectRefusal(VfioClaim(), {"cannot be bound to VFIO", "default/monitor"});
  EXPECT_EQ(Unprepare(admin), "");
  Await("the attribute to return", [&] { return Offer() == "xe vfio"; });
}

TEST_F(VfioTest, ByDefaultNoGpuLeavesItsDriverAndDoctorSaysNothingOfEach) {
  env_.clear();
  UseMachine("vfio-host");
  Freeze();
  Start();
  EXPECT_EQ(Offer(), "xe");
  ExpectRefusal(VfioClaim(), {"cannot be bound to VFIO", "vfio: allow", "manageBinding"});
  ExpectRefusal(Configured({Parameters("FromClass", {{"vfio", true}})}), {"cannot be bound to VFIO"});
  EXPECT_THAT(Findings("vfio"), ElementsAre(StartsWith("ok GPUs: ")));
  EXPECT_EQ(Listed({"--gpu-rules=[{vfio: allow}]"}).at("vfio"), true);
  EXPECT_EQ(Listed({"--gpu-rules=[{vfs: 0}]"}).at("vfio"), false);
}

TEST_F(VfioTest, ThePluginIsNotReadyWhileItCannotBindTheGpuOfARunningVm) {
  env_.clear();
  UseMachine("vfio-host");
  Put(plugin_directory_ + "/state/earlier-boot/claims/vm.json",
      R"({"version": 1, "uid": "vm", "namespace": "default", "name": "vm",
          "grants": [{"request": "gpu", "device": "0000-03-00-0-0xe20b", "admin": false, "vfio": true}]})");
  std::filesystem::remove(machine_.PciDir(kAddress) / "driver_override");  // Root can write any file that is there.
  Launch();
  Register();
  AwaitLog("Set kubeletPlugin.manageBinding.enabled to true");
  Await("the slice", [&] { return api_->watches() > 0; });
  EXPECT_FALSE(sim::Probe(health_port_, "readiness").ok());
  EXPECT_THAT(Findings("vfio"), ElementsAre(StartsWith("problem ")));
  EXPECT_EQ(Unprepare({"default", "vm", "vm"}), "");
  AwaitProbe("readiness");
}

TEST_F(VfioTest, AnIommuGroupHasOneHolder) {
  constexpr char kOther[] = "0000-07-00-0-0xe20b";
  UseMachine("vfio-pair");
  Freeze();
  Start();
  const auto vm = [&](const char* pod, const char* name, const char* device) {
    return AllocateFor(pod, name, {{.device = device, .device_class = kVfioClass}});
  };
  const sim::ClaimId first = vm("a", "first", kCard);
  ASSERT_EQ(Prepare(first).error, "");
  ExpectRefusal(vm("b", "rival", kOther), {"default/first", "IOMMU group"});
  Await("the other GPU to leave the slice", [&] { return PublishedNames() == Strings{kCard}; });

  Reboot();
  Start();
  ExpectRefusal(vm("b", "rival", kOther), {"default/first", "IOMMU group"});
  ASSERT_EQ(Prepare(first).error, "");
  const sim::ClaimId second = vm("a", "second", kOther);
  EXPECT_THAT(NodesOf(Prepare(second)), Contains("/dev/vfio/vfio"));
  for (const sim::ClaimId& claim : {first, second}) EXPECT_EQ(Unprepare(claim), "");
  Await("both GPUs", [&] { return PublishedNames().size() == 2; });

  Start({"--gpu-rules=[{match: {pciAddress: '07:00.0'}, exclude: true}]"});
  EXPECT_THAT(PublishedNames(), IsEmpty()) << "the group's node would open the excluded GPU";
}

TEST_F(VfioTest, NeedsAnIommu) {
  ASSERT_OK(machine_.Add({.address = kAddress, .id = 0xe20b, .driver = "xe"}));
  ASSERT_OK(machine_.LoadVfio({}));
  ExpectCannotGo("IOMMU");
  for (const char* rule : {"--gpu-rules=[{vfio: allow}]", "--gpu-rules=[{vfio: always}]"}) {
    EXPECT_THAT(Findings("vfio", {rule}), ElementsAre(AllOf(StartsWith("problem "), HasSubstr("intel_iommu=on"))));
  }
}

TEST_F(VfioTest, NeedsTheModule) {
  ASSERT_OK(machine_.Add({.address = kAddress, .id = 0xe20b, .driver = "xe"}));
  ASSERT_OK(machine_.EnableIommu());
  ExpectCannotGo("vfio-pci");
}

TEST_F(VfioTest, NeedsAUsableGroup) {
  UseMachine("vfio-host");
  AddNeighbour();
  ASSERT_OK(machine_.JoinGroup(kNeighbour, kAddress));
  ExpectCannotGo("0000:07:00.0 shares IOMMU group");
}

TEST_F(VfioTest, TheBootDisplayNeedsARule) {
  UseMachine("vfio-host");
  ASSERT_OK(machine_.SetBootDisplay(kAddress, true));
  ExpectCannotGo("boot display");
  EXPECT_EQ(Listed({"--gpu-rules=[{vfio: allow}]"}).at("vfio"), true);
}

TEST_F(VfioTest, ARuleCanForbidIt) {
  UseMachine("vfio-host");
  ExpectCannotGo("rule", {"--gpu-rules=[{vfio: never}]"});
}

TEST_F(VfioTest, NeedsManagedBinding) {
  UseMachine("vfio-host");
  Freeze();
  Start({"--manage-binding=false", "--gpu-rules=[{vfio: allow}]"});
  EXPECT_EQ(Offer(), "xe");
  ExpectRefusal(VfioClaim(), {"cannot be bound to VFIO", "--manage-binding is off"});
}

TEST_F(VfioTest, AShareableGpuCannotGo) {
  UseMachine("vfio-host");
  api_->SetGates({.consumable_capacity = true});
  ExpectCannotGo("share", {"--consumable-shares=3"});
}

}  // namespace
}  // namespace intel_gpu
