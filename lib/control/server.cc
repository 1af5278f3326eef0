#include "lib/control/server.h"

#include "lib/config/setters.h"
#include "lib/kubelet/rpc.h"
#include "proto/control.grpc.pb.h"

namespace intel_gpu::control {
namespace {

void Encode(const PodUses& uses, pb::PodUses& message) {
  for (const PodUse& use : uses) {
    pb::PodUse& entry = *message.add_uses();
    entry.set_pod_namespace(use.ns);
    entry.set_pod(use.pod);
    entry.set_container(use.container);
    entry.set_resource(use.resource.value_or(""));
    entry.set_claim(use.claim.value_or(""));
    entry.set_device(use.device);
  }
}

grpc::Status Handle(const pb::GpuRequest& request, const std::function<absl::Status(const PciAddress&)>& handler) {
  const std::optional<PciAddress> address = PciAddress::Parse(request.pci_address());
  const absl::Status status = address ? handler(*address) : Invalid("the PCI address is malformed");
  return status.ok() ? grpc::Status::OK : grpc::Status(grpc::FAILED_PRECONDITION, ValidUtf8(status.message()));
}

class Service : public pb::Control::Service {
 public:
  explicit Service(Server::Handlers handlers) : handlers_(std::move(handlers)) {}

  grpc::Status GetStatus(grpc::ServerContext*, const pb::Empty*, pb::StatusResponse* response) override {
    const PluginStatus status = handlers_.status();
    response->set_registered(status.registered);
    response->set_cdi_ignored(status.cdi_ignored);
    for (const auto& [gpu, fault] : status.faults) {
      pb::Fault& entry = *response->add_faults();
      entry.set_device(gpu.ToString());
      entry.set_kind(static_cast<uint32_t>(fault.kind));
      entry.set_detail(ValidUtf8(fault.detail));
      entry.set_inherited(fault.inherited);
    }
    for (const auto& [gpu, waits_for] : status.recoveries) {
      pb::Recovery& entry = *response->add_recoveries();
      entry.set_device(gpu.ToString());
      entry.set_waits_for(ValidUtf8(waits_for));
    }
    if (status.pod_uses) Encode(*status.pod_uses, *response->mutable_pod_uses());
    return grpc::Status::OK;
  }

  grpc::Status GetMetrics(grpc::ServerContext*, const pb::Empty*, pb::MetricsResponse* response) override {
    const PluginMetrics metrics = handlers_.metrics();
    response->set_engines(metrics.engines);
    response->set_pod_usage(metrics.pod_usage);
    for (const metrics::Sample& sample : metrics.samples) {
      pb::Sample& entry = *response->add_samples();
      entry.set_name(sample.name);
      entry.set_value(sample.value);
      for (const auto& [name, value] : sample.labels) {
        pb::Label& label = *entry.add_labels();
        label.set_name(name);
        label.set_value(ValidUtf8(value));
      }
    }
    return grpc::Status::OK;
  }

  grpc::Status Cordon(grpc::ServerContext*, const pb::GpuRequest* request, pb::Empty*) override {
    return Handle(*request, [this](const PciAddress& address) { return handlers_.set_cordoned(address, true); });
  }
  grpc::Status Uncordon(grpc::ServerContext*, const pb::GpuRequest* request, pb::Empty*) override {
    return Handle(*request, [this](const PciAddress& address) { return handlers_.set_cordoned(address, false); });
  }
  grpc::Status Reset(grpc::ServerContext*, const pb::GpuRequest* request, pb::Empty*) override {
    return Handle(*request, handlers_.reset);
  }

 private:
  const Server::Handlers handlers_;
};

class HandoverService : public pb::Handover::Service {
 public:
  explicit HandoverService(Server::Handlers handlers) : handlers_(std::move(handlers)) {}

  grpc::Status Yield(grpc::ServerContext* context, const pb::YieldRequest* request,
                     pb::YieldResponse* response) override {
    // The caller's --handover-timeout sets the deadline.
    const CallContext caller{kubelet::DeadlineOf(*context, config::kLongestTimeSpan),
                             [context] { return context->IsCancelled(); }};
    const absl::StatusOr<Yielded> yielded = handlers_.yield(request->restore_limits(), caller);
    if (!yielded.ok()) return {grpc::ABORTED, ValidUtf8(yielded.status().message())};
    if (yielded->pod_uses) Encode(*yielded->pod_uses, *response->mutable_pod_uses());
    return grpc::Status::OK;
  }

  grpc::Status GetEndpoints(grpc::ServerContext*, const pb::Empty*, pb::Endpoints* response) override {
    const std::optional<kubelet::Endpoints> endpoints = handlers_.endpoints();
    if (!endpoints) return {grpc::UNAVAILABLE, "this instance is yielding"};
    response->set_dra(endpoints->dra);
    response->set_complete(endpoints->complete);
    for (const auto& [name, socket] : endpoints->resources) {
      pb::ResourceEndpoint& entry = *response->add_resources();
      entry.set_resource(name);
      entry.set_socket(socket);
    }
    return grpc::Status::OK;
  }

 private:
  const Server::Handlers handlers_;
};

}  // namespace

Server::Server(std::string socket, const Handlers& handlers)
    : socket_(std::move(socket)),
      service_(std::make_unique<Service>(handlers)),
      handover_service_(std::make_unique<HandoverService>(handlers)) {}

Server::~Server() = default;

absl::Status Server::Listen() {
  const std::scoped_lock lock(mutex_);
  if (stopped_ || (server_ && server_->OwnsSockets())) return absl::OkStatus();
  server_.reset();  // First, because a server removes whatever is at its path when it stops.
  ASSIGN_OR_RETURN(server_, kubelet::GrpcServer::OnSockets({socket_}, {service_.get(), handover_service_.get()}));
  return absl::OkStatus();
}

void Server::Stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  server_.reset();
}

}  // namespace intel_gpu::control
