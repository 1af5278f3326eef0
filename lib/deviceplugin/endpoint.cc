#include "lib/deviceplugin/endpoint.h"

#include <grpcpp/impl/service_type.h>

#include <thread>

#include "lib/base/recovery.h"
#include "lib/deviceplugin/sockets.h"
#include "lib/kubelet/pod_resources.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu::deviceplugin {
namespace {

// For the kubelet to act on a registration, or on the end of a stream. It does not say when it has.
constexpr Duration kKubeletDelay = 250ms;

}  // namespace

Endpoint::Endpoint(const Source& source, std::string resource, std::function<void()> on_lost)
    : source_(source),
      resource_(std::move(resource)),
      sockets_{SocketName(resource_, source.socket_suffix),
               source.socket_suffix.empty() ? "" : SocketName(resource_, source.socket_suffix + "-2")},
      service_(NewService(source, resource_, closing_, [this, on_lost = std::move(on_lost)] {
        registered_ = false;
        on_lost();
      })) {}

Endpoint::~Endpoint() { Close(); }

void Endpoint::Close() {
  closing_.Raise();
  server_.reset();
  closing_.Take();
  registered_ = false;
}

bool Endpoint::IntelListens() const {
  return kubelet::IsListening(absl::StrCat(source_.directory, "/", kDriverName, "-", resource_, ".sock"));
}

// The kubelet gives a name to whichever plugin registered last, without a word to the other.
absl::Status Endpoint::CheckNoOtherPlugin(bool intel_listens) const {
  const std::string name = absl::StrCat(kDriverName, "/", resource_);
  const auto served = kubelet::ListServedResources(source_.pod_resources);
  const bool by_standby = std::ranges::any_of(SocketsOf(source_.directory, resource_), kubelet::IsListening);
  if (intel_listens || (served.ok() && served->contains(name) && !by_standby)) {
    return absl::AlreadyExistsError(absl::StrCat("another plugin serves ", name, ". Remove it, and we take over"));
  }
  return absl::OkStatus();
}

absl::Status Endpoint::Listen() {
  std::vector<std::string> paths = {absl::StrCat(source_.directory, "/", sockets_.socket)};
  if (!sockets_.second_socket.empty()) paths.push_back(absl::StrCat(source_.directory, "/", sockets_.second_socket));
  ASSIGN_OR_RETURN(server_, kubelet::GrpcServer::OnSockets(paths, {service_.get()}));
  return absl::OkStatus();
}

std::optional<kubelet::Endpoints::OfResource> Endpoint::sockets() const {
  return registered_ ? std::optional(sockets_) : std::nullopt;
}

absl::Status Endpoint::Repair() {
  if (server_ && !server_->OwnsSockets()) {
    Recovered(Recovery::kSocket, sockets_.socket, " was removed, as by a kubelet that starts; making it again");
    Close();
  }
  // Our stream stays open beside another plugin that came later: when it ends, the kubelet drops whoever has the name.
  const bool conflicting = IntelListens();
  if (conflicting) registered_ = false;
  if (registered_) return absl::OkStatus();
  if (!conflicting) Close();  // Or we would take our own devices for another plugin's.
  RETURN_IF_ERROR(CheckNoOtherPlugin(conflicting));
  RETURN_IF_ERROR(Listen());
  registered_ = true;  // Before the call, so that a stream which ends meanwhile is not overlooked.
  if (const absl::Status status = Register(source_.directory, sockets_.socket, resource_); !status.ok()) {
    Close();
    return Annotate(absl::StrCat("cannot register ", kDriverName, "/", resource_), status);
  }
  log::Info("registered ", kDriverName, "/", resource_, " with the kubelet");
  return absl::OkStatus();
}

// Up to Kubernetes 1.36, the end of any stream disconnects the plugin that registered last, and a pod that the kubelet
// admits before the next registration fails for good (kubernetes/kubernetes#121994). But after a registration that has
// failed, the kubelet disconnects nobody and keeps its endpoint. A further registration makes it notice again when the
// successor ends. Later kubelets keep plugins apart by their sockets, so each of the three has its own.
absl::Status Endpoint::HandOver(const kubelet::Endpoints::OfResource& successor) {
  if (!server_) return absl::OkStatus();
  std::this_thread::sleep_for(kKubeletDelay);
  Register(source_.directory, kKubeletSocket, resource_).IgnoreError();  // It fails, since no device plugin is there.
  Close();
  std::this_thread::sleep_for(kKubeletDelay);
  return Annotate(absl::StrCat("cannot register ", kDriverName, "/", resource_, " for the new plugin"),
                  Register(source_.directory, successor.second_socket, resource_));
}

}  // namespace intel_gpu::deviceplugin
