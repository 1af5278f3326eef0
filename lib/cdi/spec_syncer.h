// Keeps the CDI specs equal to what the state says. It follows the devices on a thread of its own, so that no GPU waits
// for the disk.
#pragma once

#include <atomic>
#include <set>

#include "lib/base/keyed_mutex.h"
#include "lib/base/log.h"
#include "lib/base/worker.h"
#include "lib/cdi/device_number_tracker.h"
#include "lib/cdi/specs.h"
#include "lib/state/state.h"

namespace intel_gpu::cdi {

// Thread-safe.
class SpecSyncer {
 public:
  // `sync_adopted` writes the specs of all adopted claims.
  SpecSyncer(const State& state, const Specs& specs, DeviceNumberTracker& numbers,
             std::function<absl::Status()> sync_adopted)
      : state_(state),
        device_numbers_(numbers),
        specs_(specs.claims),
        device_plugin_spec_(specs.device_plugin),
        sync_adopted_(std::move(sync_adopted)) {}

  // Writes the spec of a claim that the state has, and removes that of any other.
  absl::Status Sync(const Uid& uid);
  // Rewrites the specs of all claims, except those on GPUs that are `unseen` as yet. From then on it follows the
  // devices. Failures are logged.
  void Rebuild(std::set<PciAddress> unseen);
  // Waits until the specs show the changes of the devices so far.
  void Flush(Time deadline);
  // The other claims whose by-path links or renderD128 depend on `claim`.
  std::set<Uid> DependentsOf(const Snapshot& snapshot, const Claim& claim) const;
  // Rewrites the specs of these claims. Failures are logged.
  void SyncEach(const std::set<Uid>& uids);
  // The claims whose last Sync has failed.
  std::set<Uid> OutOfDate() const;
  bool IsOutOfDate(const Uid& uid) const;
  // Rewrites what belongs to no one claim, if it differs. A failure is logged.
  void RefreshCommon();

 private:
  void Notice(const Change& change);
  void Follow();
  absl::Status SyncNow(const Uid& uid);

  const State& state_;
  DeviceNumberTracker& device_numbers_;
  const ClaimSpecs& specs_;
  const DevicePluginSpec& device_plugin_spec_;
  const std::function<absl::Status()> sync_adopted_;
  KeyedMutex writers_;
  mutable std::mutex mutex_;
  std::set<Uid> out_of_date_;
  std::set<PciAddress> changed_;
  std::mutex common_writer_;
  log::Deduplicator error_log_;
  std::atomic<bool> following_ = false;  // Before Rebuild, other GPUs may be unseen.
  Worker worker_{[this] { Follow(); }};
  const State::Subscription subscription_{state_, std::bind_front(&SpecSyncer::Notice, this)};
};

}  // namespace intel_gpu::cdi
