// Keeps the claims in the state, their records and their specs in step.
#pragma once

#include "lib/base/keyed_mutex.h"
#include "lib/cdi/spec_syncer.h"
#include "lib/checkpoint/store.h"
#include "lib/takeover/takeover.h"

namespace intel_gpu::claims {

// Thread-safe. Whoever changes a claim holds its UID in `locks()`.
// A claim is not locked while it is fetched, so its unprepare does not wait for the API server.
class ClaimRecords {
 public:
  struct Parts {
    const kernel::Kernel& kernel;
    const checkpoint::Store& store;
    takeover::Takeover& takeover;
    const cdi::ClaimSpecs& claim_specs;
    State& state;
    cdi::SpecSyncer& specs;
    Duration lock_timeout;
  };

  explicit ClaimRecords(const Parts& parts) : parts_(parts) {}

  KeyedMutex& locks() { return locks_; }
  // For work that is repeated anyway, and so need not wait for a prepare on a GPU that hangs.
  Time LockDeadline() const { return Now() + parts_.lock_timeout; }

  // Reads all records, and removes what belongs to no claim and to no function of this machine.
  absl::Status Load();
  // Stores a claim that the state has. If this fails, Repair tries again.
  absl::Status Save(const Claim& claim);
  // Removes record, state and spec, whether or not a container runs. An unknown UID is not an error.
  absl::Status Release(const Uid& uid);
  // Writes again each record and spec that someone has removed, and repeats what has failed.
  void Repair();

 private:
  absl::Status CopyPreviousBoot();
  void Sweep();
  bool LacksRecord(const Claim& claim);
  bool NeedsRepair(const Uid& uid);

  const Parts parts_;
  KeyedMutex locks_;
  std::mutex mutex_;
  std::set<Uid> unsaved_;  // Their records could not be brought up to date.
  std::atomic<bool> swept_ = false;
  log::Deduplicator error_log_;
};

}  // namespace intel_gpu::claims
