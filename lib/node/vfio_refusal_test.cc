// Each reason why a GPU cannot be bound to VFIO.

#include "lib/node/binding_testing.h"

namespace intel_gpu::node {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;

class RefusalTest : public BindingTest {
 protected:
  // The attribute is false, prepare says why, and nothing is written to sysfs or left on disk.
  void ExpectRefused(const std::string& reason, const GpuName& gpu = kCard) {
    if (!node_) Start();
    Sync(gpu);
    EXPECT_NE(Published("vfio", gpu), Attribute(true));
    EXPECT_THAT(ErrorOf(Prepare(Vm("vm", gpu))), AllOf(HasSubstr(gpu.address.ToString()), HasSubstr(reason)));
    Sync(gpu);
    EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());
    EXPECT_FALSE(store_.Has(Vm().uid));
    EXPECT_FALSE(store_.HasRebindRecord(gpu.address));
  }
};

TEST_F(RefusalTest, NoIommu) {
  ASSERT_OK(Disk().Remove(machine_.PciDir(kAddress) / "iommu_group"));
  ExpectRefused("it is behind no IOMMU");
}

TEST_F(RefusalTest, NoModule) {
  ASSERT_OK(Disk().Remove(machine_.sysfs() / "bus/pci/drivers/vfio-pci"));
  ExpectRefused("vfio-pci is not loaded");
}

TEST_F(RefusalTest, AGroupThatHasComeToBeSharedSinceTheLastLook) {
  ASSERT_OK(machine_.Add({.address = "0000:0b:00.0", .id = 0x73bf, .driver = "amdgpu", .vendor = 0x1002}));
  Start();
  ASSERT_OK(machine_.JoinGroup("0000:0b:00.0", kAddress));
  EXPECT_THAT(ErrorOf(Prepare(Vm())),
              MatchesRegex(".*0000:0b:00.0 shares IOMMU group [0-9]+ and is bound to amdgpu.*"));
  ExpectRefused("shares IOMMU group");
}

TEST_F(RefusalTest, Vfs) {
  ASSERT_OK(machine_.SetVfs(kAddress, 2));
  ExpectRefused("it has VFs");
}

TEST_F(RefusalTest, Shareable) {
  policy_.sharing = {Sharing::Mode::kCount, 3};
  Start();
  node_->SetGates({.shares = true});
  ExpectRefused("it is shareable");
}

TEST_F(RefusalTest, OnTheDevicePluginSide) {
  policy_.device_plugin.enabled = true;
  ExpectRefused("device plugin API");
}

TEST_F(RefusalTest, AnAdminHolder) {
  Start();
  ASSERT_OK(Prepare(Admin()));
  ExpectRefused("it is in use for monitoring, by claim default/admin");
  Unprepare(Admin());
  EXPECT_EQ(Published("vfio"), Attribute(true));
}

TEST_F(RefusalTest, AMonitoringPod) {
  Start();
  node_->SetPodUses({{.ns = "default", .pod = "xpumd", .resource = "monitoring", .device = "all"}});
  ExpectRefused("it is in use for monitoring, by a monitoring pod");
  node_->SetPodUses({});
  EXPECT_OK(Prepare(Vm()));
}

TEST_F(RefusalTest, AMonitoringPodThatTheKubeletDoesNotListYet) {
  Start();
  node_->state().MarkMonitorAllocated();
  node_->SetPodUses({});
  ExpectRefused("a monitoring pod");
}

TEST_F(RefusalTest, AnotherHolder) {
  Start();
  ASSERT_OK(Prepare(Allocate("app", kCard)));
  EXPECT_THAT(ErrorOf(Prepare(Vm())), HasSubstr("claim default/app holds it"));
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());
}

TEST_F(RefusalTest, TheBootDisplayUnlessARuleAllowsIt) {
  ASSERT_OK(machine_.SetBootDisplay(kAddress, true));
  ExpectRefused("it is the boot display");
  policy_.rules = {{.vfio = VfioRule::kAllow}};
  Start();
  EXPECT_OK(Prepare(Vm()));
}

TEST_F(RefusalTest, ARuleThatForbidsIt) {
  policy_.rules = {{.vfio = VfioRule::kNever}};
  ExpectRefused("rule 1 forbids VFIO");
}

TEST_F(RefusalTest, ManageBindingOff) {
  policy_.manage_binding = false;
  ExpectRefused("--manage-binding is off");
}

TEST_F(RefusalTest, AReadOnlySysfs) {
  kernel_.read_only = true;
  ExpectRefused("sysfs is mounted read-only");
}

TEST_F(RefusalTest, AnUnreadableRecordOfAnotherClaim) {
  Put(directory_ / "plugin/state/boot/claims/other.json", "{");
  ExpectRefused("the record of claim other cannot be read");
}

TEST_F(RefusalTest, ManageBindingOffAlsoLeavesAnEarlierRebind) {
  Start();
  ASSERT_OK(Prepare(Vm()));
  policy_.manage_binding = false;
  kernel_.TakeWrites();
  Start();
  Unprepare(Vm());
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());
  EXPECT_EQ(Published("vfioOnly"), Attribute(true));
}

}  // namespace
}  // namespace intel_gpu::node
