#include "lib/plan/publish.h"

#include "absl/hash/hash.h"
#include "lib/model/device_numbers.h"
#include "lib/model/quantity.h"

namespace intel_gpu {
namespace {

// A longer value would make the API server refuse the whole slice.
constexpr size_t kMaxAttributeBytes = 64;

std::map<std::string, Capacity> CapacitiesOf(const Device& device) {
  const Amounts amounts = CapacityOf(device);
  const Sharing& sharing = device.sharing_state.publishing.sharing;
  std::map<std::string, Capacity> capacity;
  Capacity& memory = capacity["memory"] = {.value = amounts.memory, .is_bytes = true};
  Capacity& millicores = capacity["millicores"] = {.value = amounts.millicores};
  if (!sharing.consumable()) return capacity;

  // Without a default, a claim that names no amount would take all there is.
  millicores.policy = RequestPolicy();
  if (memory.value > 0) memory.policy = {.step = kMiB};
  if (sharing.mode == Sharing::Mode::kMemory)
    memory.policy = {.default_amount = memory.value, .min = kMiB, .step = kMiB};
  if (memory.policy && device.config.default_memory) memory.policy->default_amount = *device.config.default_memory;
  if (amounts.shares > 0) capacity["shares"] = {.value = amounts.shares, .policy = {{.default_amount = 1, .min = 1}}};
  return capacity;
}

absl::Status CheckPublishable(const Device& device, bool needs_nodes) {
  if (device.config.excluded) return Refused("rule ", device.config.rule, " excludes it");
  if (device.config.publishing.api == Api::kNone)
    return Refused("neither DRA nor the device plugin is turned on for it");
  if (device.cordoned) return Refused("it is cordoned. Run `kubectl intel-gpu uncordon` for it");
  RETURN_IF_ERROR(CheckDefaultMemory(device));
  const Binding& binding = device.binding;
  RETURN_IF_ERROR(ToStatus(binding.pending));
  if (needs_nodes && !IsVfioDriver(device.gpu.driver)) RETURN_IF_ERROR(CheckUsable(device));
  RETURN_IF_ERROR(CheckNoOtherClaimCanOpen(device));
  if (binding.vfio_only && binding.vfio_blocker) {
    return Refused("it is bound to ", device.gpu.driver.value_or("no driver"), ", but ",
                   binding.vfio_blocker->ToString());
  }
  if (device.sharing_state.blocking.empty()) return absl::OkStatus();
  return Refused("a change of its sharing or API waits for ", ToString(device.sharing_state.blocking));
}

}  // namespace

size_t HashOf(const std::vector<SliceDevice>& devices) {
  size_t hash = 0;
  for (const auto& [name, attributes, capacities, shared, taint, replica] : devices) {
    const auto [reason, evicts] = taint.value_or(Taint());
    hash = absl::HashOf(hash, name.ToString(), attributes, shared, reason, evicts, replica);
    for (const auto& [key, capacity] : capacities) {
      const auto [default_amount, min, step] = capacity.policy.value_or(RequestPolicy{.step = 0});
      hash = absl::HashOf(hash, key, capacity.value, default_amount, min, step);
    }
  }
  return hash;
}

Attributes AttributesOf(const Gpu& gpu) {
  Attributes attributes;
  const auto text = [&](const char* name, const std::string& value) {
    attributes.emplace(name, value.substr(0, kMaxAttributeBytes));
  };
  text("model", gpu.model);
  text("family", gpu.family);
  text("platform", gpu.platform);
  text("kind", ToString(gpu.kind));
  text("driver", gpu.driver.value_or(""));
  text("type", gpu.type());
  text("pciId", FormatPciId(gpu.id));
  text("subVendorId", FormatPciId(gpu.subsystem_vendor));
  text("subDeviceId", FormatPciId(gpu.subsystem_id));
  text("pciAddress", gpu.address.ToString());
  text("parentPciAddress", gpu.parent ? gpu.parent->ToString() : "");
  text("pciRoot", gpu.pcie_root ? gpu.pcie_root->substr(gpu.pcie_root->rfind(':') + 1) : "");
  text("videoDecode", gpu.video_decode);
  text("videoEncode", gpu.video_encode);
  attributes.emplace("xmx", gpu.xmx);
  attributes.emplace("resizableBar", gpu.HasResizableBar());
  attributes.emplace("sriov", gpu.sriov);

  // Other drivers' devices are matched against these, so what is unknown is left out.
  text("resource.kubernetes.io/pciBusID", gpu.address.ToString());
  if (gpu.pcie_root) text("resource.kubernetes.io/pcieRoot", *gpu.pcie_root);
  if (gpu.numa_node) attributes.emplace("resource.kubernetes.io/numaNode", int64_t{*gpu.numa_node});
  return attributes;
}

SliceDevice SliceDeviceOf(const Device& device) {
  const Sharing& sharing = device.sharing_state.publishing.sharing;
  Attributes attributes = AttributesOf(device.gpu);
  attributes.emplace("shared", sharing.shared());
  attributes.emplace("memoryEnforced", device.memory_enforced);
  attributes.emplace("replica", 0);
  attributes.emplace("vfio", !device.binding.vfio_blocker);
  attributes.emplace("vfioOnly", device.binding.vfio_only);
  attributes.emplace("health", std::string(device.faults.empty() ? "Healthy" : "Unhealthy"));
  return {.name = device.gpu.name(),
          .attributes = attributes,
          .capacity = CapacitiesOf(device),
          .shared = sharing.consumable()};
}

Taint TaintOf(const Device& device, bool evict) {
  // A driver is also slow to answer during a reset, which its pods may well survive.
  const auto evicts = [](const Fault& fault) { return fault.kind != Fault::Kind::kNotResponding; };
  return {device.faults.front().Reason(), evict && std::ranges::any_of(device.faults, evicts)};
}

absl::Status CheckDefaultMemory(const Device& device) {
  const uint64_t size = CapacityOf(device).memory;
  if (device.config.default_memory <= size) return absl::OkStatus();
  return Refused("rule ", device.config.rule, "'s defaultMemory is ", FormatBytes(*device.config.default_memory),
                 ", and it has only ", FormatBytes(size), ". Lower that, or give this GPU a rule of its own");
}

absl::Status CheckOffered(const Device& device) { return CheckPublishable(device, /*needs_nodes=*/true); }

// This does not wait for the gates, so it works while the API server is down.
bool IsOfferedToDevicePlugin(const Device& device) {
  return HasDevicePlugin(device.sharing_state.publishing.api) && HasDevicePlugin(device.config.publishing.api) &&
         !IsVfioDriver(device.gpu.driver) && CheckOffered(device).ok();
}

std::vector<SliceDevice> SliceDevicesOf(const Devices& devices, PublishOptions options) {
  std::vector<SliceDevice> slice_devices;
  for (const auto& [address, device] : devices) {
    // In survivability mode it may have no DRM node, but an admin claim can still take it to flash its firmware.
    const bool needs_nodes = !device.Has(Fault::Kind::kSurvivabilityMode);
    if (!HasDra(device.sharing_state.publishing.api) || device.awaits_feature_gate ||
        !CheckPublishable(device, needs_nodes).ok())
      continue;
    if (!device.faults.empty() && !options.taints) continue;
    SliceDevice slice_device = SliceDeviceOf(device);
    if (!device.faults.empty()) slice_device.taint = TaintOf(device, options.evict);
    const uint32_t replicas = device.sharing_state.publishing.sharing.replicas();
    for (uint32_t replica = 0; replica < replicas; ++replica) {
      slice_device.replica = replica;
      slice_device.attributes["replica"] = int64_t{replica};
      slice_devices.push_back(slice_device);
    }
    if (replicas == 0) slice_devices.push_back(std::move(slice_device));
  }
  return slice_devices;
}

bool ChangesSlice(const std::optional<Device>& before, const std::optional<Device>& after) {
  if (!before || !after) return true;
  // The last two decide which feature gates the publisher has to ask about.
  const auto view = [](const Device& device) {
    const Devices one = {{device.gpu.address, device}};
    return std::tuple(SliceDevicesOf(one, {.taints = true, .evict = true}), WantsShares(one), device.faults.empty());
  };
  return view(*before) != view(*after);
}

}  // namespace intel_gpu
