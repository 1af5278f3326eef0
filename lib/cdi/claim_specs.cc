#include "lib/cdi/claim_specs.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/cdi/by_path.h"
#include "lib/cdi/edits.h"
#include "lib/cdi/metadata.h"
#include "lib/cdi/names.h"

namespace intel_gpu::cdi {
namespace {

// With the UID in it, a name can never match what a runtime has cached for an earlier claim.
std::string DeviceName(const Claim& claim, const Grant& grant) {
  return absl::StrCat(claim.ref.uid.text(), "_", grant.MainRequest(), "_", grant.gpu.ToString());
}

}  // namespace

std::vector<PreparedGrant> NamesOf(const Claim& claim) {
  std::vector<PreparedGrant> prepared;
  for (const Grant& grant : claim.grants) {
    const std::vector<std::string> ids = {absl::StrCat(kClaimKind, "=", DeviceName(claim, grant))};
    prepared.push_back({grant, claim.adopted ? grant.intel_ids : ids});
  }
  return prepared;
}

std::string ClaimSpecs::PathOf(const Uid& uid) const {
  return absl::StrCat(options_.folder, "/", kClaimFilePrefix, uid.text(), ".json");
}

absl::Status ClaimSpecs::CheckWritable() const {
  const std::string path = absl::StrCat(options_.folder, "/", kClaimFilePrefix, "check", Disk::kUnfinished);
  RETURN_IF_ERROR(disk_.MakeFolders(options_.folder));
  RETURN_IF_ERROR(disk_.Write(path, "", Durability::kProcessCrash));
  return disk_.Remove(path);
}

absl::Status ClaimSpecs::Write(const Claim& claim, const Devices& devices) const {
  const std::string mounts = MountsOf(claim.ref.uid);
  const std::string links = has_node_links() ? NodeLinks() : mounts + "/by-path";
  if (options_.by_path == ByPath::kSingle) RETURN_IF_ERROR(WriteByPath(disk_, links, devices));
  if (has_node_links()) RETURN_IF_ERROR(disk_.MakeFolders(links));

  Spec spec{.kind = kClaimKind};
  std::set<std::string> requests;
  for (const Grant& grant : claim.grants) {
    const std::string request = grant.MainRequest();
    const std::string metadata = MetadataOf(claim, grant);
    if (requests.insert(request).second)
      RETURN_IF_ERROR(WriteMetadata(disk_, metadata, claim, request, devices, options_.pool));
    Edits edits = EditsOf(grant.gpu, devices,
                          grant.vfio    ? Nodes::kVfio
                          : grant.admin ? Nodes::kDrmAndMei
                                        : Nodes::kDrm);
    edits.mounts[MetadataPathInContainer(claim, request)] = metadata;
    if (options_.by_path != ByPath::kNone && !grant.vfio) edits.mounts[kByPathInContainer] = links;
    spec.devices[DeviceName(claim, grant)] = std::move(edits);
  }
  for (const Grant& grant : claim.former)
    spec.devices[DeviceName(claim, grant)].env[absl::StrCat(kVariablePrefix, "REALLOCATED")] = "1";
  return disk_.Ensure(PathOf(claim.ref.uid), Render(spec));
}

std::vector<std::string> ClaimSpecs::MountedFiles(const Claim& claim) const {
  std::vector<std::string> files;
  files.reserve(claim.grants.size());
  for (const Grant& grant : claim.grants) files.push_back(MetadataOf(claim, grant));
  return files;
}

absl::Status ClaimSpecs::WriteNodeLinks(const Devices& devices) const {
  return WriteByPath(disk_, NodeLinks(), devices);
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
  absl::Status status = disk_.RemoveIf(options_.folder, [&](absl::string_view name) {
    if (absl::EndsWith(name, Disk::kUnfinished))
      return absl::StartsWith(name, kDriverName) || absl::StartsWith(name, "intel.com-gpu");
    return absl::ConsumePrefix(&name, kClaimFilePrefix) && absl::ConsumeSuffix(&name, ".json") && orphaned(name);
  });
  status.Update(disk_.RemoveIf(options_.plugin_folder + "/mounts", orphaned));
  return status;
}

}  // namespace intel_gpu::cdi
