// Binding a GPU to VFIO for a claim, and to its original driver afterwards.

#include "lib/base/recovery.h"
#include "lib/node/binding_testing.h"

namespace intel_gpu::node {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::Not;
using testing::StartsWith;

using DriverBindingTest = BindingTest;

TEST_F(DriverBindingTest, AClaimTakesTheGpuToVfioAndBack) {
  Start();
  EXPECT_EQ(Published("vfio"), Attribute(true));
  const ClaimRef vm = Vm();
  ASSERT_OK(Prepare(vm));
  EXPECT_EQ(Driver(), "vfio-pci");
  EXPECT_THAT(NodesOf(vm),
              ElementsAre(MatchesRegex("/dev/vfio/[0-9]+"), "/dev/vfio/vfio", "/dev/vfio/devices/vfio0", "/dev/iommu"));
  EXPECT_THAT(FaultsOf(kCard), IsEmpty());
  EXPECT_EQ(Published("vfioOnly"), Attribute(false));

  Unprepare(vm);
  ExpectOriginalDriver();
  const ClaimRef app = Allocate("app", kCard);
  ASSERT_OK(Prepare(app));
  EXPECT_THAT(NodesOf(app), ElementsAre(StartsWith("/dev/dri/card"), StartsWith("/dev/dri/renderD")));
}

TEST_F(DriverBindingTest, TheMetricsLetGoOfADriverBeforeItIsUnbound) {
  Strings released;
  before_action_ = [&](const PciAddress& address) {
    const bool reconfiguring =
        node_->state().Read([&](const Snapshot& now) { return now.reconfiguring.contains(address); });
    released.push_back(reconfiguring ? Driver() : "not switching");
  };
  Start();
  ASSERT_OK(Prepare(Vm()));
  Stop();
  EXPECT_THAT(released, ElementsAre("xe"));
}

TEST_F(DriverBindingTest, PrefersXeVfioPciAndFallsBack) {
  ASSERT_OK(machine_.LoadVfio({.xe_vfio_pci = true}));
  Start();
  ASSERT_OK(Prepare(Vm()));
  EXPECT_EQ(Driver(), "xe-vfio-pci");
  Unprepare(Vm());
  ASSERT_OK(machine_.FailBind("xe-vfio-pci", ENODEV));
  ASSERT_OK(Prepare(Vm()));
  EXPECT_EQ(Driver(), "vfio-pci");
}

TEST_F(DriverBindingTest, AVfGetsXeVfioPciOnlyOnAKernelWhereItsResetCannotOops) {
  ASSERT_OK(machine_.LoadVfio({.xe_vfio_pci = true}));
  ASSERT_OK(machine_.SetVfs(kAddress, 2));
  Start();
  ASSERT_OK(Prepare(Vm("new", kVf1)));
  EXPECT_EQ(Driver(kVf1), "xe-vfio-pci");
  kernel_.SetVersion({7, 0});
  ASSERT_OK(Prepare(Vm("old", kVf2)));
  EXPECT_EQ(Driver(kVf2), "vfio-pci");
}

TEST_F(DriverBindingTest, PutsBackTheAdministratorsOverride) {
  BindByHand(kCard, "xe");
  Start();
  ASSERT_OK(Prepare(Vm()));
  Unprepare(Vm());
  EXPECT_EQ(Driver(), "xe");
  EXPECT_EQ(Override(), "xe");
}

TEST_F(DriverBindingTest, RulesSeeTheDriverThatItCameFrom) {
  policy_.rules = {{.match = {.drivers = {"xe"}}, .vfio = VfioRule::kAlways}};
  Start();
  Start();
  EXPECT_EQ(Driver(), "vfio-pci");
  EXPECT_EQ(DeviceOf(kCard).config.rule, 1);
}

TEST_F(DriverBindingTest, TheWayBackWaitsWhileTheDeviceIsOpen) {
  Start();
  ASSERT_OK(Prepare(Vm()));
  ASSERT_OK(machine_.SetOpen(kAddress, true));
  Start();
  ASSERT_OK(Prepare(Vm()));
  kernel_.TakeWrites();
  Unprepare(Vm());
  EXPECT_THAT(WhyNotOffered(), HasSubstr("still open through VFIO"));
  EXPECT_THAT(ErrorOf(Prepare(Allocate("app", kCard))), HasSubstr("still open"));
  EXPECT_THAT(ErrorOf(Prepare(Vm("next"))), HasSubstr("still open"));
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());

  ASSERT_OK(machine_.SetOpen(kAddress, false));
  EXPECT_TRUE(ComesToOffer({kCard}));
  ExpectOriginalDriver();
}

