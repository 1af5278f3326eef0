// Counts of what the plugin itself does, for its metrics. All are thread-safe.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "lib/base/clock.h"

namespace intel_gpu {

template <typename Key>
class Tally {
 public:
  void Count(const Key& key) {
    const std::scoped_lock lock(mutex_);
    ++counts_[key];
  }
  std::map<Key, uint64_t> Read() const {
    const std::scoped_lock lock(mutex_);
    return counts_;
  }

 private:
  mutable std::mutex mutex_;
  std::map<Key, uint64_t> counts_;
};

// How often an operation ran, how often it failed and how long it took.
class Timings {
 public:
  static constexpr std::array kBounds = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0, 45.0};  // Seconds.

  struct Totals {
    uint64_t count = 0;
    uint64_t errors = 0;
    double seconds = 0;
    std::array<uint64_t, kBounds.size()> within = {};
  };

  void Count(Time start, bool ok) {
    const double seconds = std::chrono::duration<double>(Now() - start).count();
    const std::scoped_lock lock(mutex_);
    ++totals_.count;
    totals_.errors += ok ? 0 : 1;
    totals_.seconds += seconds;
    for (size_t i = 0; i < kBounds.size(); ++i) totals_.within[i] += seconds <= kBounds[i] ? 1U : 0U;
  }
  Totals Read() const {
    const std::scoped_lock lock(mutex_);
    return totals_;
  }

 private:
  mutable std::mutex mutex_;
  Totals totals_;
};

struct Activity {
  Timings prepares;
  Timings unprepares;
  Tally<std::pair<std::string, int>> api_requests;  // By method and status, which is 0 if no reply came.
  std::atomic<uint64_t> slice_writes = 0;
};

}  // namespace intel_gpu
