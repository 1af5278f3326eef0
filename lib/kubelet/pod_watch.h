// Tells the node which pods hold GPUs through a device plugin, for as long as a GPU waits for such pods. That API has
// no call for a release, and the pod resources API has no watch.
#pragma once

#include "lib/base/log.h"
#include "lib/base/worker.h"
#include "lib/node/node.h"

namespace intel_gpu::kubelet {

class PodWatch {
 public:
  PodWatch(node::Node& node, std::string socket) : node_(node), socket_(std::move(socket)) {}
  ~PodWatch() { stop_.Raise(); }

  // For Node::Start. Empty if the answer cannot be relied on.
  std::optional<PodUses> AskFirst();
  // The same with the previous owner's answer, if it had one. The kubelet is not asked: it may be in the middle of an
  // admission that waits for us.
  std::optional<PodUses> TakeOver(const std::optional<PodUses>& uses);
  // Asks every second while a GPU waits for pods, and once if the node has another use for the answer.
  void Trigger() { worker_.Trigger(); }
  // Asks now, and returns when the node has the answer, which takes a second.
  absl::Status Refresh();

 private:
  void Run();

  node::Node& node_;
  const std::string socket_;
  PodUses last_;
  Time asked_at_;
  bool answered_ = false;          // Whether the last request succeeded.
  bool needs_first_list_ = false;  // The kubelet is there, but did not answer the first request.
  log::Deduplicator error_log_;
  EventFd stop_;
  Worker worker_{[this] { Run(); }};
};

}  // namespace intel_gpu::kubelet