TEST_F(DriverBindingTest, AnEnableThatTheOldDriverLeftIsNoOpen) {
  const GpuName a770 = *GpuName::Parse("0000-0b-00-0-0x56a0");
  ASSERT_OK(machine_.Add({.address = "0000:0b:00.0", .id = 0x56a0, .driver = "i915", .discrete = true}));
  Start();
  for (int round = 0; round < 2; ++round) {
    ASSERT_OK(Prepare(Vm("vm", a770)));
    Unprepare(Vm("vm", a770), a770);
    EXPECT_EQ(Driver(a770), "i915");
  }
}

TEST_F(DriverBindingTest, AFailedBindLeadsBack) {
  ASSERT_OK(machine_.FailBind("vfio-pci", EINVAL));
  Start();
  EXPECT_THAT(ErrorOf(Prepare(Vm())),
              StartsWith("GPU 0000:03:00.0 cannot be bound to VFIO: vfio-pci does not take it"));
  Sync(kCard);
  ExpectOriginalDriver();
  EXPECT_EQ(WhyNotOffered(), "");
}

TEST_F(DriverBindingTest, AFailedWayBackLeavesItOnVfioUntilItWorks) {
  Start();
  ASSERT_OK(Prepare(Vm()));
  ASSERT_OK(machine_.FailBind("xe", EIO));
  Unprepare(Vm());
  EXPECT_EQ(Driver(), "vfio-pci");
  EXPECT_THAT(WhyNotOffered(), HasSubstr("xe does not take it"));
  EXPECT_THAT(FaultsOf(kCard), ElementsAre("NoDriver"));
  ASSERT_OK(machine_.FailBind("xe", 0));
  const uint64_t before = RecoveriesOf(Recovery::kRebind);
  Sync(kCard);
  ExpectOriginalDriver();
  EXPECT_EQ(RecoveriesOf(Recovery::kRebind), before + 1);
}

TEST_F(DriverBindingTest, ASlowRebindIsNoFault) {
  timing_.driver = 200ms;
  policy_.rules = {{.vfio = VfioRule::kAlways}};
  kernel_.Stall("vfio-pci/bind");
  Start();  // It returns once the sync is overdue.
  ASSERT_TRUE(sim::Eventually([&] { return kernel_.Reads("vfio-pci/bind") == 1; }));
  EXPECT_TRUE(node_->state().Read([](const Snapshot& snapshot) { return snapshot.unresponsive.empty(); }));
  kernel_.Stall("");
  EXPECT_TRUE(ComesToOffer({kCard}));
}

TEST_F(DriverBindingTest, BindsAgainAfterARebootEvenIfAnAdminClaimComesFirst) {
  Start();
  ASSERT_OK(Prepare(Vm()));
  ASSERT_OK(Prepare(Admin()));
  EXPECT_THAT(NodesOf(Admin()), IsEmpty());
  EXPECT_EQ(Driver(), "vfio-pci");

  RebootMachine();
  Start();
  ASSERT_OK(Prepare(Admin()));
  EXPECT_EQ(Driver(), "xe");
  EXPECT_THAT(NodesOf(Admin()), IsEmpty());
  ASSERT_OK(Prepare(Vm()));
  EXPECT_THAT(NodesOf(Vm()), Contains("/dev/vfio/vfio"));
  Unprepare(Vm());
  EXPECT_THAT(NodesOf(Admin()), Contains(StartsWith("/dev/dri/card")));
}

TEST_F(DriverBindingTest, TheAdministratorsBindingIsForVfioOnlyAndStays) {
  BindByHand(kCard, "vfio-pci");
  policy_.sharing = {Sharing::Mode::kUnlimited};
  Start();
  EXPECT_EQ(Published("vfioOnly"), Attribute(true));
  EXPECT_EQ(Published("shared"), Attribute(false));
  EXPECT_THAT(ErrorOf(Prepare(Allocate("app", kCard))), HasSubstr("for VFIO only"));
  ASSERT_OK(Prepare(Admin()));
  ASSERT_OK(Prepare(Vm()));
  EXPECT_THAT(NodesOf(Vm()), Contains("/dev/vfio/vfio"));
  Start();
  Unprepare(Vm());
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());
}

TEST_F(DriverBindingTest, ARuleKeepsItOnVfioOnceItIsFree) {
  Start();
  const ClaimRef app = Allocate("app", kCard);
  ASSERT_OK(Prepare(app));
  policy_.rules = {{.vfio = VfioRule::kAlways}};
  Start();
  EXPECT_EQ(WhyNotOffered(), "binding it to vfio-pci waits for claim default/app");
  EXPECT_OK(Prepare(app));
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());

  Unprepare(app);
  EXPECT_EQ(Published("vfioOnly"), Attribute(true));
  kernel_.TakeWrites();
  ASSERT_OK(Prepare(Vm()));
  Unprepare(Vm());
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());
  policy_.rules.clear();
  Start();
  ExpectOriginalDriver();
}

