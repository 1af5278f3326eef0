// How a starting instance becomes the owner of the state.
#pragma once

#include "lib/checkpoint/lock.h"
#include "lib/config/config.h"
#include "lib/control/status.h"
#include "lib/kube/api.h"

namespace intel_gpu {

// Returns with the lock, and with the answer of the instance that has yielded it, if one has. `api` is null if nothing
// needs the API server. `set_blocked` is told whether a plugin that cannot yield is all that is still in the way.
absl::StatusOr<control::Yielded> AcquireState(const config::Config& config, checkpoint::Lock& lock, kube::Api* api,
                                              const std::function<void(bool)>& set_blocked);

}  // namespace intel_gpu
