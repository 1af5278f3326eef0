// Faults from the kernel: each appears with its reason and clears, and looking for them wakes no idle GPU.
#include "lib/devices/probe.h"
#include "lib/node/testing.h"
#include "lib/sim/pci.h"

namespace intel_gpu::node {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class FaultTest : public WatchedNodeTest {
 protected:
  void LetTheA770Sleep() { Hardware(kA770).SetPowerControl("auto"); }

  // Two VFs of a B60 at 0000:0b:00.0.
  void AddSriovCard() {
    ASSERT_OK(machine_.Add(
        {.address = "0000:0b:00.0", .id = 0xe211, .driver = "xe", .discrete = true, .total_vfs = 7, .vfs = 2}));
    for (const GpuName& gpu : {parent_, vf_}) Hardware(gpu).SetOnBus(true);
  }

  // Ticks for `minutes`, each time until `gpu` has been looked at.
  void Idle(int minutes, const GpuName& gpu) {
    const std::string attribute = gpu.address.ToString() + "/vendor";
    for (int minute = 0; minute < minutes; ++minute) {
      const size_t before = kernel_.Reads(attribute);
      node_->Tick();
      ASSERT_TRUE(sim::Eventually([&] { return kernel_.Reads(attribute) > before; }));
    }
  }

  // Ends the plugin first, so that no look is still under way.
  Strings FinalWakes() {
    Stop();
    return kernel_.TakeWakes();
  }

  const GpuName parent_ = *GpuName::Parse("0000-0b-00-0-0xe211");
  const GpuName vf_ = *GpuName::Parse("0000-0b-00-1-0xe211");
};

TEST_F(FaultTest, AWedgeOutlastsARestartAndClearsOnRebind) {
  Start();
  for (const char* method : {"rebind,bus-reset", "vendor-specific", "none", "unknown"}) {
    SCOPED_TRACE(method);
    CardChange(kB580, {{"WEDGED", method}});
    ASSERT_TRUE(ComesToHave(kB580, {"Wedged"}));
    EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770));
    Start();
    EXPECT_THAT(FaultsOf(kB580), ElementsAre("Wedged"));
    // Both have happened before the plugin looks, and the GPU has its old numbers.
    ASSERT_OK(machine_.Unbind("0000:07:00.0"));
    ASSERT_OK(machine_.Bind("0000:07:00.0", "xe"));
    hotplug_->Notice(PciEvent("unbind", kB580));
    hotplug_->Notice(PciEvent("bind", kB580));
    ASSERT_TRUE(ComesToHave(kB580, {}));
    Start();
    EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770, kB580));
  }
}

TEST_F(FaultTest, ARebindThatThePluginMissedClearsAWedge) {
  Start();
  CardChange(kB580, {{"WEDGED", "rebind,bus-reset"}});
  ASSERT_TRUE(ComesToHave(kB580, {"Wedged"}));
  Stop();
  // Unlike sysfs, this file system could give the new directory the inode of the old one.
  const std::filesystem::directory_iterator held_open(Hardware(kB580).CardDir());
  ASSERT_OK(machine_.Unbind("0000:07:00.0"));
  ASSERT_OK(machine_.Bind("0000:07:00.0", "xe"));
  Start();
  EXPECT_THAT(FaultsOf(kB580), IsEmpty());
}

TEST_F(FaultTest, AWedgeOutlastsASyncThatCannotReadTheCard) {
  Start();
  CardChange(kB580, {{"WEDGED", "rebind,bus-reset"}});
  ASSERT_TRUE(ComesToHave(kB580, {"Wedged"}));
  const std::string file = Hardware(kB580).CardDir() / "dev";
  for (const std::string& numbers : {std::string(), Slurp(file)}) {
    Put(file, numbers);
    Sync(kB580);
  }
  EXPECT_THAT(FaultsOf(kB580), ElementsAre("Wedged"));
}

TEST_F(FaultTest, AWedgeRightAfterARebindCounts) {
  Start();
  Unbind(kB580);
  Bind(kB580, "xe");
  CardChange(kB580, {{"WEDGED", "rebind,bus-reset"}});
  EXPECT_TRUE(ComesToHave(kB580, {"Wedged"}));
  Sync(kB580);
  EXPECT_THAT(FaultsOf(kB580), ElementsAre("Wedged"));
}

