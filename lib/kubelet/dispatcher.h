// Takes each call of the kubelet to the instance that owns the state. While two instances run, the kubelet may call
// either, and for a moment neither is the owner.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>

#include "lib/node/node.h"

namespace grpc {
class ServerContext;
class Status;
}  // namespace grpc

namespace intel_gpu::kubelet {

// Where the owner serves the kubelet. Sockets are given by their file names.
struct Endpoints {
  std::string dra;                               // Empty if DRA is turned off.
  std::map<std::string, std::string> resources;  // Those that are registered.
  bool complete = false;                         // No other resource is still to be registered.
};

// Thread-safe.
class Dispatcher {
 public:
  explicit Dispatcher(std::function<absl::StatusOr<Endpoints>()> find_owner) : find_owner_(std::move(find_owner)) {}

  // Calls go to `node` from now on. It must last until the dispatcher is closed.
  void Open(node::Node& node);
  // Closes only if no call is in progress, and none has ended since calls() returned `calls`.
  bool CloseIfIdleSince(uint64_t calls);
  // Waits for the calls in progress.
  void Close();

  // How many calls this instance has served.
  uint64_t calls() const;
  // Null while it is closed.
  std::shared_ptr<const State> state() const;

  // Runs `serve` if this instance is the owner, and otherwise `forward`. While no owner answers, the call waits.
  grpc::Status Dispatch(const grpc::ServerContext& context, const std::function<grpc::Status(node::Node&)>& serve,
                        const std::function<grpc::Status(const Endpoints&)>& forward);

 private:
  const std::function<absl::StatusOr<Endpoints>()> find_owner_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  node::Node* node_ = nullptr;
  uint64_t calls_ = 0;
  uint64_t in_progress_ = 0;
};

}  // namespace intel_gpu::kubelet
