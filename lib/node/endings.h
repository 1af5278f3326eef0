// Keeps an unprepared claim's GPUs for as long as a container of it runs.
//
// The kubelet unprepares the claims of a force-deleted pod within a minute, whether or not its grace period is over.
// Every container has a file of its claim mounted, so the kernel knows better.
#pragma once

#include "lib/kernel/release_watch.h"
#include "lib/node/ledger.h"

namespace intel_gpu::node {

// Thread-safe.
class Endings {
 public:
  Endings(Ledger& ledger, State& state, SpecKeeper& specs, const cdi::ClaimSpecs& files, Duration limit)
      : ledger_(ledger), state_(state), specs_(specs), files_(files), limit_(limit) {}
  ~Endings() { stop_.Raise(); }

  // Removes the claim's spec, and releases it now or when its containers have ended. The caller holds its lock.
  absl::Status Unprepare(const Uid& uid);
  // Releases an ending claim if its containers end by `deadline`, or if it has been ending for the limit. What was
  // watched before a restart has only the limit. The caller holds its lock.
  bool TryRelease(const Uid& uid, Time deadline);
  // At start-up, before any spec is written: watches the files that the last process did not get to remove.
  void Resume();
  // Repeats TryRelease on all ending claims, for as long as there are any.
  void Kick() { job_.Kick(); }

 private:
  void Run();
  void Watch(const Claim& claim);
  absl::Status Release(const Uid& uid);

  Ledger& ledger_;
  State& state_;
  SpecKeeper& specs_;
  const cdi::ClaimSpecs& files_;
  const Duration limit_;
  kernel::ReleaseWatch watch_;
  log::Trouble trouble_;
  log::Trouble watch_trouble_;
  Flag stop_;
  Job job_{[this] { Run(); }};
};

}  // namespace intel_gpu::node
