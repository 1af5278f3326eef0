#include "lib/deviceplugin/service.h"

#include <atomic>

#include "absl/strings/str_join.h"
#include "lib/base/log.h"
#include "lib/deviceplugin/resources.h"
#include "lib/kubelet/admissions.h"
#include "lib/kubelet/rpc.h"
#include "lib/model/render_alias.h"
#include "lib/model/vfio.h"
#include "proto/deviceplugin.grpc.pb.h"

namespace intel_gpu::deviceplugin {
namespace {

namespace pb = v1beta1;

// How long the kubelet may take to go on to Allocate, and then to record the answer.
constexpr Duration kUntilAllocate = 1s;
constexpr Duration kUntilRecorded = 100ms;

constexpr Duration kRegisterTime = 15s;
constexpr Duration kCancelCheckInterval = 10s;

pb::ListAndWatchResponse ToMessage(const std::vector<PluginDevice>& plugin_devices) {
  pb::ListAndWatchResponse message;
  for (const PluginDevice& plugin_device : plugin_devices) {
    pb::Device& device = *message.add_devices();
    device.set_id(plugin_device.id);
    device.set_health(plugin_device.healthy ? "Healthy" : "Unhealthy");
    if (plugin_device.numa_node) device.mutable_topology()->add_nodes()->set_id(*plugin_device.numa_node);
  }
  return message;
}

// The nodes are for a runtime that has CDI turned off. CDI replaces them by ones that any user may open.
void Fill(const cdi::ContainerEdits& container_edits, pb::ContainerAllocateResponse& answer) {
  const auto add = [&](const std::string& path, const DeviceNode& node) {
    pb::DeviceSpec& spec = *answer.add_devices();
    spec.set_container_path("/dev/" + path);
    spec.set_host_path("/dev/" + node.path);
    spec.set_permissions("rw");
  };
  for (const DeviceNode& node : container_edits.edits.nodes) add(node.path, node);
  for (const auto& [path, node] : container_edits.edits.aliases) add(path, node);
  for (const auto& [inside, outside] : container_edits.edits.mounts) {
    pb::Mount& mount = *answer.add_mounts();
    mount.set_container_path(inside);
    mount.set_host_path(outside);
    mount.set_read_only(true);
  }
  answer.mutable_envs()->insert(container_edits.edits.env.begin(), container_edits.edits.env.end());
  for (const std::string& id : container_edits.cdi_ids) answer.add_cdi_devices()->set_name(id);
}

class Service : public pb::DevicePlugin::Service {
 public:
  Service(const Source& source, std::string resource, const EventFd& stop, std::function<void()> on_abandoned)
      : source_(source), resource_(std::move(resource)), stop_(stop), on_abandoned_(std::move(on_abandoned)) {}

  grpc::Status GetDevicePluginOptions(grpc::ServerContext*, const pb::Empty*,
                                      pb::DevicePluginOptions* options) override {
    options->set_get_preferred_allocation_available(true);
    return grpc::Status::OK;
  }

  grpc::Status ListAndWatch(grpc::ServerContext* context, const pb::Empty*,
                            grpc::ServerWriter<pb::ListAndWatchResponse>* writer) override {
    const int stream = ++streams_;
    std::optional<std::vector<PluginDevice>> sent;
    kubelet::FollowDevices(*context, *source_.state, stop_, [&] {
      const std::vector<PluginDevice> plugin_devices = ResourcesOf(source_.state->devices(), source_.policy)[resource_];
      const bool ok = std::exchange(sent, plugin_devices) == plugin_devices || writer->Write(ToMessage(plugin_devices));
      return ok ? std::optional(kCancelCheckInterval) : std::nullopt;
    });
    if (stream == streams_ && !stop_.raised()) on_abandoned_();
    return grpc::Status::OK;
  }

  grpc::Status GetPreferredAllocation(grpc::ServerContext*, const pb::PreferredAllocationRequest* request,
                                      pb::PreferredAllocationResponse* response) override {
    kubelet::Admissions::OfKubelet().Admit(kUntilAllocate, [] {});
    for (const auto& container : request->container_requests()) {
      const auto& available = container.available_device_ids();
      const auto& required = container.must_include_device_ids();
      const std::vector<std::string> ids =
          Prefer(source_.policy.allocation, {available.begin(), available.end()}, {required.begin(), required.end()},
                 static_cast<size_t>(std::max(container.allocation_size(), 0)));
      response->add_container_responses()->mutable_device_ids()->Add(ids.begin(), ids.end());
    }
    return grpc::Status::OK;
  }

