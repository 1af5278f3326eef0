#include "lib/sim/peers/pod_resources.h"

#include <mutex>
#include <optional>

#include "lib/sim/peers/rpc.h"
#include "proto/podresources.grpc.pb.h"

namespace intel_gpu::sim {
namespace {

// The kubelet writes an entry for each id.
template <typename Message>
void AddDevices(const std::string& resource, const std::vector<std::string>& ids, Message& message) {
  for (const std::string& id : ids) {
    v1::ContainerDevices& devices = *message.add_devices();
    devices.set_resource_name(resource);
    devices.add_device_ids(id);
  }
}

}  // namespace

class PodResources::Service : public v1::PodResourcesLister::Service {
 public:
  Service(std::string socket, const DeviceManager& manager) : socket_(std::move(socket)), manager_(manager) {}

  grpc::Status List(grpc::ServerContext*, const v1::ListPodResourcesRequest*,
                    v1::ListPodResourcesResponse* response) override {
    const std::scoped_lock lock(mutex_);
    ++lists_;
    if (throttled_) return {grpc::StatusCode::RESOURCE_EXHAUSTED, "too many calls"};
    for (const Pod& pod : pods_) {
      v1::PodResources& entry = *response->add_pod_resources();
      entry.set_namespace_(pod.ns);
      entry.set_name(pod.name);
      v1::ContainerResources& container = *entry.add_containers();
      container.set_name(pod.container);
      AddDevices(pod.resource, pod.ids, container);
      for (const std::string& claim : pod.claims) container.add_dynamic_resources()->set_claim_name(claim);
    }
    return grpc::Status::OK;
  }

  grpc::Status GetAllocatableResources(grpc::ServerContext*, const v1::AllocatableResourcesRequest*,
                                       v1::AllocatableResourcesResponse* response) override {
    for (const auto& [name, resource] : manager_.Resources()) AddDevices(name, resource.HealthyIds(), *response);
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, ids] : allocatable_) AddDevices(name, ids, *response);
    return grpc::Status::OK;
  }

 private:
  friend PodResources;

  const std::string socket_;
  const DeviceManager& manager_;
  std::mutex mutex_;
  std::vector<Pod> pods_;
  std::map<std::string, std::vector<std::string>> allocatable_;
  bool throttled_ = false;
  int lists_ = 0;
  std::optional<SocketServer> server_;  // Last, since its threads use the rest.
};

PodResources::PodResources(const std::string& root, const DeviceManager& manager)
    : service_(std::make_unique<Service>(root + "/pod-resources/kubelet.sock", manager)) {}

PodResources::~PodResources() = default;

void PodResources::Start() { service_->server_.emplace(service_->socket_, *service_); }

void PodResources::Stop() { service_->server_.reset(); }

void PodResources::SetPods(const std::vector<Pod>& pods) {
  const std::scoped_lock lock(service_->mutex_);
  service_->pods_ = pods;
}

void PodResources::SetAllocatable(const std::string& resource, const std::vector<std::string>& ids) {
  const std::scoped_lock lock(service_->mutex_);
  service_->allocatable_[resource] = ids;
}

void PodResources::Throttle(bool on) {
  const std::scoped_lock lock(service_->mutex_);
  service_->throttled_ = on;
}

int PodResources::lists() const {
  const std::scoped_lock lock(service_->mutex_);
  return service_->lists_;
}

}  // namespace intel_gpu::sim
