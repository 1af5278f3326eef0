// The process that serves: its checks at start-up, its TCP ports and its signals.
#pragma once

#include "cmd/kubelet-gpu-plugin/host.h"

namespace intel_gpu {

// Runs until a signal, which is OK, or until start-up fails. Threads may be left that a hung GPU will never release, so
// the caller must then end the process without running destructors.
absl::Status Serve(const config::Config& config, Host& host, const std::string& version);

}  // namespace intel_gpu
