#include "lib/control/client.h"

#include "absl/strings/strip.h"
#include "lib/kubelet/rpc.h"
#include "proto/control.grpc.pb.h"

namespace intel_gpu::control {
namespace {

using Stub = pb::Control::Stub;

absl::Status Ask(const std::string& socket, decltype(&Stub::Reset) method, const PciAddress& address,
                 Duration timeout) {
  pb::GpuRequest request;
  request.set_pci_address(address.ToString());
  const absl::Status status = kubelet::Call(socket, method, request, timeout).status();
  // The plugin's own answer is about the GPU, and not about the socket.
  if (absl::IsFailedPrecondition(status)) return Refused(absl::StripPrefix(status.message(), socket + ": "));
  return Annotate("the plugin does not answer", status);
}

PodUses Decode(const pb::PodUses& message) {
  PodUses uses;
  for (const pb::PodUse& use : message.uses()) {
    uses.insert({use.pod_namespace(), use.pod(), use.container(), NonEmpty(use.resource()), NonEmpty(use.claim()),
                 use.device()});
  }
  return uses;
}

}  // namespace

absl::StatusOr<PluginStatus> GetStatus(const std::string& socket) {
  constexpr Duration kTimeout = 5s;  // The plugin may wait for the kubelet for four of these seconds.
  ASSIGN_OR_RETURN(const pb::StatusResponse response, kubelet::Call(socket, &Stub::GetStatus, pb::Empty(), kTimeout));
  PluginStatus status{response.registered(), response.cdi_ignored()};
  for (const pb::Fault& fault : response.faults()) {
    const std::optional<GpuName> gpu = GpuName::Parse(fault.device());
    if (!gpu || fault.kind() > static_cast<uint32_t>(Fault::Kind::kLast))
      return Invalid(socket, ": the plugin is of another release than this command");
    status.faults.emplace(*gpu, Fault{static_cast<Fault::Kind>(fault.kind()), fault.detail(), fault.inherited()});
  }
  for (const pb::Recovery& recovery : response.recoveries()) {
    if (const std::optional<GpuName> gpu = GpuName::Parse(recovery.device()))
      status.recoveries[*gpu] = recovery.waits_for();
  }
  if (response.has_pod_uses()) status.pod_uses = Decode(response.pod_uses());
  return status;
}

absl::StatusOr<PluginMetrics> GetMetrics(const std::string& socket) {
  ASSIGN_OR_RETURN(const pb::MetricsResponse response,
                   Annotate("the plugin does not answer", kubelet::Call(socket, &Stub::GetMetrics, pb::Empty(), 30s)));
  PluginMetrics metrics{.engines = response.engines(), .pod_usage = response.pod_usage()};
  for (const pb::Sample& sample : response.samples()) {
    metrics.samples.push_back({sample.name(), {}, sample.value()});
    for (const pb::Label& label : sample.labels()) metrics.samples.back().labels[label.name()] = label.value();
  }
  return metrics;
}

absl::Status SetCordoned(const std::string& socket, const PciAddress& address, bool cordoned) {
  return Ask(socket, cordoned ? &Stub::Cordon : &Stub::Uncordon, address, 30s);
}

absl::Status Reset(const std::string& socket, const PciAddress& address) {
  return Ask(socket, &Stub::Reset, address, 5min);
}

absl::StatusOr<Yielded> Yield(const std::string& socket, bool restore_limits, Duration timeout) {
  pb::YieldRequest request;
  request.set_restore_limits(restore_limits);
  ASSIGN_OR_RETURN(const pb::YieldResponse response,
                   kubelet::Call(socket, &pb::Handover::Stub::Yield, request, timeout));
  return Yielded{response.has_pod_uses() ? std::optional(Decode(response.pod_uses())) : std::nullopt};
}

absl::StatusOr<kubelet::Endpoints> GetEndpoints(const std::string& socket) {
  ASSIGN_OR_RETURN(const pb::Endpoints response,
                   kubelet::Call(socket, &pb::Handover::Stub::GetEndpoints, pb::Empty(), 1s));
  kubelet::Endpoints endpoints{.dra = response.dra(), .complete = response.complete()};
  for (const pb::ResourceEndpoint& entry : response.resources()) endpoints.resources[entry.resource()] = entry.socket();
  return endpoints;
}

}  // namespace intel_gpu::control
