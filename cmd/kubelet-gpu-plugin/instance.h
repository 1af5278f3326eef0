// This process among the plugin's instances on the node: it waits, owns the state, yields it, and stands by in case the
// next owner fails. docs/dev/architecture.md has the steps of a handover.
#pragma once

#include <deque>
#include <shared_mutex>

#include "cmd/kubelet-gpu-plugin/owner.h"

namespace intel_gpu {

// Thread-safe. It is never destroyed.
class Instance {
 public:
  // `loop` is for the timeouts. It must not depend on a GPU or a disk.
  Instance(DaemonParts parts, Loop& loop);

  // Returns after Stop, or if the process has to end.
  absl::Status Run();
  // Leaves the state to a standby if there is one, and removes the sockets. It waits for a limited time.
  void Stop();

  bool Live();
  // For the readiness probe.
  bool ReportReady();
  std::string Scrape();

 private:
  // Calls `use` with the owner. Empty while this instance is not the owner.
  template <typename Use>
  auto WithOwner(Use use);

  absl::Status Own(const std::string& socket_suffix, const std::optional<control::Yielded>& previous);
  absl::StatusOr<control::Yielded> Yield(bool restore_limits, const CallContext& caller);
  void BeginYield();
  absl::Status StepDown();
  // Returns true with the lock, or false if the process is to end first.
  absl::StatusOr<bool> StandBy();
  void HandOverResources();
  void RemoveSockets();
  bool Ready();

  const DaemonParts parts_;
  const config::Config& config_ = parts_.config;
  checkpoint::Lock lock_{config_.plugin_directory()};
  kubelet::Dispatcher dispatcher_;
  // Its sockets stay in a standby, so that the kubelet can fall back on them.
  std::atomic<kubelet::Plugin*> dra_ = nullptr;

  std::shared_mutex owner_mutex_;
  std::unique_ptr<Owner> owner_;

  Time acquired_at_;
  bool has_predecessor_ = false;
  std::atomic<bool> was_ready_ = false;
  std::atomic<bool> reported_ready_ = false;
  std::atomic<bool> ready_without_state_ = false;
  Timer ready_timeout_;
  Worker ready_check_{[this] { Ready(); }};

  std::mutex yield_mutex_;
  std::atomic<Time> yield_deadline_ = kNever;  // Set from the answer to Yield until this instance owns the state again.
  std::atomic<bool> restore_limits_ = false;
  Timer yield_timeout_;
  EventFd stepped_down_;
  EventFd stop_;

  std::mutex resources_mutex_;
  std::deque<std::shared_ptr<deviceplugin::Manager>> old_resources_;  // The kubelet still has their streams.
  Worker resources_worker_{[this] { HandOverResources(); }};
  Worker sockets_worker_{[this] { RemoveSockets(); }};
};

}  // namespace intel_gpu
