// Our side of the DRA plugin protocol: the registration socket and the service socket, kept in place.
#pragma once

#include <atomic>
#include <mutex>

#include "lib/base/activity.h"
#include "lib/base/backoff.h"
#include "lib/base/job.h"
#include "lib/base/log.h"
#include "lib/kubelet/grpc_server.h"
#include "lib/node/node.h"

namespace intel_gpu::kubelet {

// Thread-safe.
class Plugin {
 public:
  struct Options {
    std::string node_name;
    std::string socket;
    std::string registry_folder;
  };

  Plugin(node::Node& node, Activity& activity, const Options& options);
  ~Plugin();

  // The kubelet calls back when it sees the sockets.
  absl::Status Start();
  // Removes the sockets and lets the calls in progress end.
  void Stop();
  // Soon makes the sockets again if one is gone or is another process's.
  void Mend() { mender_.Kick(); }

  bool registered() const { return registered_; }
  // False if the sockets are lost and could not be made again.
  bool sound() const { return sound_; }

 private:
  void OnRegistration(bool accepted, const std::string& error);
  void MendNow();
  void Close();
  absl::Status Listen();

  const std::vector<std::string> sockets_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::atomic<bool> registered_ = false;
  std::atomic<bool> rejected_ = false;
  std::atomic<bool> sound_ = true;
  Flag stop_;
  Flag closing_;
  Backoff backoff_{1s, 1min};
  log::Trouble trouble_;
  std::mutex server_mutex_;
  std::unique_ptr<GrpcServer> server_;
  Job mender_{[this] { MendNow(); }};
};

}  // namespace intel_gpu::kubelet
