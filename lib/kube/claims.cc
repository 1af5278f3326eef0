#include "lib/kube/claims.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "lib/model/quantity.h"

namespace intel_gpu::kube {
namespace {

constexpr char kConfigKind[] = "GpuConfig";
constexpr const char* kParameters[] = {"vfio", "renderD128"};  // All are booleans.
constexpr size_t kMaxResults = 256;                            // The API server allows 32.
constexpr size_t kMaxPods = 256;                               // As many as the API server allows.
constexpr size_t kMaxNames = 8;

// The part of a request that names its class; null if the claim has no such request.
const Json& RequestOf(const Json& claim, const AllocatedDevice& allocated) {
  for (const Json& request : ListAt(claim, {"spec", "devices", "requests"})) {
    if (TextAt(request, {"name"}) == allocated.request) return At(request, {"exactly"});
    for (const Json& option : ListAt(request, {"firstAvailable"})) {
      if (TextAt(request, {"name"}) + "/" + TextAt(option, {"name"}) == allocated.request) return option;
    }
  }
  static const Json none;
  return none;
}

// The selector with which a monitoring pod takes each GPU once.
bool SelectsFirstReplica(const Json& selector) {
  const std::string text = absl::StrReplaceAll(TextAt(selector, {"cel", "expression"}),
                                               {{" ", ""}, {"\n", ""}, {"'", "\""}, {".?", "."}, {".orValue(0)", ""}});
  return text == absl::StrCat("device.attributes[\"", kDriverName, "\"].replica==0");
}

bool AsksForAllGpus(const Json& request) {
  return TextAt(request, {"allocationMode"}) == "All" && TextAt(request, {"deviceClassName"}) == kDriverName &&
         std::ranges::all_of(ListAt(request, {"selectors"}), SelectsFirstReplica) &&
         At(request, {"capacity", "requests"}).empty();
}

absl::StatusOr<Share> ParseShare(const Json& result) {
  Share share{TextAt(result, {"shareID"})};
  if (!Uid::Parse(share.id).ok()) return Invalid("its shareID is malformed");
  for (const auto& [name, amount] : kAmounts) {
    const Json& plain = At(result, {"consumedCapacity", name});
    const Json& value =
        plain.is_null() ? At(result, {"consumedCapacity", absl::StrCat(kDriverName, "/", name).c_str()}) : plain;
    if (value.is_null()) continue;
    const std::string text = value.is_string() ? TextAt(value, {}) : Dump(value);
    const std::optional<uint64_t> parsed = ParseQuantity(text);
    if (!parsed) return Invalid("its consumed ", name, " is ", Quoted(text), ", which is not a quantity");
    share.amounts.*amount = *parsed;
  }
  return share;
}

bool Applies(const Json& config, const AllocatedDevice& allocated) {
  const Json::array_t& requests = ListAt(config, {"requests"});
  return TextAt(config, {"opaque", "driver"}) == kDriverName &&
         (requests.empty() || std::ranges::any_of(requests, [&](const Json& request) {
            return request == allocated.request || request == allocated.MainRequest();
          }));
}

// Nothing checks these before the pod starts, and a setting that is silently ignored is worse than an error.
absl::Status CheckParameters(const Json& config) {
  const Json& parameters = At(config, {"opaque", "parameters"});
  std::vector<std::string> names;
  for (const auto& item : parameters.items()) {
    if (item.key() != "apiVersion" && item.key() != "kind" && std::ranges::count(kParameters, item.key()) == 0)
      names.push_back(Quoted(item.key()));
  }
  if (parameters.contains("kind") && parameters["kind"] != kConfigKind) {
    names.push_back("kind " + Quoted(TextAt(parameters, {"kind"})));
  }
  const char* source = TextAt(config, {"source"}) == "FromClass" ? "DeviceClass" : "claim";
  if (!names.empty()) {
    names.resize(std::min(names.size(), kMaxNames));
    return Invalid("unknown opaque parameters for ", kDriverName, ": ", absl::StrJoin(names, ", "),
                   ". Remove them from the ", source);
  }
  for (const char* name : kParameters) {
    if (parameters.contains(name) && !parameters[name].is_boolean())
      return Invalid("the opaque parameter ", name, " of the ", source, " must be true or false, without quotes");
  }
  return absl::OkStatus();
}

// The class's parameters come first in an allocation, so a claim can decline VFIO.
absl::Status ReadParameters(const Json& claim, AllocatedDevice& allocated) {
  std::optional<bool> asked;
  bool by_claim = false;
  for (const Json& config : ListAt(claim, {"status", "allocation", "devices", "config"})) {
    if (!Applies(config, allocated)) continue;
    RETURN_IF_ERROR(CheckParameters(config));
    if (const Json& alias = At(config, {"opaque", "parameters", "renderD128"}); alias.is_boolean())
      allocated.render_d128 = alias.get<bool>();
    const Json& vfio = At(config, {"opaque", "parameters", "vfio"});
    if (vfio.is_boolean()) asked = vfio.get<bool>();
    by_claim |= vfio == true && TextAt(config, {"source"}) != "FromClass";
  }
  const bool by_name = TextAt(RequestOf(claim, allocated), {"deviceClassName"}) == kVfioClass;
  if (by_name && asked == false) {
    return Invalid("the opaque parameter vfio is false, but the class is ", kVfioClass, ". Use the class ",
                   kDriverName);
  }
  allocated.vfio = asked.value_or(by_name) && !allocated.admin;
  allocated.vfio_by_claim = by_claim && allocated.vfio;
  return absl::OkStatus();
}

absl::StatusOr<AllocatedDevice> ParseResult(const Json& claim, const Json& result, const std::string& node_name) {
  const std::string device = TextAt(result, {"device"});
  const std::optional<SliceDeviceName> name = SliceDeviceName::Parse(device);
  if (!name) return Refused("this node has no device ", Quoted(device), ". Delete the pod so that it is rescheduled");
  const std::string subject = "GPU " + name->gpu.address.ToString();
  if (const std::string pool = TextAt(result, {"pool"}); pool != node_name) {
    return absl::NotFoundError(absl::StrCat(subject, " was allocated from the pool ", Quoted(pool),
                                            ", but this node is ", node_name, ". Check NODE_NAME"));
  }
  AllocatedDevice allocated{.request = TextAt(result, {"request"}),
                            .gpu = name->gpu,
                            .admin = TrueAt(result, {"adminAccess"}),
                            .replica = name->replica};
  if (!IsRequestName(allocated.request))
    return Invalid(subject, " has a malformed request name, ", Quoted(allocated.request));
  RETURN_IF_ERROR(Annotate(subject, ReadParameters(claim, allocated)));
  allocated.all = allocated.admin && AsksForAllGpus(RequestOf(claim, allocated));
  if (allocated.replica) {
    if (!allocated.admin) allocated.share = kShareOfReplica;
  } else if (!At(result, {"shareID"}).is_null()) {
    ASSIGN_OR_RETURN(allocated.share, Annotate(subject, ParseShare(result)));
  }
  return allocated;
}

}  // namespace

absl::StatusOr<Claim> ParseClaim(const Json& json, const ClaimRef& ref, const std::string& node_name) {
  const std::string uid = TextAt(json, {"metadata", "uid"});
  if (uid.empty()) return absl::DataLossError("the API server's reply is malformed: it has no metadata.uid");
  if (uid != ref.uid.text()) {
    return absl::NotFoundError(absl::StrCat("it has the UID ", Quoted(uid), " now, not ", ref.uid.text(),
                                            ", so it was replaced. Delete the pod so that it is rescheduled"));
  }
  const Json& allocation = At(json, {"status", "allocation"});
  if (allocation.is_null()) {
    return absl::NotFoundError("it has no allocation. Delete the pod so that it is rescheduled");
  }
  const Json::array_t& results = ListAt(allocation, {"devices", "results"});
  if (results.empty() || results.size() > kMaxResults) {
    return absl::DataLossError(
        absl::StrCat("its allocation is malformed: it must have 1 to ", kMaxResults, " results"));
  }
  Claim claim{.ref = ref};
  claim.pod_claim_name = NonEmpty(TextAt(json, {"metadata", "annotations", "resource.kubernetes.io/pod-claim-name"}));
  // Anyone who may create a claim can write it, and it becomes part of a path.
  if (claim.pod_claim_name && !IsDnsLabel(*claim.pod_claim_name)) {
    return Invalid("its annotation resource.kubernetes.io/pod-claim-name is malformed: ",
                   Quoted(*claim.pod_claim_name));
  }
  claim.owned_by_pod = std::ranges::any_of(ListAt(json, {"metadata", "ownerReferences"}),
                                           [](const Json& owner) { return TextAt(owner, {"kind"}) == "Pod"; });
  for (const Json& consumer : ListAt(json, {"status", "reservedFor"})) {
    const std::optional<PodRef> pod = PodRef::Parse(TextAt(consumer, {"name"}), TextAt(consumer, {"uid"}));
    if (pod && TextAt(consumer, {"resource"}) == "pods" && claim.pods.size() < kMaxPods) claim.pods.insert(*pod);
  }
  for (const Json& result : results) {
    if (TextAt(result, {"driver"}) != kDriverName) continue;
    ASSIGN_OR_RETURN(AllocatedDevice allocated, ParseResult(json, result, node_name));
    claim.allocation.push_back(std::move(allocated));
  }
  return claim;
}

absl::StatusOr<Claim> FetchClaim(Api& api, const ClaimRef& ref, const std::string& node_name,
                                 const CallContext& caller) {
  const std::string path =
      absl::StrCat(kResourceApi, "/namespaces/", http::Escape(ref.ns), "/resourceclaims/", http::Escape(*ref.name));
  const absl::StatusOr<Json> json = api.GetWithRetry(path, caller);
  if (json.ok()) return ParseClaim(*json, ref, node_name);
  const bool doubtful = absl::IsNotFound(json.status()) && !IsAbout(json.status(), *ref.name);
  return doubtful ? Refused(json.status().message()) : json.status();
}

}  // namespace intel_gpu::kube
