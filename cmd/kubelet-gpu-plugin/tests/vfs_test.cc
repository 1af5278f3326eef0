// VFs that the admin has created, and each refusal to create them.

#include "cmd/kubelet-gpu-plugin/tests/binding_rig.h"

namespace intel_gpu {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class VfsTest : public BindingRig {
 protected:
  // The log and doctor give the reason, and the whole GPU stays on offer.
  void ExpectNoVfs(int count, const std::string& reason, Strings extra = {}) {
    extra.push_back(absl::StrCat("--gpu-rules=[{vfs: ", count, "}]"));
    Freeze();
    EXPECT_THAT(Findings("vfs", extra), ElementsAre(AllOf(StartsWith("problem "), HasSubstr(reason))));
    EXPECT_EQ(Listed(extra).at("offered"), true);
    Start(extra);
    AwaitLog(reason);
    const Strings names = PublishedNames();
    ASSERT_THAT(names, ElementsAre(StartsWith("0000-03-00-0-")));
    EXPECT_THAT(NodesOf(Prepare(Allocate("app", {{names[0]}}))), Contains(StartsWith("/dev/dri/renderD")));
  }
};

TEST_F(VfsTest, TheParentIsOfferedIfNoVfIsForContainersOrARuleSaysSo) {
  UseMachine("sriov-host");
  ASSERT_OK(machine_.SetVfs(kAddress, 2));
  constexpr char kParent[] = "0000-03-00-0-0xe211";
  const auto bind = [&](const char* vf) {
    ASSERT_OK(machine_.Unbind(vf));
    ASSERT_OK(machine_.Bind(vf, "vfio-pci"));
  };
  bind("0000:03:00.1");
  Start();
  EXPECT_FALSE(Published().contains(kParent));
  Start({"--gpu-rules=[{offerParent: true}]"});
  EXPECT_TRUE(Published().contains(kParent));

  bind("0000:03:00.2");
  Put(boot_directory_ + "/devices/0000:03:00.0.json",
      R"({"version": 1, "pciId": "0xe211", "memoryBytes": 10737418240})");
  EXPECT_EQ(Listed({"--gpu-rules=[{offerParent: false}]"}).at("offered"), false);
  Start();
  EXPECT_EQ(TextAt(Published().at(kParent), {"capacity", "memory", "value"}), "2Gi") << "its VFs have 4Gi each";
  EXPECT_THAT(NodesOf(Prepare(Allocate("app", {{kParent}}))), Contains(StartsWith("/dev/dri/renderD")));
}

TEST_F(VfsTest, VfsThatNoRuleCoversAreOfferedAndLeftAlone) {
  UseMachine("sriov-host");
  ASSERT_OK(machine_.SetVfs(kAddress, 2));
  Freeze();
  Start();
  ASSERT_EQ(PublishedNames(), Strings({"0000-03-00-1-0xe211", "0000-03-00-2-0xe211"}));
  for (const auto& [name, device] : Published()) {
    EXPECT_EQ(Offer(name), "xe vfio");
    EXPECT_EQ(TextAt(device, {"attributes", "parentPciAddress", "string"}), kAddress);
    EXPECT_NE(TextAt(device, {"capacity", "memory", "value"}), "0");
  }
  ExpectRefusal(VfioClaim("0000-03-00-0-0xe211"), {kAddress, "VFs"});
}

TEST_F(VfsTest, VfsNeedTheCapability) {
  UseMachine("vfio-host");
  ExpectNoVfs(2, "no SR-IOV capability");
}

TEST_F(VfsTest, VfsHaveALimit) {
  UseMachine("sriov-host");
  ExpectNoVfs(8, "at most 7");
}

TEST_F(VfsTest, VfsNeedManagedBinding) {
  UseMachine("sriov-host");
  ExpectNoVfs(2, "manage-binding", {"--manage-binding=false"});
}

TEST_F(VfsTest, ABadRuleStopsTheStartWithItsNumberAndKey) {
  UseMachine("sriov-host");
  Freeze();
  for (const std::string rule :
       {"vfs: -1", "vfs: 256", "vfs: 1.5", "vfs: all", "vfs: [2]", "vfio: sometimes", "vfs: 0, exclude: true",
        "vfio: never, exclude: true", "vfio: always, consumableShares: 2", "vfio: always, api: devicePlugin"}) {
    Launch({"--device-plugin", absl::StrCat("--gpu-rules=[{match: {type: gpu}, vfs: 2}, {", rule, "}]")});
    EXPECT_EQ(plugin_->Wait(), 2) << rule;
    EXPECT_THAT(plugin_->log(), AllOf(HasSubstr("rule 2"), HasSubstr(rule.substr(0, rule.find(':')))));
  }
}

TEST_F(VfsTest, ListDoctorAndProbeCarryOutNoRule) {
  UseMachine("sriov-host");
  AddNeighbour();
  Freeze();
  for (const char* command : {"list", "doctor", "probe"}) {
    sim::Process process(Command({"--gpu-rules=[{match: {pciId: '0xe211'}, vfs: 2}, {vfio: always}]", command}));
    EXPECT_THAT(process.Wait(), testing::Optional(testing::AnyOf(0, 1))) << process.log();
  }
}

}  // namespace
}  // namespace intel_gpu
