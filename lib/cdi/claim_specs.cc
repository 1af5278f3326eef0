#include "lib/cdi/claim_specs.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/cdi/edits.h"

namespace intel_gpu::cdi {
namespace {

constexpr char kKind[] = "gpu.intel.com/claim";
constexpr char kFilePrefix[] = "gpu.intel.com-claim_";

// With the UID in it, a name can never match what a runtime has cached for an earlier claim.
std::string DeviceName(const Claim& claim, const Grant& grant) {
  return absl::StrCat(claim.ref.uid.text(), "_", grant.MainRequest(), "_", grant.gpu.ToString());
}

}  // namespace

std::vector<PreparedGrant> NamesOf(const Claim& claim) {
  std::vector<PreparedGrant> prepared;
  for (const Grant& grant : claim.grants) {
    const std::vector<std::string> ids = {absl::StrCat(kKind, "=", DeviceName(claim, grant))};
    prepared.push_back({grant, claim.adopted ? grant.intel_ids : ids});
  }
  return prepared;
}

std::string ClaimSpecs::PathOf(const Uid& uid) const {
  return absl::StrCat(folder_, "/", kFilePrefix, uid.text(), ".json");
}

absl::Status ClaimSpecs::CheckWritable() const {
  const std::string path = absl::StrCat(folder_, "/", kFilePrefix, "check", Disk::kUnfinished);
  RETURN_IF_ERROR(disk_.MakeFolders(folder_));
  RETURN_IF_ERROR(disk_.Write(path, "", Durability::kProcessCrash));
  return disk_.Remove(path);
}

absl::Status ClaimSpecs::Write(const Claim& claim, const Devices& devices) const {
  Spec spec{.kind = kKind};
  for (const Grant& grant : claim.grants) {
    spec.devices[DeviceName(claim, grant)] = EditsOf(grant.gpu, devices, grant.admin ? Nodes::kDrmAndMei : Nodes::kDrm);
  }
  return disk_.Replace(PathOf(claim.ref.uid), Render(spec));
}

absl::Status ClaimSpecs::Remove(const Uid& uid) const { return disk_.Remove(PathOf(uid)); }

absl::Status ClaimSpecs::Sweep(const std::function<bool(const Uid&)>& known) const {
  return disk_.RemoveIf(folder_, [&](absl::string_view name) {
    if (!absl::ConsumePrefix(&name, kFilePrefix)) return false;
    if (!absl::ConsumeSuffix(&name, ".json")) return absl::EndsWith(name, Disk::kUnfinished);
    const absl::StatusOr<Uid> uid = Uid::Parse(name);
    return uid.ok() && !known(*uid);
  });
}

}  // namespace intel_gpu::cdi
