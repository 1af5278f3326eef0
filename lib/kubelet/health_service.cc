#include "lib/kubelet/health_service.h"

#include "lib/kubelet/rpc.h"
#include "lib/model/vfio.h"
#include "proto/dra_health_v1.grpc.pb.h"
#include "proto/dra_health_v1alpha1.grpc.pb.h"

namespace intel_gpu::kubelet {
namespace {

// The kubelet forgets a device's health after 30 s, so the whole list is repeated whether or not it has changed.
constexpr Duration kReportInterval = 10s;
// The kubelet forgets all health when a standby's stream ends, so report often while there is a standby.
constexpr Duration kStandbyInterval = 500ms;

// The health of each GPU that is there or that a claim has.
std::map<GpuName, absl::Status> HealthOf(const Snapshot& snapshot) {
  std::map<GpuName, absl::Status> healths;
  for (const auto& [uid, claim] : snapshot.claims) {
    if (!claim.active()) continue;
    for (const AllocatedDevice& allocated : claim.allocation) {
      const Device* device = Find(snapshot.devices, allocated.gpu);
      if (device == nullptr) healths[allocated.gpu] = Refused("it is gone from the node");
      if (device == nullptr || allocated.admin) continue;
      // A pending rebind does not make the GPU unhealthy.
      const bool moving = allocated.vfio ? CheckDrmNodes(device->gpu).ok() && !device->binding.reserved_for_vfio
                                         : device->binding.has_rebind_record;
      if (!moving) healths[allocated.gpu] = CheckUsableAs(allocated, *device);
    }
  }
  for (const auto& [address, device] : snapshot.devices) {
    absl::Status& health = healths[device.gpu.name()];
    if (!device.faults.empty()) health = Refused(device.faults.front().ToString());
  }
  return healths;
}

// The kubelet asks by the name in an allocation, which may be from before a change of sharing.
std::map<SliceDeviceName, absl::Status> HealthByName(const Snapshot& snapshot) {
  const std::map<GpuName, absl::Status> of_gpus = HealthOf(snapshot);
  std::map<SliceDeviceName, absl::Status> healths;
  for (const auto& [address, device] : snapshot.devices) {
    const GpuName gpu = device.gpu.name();
    const uint32_t replicas = device.sharing_state.publishing.sharing.replicas();
    if (replicas == 0) healths[{gpu}] = of_gpus.at(gpu);
    for (uint32_t replica = 0; replica < replicas; ++replica) healths[{gpu, replica}] = of_gpus.at(gpu);
  }
  for (const auto& [uid, claim] : snapshot.claims) {
    if (!claim.active()) continue;
    for (const AllocatedDevice& allocated : claim.allocation)
      healths[allocated.device_name()] = of_gpus.at(allocated.gpu);
  }
  return healths;
}

template <typename Version>
class HealthService : public Version::Service {
 public:
  explicit HealthService(HealthSource source) : source_(std::move(source)) {}

  // A standby keeps its stream open and silent, since the kubelet forgets all health when any stream of a driver ends.
  grpc::Status NodeWatchResources(grpc::ServerContext* context, const v1alpha1::NodeWatchResourcesRequest*,
                                  grpc::ServerWriter<v1alpha1::NodeWatchResourcesResponse>* writer) override {
    do {
      const std::shared_ptr<const State> state = source_.dispatcher.state();
      if (!state) continue;
      Time standby_seen;
      FollowDevices(*context, *state, source_.stop, [&]() -> std::optional<Duration> {
        if (source_.dispatcher.state() != state || !writer->Write(Report(*state))) return std::nullopt;
        if (source_.has_standby()) standby_seen = Now();
        return Now() < standby_seen + 2 * kStandbyInterval ? kStandbyInterval : kReportInterval;
      });
    } while (!context->IsCancelled() && !source_.stop.Wait(Now() + kStandbyInterval));
    return grpc::Status::OK;
  }

 private:
  v1alpha1::NodeWatchResourcesResponse Report(const State& state) const {
    v1alpha1::NodeWatchResourcesResponse report;
    for (const auto& [name, status] : state.Read(HealthByName)) {
      v1alpha1::DeviceHealth& health = *report.add_devices();
      health.mutable_device()->set_pool_name(source_.pool);
      health.mutable_device()->set_device_name(name.ToString());
      health.set_health(status.ok() ? v1alpha1::HEALTHY : v1alpha1::UNHEALTHY);
      health.set_last_updated_time(std::time(nullptr));
      health.set_message(ValidUtf8(status.message()));
    }
    return report;
  }

  const HealthSource source_;
};

}  // namespace

std::vector<std::unique_ptr<grpc::Service>> NewHealthServices(const HealthSource& source) {
  std::vector<std::unique_ptr<grpc::Service>> services;
  services.push_back(std::make_unique<HealthService<v1::DRAResourceHealth>>(source));
  services.push_back(std::make_unique<HealthService<v1alpha1::DRAResourceHealth>>(source));
  return services;
}

}  // namespace intel_gpu::kubelet
