// The fixture for tests of an upgrade with maxSurge, where the new instance starts beside the old one.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "cmd/kubelet-gpu-plugin/tests/device_plugin_rig.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu {

// The iGPU is the device plugin's, and the cards are for claims.
inline const Strings kBothApis = {"--device-plugin", "--allow-ids=0x46a6"};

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

  // A socket has its name before it listens, and until then the simulated kubelet would register the old one again.
  void AwaitSecondSocket() {
    Await("a second socket", [&] {
      const Strings sockets = kubelet::SocketsIn(kubelet_root_ + "/plugins_registry", "");
      return std::ranges::count_if(sockets, kubelet::IsListening) == 2;
    });
  }

  void RegisterNew() {
    AwaitSecondSocket();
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
    EXPECT_THAT(FilesNamed(running_.uid), testing::IsEmpty());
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

}  // namespace intel_gpu
