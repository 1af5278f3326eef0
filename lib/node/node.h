// Puts the core together: the state, the devices, the claims and their specs.
#pragma once

#include "lib/claims/claim_manager.h"
#include "lib/node/log_changes.h"

namespace intel_gpu::node {

// Thread-safe. The caller holds the lock of the plugin's directory.
class Node {
 public:
  struct Parts {
    const kernel::Kernel& kernel;
    const checkpoint::Store& store;
    const cdi::Specs& specs;
    takeover::IntelSpecs::Options takeover;
    claims::FetchClaim fetch;
    Policy policy;
    Duration stale_after = 10min;  // How long a claim without an allocation may keep a new one from its GPU.
    Timing timing;
    // Called on a GPU's own thread before its driver is unbound or its VFs change.
    std::function<void(const PciAddress&)> before_action = [](const PciAddress&) {};
    claims::PodClient pods;
    std::string proc_root = "/proc";
    absl::Status dmem_hook;  // OK if the container runtime can run it.
    // Shared with the kubelet's streams, which stay open when this instance yields.
    std::shared_ptr<State> state = std::make_shared<State>();
  };

  explicit Node(Parts parts) : parts_(std::move(parts)) {}

  // Loads the records, syncs every GPU, rebuilds the specs and removes what is left over. Call it first.
  absl::Status Start(const std::optional<PodUses>& pod_uses = std::nullopt);

  // Writes again each file that someone has removed.
  void Repair();
  // Call it once a minute. It makes up for lost uevents, and wakes no GPU.
  void Tick();
  // Returns when every GPU that answers is shared accordingly.
  void SetGates(const Gates& gates);
  void SetPodUses(const PodUses& uses);
  // Brings these GPUs, and the specs that have them, up to date before one is given out.
  absl::Status SyncDevices(const std::set<PciAddress>& addresses, Time deadline);
  // Takes a GPU and its VFs out of the ResourceSlice and the device plugin API, or puts them back. It outlasts a
  // reboot.
  absl::Status SetCordoned(const PciAddress& address, bool cordoned);

  // True while a GPU is being reconfigured or a claim is terminating. Another instance would lose track of either.
  bool IsBusy() const;

  std::shared_ptr<const State> shared_state() const { return parts_.state; }
  State& state() { return state_; }
  const State& state() const { return state_; }
  devices::DeviceManager& devices() { return devices_; }
  claims::ClaimManager& claims() { return claims_; }

 private:
  const Parts parts_;
  State& state_ = *parts_.state;
  const State::Subscription logger_{state_, [this](const Change& change) {
                                      if (change.device) LogChanges(*change.device);
                                    }};
  cdi::DeviceNumberTracker device_numbers_{parts_.store.disk(), parts_.store.DeviceNumbersDirectory(), state_};
  takeover::Takeover takeover_{parts_.kernel, parts_.store.disk(), parts_.takeover, state_};
  cdi::SpecSyncer specs_{state_, parts_.specs, device_numbers_, [this] { return takeover_.SyncSpecs(); }};
  devices::DeviceManager devices_{{parts_.kernel,
                                   parts_.store,
                                   state_,
                                   &parts_.policy,
                                   parts_.timing,
                                   /*read_only=*/false,
                                   parts_.before_action,
                                   [this] { device_numbers_.Collect(); },
                                   {parts_.proc_root, parts_.pods.container_logs},
                                   parts_.dmem_hook}};
  claims::ClaimManager claims_{
      {parts_.kernel, parts_.store, takeover_, parts_.specs.claims, state_, specs_, parts_.timing.driver},
      devices_,
      device_numbers_,
      {parts_.fetch, parts_.policy, parts_.stale_after, parts_.pods}};
  std::mutex cordon_mutex_;
  std::atomic<unsigned> ticks_ = 0;
};

}  // namespace intel_gpu::node
