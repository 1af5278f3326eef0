#include "lib/sim/peers/objects.h"

#include <algorithm>

#include "absl/strings/str_split.h"
#include "absl/time/clock.h"

namespace intel_gpu::sim {
namespace {

// The entry of `list` with this name, added if there is none.
Json& Named(Json& list, const std::string& name) {
  const auto found = std::find_if(list.begin(), list.end(), [&](const Json& one) { return one.at("name") == name; });
  return found != list.end() ? *found : list.emplace_back(Json{{"name", name}});
}

void AddRequest(Json& requests, const Result& result) {
  const std::pair<std::string, std::string> names = absl::StrSplit(result.request, '/');
  Json& request = Named(requests, names.first);
  Json& wanted = names.second.empty() ? request["exactly"] : Named(request["firstAvailable"], names.second);
  wanted["deviceClassName"] = result.device_class;
  wanted["allocationMode"] = "ExactCount";
  wanted["count"] = wanted.value("count", 0) + 1;
  if (result.admin) wanted["adminAccess"] = true;
}

}  // namespace

Json AllocatedClaim(const std::string& ns, const std::string& name, const std::string& uid,
                    const std::vector<Result>& results) {
  Json claim = {{"apiVersion", "resource.k8s.io/v1"}, {"kind", "ResourceClaim"}};
  claim["metadata"] = {{"namespace", ns}, {"name", name}, {"uid", uid}, {"resourceVersion", "1"}};
  claim["status"]["reservedFor"].push_back({{"resource", "pods"}, {"name", name}, {"uid", "pod-" + uid}});
  Json& requests = claim["spec"]["devices"]["requests"] = Json::array();
  Json& allocated = claim["status"]["allocation"]["devices"]["results"] = Json::array();
  for (const Result& result : results) {
    AddRequest(requests, result);
    allocated.push_back(
        {{"request", result.request}, {"driver", result.driver}, {"pool", result.pool}, {"device", result.device}});
    if (result.admin) allocated.back()["adminAccess"] = true;
    if (!result.share_id.empty()) allocated.back()["shareID"] = result.share_id;
    if (!result.consumed.empty()) allocated.back()["consumedCapacity"] = result.consumed;
  }
  return claim;
}

Json StatusObject(int code, const std::string& reason, const std::string& message) {
  return {{"apiVersion", "v1"}, {"kind", "Status"}, {"status", "Failure"},
          {"code", code},       {"reason", reason}, {"message", message}};
}

Reply JsonReply(int code, const Json& body) { return {.status = code, .body = Dump(body) + "\n"}; }

Reply StatusReply(int code, const std::string& reason, const std::string& message) {
  return JsonReply(code, StatusObject(code, reason, message));
}

Reply InvalidReply(const std::vector<Cause>& causes) {
  std::string message = "the object is invalid";
  Json listed;
  for (const Cause& cause : causes) {
    absl::StrAppend(&message, ": ", cause.field, ": ", cause.message);
    listed.push_back({{"reason", "FieldValueInvalid"}, {"field", cause.field}, {"message", cause.message}});
  }
  Json status = StatusObject(422, "Invalid", message);
  status["details"]["causes"] = listed;
  return JsonReply(422, status);
}

std::string Timestamp() { return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone()); }

}  // namespace intel_gpu::sim
