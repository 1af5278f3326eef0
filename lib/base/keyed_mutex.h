// Mutual exclusion by name: work on one key waits only for other work on that key.
#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>

#include "lib/base/clock.h"

namespace intel_gpu {

class KeyedMutex {
 public:
  class Lock {
   public:
    // It does not own the key if `deadline` comes first.
    Lock(KeyedMutex& owner, const std::string& key, Time deadline = kNever) : owner_(owner), key_(key) {
      std::unique_lock lock(owner_.mutex_);
      owns_ = owner_.released_.wait_until(lock, deadline, [&] { return owner_.held_.insert(key_).second; });
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
      if (!owns_) return;
      const std::scoped_lock lock(owner_.mutex_);
      owner_.held_.erase(key_);
      owner_.released_.notify_all();
    }

    bool owns() const { return owns_; }

   private:
    KeyedMutex& owner_;
    const std::string key_;
    bool owns_ = true;
  };

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  std::set<std::string> held_;
};

}  // namespace intel_gpu
