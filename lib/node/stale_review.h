// Releases claims that the kubelet has forgotten, when they are in the way.
#pragma once

#include "lib/node/ledger.h"

namespace intel_gpu::node {

// The claim's allocation for this node, from the API server. kNotFound, and no other error, is evidence that it has
// none, and can release its GPUs.
using FetchClaim = std::function<absl::StatusOr<Claim>(const ClaimRef& ref, const Caller& caller)>;

// Thread-safe.
class StaleReview {
 public:
  struct Options {
    FetchClaim fetch;
    bool has_api = true;
    Duration stale_after;
  };

  StaleReview(Ledger& ledger, State& state, Options options)
      : ledger_(ledger), state_(state), options_(std::move(options)) {}

  // For a claim that is in the way of a new one. True if it no longer holds its GPUs.
  bool ReleaseIfStale(const Claim& rival, const Caller& caller);
  // Reviews those that no prepare would run into: the awaited, the quiet and those of earlier boots.
  void Kick() { job_.Kick(); }

 private:
  void Release(const Uid& uid);
  void Run();
  void Review(const Holder& holder, bool unused);
  void ReviewQuiet();
  void ReviewUnreadable(const Uid& uid);
  void ReviewEarlier();
  bool HasLasted(Snapshot& snapshot, const Uid& uid) const;

  Ledger& ledger_;
  State& state_;
  const Options options_;
  log::Trouble trouble_;
  Time earlier_due_ = Now() + options_.stale_after;
  Job job_{[this] { Run(); }};
};

}  // namespace intel_gpu::node
