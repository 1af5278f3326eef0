#include "lib/sim/peers/device_manager.h"

#include <filesystem>
#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "absl/strings/match.h"
#include "lib/base/files.h"
#include "lib/sim/peers/rpc.h"
#include "proto/deviceplugin.grpc.pb.h"

namespace intel_gpu::sim {
namespace {

namespace pb = v1beta1;
using Stub = pb::DevicePlugin::Stub;

void SetDevices(Resource& resource, const pb::ListAndWatchResponse& list) {
  resource.connected = true;
  resource.devices.clear();
  for (const pb::Device& device : list.devices()) {
    resource.devices.push_back({device.id(), device.health()});
    for (const pb::NUMANode& node : device.topology().nodes()) resource.devices.back().numa_nodes.push_back(node.id());
  }
}

absl::Status Validate(const pb::RegisterRequest& request) {
  if (request.version() != "v1beta1") return Invalid("the version ", Quoted(request.version()), " is not supported");
  if (!absl::StrContains(request.resource_name(), "/")) {
    return Invalid(Quoted(request.resource_name()), " is no extended resource name");
  }
  if (absl::StrContains(request.endpoint(), "/")) return Invalid(Quoted(request.endpoint()), " is no file name");
  return absl::OkStatus();
}

Allocation ToAllocation(const pb::ContainerAllocateResponse& answer) {
  Allocation allocation{.env = {answer.envs().begin(), answer.envs().end()}};
  for (const pb::DeviceSpec& node : answer.devices()) {
    allocation.nodes[node.container_path()] = {node.host_path(), node.permissions()};
  }
  for (const pb::Mount& mount : answer.mounts()) {
    allocation.mounts[mount.container_path()] = {mount.host_path(), mount.read_only() ? "ro" : "rw"};
  }
  for (const pb::CDIDevice& device : answer.cdi_devices()) allocation.cdi_ids.push_back(device.name());
  return allocation;
}

}  // namespace

std::vector<std::string> Resource::HealthyIds() const {
  std::vector<std::string> ids;
  for (const ListedDevice& device : devices) {
    if (device.health == "Healthy") ids.push_back(device.id);
  }
  return ids;
}

std::vector<std::string> Allocation::NodePaths() const {
  std::vector<std::string> paths;
  paths.reserve(nodes.size());
  for (const auto& [path, node] : nodes) paths.push_back(path);
  return paths;
}

class DeviceManager::Service : public pb::Registration::Service {
 public:
  explicit Service(std::string directory) : directory_(std::move(directory)) {}

  void Start() {
    Stop();
    const auto is_socket = [&](const std::string& name) {
      std::error_code gone;
      return std::filesystem::is_socket(PathOf(name), gone);
    };
    Disk().RemoveIf(directory_, is_socket).IgnoreError();
    server_.emplace(PathOf("kubelet.sock"), *this);
  }

  void Stop() {
    server_.reset();
    std::unique_lock lock(mutex_);
    std::list<Client> clients = std::move(all_clients_);
    for (Client& client : clients) client.context.TryCancel();
    lock.unlock();
    for (Client& client : clients) client.thread.join();
    lock.lock();
    entries_.clear();
  }

  void Refuse(const std::string& error) {
    const std::scoped_lock lock(mutex_);
    refusal_ = error;
  }

  void TellPluginsApartBySocket() {
    const std::scoped_lock lock(mutex_);
    by_socket_ = true;
  }

  std::map<std::string, Resource> Resources() const {
    const std::scoped_lock lock(mutex_);
    std::map<std::string, Resource> resources;
    for (const auto& [name, entry] : entries_) {
      if (entry.resource.registrations > 0) resources[name] = entry.resource;
    }
    return resources;
  }

  absl::StatusOr<std::shared_ptr<grpc::Channel>> TargetOf(const std::string& resource) const {
    const std::scoped_lock lock(mutex_);
    const auto entry = entries_.find(resource);
    if (entry == entries_.end() || !entry->second.resource.connected) return Refused("no plugin serves ", resource);
    return entry->second.endpoint;
  }

  grpc::Status Register(grpc::ServerContext*, const pb::RegisterRequest* request, pb::Empty*) override {
    const absl::Status status = Connect(*request);
    return status.ok() ? grpc::Status::OK : grpc::Status(grpc::StatusCode::UNKNOWN, std::string(status.message()));
  }

 private:
  // One registration, and the stream that follows from it.
  struct Client {
    std::string socket;
    std::shared_ptr<grpc::Channel> channel;
    grpc::ClientContext context;
    bool disconnected = false;
    std::thread thread;  // Last, since it uses the rest.
  };
  struct Entry {
    Resource resource;
    std::shared_ptr<grpc::Channel> endpoint;  // Where calls go.
    std::vector<Client*> clients;             // At most one, unless plugins are told apart.
  };

  std::string PathOf(const std::string& name) const { return absl::StrCat(directory_, "/", name); }

