// The device plugin side: one endpoint for each resource that has, or has had, a GPU.
#pragma once

#include <map>
#include <mutex>

#include "lib/base/backoff.h"
#include "lib/base/job.h"
#include "lib/base/log.h"
#include "lib/deviceplugin/endpoint.h"

namespace intel_gpu::deviceplugin {

// Thread-safe.
class Manager {
 public:
  Manager(Source source, Sockets sockets);
  ~Manager();

  // Call it after a change of the devices or of the kubelet's folder. It goes on trying by itself.
  void Mend() { job_.Kick(); }
  // Removes the sockets.
  void Stop();
  // True while every resource is registered.
  bool ready() const { return ready_; }

 private:
  void MendNow();
  absl::Status MendEach();

  const Source source_;
  const Sockets sockets_;
  std::atomic<bool> ready_ = false;
  Flag stop_;
  Backoff backoff_{100ms, 3s};
  int failures_ = 0;  // In a row.
  log::Trouble trouble_;
  std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Endpoint>> endpoints_;
  Job job_{[this] { MendNow(); }};
};

}  // namespace intel_gpu::deviceplugin
