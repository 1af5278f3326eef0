#include "cmd/kubelet-gpu-plugin/limits.h"

#include <grpc/support/cpu.h>
#include <sys/resource.h>

#include <algorithm>
#include <mutex>
#include <thread>
#include <vector>

namespace intel_gpu {

absl::Status CheckThreadLimit() {
  // gRPC keeps a thread for each core, within these bounds.
  const size_t needed = 15 + std::clamp(gpr_cpu_num_cores(), 2U, 32U);
  std::mutex mutex;
  std::vector<std::jthread> threads;
  const std::scoped_lock hold_them(mutex);
  try {
    while (threads.size() + 1 < needed) threads.emplace_back([&] { const std::scoped_lock lock(mutex); });
  } catch (const std::system_error& error) {
    return Refused("the plugin needs ", needed, " threads, and can have only ", threads.size() + 1, ": ", error.what(),
                   ". Raise pids.max of its cgroup, which the kubelet's podPidsLimit or systemd's TasksMax sets");
  }
  return absl::OkStatus();
}

void RaiseFileLimit() {
  rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace intel_gpu