TEST_F(FaultTest, AWedgeDoesNotOutlastABoot) {
  Start();
  CardChange(kA770, {{"WEDGED", "rebind,bus-reset"}});
  ASSERT_TRUE(ComesToHave(kA770, {"Wedged"}));
  Stop();
  Reboot();
  EXPECT_THAT(FaultsOf(kA770), IsEmpty());
}

TEST_F(FaultTest, AWedgeFromBeforeTheStartIsFoundByAsking) {
  kernel_.SetOpenError(0);
  for (const char* address : {"0000:03:00.0", "0000:07:00.0"}) kernel_.SetWedged(address, true);
  Start();
  EXPECT_THAT(FaultsOf(kIgpu), IsEmpty());
  EXPECT_THAT(FaultsOf(kA770), ElementsAre("Wedged"));
  EXPECT_THAT(FaultsOf(kB580), ElementsAre("Wedged"));
  Unbind(kA770);
  Bind(kA770, "i915");
  EXPECT_TRUE(ComesToOffer({kIgpu, kA770}));
}

TEST_F(FaultTest, TheProbeTellsAPluginThatCannotAskOfAWedgeAndOfItsEnd) {
  for (const bool wedged : {true, false}) {
    Stop();
    kernel_.SetWedged("0000:07:00.0", wedged);
    kernel_.SetOpenError(0);
    devices::Probe(kernel_, store_, 1min);
    kernel_.SetOpenError(EPERM);
    Start();
    EXPECT_EQ(FaultsOf(kB580), wedged ? Strings{"Wedged"} : Strings());
  }
}

TEST_F(FaultTest, ANodeThatCannotBeOpenedIsNoFault) {
  for (const int error : {EPERM, EACCES, ENOENT, ENXIO}) {
    kernel_.SetOpenError(error);
    Start();
    EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770, kB580)) << error;
  }
}

TEST_F(FaultTest, SurvivabilityModeIsFoundAtTheNextTick) {
  Start();
  Hardware(kB580).EnterSurvivability("Runtime");
  node_->Tick();
  ASSERT_TRUE(ComesToHave(kB580, {"SurvivabilityMode"}));
  Hardware(kB580).LeaveSurvivability();
  node_->Tick();
  EXPECT_TRUE(ComesToOffer({kIgpu, kA770, kB580}));
}

TEST_F(FaultTest, SurvivabilityModeAtBootExplainsTheMissingNodes) {
  timing_.drm_grace = 0s;
  Hardware(kB580).EnterSurvivability("Boot");
  Start();
  Sync(kB580);
  EXPECT_THAT(FaultsOf(kB580), ElementsAre("SurvivabilityMode"));
}

TEST_F(FaultTest, AGpuInUseIsFoundOffTheBusAndBackOnIt) {
  Hardware(kB580).SetOnBus(true);
  Start();
  ASSERT_OK(Prepare(Allocate("running", kB580)));
  Hardware(kB580).SetOnBus(false);
  node_->Tick();
  ASSERT_TRUE(ComesToHave(kB580, {"FellOffBus"}));

  // That it cannot be checked does not mend it.
  Hardware(kB580).SetRuntimeStatus("suspended");
  Sync(kB580);
  EXPECT_THAT(FaultsOf(kB580), ElementsAre("FellOffBus"));

  Hardware(kB580).SetRuntimeStatus("active");
  Hardware(kB580).SetOnBus(true);
  node_->Tick();
  EXPECT_TRUE(ComesToHave(kB580, {}));
}

TEST_F(FaultTest, TheBusIsCheckedAtFirstSightAtPrepareAndOnAGpuThatNeverSleeps) {
  Hardware(kIgpu).SetOnBus(false);
  Start();
  EXPECT_THAT(FaultsOf(kIgpu), ElementsAre("FellOffBus"));

  for (const GpuName& gpu : {kA770, kB580}) Hardware(gpu).SetOnBus(false);
  node_->Tick();
  EXPECT_TRUE(ComesToHave(kA770, {"FellOffBus"}));
  Prepare(Allocate("late", kB580)).IgnoreError();
  EXPECT_THAT(FaultsOf(kB580), ElementsAre("FellOffBus"));
}