TEST_F(DriverBindingTest, AClaimOfIntelsDriverKeepsItsNodesAndItsGpuComesBack) {
  LeaveIntelsVm();
  Start();
  EXPECT_THAT(NodesIn("intel.com-gpu.yaml"), Contains("/dev/vfio/vfio"));
  Start();
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());
  Unprepare(Vm());
  ExpectOriginalDriver();
}

TEST_F(DriverBindingTest, AClaimOfIntelsDriverIsBoundAgainAfterAReboot) {
  LeaveIntelsVm();
  const std::string metadata = directory_ / "plugin/dra-device-metadata/default_vm/gpu/metadata.json";
  Put(metadata, "{}");
  Start();
  RebootMachine();
  ASSERT_OK(Prepare(Admin()));
  EXPECT_THAT(NodesOf(Admin()), IsEmpty());
  const auto prepared = node_->claims().Prepare(Vm(), {});
  ASSERT_OK(prepared);
  EXPECT_THAT(prepared->front().cdi_ids, ElementsAre("intel.com/gpu=0000-03-00-0-0xe211"));
  EXPECT_THAT(NodesIn("intel.com-gpu.yaml"), AllOf(Contains("/dev/vfio/vfio"), Each(Not(HasSubstr("dri")))));
  EXPECT_THAT(Slurp(directory_ / "cdi/gpu.intel.com_metadata_vm_gpu.json"), HasSubstr(metadata));
  Start();
  EXPECT_EQ(Driver(), "vfio-pci");
  Unprepare(Vm());
  ExpectOriginalDriver();
}

TEST_F(DriverBindingTest, AGpuOfIntelsDriverThatNoDriverTakesStaysOnOfferForVfio) {
  LeaveIntelsVm();
  ASSERT_OK(machine_.FailBind("xe", ENODEV));
  Start();
  Unprepare(Vm());
  EXPECT_EQ(Published("vfioOnly"), Attribute(true));
  EXPECT_EQ(Override(), "");
}

TEST_F(DriverBindingTest, WhatXpumdSaysOfAReboundGpuIsNoFault) {
  Start();
  ASSERT_OK(Prepare(Vm()));
  const auto say = [&](const Strings& errors) {
    node_->state().SetXpumdReports({{kCard.address, {.errors = errors}}});
    Sync(kCard);
  };
  say({"it is lost"});
  Unprepare(Vm());
  EXPECT_THAT(FaultsOf(kCard), IsEmpty());
  say({});
  say({"it is too hot"});
  EXPECT_THAT(FaultsOf(kCard), ElementsAre("Xpumd"));
}

TEST_F(DriverBindingTest, TheDriverIsRestoredEvenIfTheRebindRecordIsCutShortOrRemoved) {
  const std::string rebind = directory_ / "plugin/state/boot/loans/0000:03:00.0.json";
  Start();
  ASSERT_OK(Prepare(Vm()));
  ASSERT_OK(Disk().Remove(rebind));
  node_->Repair();
  ASSERT_TRUE(sim::Eventually([&] { return Exists(rebind); }));
  Stop();
  Put(rebind, "{");
  Start();
  Unprepare(Vm());
  ExpectOriginalDriver();
}

TEST_F(DriverBindingTest, AnUnreadableRecordHoldsOffTheWayBack) {
  Start();
  ASSERT_OK(Prepare(Vm()));
  Stop();
  Put(directory_ / "plugin/state/boot/claims/vm.json", "{");
  kernel_.TakeWrites();
  Start();
  EXPECT_THAT(WhyNotOffered(), HasSubstr("the record of claim vm cannot be read"));
  EXPECT_OK(Prepare(Vm()));
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());
  EXPECT_EQ(WhyNotOffered(), "");
}

TEST_F(DriverBindingTest, AStaleClaimIsNotReleasedAndReboundInOneCall) {
  stale_after_ = 0s;
  Start();
  const ClaimRef app = Allocate("app", kCard);
  ASSERT_OK(Prepare(app));
  Deallocate(app);
  EXPECT_THAT(ErrorOf(Prepare(Vm())), HasSubstr("claim default/app holds it"));
  EXPECT_THAT(kernel_.TakeWrites(), IsEmpty());
  EXPECT_OK(Prepare(Vm()));
}

TEST_F(DriverBindingTest, AVmKeepsItsGpuThroughARebootWhenNewOnesAreNoLongerAllowed) {
  Start();
  ASSERT_OK(Prepare(Vm()));
  policy_.manage_binding.reset();
  RebootMachine();
  ASSERT_OK(Prepare(Vm()));
  EXPECT_EQ(Driver(), "vfio-pci");
  EXPECT_EQ(Published("vfio"), Attribute(false));
  Unprepare(Vm());
  ExpectOriginalDriver();
  EXPECT_THAT(ErrorOf(Prepare(Vm("next"))), HasSubstr("has not allowed that"));
}

}  // namespace
}  // namespace intel_gpu::node