  grpc::Status Allocate(grpc::ServerContext* context, const pb::AllocateRequest* request,
                        pb::AllocateResponse* response) override {
    const auto forward = [&](const kubelet::Endpoints& owner) -> grpc::Status {
      const auto endpoint = owner.resources.find(resource_);
      if (endpoint == owner.resources.end()) {
        return {owner.complete ? grpc::FAILED_PRECONDITION : grpc::UNAVAILABLE,
                absl::StrCat("the new plugin does not serve ", kDriverName, "/", resource_)};
      }
      return kubelet::Forward(*context, absl::StrCat(source_.directory, "/", endpoint->second),
                              &pb::DevicePlugin::Stub::Allocate, *request, *response);
    };
    return source_.dispatcher.Dispatch(
        *context, [&](node::Node& node) { return AllocateHere(node, *request, *response); }, forward);
  }

 private:
  grpc::Status AllocateHere(node::Node& node, const pb::AllocateRequest& request,
                            pb::AllocateResponse& response) const {
    response.Clear();
    for (const auto& container : request.container_requests()) {
      const std::vector<std::string> ids(container.devices_ids().begin(), container.devices_ids().end());
      absl::StatusOr<cdi::ContainerEdits> container_edits;
      kubelet::Admissions::OfKubelet().Admit(kUntilRecorded, [&] { container_edits = PrepareContainer(node, ids); });
      if (!container_edits.ok()) {
        const std::string text =
            absl::StrCat("cannot allocate ", kDriverName, "/", resource_, ": ", container_edits.status().message());
        log::Error(text);
        return {grpc::StatusCode::FAILED_PRECONDITION, text};
      }
      log::Info("allocated ", kDriverName, "/", resource_, " ", absl::StrJoin(ids, ", "));
      Fill(*container_edits, *response.add_container_responses());
    }
    return grpc::Status::OK;
  }

  absl::StatusOr<cdi::ContainerEdits> PrepareContainer(node::Node& node, const std::vector<std::string>& ids) const {
    std::set<PciAddress> addresses;
    for (const PluginDevice& plugin_device :
         std::vector(ResourcesOf(node.state().devices(), source_.policy)[resource_])) {
      if (std::ranges::count(ids, plugin_device.id) == 0) continue;
      // A monitoring pod waits for no sync, since it is most needed when a GPU hangs. It blocks new VFIO claims.
      if (plugin_device.monitoring) node.state().MarkMonitorAllocated();
      if (!plugin_device.monitoring) addresses.insert(plugin_device.gpus.front().address);
    }
    RETURN_IF_ERROR(node.SyncDevices(addresses, kNever));

    // The kubelet keeps this answer, and cannot make a container whose node has gone.
    std::set<PciAddress> leaving;
    const Devices all = node.state().Read([&](const Snapshot& snapshot) {
      for (const auto& [address, device] : snapshot.devices) {
        if (IsLeavingDrm(snapshot, device)) leaving.insert(address);
      }
      return snapshot.devices;
    });
    const std::vector<PluginDevice> plugin_devices = ResourcesOf(all, source_.policy)[resource_];
    Devices gpus;
    bool monitoring = false;
    for (const std::string& id : ids) {
      const auto plugin_device = std::ranges::find(plugin_devices, id, &PluginDevice::id);
      if (plugin_device == plugin_devices.end()) {
        return Refused("this node does not offer the device ", Quoted(id),
                       ". Delete the pod so that it is rescheduled");
      }
      if (!plugin_device->healthy) {
        return Refused("the device ", id,
                       " is unhealthy: ", all.at(plugin_device->gpus.front().address).faults.front().ToString());
      }
      monitoring = plugin_device->monitoring;
      for (const GpuName& gpu : plugin_device->gpus) {
        if (!monitoring || !leaving.contains(gpu.address)) gpus.emplace(gpu.address, all.at(gpu.address));
      }
    }
    return source_.spec.PrepareContainer(gpus, monitoring ? cdi::Nodes::kDrmAndMei : cdi::Nodes::kDrm,
                                         !gpus.empty() && MayAliasForDevicePlugin(all, gpus.begin()->second.gpu));
  }

  const Source& source_;
  const std::string resource_;
  const EventFd& stop_;
  const std::function<void()> on_abandoned_;
  std::atomic<int> streams_ = 0;  // Opened so far.
};

}  // namespace

std::unique_ptr<grpc::Service> NewService(const Source& source, std::string resource, const EventFd& stop,
                                          std::function<void()> on_abandoned) {
  return std::make_unique<Service>(source, std::move(resource), stop, std::move(on_abandoned));
}

absl::Status Register(const std::string& directory, const std::string& file, const std::string& resource) {
  pb::RegisterRequest request;
  request.set_version("v1beta1");
  request.set_endpoint(file);
  request.set_resource_name(absl::StrCat(kDriverName, "/", resource));
  request.mutable_options()->set_get_preferred_allocation_available(true);
  return kubelet::Call(absl::StrCat(directory, "/", kKubeletSocket), &pb::Registration::Stub::Register, request,
                       kRegisterTime)
      .status();
}

}  // namespace intel_gpu::deviceplugin
