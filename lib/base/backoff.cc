#include "lib/base/backoff.h"

#include <algorithm>
#include <random>

namespace intel_gpu {

Duration RandomBetween(Duration low, Duration high) {
  std::random_device source;
  return Duration(std::uniform_int_distribution<Duration::rep>(low.count(), high.count())(source));
}

Duration Backoff::Next() {
  const Duration pause = RandomBetween(next_ / 2, next_);
  next_ = std::min(next_ * 2, longest_);
  return pause;
}

}  // namespace intel_gpu
