// One resource's socket, and its registration with the kubelet.
#pragma once

#include <atomic>

#include "lib/deviceplugin/service.h"

namespace intel_gpu::deviceplugin {

// One caller at a time.
//
// Up to Kubernetes 1.36, the end of any stream disconnects the plugin that registered last, and a pod that the kubelet
// admits before the next registration fails for good (kubernetes/kubernetes#121994). So a handover has four steps:
//
// 1. The new instance registers, and gets the calls.
// 2. The old one makes a registration that fails. The kubelet now disconnects nobody, and keeps its endpoint.
// 3. The old one ends its streams.
// 4. The new one registers again, so that the kubelet will notice its end.
//
// Later kubelets tell plugins apart by their sockets, so each registration names another.
class Endpoint {
 public:
  // `on_lost` is called, from any thread, when Repair has work to do.
  Endpoint(const Source& source, std::string resource, std::function<void()> on_lost);
  ~Endpoint();

  // Listens and registers, if either is needed. A starting kubelet removes every socket of its directory.
  absl::Status Repair();
  // Steps 2 and 3, for after step 1.
  void HandOver();
  // True while step 4 waits for the old instance. Repair takes that step.
  bool awaits_predecessor() const { return awaits_predecessor_; }

  // Its file name. Empty unless it is registered.
  std::optional<std::string> socket() const;

 private:
  bool IntelListens() const;
  // The sockets of other instances, also of those that were killed.
  std::vector<std::string> OtherSockets() const;
  absl::Status CheckNoOtherPlugin(bool intel_listens) const;
  absl::Status Listen();
  absl::Status RegisterSocket(const std::string& file) const;
  absl::Status RegisterAgain();
  void Close();

  const Source& source_;
  const std::string resource_;
  const std::string file_;
  const std::string second_file_;  // For step 4.
  bool awaits_predecessor_ = false;
  EventFd closing_;
  std::atomic<bool> registered_ = false;
  const std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<kubelet::GrpcServer> server_;
};

}  // namespace intel_gpu::deviceplugin
