// Serves the device plugin API: one endpoint for each resource that has, or has had, a GPU.
#pragma once

#include <map>
#include <mutex>

#include "lib/base/backoff.h"
#include "lib/base/log.h"
#include "lib/base/worker.h"
#include "lib/deviceplugin/endpoint.h"

namespace intel_gpu::deviceplugin {

// Thread-safe.
class Manager {
 public:
  explicit Manager(Source source) : source_(std::move(source)) {}
  ~Manager();

  // Call it after a change of the devices or of the kubelet's directory. It goes on trying by itself.
  void Repair() { worker_.Trigger(); }
  // Registers nothing from now on. The sockets stay, and their calls go to the owner of the state.
  void StopRegistering();
  // After that: leaves each resource to `owner` if it has registered it, and removes the sockets.
  void HandOver(const kubelet::Endpoints& owner);
  // Removes the sockets.
  void Stop();
  // True while every resource is registered.
  bool ready() const { return endpoints().complete; }
  // Without `dra`. It does not wait for a registration that is under way.
  kubelet::Endpoints endpoints() const;

 private:
  void RepairNow();
  absl::Status RepairEach(bool& awaits_predecessor);

  const Source source_;
  EventFd stop_;
  Backoff backoff_{100ms, 3s};
  int failures_ = 0;  // In a row.
  log::Deduplicator error_log_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Endpoint>> endpoints_;
  mutable std::mutex registered_mutex_;
  kubelet::Endpoints registered_;
  Worker worker_{[this] { RepairNow(); }};
};

}  // namespace intel_gpu::deviceplugin