TEST_F(FaultTest, MissingNodesAreAFaultOnlyAfterTheGracePeriod) {
  timing_.drm_grace = 10min;
  Hardware(kB580).LoseDrmNodes();
  Start();
  Sync(kB580);
  EXPECT_THAT(FaultsOf(kB580), IsEmpty());
  EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770));

  timing_.drm_grace = 100ms;
  Start();
  EXPECT_TRUE(sim::Eventually([&] {
    node_->Tick();
    return FaultsOf(kB580) == Strings{"NoDrmNode"};
  }));
  Unbind(kB580);
  EXPECT_TRUE(ComesToHave(kB580, {"NoDriver"}));
  Bind(kB580, "xe");
  EXPECT_TRUE(ComesToOffer({kIgpu, kA770, kB580}));
}

TEST_F(FaultTest, HavingNoDriverIsNoFaultWhereThatIsWanted) {
  timing_.drm_grace = 100ms;
  policy_.rules = {{.match = {.ids = {kA770.id}}, .exclude = true}};
  AddSriovCard();
  Put(Hardware(kIgpu).dir() / "driver_override", "none\n");
  for (const GpuName& gpu : {kIgpu, kA770, vf_}) ASSERT_OK(machine_.Unbind(gpu.address.ToString()));
  Start();
  Unbind(kB580);
  ASSERT_TRUE(ComesToHave(kB580, {"NoDriver"}));
  for (const GpuName& gpu : {kIgpu, kA770, vf_}) {
    Sync(gpu);
    EXPECT_THAT(FaultsOf(gpu), IsEmpty());
  }
}

TEST_F(FaultTest, ADevcoredumpIsCountedWithoutWaitingForThePeriodicSync) {
  Start();
  Hardware(kB580).SetErrorState(true);
  hotplug_->Notice({"add", "devcoredump", "/devices/virtual/devcoredump/devcd1"});
  EXPECT_TRUE(sim::Eventually([&] { return DeviceOf(kB580).hangs == 1; }));
}

TEST_F(FaultTest, AGpuThatHangsIsAFaultAndStallsNoOther) {
  timing_.driver = 1s;
  Start();
  kernel_.Stall("0000:03:00.0");
  EXPECT_TRUE(sim::Eventually([&] {
    node_->Tick();
    return FaultsOf(kA770) == Strings{"NotResponding"};
  }));
  EXPECT_THAT(Offered(), ElementsAre(kIgpu, kB580));
  const ClaimRef other = Allocate("other", kB580);
  EXPECT_OK(Prepare(other));
  EXPECT_OK(node_->claims().Unprepare(other.uid));
  CardChange(kA770, {{"ERROR", "1"}});
  hotplug_->NoticeLoss();
  Unbind(kB580);
  EXPECT_TRUE(ComesToOffer({kIgpu}));

  kernel_.Stall("");
  EXPECT_TRUE(ComesToOffer({kIgpu, kA770}));
}

TEST_F(FaultTest, ResetsErrorStatesAndHeatAreNoFault) {
  for (const GpuName& gpu : {kA770, kB580}) Hardware(gpu).SetErrorState(false);
  Start();
  EXPECT_EQ(DeviceOf(kA770).hangs, 0U);
  for (const GpuName& gpu : {kA770, kB580}) {
    Hardware(gpu).SetErrorState(true);
    Hardware(gpu).RunHot();
  }
  for (int reset = 0; reset < 2; ++reset) {
    CardChange(kA770, {{"ERROR", "1"}});
    CardChange(kA770, {{"RESET", "1"}});
    CardChange(kA770, {{"ERROR", "0"}});
  }
  CardChange(kB580, {{"HOTPLUG", "1"}});
  EXPECT_TRUE(sim::Eventually([&] { return DeviceOf(kA770).resets == 2; }));
  for (const GpuName& gpu : {kA770, kB580, kA770, kB580}) Sync(gpu);
  EXPECT_EQ(DeviceOf(kA770).hangs, 1U);
  EXPECT_EQ(DeviceOf(kB580).hangs, 1U);
  EXPECT_EQ(DeviceOf(kB580).resets, 0U);
  EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770, kB580));
}

TEST_F(FaultTest, AVfFollowsItsParentAndNotItsOwnConfig) {
  AddSriovCard();
  Start();
  ASSERT_OK(Prepare(Allocate("running", vf_)));
  EXPECT_THAT(FaultsOf(vf_), IsEmpty());

  CardChange(parent_, {{"WEDGED", "rebind,bus-reset"}});
  EXPECT_TRUE(ComesToHave(vf_, {"Wedged"}));
  EXPECT_TRUE(ComesToOffer({kIgpu, kA770, kB580}));
  Start();
  EXPECT_TRUE(ComesToHave(vf_, {"Wedged"}));
}

