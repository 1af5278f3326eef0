// Which PCIe errors are a fault of a GPU, and when that fault clears.

#include "lib/node/testing.h"
#include "lib/sim/pci.h"

namespace intel_gpu::node {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Port = sim::Conditions::Port;

using PcieErrorTest = WatchedNodeTest;

TEST_F(PcieErrorTest, OnlyNewFatalPcieErrorsCount) {
  timing_.pcie_quiet = 10min;
  for (const GpuName& gpu : {kA770, kB580}) {
    for (const Port port : {Port::kUpstream, Port::kRoot}) Hardware(gpu).SetPcieErrors(port, {.fatal = 3});
  }
  Start();
  Hardware(kA770).SetPcieErrors(Port::kRoot, {.correctable = 900, .nonfatal = 9, .fatal = 3});
  Sync(kA770);
  EXPECT_THAT(Offered(), ElementsAre(kIgpu, kA770, kB580));

  Hardware(kB580).SetPcieErrors(Port::kUpstream, {.fatal = 4});
  node_->Tick();
  ASSERT_TRUE(ComesToHave(kB580, {"PcieError"}));
  Sync(kA770);
  EXPECT_THAT(FaultsOf(kA770), IsEmpty());
  Hardware(kA770).SetPcieErrors(Port::kRoot, {.fatal = 4});
  node_->Tick();
  EXPECT_TRUE(ComesToHave(kA770, {"PcieError"}));
}

TEST_F(PcieErrorTest, AFailedRecoveryOfAPortIsAFaultOfItsGpuUntilARebind) {
  timing_.pcie_quiet = 100ms;
  Hardware(kB580).SetPcieErrors(Port::kRoot, {});
  Start();
  const kernel::Uevent failure = {
      "change", "pci", Devpath(sim::TopBridge(Hardware(kB580).dir())), {{"ERROR_EVENT", "FAILED_RECOVERY"}}};
  hotplug_->Notice(failure);
  Sync(kB580);
  EXPECT_THAT(FaultsOf(kB580), IsEmpty()) << "the error was not fatal";

  Hardware(kB580).SetPcieErrors(Port::kRoot, {.fatal = 1});
  hotplug_->Notice(failure);
  ASSERT_TRUE(ComesToHave(kB580, {"PcieError"}));
  EXPECT_TRUE(sim::Eventually([&] {
    Sync(kB580);
    return store_.LoadCheckpoint(kB580).fatal_errors == 1U;  // The quiet time is over.
  }));
  Start();
  EXPECT_THAT(FaultsOf(kB580), ElementsAre("PcieError"));
  EXPECT_THAT(FaultsOf(kA770), IsEmpty());
  Unbind(kB580);
  Bind(kB580, "xe");
  EXPECT_TRUE(ComesToOffer({kIgpu, kA770, kB580}));
}

TEST_F(PcieErrorTest, ClearedBarsShowAFailedRecoveryThatWasNotCountedOrWhoseUeventWasLost) {
  for (const GpuName& gpu : {kIgpu, kA770, kB580}) Hardware(gpu).AssignBars(uint64_t{16} << 30);
  Hardware(kB580).SetPcieErrors(Port::kRoot, {});
  Start();
  Hardware(kB580).ClearBars();
  hotplug_->Notice(PciEvent("change", kB580, {{"ERROR_EVENT", "FAILED_RECOVERY"}}));
  EXPECT_TRUE(ComesToHave(kB580, {"PcieError"}));
  Hardware(kA770).ClearBars();
  hotplug_->NoticeLoss();
  EXPECT_TRUE(ComesToOffer({kIgpu}));
}

TEST_F(PcieErrorTest, APcieErrorClearsAfterAQuietTime) {
  timing_.pcie_quiet = 500ms;
  Hardware(kB580).SetPcieErrors(Port::kRoot, {});
  Start();
  Hardware(kB580).SetPcieErrors(Port::kRoot, {.fatal = 1});
  Sync(kB580);
  ASSERT_THAT(FaultsOf(kB580), ElementsAre("PcieError"));
  EXPECT_TRUE(sim::Eventually([&] {
    node_->Tick();
    return FaultsOf(kB580).empty();
  }));
}

TEST_F(PcieErrorTest, ACounterThatCouldNotBeReadOnceBringsNoNewPcieError) {
  Hardware(kB580).SetPcieErrors(Port::kUpstream, {});
  Hardware(kB580).SetPcieErrors(Port::kRoot, {.fatal = 3});
  Start();
  Put(sim::TopBridge(Hardware(kB580).dir()) / "aer_dev_fatal", "");
  Sync(kB580);
  Hardware(kB580).SetPcieErrors(Port::kRoot, {.fatal = 3});
  Sync(kB580);
  EXPECT_THAT(FaultsOf(kB580), IsEmpty());
}

}  // namespace
}  // namespace intel_gpu::node
