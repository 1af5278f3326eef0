#include "lib/cdi/device_plugin_spec.h"

#include "lib/cdi/by_path.h"

namespace intel_gpu::cdi {
namespace {

std::string DeviceName(const GpuName& gpu, Nodes nodes) {
  return absl::StrCat(gpu.ToString(), nodes == Nodes::kDrm ? "" : "_monitoring");
}

}  // namespace

absl::Status DevicePluginSpec::Write(const Devices& devices) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [address, device] : devices) named_.insert(device.gpu.name());
  Spec spec{.kind = kDeviceKind};
  for (const GpuName& gpu : named_) {
    for (const Nodes nodes : {Nodes::kDrm, Nodes::kDrmAndMei})
      spec.devices[DeviceName(gpu, nodes)] = EditsOf(gpu, devices, nodes);
  }
  if (spec.devices.empty()) return disk_.Remove(path_);
  RETURN_IF_ERROR(disk_.Ensure(path_, Render(spec)));
  written_ = named_;
  return absl::OkStatus();
}

absl::StatusOr<Delivery> DevicePluginSpec::Deliver(const Devices& granted, Nodes nodes) const {
  const std::scoped_lock lock(mutex_);
  Delivery delivery;
  std::string addresses;
  for (const auto& [address, device] : granted) {
    const Edits edits = EditsOf(device.gpu.name(), granted, nodes);
    delivery.edits.nodes.insert(delivery.edits.nodes.end(), edits.nodes.begin(), edits.nodes.end());
    for (const auto& [name, value] : edits.env) delivery.edits.env[name] = value;
    // An error here fails a pod for good, and the container has its nodes without CDI too.
    if (written_.contains(device.gpu.name()) && Exists(path_))
      delivery.cdi_ids.push_back(absl::StrCat(kDeviceKind, "=", DeviceName(device.gpu.name(), nodes)));
    addresses += address.ToString();
  }
  if (options_.by_path == ByPath::kAll) delivery.edits.mounts[kByPathInContainer] = options_.node_links;
  if (options_.by_path == ByPath::kSingle) {
    const std::string links = absl::StrCat(options_.links_folder, "/", absl::Hex(std::hash<std::string>()(addresses)));
    RETURN_IF_ERROR(WriteByPath(disk_, links, granted));
    delivery.edits.mounts[kByPathInContainer] = links;
  }
  return delivery;
}

}  // namespace intel_gpu::cdi
