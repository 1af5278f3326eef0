// Pauses between retries. They are random, so that a fleet's nodes do not all return in the same instant.
#pragma once

#include "lib/base/clock.h"

namespace intel_gpu {

// A random duration from `low` to `high`.
Duration RandomBetween(Duration low, Duration high);

class Backoff {
 public:
  Backoff(Duration first, Duration longest) : first_(first), longest_(longest), next_(first) {}

  // Between half and all of a length that doubles with each call, from `first` to `longest`.
  Duration Next();
  void Reset() { next_ = first_; }

 private:
  Duration first_;
  Duration longest_;
  Duration next_;
};

}  // namespace intel_gpu
