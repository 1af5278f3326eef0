#include "lib/cdi/claim_specs.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/cdi/by_path.h"
#include "lib/cdi/edits.h"
#include "lib/cdi/metadata.h"
#include "lib/cdi/names.h"
#include "lib/dmem/hook.h"
#include "lib/model/containers.h"

namespace intel_gpu::cdi {
namespace {

// With the UID in it, a name can never match what a runtime has cached for an earlier claim.
std::string CdiName(const Claim& claim, const AllocatedDevice& allocated) {
  return absl::StrCat(claim.ref.uid.text(), "_", allocated.MainRequest(), "_", allocated.gpu.ToString());
}

}  // namespace

std::vector<PreparedDevice> NamesOf(const Claim& claim) {
  std::vector<PreparedDevice> prepared;
  for (const AllocatedDevice& allocated : claim.allocation) {
    const std::vector<std::string> ids = {absl::StrCat(kClaimKind, "=", CdiName(claim, allocated))};
    prepared.push_back({allocated, claim.adopted ? allocated.intel_ids : ids});
  }
  return prepared;
}

std::string ClaimSpecs::PathOf(const Uid& uid) const {
  return absl::StrCat(options_.directory, "/", kClaimFilePrefix, uid.text(), ".json");
}

bool ClaimSpecs::WantsRenderD128(const Claim& claim) const {
  return std::ranges::any_of(claim.allocation, [&](const AllocatedDevice& allocated) {
    return allocated.render_d128.value_or(options_.render_d128);
  });
}

absl::Status ClaimSpecs::CheckWritable() const {
  const std::string path = absl::StrCat(options_.directory, "/", kClaimFilePrefix, "check", Disk::kUnfinished);
  RETURN_IF_ERROR(disk_.MakeDirectories(options_.directory));
  RETURN_IF_ERROR(disk_.Write(path, "", Durability::kProcessCrash));
  return disk_.Remove(path);
}

Edits ClaimSpecs::EditsOfDevice(const Claim& claim, const AllocatedDevice& allocated, const Inputs& inputs) const {
  if (!allocated.admin) {
    const auto file = inputs.device_number_files.find(allocated.gpu);
    return RequiredEditsOf(allocated.gpu, inputs.devices, allocated.vfio ? Nodes::kVfio : Nodes::kDrm, options_.host,
                           file == inputs.device_number_files.end() ? std::nullopt : std::optional(file->second));
  }
  Edits edits = EditsOf(allocated.gpu, inputs.devices, Nodes::kDrmAndMei);
  for (const auto& [address, device] : inputs.devices) {
    if (!allocated.all || claim.IsAllocated(address)) continue;
    Edits further = EditsOf(device.gpu.name(), inputs.devices, Nodes::kDrmAndMei);
    edits.nodes.insert(edits.nodes.end(), further.nodes.begin(), further.nodes.end());
    edits.env.merge(further.env);
  }
  return edits;
}

void ClaimSpecs::AddBookedMemory(const Claim& claim, const AllocatedDevice& allocated, const Devices& devices,
                                 Edits& edits) const {
  const std::string name = CdiName(claim, allocated);
  uint64_t bytes = 0;
  // A request can have several shares of one GPU.
  for (const AllocatedDevice& each : claim.allocation) {
    if (each.gpu == allocated.gpu && each.MainRequest() == allocated.MainRequest())
      bytes += BookedMemory(devices, each);
  }
  if (bytes == 0) return;
  SetMemoryVariable(allocated.gpu.address, bytes, edits);
  if (!allocated.share || !Find(devices, allocated.gpu)->memory_enforced) return;
  edits.create_runtime = {dmem::HookPath(options_.plugin_directory),
                          dmem::HookArguments({name, allocated.gpu.address.ToString(), bytes})};
}

std::string ClaimSpecs::LinksOf(const Claim& claim, const AllocatedDevice& allocated) const {
  if (has_node_links()) return NodeLinks();
  const std::optional<std::string> container = ContainerOfRequest(claim, allocated);
  return absl::StrCat(MountsOf(claim.ref.uid), "/by-path", container ? "." + *container : "");
}

absl::Status ClaimSpecs::WriteLinks(const Claim& claim, const Inputs& inputs) const {
  if (options_.by_path == ByPath::kNone) return absl::OkStatus();
  if (has_node_links()) return disk_.MakeDirectories(NodeLinks());
  std::map<std::string, Devices> directories;
  for (const AllocatedDevice& allocated : claim.allocation) {
    Devices& linked = directories[LinksOf(claim, allocated)];
    for (const auto& entry : inputs.devices) {
      if (entry.first == allocated.gpu.address || allocated.all) linked.insert(entry);
    }
  }
  for (auto& [directory, linked] : directories) {
    if (options_.by_path == ByPath::kContainer) linked.insert(inputs.used_with.begin(), inputs.used_with.end());
    RETURN_IF_ERROR(WriteByPath(disk_, directory, linked));
  }
  return absl::OkStatus();
}

absl::Status ClaimSpecs::Write(const Claim& claim, const Inputs& inputs) const {
  const std::string mounts = MountsOf(claim.ref.uid);
  const std::string marker = MarkerOf(claim.ref.uid);
  RETURN_IF_ERROR(disk_.MakeDirectories(mounts));
  if (!Exists(marker)) RETURN_IF_ERROR(disk_.Link(".", marker));
  RETURN_IF_ERROR(WriteLinks(claim, inputs));

  std::set<PciAddress> gpus = claim.addresses();
  for (const Devices* devices : {&inputs.devices, &inputs.used_with}) {
    for (const auto& [address, device] : *devices) gpus.insert(address);
  }
  const bool may_alias = inputs.may_alias && gpus.size() == 1;

  Spec spec{.kind = kClaimKind};
  std::set<std::string> requests;
  for (const AllocatedDevice& allocated : claim.allocation) {
    const std::string request = allocated.MainRequest();
    const std::string metadata = MetadataOf(claim, allocated);
    if (requests.insert(request).second)
      RETURN_IF_ERROR(WriteMetadata(disk_, metadata, claim, request, inputs.devices, options_.pool));
    Edits edits = EditsOfDevice(claim, allocated, inputs);
    AddBookedMemory(claim, allocated, inputs.devices, edits);
    if (may_alias && allocated.render_d128.value_or(options_.render_d128)) AddRenderD128(edits);
    edits.mounts[MetadataPathInContainer(claim, request)] = absl::StrCat(marker, "/", BaseName(metadata));
    if (options_.by_path != ByPath::kNone && !allocated.vfio)
      edits.mounts[kByPathInContainer] = LinksOf(claim, allocated);
    spec.devices[CdiName(claim, allocated)] = std::move(edits);
  }
  LabelForContainers(disk_, options_.host, mounts);
  for (const AllocatedDevice& allocated : claim.previous_allocation)
    spec.devices[CdiName(claim, allocated)].env[absl::StrCat(kVariablePrefix, "REALLOCATED")] = "1";
  return disk_.Ensure(PathOf(claim.ref.uid), Render(spec));
}

// The link is the better evidence, since other programs than the runtime can read the spec.
std::optional<std::chrono::nanoseconds> ClaimSpecs::NotAppliedSince(const Uid& uid) const {
  const std::optional<FileTimes> marker = TimesOf(MarkerOf(uid));
  if (!marker || marker->accessed) return std::nullopt;
  if (RecordsAccessTimes(options_.plugin_directory)) return marker->modified;
  const std::optional<FileTimes> spec = TimesOf(PathOf(uid));
  if (!spec || spec->accessed || !RecordsAccessTimes(options_.directory)) return std::nullopt;
  return marker->modified;
}

std::vector<std::string> ClaimSpecs::MountedFiles(const Claim& claim) const {
  std::vector<std::string> files;
  files.reserve(claim.allocation.size());
  for (const AllocatedDevice& allocated : claim.allocation) files.push_back(MetadataOf(claim, allocated));
  return files;
}

absl::Status ClaimSpecs::WriteNodeLinks(const Devices& devices) const {
  RETURN_IF_ERROR(WriteByPath(disk_, NodeLinks(), devices));
  LabelForContainers(disk_, options_.host, NodeLinks());
  return absl::OkStatus();
}

absl::Status ClaimSpecs::Remove(const Uid& uid) const {
  RETURN_IF_ERROR(disk_.Remove(PathOf(uid)));
  return disk_.Remove(MountsOf(uid));
}

absl::Status ClaimSpecs::Sweep(const std::function<bool(const Uid&)>& known) const {
  const auto orphaned = [&](absl::string_view name) {
    const absl::StatusOr<Uid> uid = Uid::Parse(name);
    return uid.ok() && !known(*uid);
  };
  absl::Status status = disk_.RemoveIf(options_.directory, [&](absl::string_view name) {
    if (absl::EndsWith(name, Disk::kUnfinished))
      return absl::StartsWith(name, kDriverName) || absl::StartsWith(name, "intel.com-gpu");
    return absl::ConsumePrefix(&name, kClaimFilePrefix) && absl::ConsumeSuffix(&name, ".json") && orphaned(name);
  });
  status.Update(disk_.RemoveIf(options_.plugin_directory + "/mounts", orphaned));
  return status;
}

}  // namespace intel_gpu::cdi
