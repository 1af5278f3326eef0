// stand-in plays other people's programs in the end-to-end tests. It is never part of the image.

#include <csignal>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "cmd/stand-in/modes.h"

namespace {

constexpr char kUsage[] = R"(Plays another kubelet plugin or xpumd, for tests. It publishes no slices.

Usage:
  stand-in intel KUBELET_ROOT SYSFS STATIC_CDI DYNAMIC_CDI CLAIMS
      prepare claims as Intel's GPU driver does; a prepare waits for the claim in CLAIMS/<uid>.json
  stand-in device-plugin KUBELET_ROOT SYSFS CDI SHARES
      serve gpu.intel.com/i915 as Intel's device plugin does, with SHARES ids for each GPU
  stand-in xpumd SOCKET ADDRESS PCI_ID SEVERITY
      give a verdict on one GPU as xpumd does, such as 0000:03:00.0 56a0 critical
  stand-in DRIVER KUBELET_ROOT
      register as DRIVER, such as nic.example.com, and prepare every claim with no edits
)";

int Finish(const absl::Status& status) {
  if (status.ok()) return 0;
  std::cerr << "stand-in: " << status.message() << '\n';
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  namespace stand_in = intel_gpu::stand_in;
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGTERM);
  sigaddset(&endings, SIGINT);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  const std::vector<std::string> args(argv + 1, argv + argc);
  if (args.size() == 6 && args[0] == "intel") {
    return Finish(stand_in::PlayIntel({args[1], args[2], args[3], args[4], args[5]}));
  }
  if (int shares = 0; args.size() == 5 && args[0] == "device-plugin" && absl::SimpleAtoi(args[4], &shares)) {
    return Finish(stand_in::PlayDevicePlugin({args[1], args[2], args[3], shares}));
  }
  if (args.size() == 5 && args[0] == "xpumd") return Finish(stand_in::PlayXpumd({args[1], args[2], args[3], args[4]}));
  if (args.size() == 2 && absl::StrContains(args[0], ".")) return Finish(stand_in::PlayOtherDriver(args[0], args[1]));
  std::cerr << kUsage;
  return 2;
}
