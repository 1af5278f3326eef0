// The DRA plugin protocol: the registration socket and the service socket, kept in place.
#pragma once

#include <atomic>
#include <mutex>

#include "lib/base/activity.h"
#include "lib/base/backoff.h"
#include "lib/base/log.h"
#include "lib/base/worker.h"
#include "lib/kubelet/dispatcher.h"
#include "lib/kubelet/grpc_server.h"

namespace intel_gpu::kubelet {

// Thread-safe.
class Plugin {
 public:
  struct Options {
    std::string node_name;
    std::string plugin_directory;
    std::string registry_directory;
    std::string socket_suffix;
    std::function<bool()> has_standby;
  };

  // The service socket's file name. Without a suffix it is that of Intel's driver too.
  static std::string SocketName(const std::string& suffix = "") { return absl::StrCat("dra", suffix, ".sock"); }

  Plugin(Dispatcher& dispatcher, Activity& activity, const Options& options);
  ~Plugin();

  // Makes the sockets, unless it has done so before. The kubelet calls back when it sees them.
  absl::Status Start();
  // Removes the sockets and lets the calls in progress end.
  void Stop();
  // Soon makes the sockets again if one is gone or is another process's, and removes those of dead instances.
  void Repair() { worker_.Trigger(); }

  std::string socket_name() const { return SocketName(options_.socket_suffix); }
  // True if a driver that is no instance of ours listens on the socket without a suffix.
  bool HasRival();
  bool registered() const { return registered_; }
  // False if the sockets are lost and could not be made again.
  bool healthy() const { return healthy_; }

 private:
  void OnRegistration(bool accepted, const std::string& error);
  void RepairNow();
  void Close();
  absl::Status Listen();

  const Options options_;
  const std::vector<std::string> sockets_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::atomic<bool> registered_ = false;
  std::atomic<bool> rejected_ = false;
  std::atomic<bool> healthy_ = true;
  EventFd stop_;
  EventFd closing_;
  Backoff backoff_{1s, 1min};
  log::Deduplicator error_log_;
  std::mutex server_mutex_;
  std::unique_ptr<GrpcServer> server_;
  Worker worker_{[this] { RepairNow(); }};
};

}  // namespace intel_gpu::kubelet
