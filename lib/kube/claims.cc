#include "lib/kube/claims.h"

namespace intel_gpu::kube {
namespace {

constexpr char kVfioClass[] = "gpu-vfio.intel.com";
constexpr size_t kMaxResults = 256;  // The API server allows 32.

std::string ClassOf(const Json& claim, const Grant& grant) {
  for (const Json& request : ListAt(claim, {"spec", "devices", "requests"})) {
    if (TextAt(request, {"name"}) == grant.request) return TextAt(request, {"exactly", "deviceClassName"});
    for (const Json& option : ListAt(request, {"firstAvailable"})) {
      if (TextAt(request, {"name"}) + "/" + TextAt(option, {"name"}) == grant.request) {
        return TextAt(option, {"deviceClassName"});
      }
    }
  }
  return "";
}

absl::StatusOr<Grant> ParseGrant(const Json& claim, const Json& result, const std::string& node_name) {
  const std::string device = TextAt(result, {"device"});
  const std::optional<GpuName> gpu = GpuName::Parse(device);
  if (!gpu) return Refused("this node has no device ", Quoted(device), ". Delete the pod so that it is scheduled anew");
  const std::string subject = "GPU " + gpu->address.ToString();
  if (const std::string pool = TextAt(result, {"pool"}); pool != node_name) {
    return absl::NotFoundError(absl::StrCat(subject, " was allocated from the pool ", Quoted(pool),
                                            ", but this node is ", node_name, ". Check NODE_NAME"));
  }
  Grant grant{.request = TextAt(result, {"request"}), .gpu = *gpu, .admin = TrueAt(result, {"adminAccess"})};
  if (!IsRequestName(grant.request)) return Invalid(subject, " has a malformed request name, ", Quoted(grant.request));
  if (ClassOf(claim, grant) == kVfioClass) {
    return Refused(subject, " cannot go to VFIO: this driver does not serve the class ", kVfioClass, ". Use the class ",
                   kDriverName);
  }
  return grant;
}

}  // namespace

absl::StatusOr<Claim> ParseClaim(const Json& json, const ClaimRef& ref, const std::string& node_name) {
  const std::string uid = TextAt(json, {"metadata", "uid"});
  if (uid.empty()) return absl::DataLossError("the API server's reply is malformed: it has no metadata.uid");
  if (uid != ref.uid.text()) {
    return absl::NotFoundError(absl::StrCat("it has the UID ", Quoted(uid), " now, not ", ref.uid.text(),
                                            ", so it was replaced. Delete the pod so that it is scheduled anew"));
  }
  const Json& allocation = At(json, {"status", "allocation"});
  if (allocation.is_null()) {
    return absl::NotFoundError("it has no allocation. Delete the pod so that it is scheduled anew");
  }
  const Json::array_t& results = ListAt(allocation, {"devices", "results"});
  if (results.empty() || results.size() > kMaxResults) {
    return absl::DataLossError(
        absl::StrCat("its allocation is malformed: it must have 1 to ", kMaxResults, " results"));
  }
  Claim claim{.ref = ref};
  for (const Json& result : results) {
    if (TextAt(result, {"driver"}) != kDriverName) continue;
    ASSIGN_OR_RETURN(Grant grant, ParseGrant(json, result, node_name));
    claim.grants.push_back(std::move(grant));
  }
  return claim;
}

absl::StatusOr<Claim> FetchClaim(Api& api, const ClaimRef& ref, const std::string& node_name, const Caller& caller) {
  const std::string path =
      absl::StrCat(kResourceApi, "/namespaces/", http::Escape(ref.ns), "/resourceclaims/", http::Escape(ref.name));
  ASSIGN_OR_RETURN(const Json json, api.GetPatiently(path, caller));
  return ParseClaim(json, ref, node_name);
}

}  // namespace intel_gpu::kube
