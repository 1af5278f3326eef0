#include "lib/kubelet/plugin.h"

#include "lib/base/recovery.h"
#include "lib/kubelet/dra_service.h"
#include "lib/kubelet/health_service.h"
#include "lib/kubelet/unix_socket.h"
#include "proto/registration.grpc.pb.h"

namespace intel_gpu::kubelet {
namespace {

class RegistrationService : public pluginregistration::Registration::Service {
 public:
  using Listener = std::function<void(bool accepted, const std::string& error)>;

  RegistrationService(std::string endpoint, Listener listener)
      : endpoint_(std::move(endpoint)), listener_(std::move(listener)) {}

  grpc::Status GetInfo(grpc::ServerContext*, const pluginregistration::InfoRequest*,
                       pluginregistration::PluginInfo* info) override {
    info->set_type("DRAPlugin");
    info->set_name(kDriverName);
    info->set_endpoint(endpoint_);
    info->add_supported_versions("v1.DRAPlugin");
    info->add_supported_versions("v1.DRAResourceHealth");
    info->add_supported_versions("v1alpha1.DRAResourceHealth");
    return grpc::Status::OK;
  }

  grpc::Status NotifyRegistrationStatus(grpc::ServerContext*, const pluginregistration::RegistrationStatus* status,
                                        pluginregistration::RegistrationStatusResponse*) override {
    listener_(status->plugin_registered(), status->error());
    return grpc::Status::OK;
  }

 private:
  const std::string endpoint_;
  const Listener listener_;
};

}  // namespace

Plugin::Plugin(Dispatcher& dispatcher, Activity& activity, const Options& options)
    : options_(options),
      // The service socket comes first: a prepare can arrive as soon as the other one is seen.
      sockets_{absl::StrCat(options.plugin_directory, "/", socket_name()),
               absl::StrCat(options.registry_directory, "/", kDriverName, options.socket_suffix, "-reg.sock")} {
  services_ = NewHealthServices({dispatcher, options.node_name, options.has_standby, closing_});
  services_.push_back(NewDraService(dispatcher, options.node_name, options.plugin_directory, activity));
  services_.push_back(std::make_unique<RegistrationService>(
      sockets_.front(), [this](bool accepted, const std::string& error) { OnRegistration(accepted, error); }));
}

Plugin::~Plugin() { Stop(); }

absl::Status Plugin::Start() {
  const std::scoped_lock lock(server_mutex_);
  return server_ ? absl::OkStatus() : Listen();
}

void Plugin::Stop() {
  stop_.Raise();
  const std::scoped_lock lock(server_mutex_);
  Close();
}

bool Plugin::HasRival() {
  const std::scoped_lock lock(server_mutex_);
  const std::string path = absl::StrCat(options_.plugin_directory, "/", SocketName());
  return !(server_ && server_->OwnsSocket(path)) && !options_.has_standby() && IsListening(path);
}

void Plugin::Close() {
  closing_.Raise();
  server_.reset();
  closing_.Take();
}

absl::Status Plugin::Listen() {
  registered_ = false;
  Close();  // First, because a server removes whatever is at its paths when it stops.
  if (stop_.raised()) return absl::OkStatus();
  GrpcServer::Services services;
  for (const auto& service : services_) services.push_back(service.get());
  ASSIGN_OR_RETURN(server_, GrpcServer::OnSockets(sockets_, services));
  return absl::OkStatus();
}

void Plugin::OnRegistration(bool accepted, const std::string& error) {
  registered_ = accepted;
  rejected_ = !accepted;
  if (accepted) return log::Info("registered with the kubelet");
  log::Error("the kubelet refused our registration: ", error);
  Repair();  // A kubelet may not ask again until the socket is recreated.
}

void Plugin::RepairNow() {
  if (registered_ && healthy_) backoff_.Reset();
  if ((rejected_ || !healthy_) && stop_.Wait(Now() + backoff_.Next())) return;
  const std::scoped_lock lock(server_mutex_);
  RemoveDeadSockets(options_.registry_directory, absl::StrCat(kDriverName, "-"));
  RemoveDeadSockets(options_.plugin_directory, "dra");
  const bool rejected = rejected_.exchange(false);
  if (stop_.raised() || (!rejected && server_ && server_->OwnsSockets())) return;
  if (!rejected && healthy_) Recovered(Recovery::kSocket, "a socket was removed or replaced; making both again");
  const absl::Status status = Listen();
  error_log_.Report(status);
  healthy_ = status.ok();
  if (!status.ok()) Repair();
}

}  // namespace intel_gpu::kubelet
