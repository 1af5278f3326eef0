// The snapshot behind the one mutex, and who wants to know when its devices change.
#pragma once

#include <mutex>
#include <set>

#include "lib/base/fd.h"
#include "lib/model/snapshot.h"

namespace intel_gpu::node {

class State {
 public:
  // Raises `flag` after each change of a device, for as long as it lives.
  class Subscription {
   public:
    Subscription(const State& state, const Flag& flag);
    Subscription(const Subscription&) = delete;
    Subscription& operator=(const Subscription&) = delete;
    ~Subscription();

   private:
    const State& state_;
    const Flag& flag_;
  };

  // Both run `function` with the mutex held, so it must do no I/O. Its result is copied out.
  template <typename Function>
  auto Read(Function function) const {
    const std::scoped_lock lock(mutex_);
    return function(snapshot_);
  }
  template <typename Function>
  auto Change(Function function) {
    const std::scoped_lock lock(mutex_);
    return function(snapshot_);
  }

  Devices devices() const;
  std::optional<Claim> FindClaim(const Uid& uid) const;
  std::vector<ClaimRef> ClaimsWhere(const std::function<bool(const Claim&)>& selected) const;
  // Sets or, with nothing, removes a device at the end of its pass. Returns what was there.
  std::optional<Device> Exchange(const PciAddress& address, const std::optional<Device>& device);
  // Notes that a pass is overdue, until that pass ends. True if that is news.
  bool MarkUnanswering(const PciAddress& address);

 private:
  void Announce() const;

  mutable std::mutex mutex_;
  Snapshot snapshot_;

  mutable std::mutex subscribers_mutex_;
  mutable std::set<const Flag*> subscribers_;
};

}  // namespace intel_gpu::node
