#include "lib/deviceplugin/endpoint.h"

#include <grpcpp/impl/service_type.h>

#include <thread>

#include "lib/base/files.h"
#include "lib/base/recovery.h"
#include "lib/deviceplugin/sockets.h"
#include "lib/kubelet/pod_resources.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu::deviceplugin {
namespace {

// For the kubelet to act on the end of a stream. It does not say when it has.
constexpr Duration kKubeletDelay = 250ms;
// A list that the kubelet reads just as a stream ends would make the devices healthy again.
constexpr Duration kFirstListDelay = 100ms;
constexpr Duration kForwardTimeout = 10s;

}  // namespace

Endpoint::Endpoint(const Source& source, std::string resource, std::function<void()> on_lost)
    : source_(source),
      resource_(std::move(resource)),
      file_(SocketName(resource_, source.socket_suffix)),
      second_file_(SocketName(resource_, source.socket_suffix + "-2")),
      service_(NewService(source, resource_, closing_, [this, on_lost = std::move(on_lost)] {
        registered_ = false;
        on_lost();
      })) {}

Endpoint::~Endpoint() {
  RegisterAgain().IgnoreError();  // Or the kubelet would go on offering our devices.
  Close();
}

void Endpoint::Close() {
  closing_.Raise();
  server_.reset();
  closing_.Take();
  registered_ = awaits_predecessor_ = false;
}

bool Endpoint::IntelListens() const {
  return kubelet::IsListening(absl::StrCat(source_.directory, "/", kDriverName, "-", resource_, ".sock"));
}

std::vector<std::string> Endpoint::OtherSockets() const {
  std::vector<std::string> paths = SocketsOf(source_.directory, resource_);
  std::erase_if(paths,
                [&](const std::string& path) { return !Exists(path) || (server_ && server_->OwnsSocket(path)); });
  return paths;
}

// The kubelet gives a name to whichever plugin registered last, without a word to the other.
absl::Status Endpoint::CheckNoOtherPlugin(bool intel_listens) const {
  const std::string name = absl::StrCat(kDriverName, "/", resource_);
  const auto is_served = [&] {
    return kubelet::ListServedResources(source_.pod_resources).value_or(std::set<std::string>()).contains(name);
  };
  if (intel_listens || (OtherSockets().empty() && is_served())) {
    return absl::AlreadyExistsError(absl::StrCat("another plugin serves ", name, ". Remove it, and we take over"));
  }
  return absl::OkStatus();
}

absl::Status Endpoint::Listen() {
  // A process that was killed has no stream left, but one that is just being killed may have.
  awaits_predecessor_ = !source_.socket_suffix.empty() && !OtherSockets().empty();
  std::vector<std::string> paths = {absl::StrCat(source_.directory, "/", file_)};
  if (awaits_predecessor_) paths.push_back(absl::StrCat(source_.directory, "/", second_file_));
  ASSIGN_OR_RETURN(server_, kubelet::GrpcServer::OnSockets(paths, {service_.get()}));
  return absl::OkStatus();
}

absl::Status Endpoint::RegisterSocket(const std::string& file) const {
  return Annotate(absl::StrCat("cannot register ", kDriverName, "/", resource_),
                  Register(source_.directory, file, resource_));
}

absl::Status Endpoint::RegisterAgain() {
  if (!awaits_predecessor_ || std::ranges::any_of(OtherSockets(), kubelet::IsListening)) return absl::OkStatus();
  std::this_thread::sleep_for(kKubeletDelay);
  awaits_predecessor_ = false;
  absl::Status status = RegisterSocket(second_file_);
  std::this_thread::sleep_for(kFirstListDelay);
  if (!status.ok()) Close();
  return status;
}

std::optional<std::string> Endpoint::socket() const { return registered_ ? std::optional(file_) : std::nullopt; }

absl::Status Endpoint::Repair() {
  if (server_ && !server_->OwnsSockets()) {
    Recovered(Recovery::kSocket, file_, " was removed, as by a kubelet that starts; making it again");
    Close();
  }
  // Our stream stays open beside another plugin that came later: when it ends, the kubelet drops whoever has the name.
  const bool conflicting = IntelListens();
  if (conflicting) registered_ = false;
  if (registered_) return RegisterAgain();
  if (!conflicting) Close();  // Or we would take our own devices for another plugin's.
  RETURN_IF_ERROR(CheckNoOtherPlugin(conflicting));
  RETURN_IF_ERROR(Listen());
  registered_ = true;  // Before the call, so that a stream which ends meanwhile is not overlooked.
  if (absl::Status status = RegisterSocket(file_); !status.ok()) {
    Close();
    return status;
  }
  log::Info("registered ", kDriverName, "/", resource_, " with the kubelet");
  return absl::OkStatus();
}

void Endpoint::HandOver() {
  if (!server_) return;
  RegisterSocket(kKubeletSocket).IgnoreError();  // It fails, since no device plugin is there.
  server_->set_grace_period(kForwardTimeout);
  Close();
}

}  // namespace intel_gpu::deviceplugin
