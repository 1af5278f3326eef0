// A fixture for tests of a Node in this process: a simulated machine whose drivers can hang, and claims in a map.
#pragma once

#include <condition_variable>

#include "absl/strings/match.h"
#include "lib/base/testing.h"
#include "lib/node/node.h"
#include "lib/sim/machine.h"

namespace intel_gpu::node {

// The GPUs of the machine `three-gpus`.
inline const GpuName kIgpu = *GpuName::Parse("0000-00-02-0-0x46a6");
inline const GpuName kA770 = *GpuName::Parse("0000-03-00-0-0x56a0");
inline const GpuName kB580 = *GpuName::Parse("0000-07-00-0-0xe20b");

class StallingKernel : public kernel::Kernel {
 public:
  using Kernel::Kernel;

  // From now on, reads of paths with `text` in them block. Empty text releases them.
  void Stall(const std::string& text) {
    const std::scoped_lock lock(mutex_);
    stalled_ = text;
    released_.notify_all();
  }

  absl::StatusOr<std::string> Read(const std::string& path) const override {
    std::unique_lock lock(mutex_);
    released_.wait(lock, [&] { return stalled_.empty() || !absl::StrContains(path, stalled_); });
    lock.unlock();
    return Kernel::Read(path);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable released_;
  std::string stalled_;
};

class NodeTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK(machine_.Build("three-gpus")); }
  void TearDown() override {
    kernel_.Stall("");
    node_.reset();
  }

  // A new process, on the files of the last one.
  void Restart() {
    node_.reset();
    node_.emplace(Node::Parts{.kernel = kernel_,
                              .store = store_,
                              .intel_claims = intel_claims_,
                              .specs = specs_,

                              .fetch = [this](const ClaimRef& ref, const Caller&) { return Fetch(ref); },
                              .policy = policy_,
                              .patience = patience_});
    ASSERT_OK(node_->Start());
  }

  void Reboot() {
    node_.reset();
    std::error_code no_state_yet;
    std::filesystem::rename(folder_ / "plugin/state/boot", folder_ / "plugin/state/earlier", no_state_yet);
    Restart();
  }

  ClaimRef Allocate(const std::string& name, std::vector<Grant> grants) {
    const std::scoped_lock lock(mutex_);
    ClaimRef ref{*Uid::Parse(name), "default", name};
    allocated_.insert_or_assign(ref.uid, Claim{.ref = ref, .grants = std::move(grants)});
    return ref;
  }
  ClaimRef Allocate(const std::string& name, const GpuName& gpu) { return Allocate(name, {Grant{"gpu", gpu}}); }
  absl::Status Prepare(const ClaimRef& ref) { return node_->Prepare(ref, {}).status(); }

  const TempFolder folder_;
  sim::Machine machine_{folder_ / "machine"};
  StallingKernel kernel_{machine_.sysfs(), machine_.devfs()};
  Disk disk_;
  const checkpoint::Store store_{disk_, folder_ / "plugin", "boot"};
  const cdi::Specs specs_{{disk_, {folder_ / "cdi", folder_ / "plugin", "node-1"}},
                          {disk_, folder_ / "cdi", folder_ / "cdi"},
                          {disk_, {folder_ / "cdi"}}};
  checkpoint::IntelClaims intel_claims_{disk_, folder_ / "plugin"};
  Policy policy_;
  Duration patience_ = 1min;
  std::optional<Node> node_;

 private:
  absl::StatusOr<Claim> Fetch(const ClaimRef& ref) {
    const std::scoped_lock lock(mutex_);
    if (!allocated_.contains(ref.uid)) return absl::NotFoundError("no such claim");
    return allocated_.at(ref.uid);
  }

  std::mutex mutex_;
  Claims allocated_;
};

}  // namespace intel_gpu::node
