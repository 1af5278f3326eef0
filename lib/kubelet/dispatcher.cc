#include "lib/kubelet/dispatcher.h"

#include "lib/kubelet/rpc.h"

namespace intel_gpu::kubelet {
namespace {

constexpr Duration kRetryInterval = 10ms;

}  // namespace

void Dispatcher::Open(node::Node& node) {
  const std::scoped_lock lock(mutex_);
  node_ = &node;
  changed_.notify_all();
}

bool Dispatcher::CloseIfIdleSince(uint64_t calls) {
  const std::scoped_lock lock(mutex_);
  if (in_progress_ > 0 || calls_ != calls) return false;
  node_ = nullptr;
  return true;
}

void Dispatcher::Close() {
  std::unique_lock lock(mutex_);
  node_ = nullptr;
  changed_.wait(lock, [&] { return in_progress_ == 0; });
}

uint64_t Dispatcher::calls() const {
  const std::scoped_lock lock(mutex_);
  return calls_;
}

std::shared_ptr<const State> Dispatcher::state() const {
  const std::scoped_lock lock(mutex_);
  return node_ != nullptr ? node_->shared_state() : nullptr;
}

// The kubelet's calls are idempotent, so retry on the next owner if this one exits.
grpc::Status Dispatcher::Dispatch(const grpc::ServerContext& context,
                                  const std::function<grpc::Status(node::Node&)>& serve,
                                  const std::function<grpc::Status(const Endpoints&)>& forward) {
  const Time deadline = DeadlineOf(context);
  std::unique_lock lock(mutex_);
  while (node_ == nullptr) {
    lock.unlock();
    if (const absl::StatusOr<Endpoints> owner = find_owner_(); owner.ok()) {
      grpc::Status status = forward(*owner);
      if (status.error_code() != grpc::UNAVAILABLE && status.error_code() != grpc::CANCELLED) return status;
    }
    if (context.IsCancelled() || Now() >= deadline)
      return {grpc::UNAVAILABLE, "the plugin is being replaced, and the new one does not answer. See its log"};
    lock.lock();
    changed_.wait_for(lock, kRetryInterval, [&] { return node_ != nullptr; });
  }
  node::Node& node = *node_;
  ++in_progress_;
  lock.unlock();
  grpc::Status status = serve(node);
  lock.lock();
  --in_progress_;
  ++calls_;
  changed_.notify_all();
  return status;
}

}  // namespace intel_gpu::kubelet