  // The kubelet calls back before it answers, and the last plugin to register a name has it.
  absl::Status Connect(const pb::RegisterRequest& request) {
    RETURN_IF_ERROR(Validate(request));
    const std::shared_ptr<grpc::Channel> channel = Dial("unix:" + PathOf(request.endpoint()));
    const auto options = Call(channel, &Stub::GetDevicePluginOptions, pb::Empty());
    const std::scoped_lock lock(mutex_);
    if (!refusal_.empty()) return Refused(refusal_);
    Entry& entry = entries_[request.resource_name()];
    if (!by_socket_) entry.clients.clear();
    RETURN_IF_ERROR(options.status());
    if (std::ranges::count(entry.clients, request.endpoint(), &Client::socket) > 0)
      return Refused("device plugin already connected: ", request.endpoint());
    Client& client = all_clients_.emplace_back();
    client.socket = entry.resource.endpoint = request.endpoint();
    client.channel = entry.endpoint = channel;
    entry.clients.push_back(&client);
    entry.resource.prefers =
        options->get_preferred_allocation_available() && request.options().get_preferred_allocation_available();
    ++entry.resource.registrations;
    client.thread = std::thread([this, &client, name = request.resource_name()] { Follow(client, name); });
    return absl::OkStatus();
  }

  void Follow(Client& client, const std::string& name) {
    Stub stub(client.channel);
    const auto stream = stub.ListAndWatch(&client.context, pb::Empty());
    for (pb::ListAndWatchResponse list; stream->Read(&list);) {
      const std::scoped_lock lock(mutex_);
      if (!client.disconnected) SetDevices(entries_[name].resource, list);
    }
    stream->Finish();
    const std::scoped_lock lock(mutex_);
    Disconnect(entries_[name], client);
  }

  void Disconnect(Entry& entry, Client& ended) const {
    if (entry.clients.empty()) return;
    Client* const client = by_socket_ ? &ended : entry.clients.back();
    client->context.TryCancel();
    client->disconnected = true;
    std::erase(entry.clients, client);
    if (!entry.clients.empty()) {
      entry.endpoint = entry.clients.back()->channel;
      return;
    }
    ++entry.resource.outages;
    entry.resource.connected = false;
    entry.resource.devices.clear();
  }

  const std::string directory_;
  mutable std::mutex mutex_;
  std::string refusal_;
  bool by_socket_ = false;
  std::map<std::string, Entry> entries_;
  std::list<Client> all_clients_;
  std::optional<SocketServer> server_;  // Last, since its threads use the rest.
};

DeviceManager::DeviceManager(std::string directory) : service_(std::make_unique<Service>(std::move(directory))) {}

DeviceManager::~DeviceManager() { Stop(); }

void DeviceManager::Start() { service_->Start(); }

void DeviceManager::Stop() { service_->Stop(); }

void DeviceManager::TellPluginsApartBySocket() { service_->TellPluginsApartBySocket(); }

void DeviceManager::RefuseRegistrations(const std::string& error) { service_->Refuse(error); }

std::map<std::string, Resource> DeviceManager::Resources() const { return service_->Resources(); }

absl::StatusOr<DeviceManager::Ids> DeviceManager::Prefer(const std::string& resource, const Ids& available,
                                                         const Ids& required, int size) const {
  ASSIGN_OR_RETURN(const auto target, service_->TargetOf(resource));
  pb::PreferredAllocationRequest request;
  pb::ContainerPreferredAllocationRequest& container = *request.add_container_requests();
  container.mutable_available_device_ids()->Add(available.begin(), available.end());
  container.mutable_must_include_device_ids()->Add(required.begin(), required.end());
  container.set_allocation_size(size);
  ASSIGN_OR_RETURN(const auto reply, Call(target, &Stub::GetPreferredAllocation, request));
  if (reply.container_responses_size() != 1) return Invalid("the reply is not for one container");

  Ids ids = Copy(reply.container_responses(0).device_ids());
  if (std::ssize(ids) != size) return Invalid("the reply has ", ids.size(), " ids, not ", size);
  std::set<std::string> left(available.begin(), available.end());
  for (const std::string& id : ids) {
    if (left.erase(id) == 0) return Invalid("the reply has ", id, " twice, or it is not available");
  }
  for (const std::string& id : required) {
    if (left.contains(id)) return Invalid("the reply lacks ", id);
  }
  return ids;
}

absl::StatusOr<std::vector<Allocation>> DeviceManager::Allocate(const std::string& resource,
                                                                const std::vector<Ids>& containers) const {
  ASSIGN_OR_RETURN(const auto target, service_->TargetOf(resource));
  pb::AllocateRequest request;
  for (const Ids& ids : containers)
    request.add_container_requests()->mutable_devices_ids()->Add(ids.begin(), ids.end());
  ASSIGN_OR_RETURN(const auto reply, Call(target, &Stub::Allocate, request));
  std::vector<Allocation> allocations;
  for (const auto& answer : reply.container_responses()) allocations.push_back(ToAllocation(answer));
  if (allocations.size() != containers.size()) return Invalid("the reply is for ", allocations.size(), " containers");
  return allocations;
}

}  // namespace intel_gpu::sim