TEST_F(FaultTest, AVfInUseFallsOffTheBusWithItsParent) {
  AddSriovCard();
  Start();
  ASSERT_OK(Prepare(Allocate("running", vf_)));
  for (const bool on : {false, true}) {
    Hardware(parent_).SetOnBus(on);
    node_->Tick();
    EXPECT_TRUE(ComesToHave(vf_, on ? Strings() : Strings{"FellOffBus"}));
  }
}

TEST_F(FaultTest, AWedgedVfLeavesItsParentAndSiblingAlone) {
  AddSriovCard();
  Start();
  CardChange(vf_, {{"WEDGED", "rebind,bus-reset"}});
  EXPECT_TRUE(ComesToOffer({kIgpu, kA770, kB580, *GpuName::Parse("0000-0b-00-2-0xe211")}));
  EXPECT_THAT(FaultsOf(parent_), IsEmpty());
}

TEST_F(FaultTest, AFlappingGpuIsHeld) {
  Start();
  int changes = 0;
  for (int round = 0; round < 100; ++round) {
    const size_t before = Offered().size();
    round % 2 == 0 ? Hardware(kB580).EnterSurvivability("Runtime") : Hardware(kB580).LeaveSurvivability();
    Sync(kB580);
    changes += Offered().size() != before ? 1 : 0;
  }
  EXPECT_GE(changes, 2);
  EXPECT_LE(changes, 20);
  EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770));
}

TEST_F(FaultTest, AnIdlePluginWakesNoGpu) {
  LetTheA770Sleep();
  kernel_.SetOpenError(0);
  for (const GpuName& gpu : {kA770, kB580}) Hardware(gpu).RunHot();
  Start();
  EXPECT_THAT(kernel_.TakeWakes(), testing::Not(IsEmpty()));
  // The first two are still awake, and one read a minute could keep them so.
  Hardware(kB580).SetRuntimeStatus("suspended");
  Idle(11, kB580);
  EXPECT_THAT(FinalWakes(), IsEmpty());
}

TEST_F(FaultTest, TheBusIsNotCheckedOnAGpuThatSleeps) {
  for (const GpuName& gpu : {kIgpu, kA770, kB580}) {
    Hardware(gpu).SetOnBus(false);  // As it would read without power.
    Hardware(gpu).SetRuntimeStatus(gpu == kIgpu ? "suspending" : "suspended");
  }
  Start();
  ASSERT_OK(Prepare(Allocate("asleep", kB580)));
  CardChange(kA770, {{"HOTPLUG", "1"}});
  Idle(6, kB580);
  EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770, kB580));
  EXPECT_THAT(FinalWakes(), IsEmpty());
}

TEST_F(FaultTest, WhatHappensToOneGpuWakesNoOther) {
  LetTheA770Sleep();
  kernel_.SetOpenError(0);
  Start();
  kernel_.TakeWakes();
  Unbind(kB580);
  ASSERT_TRUE(ComesToOffer({kIgpu, kA770}));
  Bind(kB580, "xe");
  ASSERT_TRUE(ComesToOffer({kIgpu, kA770, kB580}));
  ASSERT_OK(Prepare(Allocate("running", kB580)));
  Idle(6, kB580);
  EXPECT_THAT(FinalWakes(), testing::Each(testing::HasSubstr("0000:07:00.0")));
}

TEST_F(FaultTest, EmptyHugeAndUnreadableFilesAreNoFault) {
  Start();
  const sim::Conditions a770 = Hardware(kA770);
  for (const std::filesystem::path& file :
       {a770.dir() / "config", a770.dir() / "aer_dev_fatal", sim::TopBridge(a770.dir()) / "aer_dev_fatal",
        a770.CardDir() / "error", a770.dir() / "power/control", a770.dir() / "power/runtime_status"}) {
    for (const std::string& content : {std::string(), std::string(1 << 20, '9'), std::string("TOTAL_ERR_FATAL -1\n"),
                                       std::string("TOTAL_ERR_FATAL"), std::string("\xff")}) {
      Put(file, content);
      Sync(kA770);
      EXPECT_THAT(FaultsOf(kA770), IsEmpty()) << file << " with " << content.substr(0, 20);
    }
    std::filesystem::remove(file);
    std::filesystem::create_directory(file);  // Not even root can read this.
    Sync(kA770);
    EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770, kB580)) << file;
  }
}

}  // namespace
}  // namespace intel_gpu::node
