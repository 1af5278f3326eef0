// The claims that this node holds, in the state and on disk.
#pragma once

#include "lib/base/keyed_mutex.h"
#include "lib/checkpoint/intel_claims.h"
#include "lib/checkpoint/store.h"
#include "lib/node/inventory.h"
#include "lib/node/spec_keeper.h"

namespace intel_gpu::node {

// Thread-safe. Whoever changes a claim holds its UID in `locks()`.
class Ledger {
 public:
  Ledger(const kernel::Kernel& kernel, const checkpoint::Store& store, checkpoint::IntelClaims& intel_claims,
         const cdi::ClaimSpecs& claim_specs, State& state, SpecKeeper& specs, Inventory& inventory)
      : kernel_(kernel),
        store_(store),
        intel_claims_(intel_claims),
        claim_specs_(claim_specs),
        state_(state),
        specs_(specs),
        inventory_(inventory) {}

  KeyedMutex& locks() { return locks_; }

  // Reads all records, and removes what belongs to no claim and to no function of this machine.
  absl::Status Load();
  // Admits the claim, fills in its adopted names and former grants, and puts it into the state. True if its UID was
  // known, also from an earlier boot or an unreadable record.
  absl::StatusOr<bool> Book(Claim& claim);
  // Stores a booked claim. Repair repeats a failure.
  absl::Status Record(const Claim& claim);
  // Removes record, state and spec, whether or not a container runs. An unknown UID is no error.
  absl::Status Release(const Uid& uid);
  // Takes its GPUs from an adopted claim, and leaves it its CDI names.
  absl::Status Demote(const Uid& uid);
  // Writes again each record and spec that someone has removed, and repeats what has failed.
  void Repair();

 private:
  checkpoint::Adopted Adopt();
  absl::Status CarryEarlier();
  void Sweep();
  void NoteResolved(const Uid& uid);
  bool IsRecorded(const Uid& uid) const;
  void Take(const checkpoint::Records& records, const checkpoint::Adopted& adopted);

  const kernel::Kernel& kernel_;
  const checkpoint::Store& store_;
  checkpoint::IntelClaims& intel_claims_;
  const cdi::ClaimSpecs& claim_specs_;
  State& state_;
  SpecKeeper& specs_;
  Inventory& inventory_;
  KeyedMutex locks_;
  std::atomic<bool> swept_ = false;
  log::Trouble trouble_;
};

}  // namespace intel_gpu::node
