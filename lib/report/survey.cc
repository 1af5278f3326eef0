#include "lib/report/survey.h"

#include "lib/kernel/pci.h"
#include "lib/kubelet/grpc_server.h"
#include "lib/kubelet/inquiry.h"
#include "lib/kubelet/pod_watch.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu::report {

absl::StatusOr<Survey*> Survey::Take(const config::Config& config, node::Node::Parts parts) {
  ASSIGN_OR_RETURN(const std::vector<PciAddress> addresses, kernel::ListPci(parts.kernel));
  // Whether a claim is stale is for the running plugin to find out.
  parts.fetch = [](const ClaimRef&, const Caller&) -> absl::StatusOr<Claim> { return Refused("a survey has no API"); };
  parts.dry = true;
  kubelet::SetUpGrpc();

  auto* const survey = new Survey(std::move(parts));
  node::Node& node = survey->node_;
  survey->records_ = node.Start(kubelet::PodWatch(node, config.pod_resources_socket()).AskFirst());
  // A user who may not read the records can still see the GPUs.
  if (!survey->records_.ok()) node.LookAt({addresses.begin(), addresses.end()}, kNever).IgnoreError();
  if (kubelet::IsListening(config.dra_socket())) {
    if (auto health = kubelet::AskHealth(config.dra_socket()); health.ok()) survey->reported_ = *std::move(health);
  }
  return survey;
}

Snapshot Survey::snapshot() const {
  return node_.state().Read([](const Snapshot& snapshot) { return snapshot; });
}

std::string Survey::ReportedFault(const Device& device) const {
  const auto reported = reported_.find(device.gpu.name().ToString());
  return device.faults.empty() && reported != reported_.end() ? reported->second : "";
}

}  // namespace intel_gpu::report
