// One resource's socket, and its registration with the kubelet.
#pragma once

#include <atomic>

#include "lib/deviceplugin/service.h"

namespace intel_gpu::deviceplugin {

// One caller at a time.
class Endpoint {
 public:
  // `on_lost` is called, from any thread, when Repair has work to do.
  Endpoint(const Source& source, std::string resource, std::function<void()> on_lost);
  ~Endpoint();

  // Listens and registers, if either is needed. A starting kubelet removes every socket of its directory.
  absl::Status Repair();
  // Ends our streams in such a way that the kubelet goes on admitting pods with `successor`, which has registered.
  absl::Status HandOver(const kubelet::Endpoints::OfResource& successor);

  // Empty unless it is registered.
  std::optional<kubelet::Endpoints::OfResource> sockets() const;

 private:
  bool IntelListens() const;
  absl::Status CheckNoOtherPlugin(bool intel_listens) const;
  absl::Status Listen();
  void Close();

  const Source& source_;
  const std::string resource_;
  const kubelet::Endpoints::OfResource sockets_;
  EventFd closing_;
  std::atomic<bool> registered_ = false;
  const std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<kubelet::GrpcServer> server_;
};

}  // namespace intel_gpu::deviceplugin
