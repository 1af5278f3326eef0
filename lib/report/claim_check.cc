// The check claim: why one claim gets no GPU of this node, or cannot be prepared with the GPUs that it has got.

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "lib/kube/claims.h"
#include "lib/model/admit.h"
#include "lib/report/checks.h"
#include "lib/report/device_request.h"
#include "lib/report/selectors.h"

namespace intel_gpu::report {
namespace {

// Adds the selectors of a class that is not the chart's to the request. False if the class is for another driver.
absl::StatusOr<bool> ResolveClass(kube::Api& api, DeviceRequest& request) {
  ASSIGN_OR_RETURN(const Json json, api.Send("GET", absl::StrCat(kube::kResourceApi, "/deviceclasses/",
                                                                 http::Escape(request.device_class))));
  if (IsChartClass(request.device_class)) return true;
  const std::vector<std::string> selectors = ParseSelectors(At(json, {"spec"}));
  const auto names_us = [](const std::string& text) { return absl::StrContains(text, kDriverName); };
  std::ranges::copy_if(selectors, std::back_inserter(request.selectors), [](const std::string& text) {
    return text != absl::StrCat("device.driver == \"", kDriverName, "\"");
  });
  return selectors.empty() || std::ranges::any_of(selectors, names_us);
}

std::set<FieldName> FieldsOf(const DeviceRequest& request) {
  std::set<FieldName> fields;
  for (const std::string& selector : request.selectors) fields.merge(FieldsNamedIn(selector));
  return fields;
}

void CheckFieldsExist(const Devices& devices, const DeviceRequest& request, const Recorder& record) {
  for (const FieldName& field : FieldsOf(request)) {
    const auto has_it = [&](const auto& entry) { return ValueOf(SliceDeviceOf(entry.second), field).has_value(); };
    if (std::ranges::any_of(devices, has_it)) continue;
    record.Problem("request " + request.name,
                   absl::StrCat("its selector names the ", field.capacity ? "capacity " : "attribute ",
                                Quoted(field.name), ", which no GPU of this node has"),
                   "Correct the name. `kubectl get resourceslices --output yaml` shows those that there are");
  }
}

std::string DescribeFields(const Device& device, const DeviceRequest& request) {
  const SliceDevice published = SliceDeviceOf(device);
  std::vector<std::string> values;
  for (const FieldName& field : FieldsOf(request))
    values.push_back(absl::StrCat(field.name, " is ", ValueOf(published, field).value_or("missing")));
  return values.empty() ? "" : "; here " + absl::StrJoin(values, ", ");
}

// A request for all devices gets none if it cannot have one of them.
bool CheckAllDevices(const Snapshot& snapshot, const DeviceRequest& request, PublishOptions options,
                     const Recorder& record) {
  bool can_be_met = true;
  for (const auto& [address, device] : snapshot.devices) {
    can_be_met &= request.admin || FreeOf(snapshot, device) != Capacities{{"gpu", 0}};
    if (!HasUntoleratedTaint(device, request, options)) continue;
    can_be_met = false;
    record.Problem("request " + request.name,
                   absl::StrCat("it asks for all GPUs, and does not tolerate the taint of GPU ", address.ToString()),
                   absl::StrCat("Repair that GPU, or give the request a toleration for ", kUnhealthyTaint));
  }
  return can_be_met;
}

// True if nothing that can be seen from here keeps the request from its GPUs.
bool CheckRequest(const Snapshot& snapshot, const DeviceRequest& request, PublishOptions options,
                  const Recorder& record) {
  const std::string subject = "request " + request.name;
  if (snapshot.devices.empty()) {
    record.Problem(subject, "this node has no Intel GPU", "Run doctor without --claim for the reason");
    return false;
  }
  CheckFieldsExist(snapshot.devices, request, record);
  uint64_t free = 0;
  for (const auto& [address, device] : snapshot.devices) {
    const std::string gpu = absl::StrCat(subject, ", GPU ", address.ToString());
    const absl::StatusOr<uint64_t> count = CountFreeDevices(snapshot, device, request, options);
    free += count.value_or(0);
    if (!count.ok()) {
      record.AddText(Outcome::kProblem, gpu, std::string(count.status().message()));
    } else if (request.selectors.empty()) {
      record.Ok(gpu, "it is free for the claim");
    } else {
      record.Problem(gpu, "it is free, so only a selector can keep the claim from it" + DescribeFields(device, request),
                     "Compare that with " + absl::StrJoin(request.selectors, " and "));
    }
  }
  if (free > 0 && free < request.count.value_or(1)) {
    record.Problem(subject, absl::StrCat("it asks for ", *request.count, " devices, and this node has ", free, " free"),
                   "Ask for fewer, or free the others");
  }
  if (!request.count && !CheckAllDevices(snapshot, request, options, record)) return false;
  return request.selectors.empty() && free >= request.count.value_or(1);
}

void CheckPending(const config::Config& config, kube::Api& api, const Snapshot& snapshot, const Json& claim,
                  Findings& findings) {
  const PublishOptions options = PublishOptionsOf(config, snapshot);
  bool all_can_be_met = true;
  for (std::vector<DeviceRequest>& alternatives : ParseRequests(claim)) {
    Findings own;
    const Recorder record(own, Check::kClaim);
    bool can_be_met = false;
    for (DeviceRequest& request : alternatives) {
      const std::string subject = "request " + request.name;
      const absl::StatusOr<bool> ours = ResolveClass(api, request);
      if (absl::IsNotFound(ours.status())) {
        record.Problem(subject, "there is no DeviceClass " + Quoted(request.device_class),
                       "Correct the name, or turn the class on in the chart");
      } else if (!ours.ok()) {
        record.NotChecked(subject, ours.status().message(), "See the check rbac");
      } else if (!*ours) {
        record.NotChecked(subject, "its class is for another driver", "Ask that driver");
      } else {
        can_be_met |= CheckRequest(snapshot, request, options, record);
      }
    }
    // Where some GPU can serve the request, the others are no problem.
    for (Finding& finding : own) {
      if (can_be_met && finding.outcome == Outcome::kProblem) finding.outcome = Outcome::kWarning;
      findings.push_back(std::move(finding));
    }
    all_can_be_met &= can_be_met;
  }
  if (!all_can_be_met) return;
  Recorder(findings, Check::kClaim)
      .Warning("the claim", "it is not allocated, although each of its requests has a free GPU here",
               "See the pod's Events. The cause can be a constraint, another request that needs the same GPU, a claim "
               "whose pod has not started, or that no pod with it fits on this node");
}

absl::Status CheckCanBePrepared(const Snapshot& snapshot, const Claim& claim) {
  const Claim* known = FindActive(snapshot.claims, claim.ref.uid);
  if (known != nullptr && known->phase == Phase::kTerminating)
    return Refused("a container of its last pod is still running. This pod starts once that has ended");
  RETURN_IF_ERROR(Admit(snapshot, claim));
  // Only a prepare binds a GPU to vfio-pci.
  const bool awaits_rebind = known == nullptr && std::ranges::any_of(claim.allocation, &AllocatedDevice::vfio);
  return awaits_rebind ? absl::OkStatus() : CheckGpusUsable(snapshot.devices, claim);
}

void CheckAllocated(const config::Config& config, const Snapshot& snapshot, const Json& json, const Recorder& record) {
  for (const Json& result : ListAt(json, {"status", "allocation", "devices", "results"})) {
    if (const std::string pool = TextAt(result, {"pool"});
        TextAt(result, {"driver"}) == kDriverName && pool != config.node_name)
      return record.Ok("the claim", "it is allocated on the node " + pool);
  }
  const absl::StatusOr<Uid> uid = Uid::Parse(TextAt(json, {"metadata", "uid"}));
  const absl::StatusOr<Claim> claim =
      uid.ok() ? kube::ParseClaim(json, {*uid, config.claim->ns, config.claim->name}, config.node_name) : uid.status();
  if (const absl::Status status = claim.ok() ? CheckCanBePrepared(snapshot, *claim) : claim.status(); !status.ok())
    return record.AddText(Outcome::kProblem, "the claim", std::string(status.message()));
  if (claim->allocation.empty()) return record.Ok("the claim", "it has only devices of other drivers");
  for (const PciAddress& address : claim->addresses()) {
    if (!snapshot.devices.contains(address) || snapshot.devices.at(address).faults.empty()) continue;
    record.AddText(Outcome::kProblem, "GPU " + address.ToString(),
                   "it is unhealthy: " + snapshot.devices.at(address).faults.front().ToString());
  }
  if (!record.empty()) return;
  record.Ok("the claim", FindActive(snapshot.claims, *uid) != nullptr ? "it is prepared on this node"
                                                                      : "it is allocated here, and can be prepared");
}

}  // namespace

void CheckClaim(const config::Config& config, const std::string& version, const NodeView& view, Findings& findings) {
  const Recorder record(findings, Check::kClaim);
  const auto& [ns, name] = *config.claim;
  if (!config.policy.dra) {
    return record.Problem("this node", "DRA is off, so its GPUs are served only through the device plugin API",
                          "Ask for them under resources.limits, or set dra.enabled");
  }
  const absl::StatusOr<std::unique_ptr<kube::Api>> api = kube::Connect(config, version);
  const std::string path = absl::StrCat(kube::kResourceApi, "/namespaces/", ns, "/resourceclaims/", name);
  const absl::StatusOr<Json> claim = api.ok() ? (*api)->Send("GET", path) : api.status();
  if (api.ok() && absl::IsNotFound(claim.status())) {
    record.Problem(
        absl::StrCat(ns, "/", name), "there is no such ResourceClaim",
        "See `kubectl get resourceclaims`. One that is made from a template has its pod's name and a suffix");
  } else if (!claim.ok()) {
    record.Problem(absl::StrCat(ns, "/", name), absl::StrCat("it cannot be fetched: ", claim.status().message()),
                   "Run doctor without --claim, and see the check rbac");
  } else if (At(*claim, {"status", "allocation"}).is_null()) {
    CheckPending(config, **api, view.snapshot(), *claim, findings);
  } else {
    CheckAllocated(config, view.snapshot(), *claim, record);
  }
}

}  // namespace intel_gpu::report
