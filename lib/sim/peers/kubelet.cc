#include "lib/sim/peers/kubelet.h"

#include <algorithm>
#include <set>

#include "lib/base/files.h"
#include "lib/kubelet/unix_socket.h"
#include "lib/sim/peers/eventually.h"
#include "lib/sim/peers/rpc.h"
#include "proto/dra.grpc.pb.h"
#include "proto/health.grpc.pb.h"
#include "proto/registration.grpc.pb.h"

namespace intel_gpu::sim {
namespace {

namespace dra = k8s::io::kubelet::pkg::apis::dra::v1;
namespace health = grpc::health::v1;
using pluginregistration::Registration;

template <typename In, typename Out>
absl::StatusOr<Out> CallWithClaims(const std::string& endpoint,
                                   grpc::Status (dra::DRAPlugin::Stub::*method)(grpc::ClientContext*, const In&, Out*),
                                   const std::vector<ClaimId>& claims) {
  if (endpoint.empty()) return Refused("the driver is not registered");
  In request;
  std::set<std::string> asked;
  for (const ClaimId& id : claims) {
    dra::Claim& claim = *request.add_claims();
    claim.set_namespace_(id.ns);
    claim.set_name(id.name);
    claim.set_uid(id.uid);
    asked.insert(id.uid);
  }
  ASSIGN_OR_RETURN(Out response, Call("unix:" + endpoint, method, request));
  for (const auto& entry : response.claims()) {
    if (asked.erase(entry.first) == 0) return Invalid("the reply has a claim that was not asked for: ", entry.first);
  }
  if (!asked.empty()) return Invalid("the reply lacks the claim ", *asked.begin());
  return response;
}

bool Has(const std::vector<std::string>& list, const std::string& item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

absl::Status Validate(const PluginInfo& info) {
  if (info.type != "DRAPlugin") return Invalid("no handler for the plugin type ", Quoted(info.type));
  if (info.name.empty()) return Invalid("the plugin has no name");
  if (!Has(info.versions, "v1.DRAPlugin")) return Invalid("the plugin does not support v1.DRAPlugin");
  if (info.endpoint[0] != '/') return Invalid("the endpoint ", Quoted(info.endpoint), " is no absolute path");
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> Prepared::CdiIds(const std::string& request) const {
  std::vector<std::string> ids;
  for (const PreparedDevice& device : devices) {
    if (request.empty() || device.requests.empty() || Has(device.requests, request)) {
      ids.insert(ids.end(), device.cdi_ids.begin(), device.cdi_ids.end());
    }
  }
  return ids;
}

absl::StatusOr<PluginInfo> Kubelet::Register() {
  const std::string registry = root_ + "/plugins_registry";
  std::string socket;
  absl::StatusOr<pluginregistration::PluginInfo> reply = absl::NotFoundError("no socket has appeared");
  Eventually([&] {
    std::vector<std::string> names = ListDirectory(registry).value_or(std::vector<std::string>());
    {
      const std::scoped_lock lock(mutex_);
      for (const std::string& known : sockets_) {
        if (std::erase(names, known) > 0) names.push_back(known);
      }
    }
    for (const std::string& name : names) {
      if (name[0] == '.') continue;
      socket = absl::StrCat(registry, "/", name);
      reply = Call("unix:" + socket, &Registration::Stub::GetInfo, pluginregistration::InfoRequest());
      if (reply.ok()) break;
    }
    return reply.ok();
  });
  RETURN_IF_ERROR(Annotate(registry, reply.status()));

  PluginInfo info = {reply->type(), reply->name(), reply->endpoint().empty() ? socket : reply->endpoint(),
                     Copy(reply->supported_versions())};
  const absl::Status valid = Validate(info);
  pluginregistration::RegistrationStatus outcome;
  outcome.set_plugin_registered(valid.ok());
  outcome.set_error(std::string(valid.message()));
  RETURN_IF_ERROR(Call("unix:" + socket, &Registration::Stub::NotifyRegistrationStatus, outcome).status());
  RETURN_IF_ERROR(valid);
  const std::scoped_lock lock(mutex_);
  sockets_.push_back(BaseName(socket));
  endpoints_.push_back(info.endpoint);
  return info;
}

std::string Kubelet::Endpoint() const {
  const std::scoped_lock lock(mutex_);
  const auto newest = std::find_if(endpoints_.rbegin(), endpoints_.rend(), kubelet::IsListening);
  return newest != endpoints_.rend() ? *newest : endpoints_.empty() ? "" : endpoints_.back();
}

absl::StatusOr<std::map<std::string, Prepared>> Kubelet::Prepare(const std::vector<ClaimId>& claims) const {
  ASSIGN_OR_RETURN(const auto response,
                   CallWithClaims(Endpoint(), &dra::DRAPlugin::Stub::NodePrepareResources, claims));
  std::map<std::string, Prepared> answers;
  for (const auto& entry : response.claims()) {
    Prepared& prepared = answers[entry.first];
    prepared.error = entry.second.error();
    for (const dra::Device& device : entry.second.devices()) {
      prepared.devices.push_back(
          {Copy(device.request_names()), device.pool_name(), device.device_name(), Copy(device.cdi_device_ids())});
      if (device.has_share_id()) prepared.devices.back().share_id = device.share_id();
    }
  }
  return answers;
}

absl::StatusOr<std::map<std::string, std::string>> Kubelet::Unprepare(const std::vector<ClaimId>& claims) const {
  ASSIGN_OR_RETURN(const auto response,
                   CallWithClaims(Endpoint(), &dra::DRAPlugin::Stub::NodeUnprepareResources, claims));
  std::map<std::string, std::string> errors;
  for (const auto& entry : response.claims()) errors[entry.first] = entry.second.error();
  return errors;
}

absl::Status Probe(int port, const std::string& service) {
  health::HealthCheckRequest request;
  request.set_service(service);
  ASSIGN_OR_RETURN(const auto reply,
                   Call(absl::StrCat("ipv4:127.0.0.1:", port), &health::Health::Stub::Check, request));
  if (reply.status() == health::HealthCheckResponse::SERVING) return absl::OkStatus();
  return Refused(health::HealthCheckResponse::ServingStatus_Name(reply.status()));
}

}  // namespace intel_gpu::sim
