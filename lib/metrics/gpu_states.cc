#include "lib/metrics/gpu_states.h"

#include "lib/plan/publish.h"

namespace intel_gpu::metrics {
namespace {

constexpr Metric kInfo{"intel_gpu_info", "What the GPU is. Always 1."};
constexpr Metric kMemory{"intel_gpu_memory_bytes", "The size of the GPU's local memory."};
constexpr Metric kHealthy{"intel_gpu_healthy", "0 if the GPU has a fault or has vanished, else 1."};
constexpr Metric kFault{"intel_gpu_fault", "1 for each fault that the GPU has now."};
constexpr Metric kResets{"intel_gpu_resets_total", "Resets that the kernel has announced since boot."};
constexpr Metric kHangs{"intel_gpu_hangs_total", "Records of a hang seen since boot."};
constexpr Metric kCordoned{"intel_gpu_cordoned", "1 while the GPU is cordoned, else 0."};
constexpr Metric kRecovering{"intel_gpu_recovering", "1 while a wedged GPU is being recovered, else 0."};
constexpr Metric kGpuRecoveries{"intel_gpu_recoveries_total", "Recoveries since boot, automatic or by reset."};
constexpr Metric kGivenUp{"intel_gpu_recovery_given_up", "1 if the plugin cannot recover the GPU, else 0."};
constexpr Metric kOffered{"intel_gpu_capacity_offered", "How much of a capacity is offered for scheduling."};
constexpr Metric kUsed{"intel_gpu_capacity_used", "How much of a capacity pods have been given."};
constexpr Metric kHolder{"intel_gpu_holder", "1 for each container that has the GPU, or a claim with it."};
constexpr Metric kBooked{"intel_gpu_pod_memory_booked_bytes", "The GPU memory that a pod's claims have booked."};

Labels Of(const PciAddress& address, Labels more = {}) {
  more["pci_address"] = address.ToString();
  return more;
}

void AddClaimCapacity(const GpuStates& states, const Device& device, Samples& samples) {
  const PciAddress& address = device.gpu.address;
  const bool offered = device.faults.empty() && CheckOffered(device).ok();
  const auto add = [&](const char* name, uint64_t capacity, uint64_t used) {
    const Labels labels = Of(address, {{"api", "dra"}, {"capacity", name}});
    samples.Add(kOffered, labels, offered ? Real(capacity) : 0);
    samples.Add(kUsed, labels, Real(used));
  };
  if (!device.sharing_state.publishing.sharing.shared()) return add("gpu", 1, states.owned.count(address));
  const uint32_t replicas = device.sharing_state.publishing.sharing.replicas();
  const Amounts capacity = replicas > 0 ? Amounts{.shares = replicas} : CapacityOf(device);
  const Amounts used = states.shared.contains(address) ? states.shared.at(address) : Amounts();
  for (const auto& [name, amount] : kAmounts) {
    if (capacity.*amount > 0) add(name, capacity.*amount, used.*amount);
  }
}

void AddSlots(const Device& device, const std::optional<PodUses>& uses, Samples& samples) {
  const Labels labels = Of(device.gpu.address, {{"api", "device_plugin"}, {"capacity", "shares"}});
  samples.Add(kOffered, labels,
              device.faults.empty() && IsOfferedToDevicePlugin(device) ? device.config.shared_dev_num : 0);
  if (!uses) return;
  std::set<std::string> ids;
  for (const PodUse& use : *uses) {
    if (use.resource && use.Of(device.gpu)) ids.insert(use.device);
  }
  samples.Add(kUsed, labels, Real(ids.size()));
}

void AddDevice(const Device& device, Samples& samples) {
  const Gpu& gpu = device.gpu;
  const Labels labels = Of(gpu.address);
  samples.Add(kInfo,
              Of(gpu.address, {{"device", gpu.name().ToString()},
                               {"model", gpu.model},
                               {"driver", gpu.driver.value_or("")},
                               {"kind", ToString(gpu.kind)},
                               {"type", gpu.type()},
                               {"pci_id", FormatPciId(gpu.id)}}),
              1);
  if (gpu.memory > 0) samples.Add(kMemory, labels, Real(*gpu.memory));
  samples.Add(kHealthy, labels, device.faults.empty() ? 1 : 0);
  for (const Fault& fault : device.faults) samples.Add(kFault, Of(gpu.address, {{"reason", fault.Reason()}}), 1);
  // Only i915 announces its resets.
  if (gpu.driver == "i915") samples.Add(kResets, labels, Real(device.resets));
  samples.Add(kHangs, labels, Real(device.hangs));
  samples.Add(kCordoned, labels, device.cordoned ? 1 : 0);
  const RecoveryStatus& recovery = device.recovery;
  samples.Add(kRecovering, labels, recovery.in_progress ? 1 : 0);
  samples.Add(kGivenUp, labels, recovery.failure ? 1 : 0);
  samples.Add(kGpuRecoveries, Of(gpu.address, {{"result", "succeeded"}}), Real(recovery.succeeded));
  samples.Add(kGpuRecoveries, Of(gpu.address, {{"result", "failed"}}), Real(recovery.failed));
}

void AddHolder(const PodUse& use, const PciAddress& address, Samples& samples) {
  // Prometheus would overwrite `namespace`, `pod` and `container` with those of the plugin.
  Labels labels = Of(address, {{"workload_namespace", use.ns},
                               {"workload_pod", use.pod},
                               {"workload_container", use.container},
                               {"api", use.resource ? "device_plugin" : "dra"}});
  if (use.claim) labels["claim"] = *use.claim;
  samples.Add(kHolder, labels, 1);
}

}  // namespace

GpuStates GpuStatesOf(const Snapshot& snapshot) {
  GpuStates states{snapshot.devices};
  states.reconfiguring = snapshot.reconfiguring;
  states.cordoned = snapshot.cordoned;
  for (const auto& [uid, claim] : snapshot.claims) {
    if (!claim.active()) continue;
    for (const PciAddress& address : claim.addresses()) {
      states.shared[address] += claim.UseOf(address);
      if (claim.Owns(address)) states.owned.insert(address);
    }
  }
  return states;
}

void AddGpus(const GpuStates& states, const std::optional<PodUses>& uses, Samples& samples) {
  for (const auto& [address, device] : states.devices) {
    AddDevice(device, samples);
    const Api api = device.sharing_state.publishing.api;
    if (HasDra(api) && device.config.publishing.api != Api::kNone) AddClaimCapacity(states, device, samples);
    if (HasDevicePlugin(api)) AddSlots(device, uses, samples);
  }
  for (const PciAddress& address : states.cordoned) samples.Add(kCordoned, Of(address), 1);  // It may be gone.
  for (const PciAddress& address : states.lost) {
    samples.Add(kHealthy, Of(address), 0);
    samples.Add(kFault, Of(address, {{"reason", "Lost"}}), 1);
  }
  for (const PodUse& use : uses.value_or(PodUses())) {
    if (const std::optional<GpuName> name = GpuName::Parse(use.device)) AddHolder(use, name->address, samples);
    for (const auto& [address, device] : states.devices) {
      if (use.resource && use.Of(device.gpu)) AddHolder(use, address, samples);
    }
  }
}

void AddBookedMemory(const BookedByPod& booked, Samples& samples) {
  for (const auto& [key, bytes] : booked) {
    const auto& [address, ns, pod] = key;
    samples.Add(kBooked, Of(address, {{"workload_namespace", ns}, {"workload_pod", pod}}), Real(bytes));
  }
}

}  // namespace intel_gpu::metrics
