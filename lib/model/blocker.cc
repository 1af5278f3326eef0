#include "lib/model/blocker.h"

#include "absl/strings/substitute.h"

namespace intel_gpu {
namespace {

// $0 stands for the consumers, and $1 to $3 for the details.
const char* FormatOf(Blocker::Reason reason) {
  using enum Blocker::Reason;
  switch (reason) {
    case kForbiddenByRule:
      return "rule $1 forbids VFIO for it";
    case kNotAllowed:
      return "the administrator has not allowed that. Give it a rule with vfio: allow, or set "
             "kubeletPlugin.manageBinding.enabled or --manage-binding to true";
    case kBindingIsOff:
      return "--manage-binding is off. Turn that on, or bind it to vfio-pci";
    case kIommuGroupExcluded:
      return "$1 shares IOMMU group $2, and rule $3 excludes that GPU or forbids VFIO for it. Give both GPUs the same "
             "rule";
    case kNoVfioNode:
      return "it has no device node in /dev/vfio. See dmesg";
    case kNoVfioModule:
      return "the module vfio-pci is not loaded. Load it with modprobe and at boot; on Talos, add it to "
             "machine.kernel.modules";
    case kHasVfs:
      return "it has VFs, or a rule that makes them. Claim one of those";
    case kBootDisplay:
      return "it is the boot display, and the console would go dark. Give it a rule with vfio: allow";
    case kServedByDevicePlugin:
      return "it is not offered through DRA alone. Give it a rule with api: dra";
    case kShareable:
      return "it is shareable. Give it a rule with consumableShares: disabled, and no replicas";
    case kMonitored:
      return "it is in use for monitoring, by $0. End that first";
    case kUnreadableRecord:
      return "the record of claim $1 cannot be read, so it may be in use. That ends with the claim's pod";
    case kOpenThroughVfio:
      return "it is still open through VFIO. End the process that has its device node in /dev/vfio$1";
    case kIommuGroupHeld:
      return "$0 holds $1, which shares IOMMU group $2. It is free once that claim's pods have ended";
    case kRuleNotMet:
      return "its rule keeps it on VFIO, but $1";
    case kInUse:
      return "binding it to vfio-pci waits for $0";
    case kAboutToBind:
      return "it is about to be bound to vfio-pci";
    case kAboutToRestore:
      return "it is about to be rebound to its original driver";
    case kCannotRestore:
      return "it cannot be rebound to its original driver: $1";
    case kVfsInUse:
      return "its change $1 waits for $0";
    case kVfsUnreadable:
      return "its change $1 waits until they can be read: $2";
    case kVfOpenThroughVfio:
      return "its change $1 waits for $2, which is still open through VFIO";
    case kParentOnVfio:
      return "its change $1 waits until it is rebound to its original driver";
    case kAboutToChangeVfs:
      return "its change $1 is about to start";
    case kParentChangesVfs:
      return "its parent, $1, waits to change its VFs";
    case kVfsImpossible:
      return "it cannot have $1 VFs: $2";
    case kVfsRefused:
      return "it cannot have $1 VFs: $2. Then restart the plugin";
    case kNoTimeSlices:
      return "its VFs do not have the time slices of rule $1: $2";
    case kLimitsImpossible:
      return "it does not have the limits of rule $1: $2";
    case kLimitsNotRestored:
      return "it still has the limits of an earlier rule: $1";
    case kSharesHaveNoMemory:
      return "only claims under consumableShares book an amount of memory. Share it with consumableShares: memory";
    case kNoDmemController:
      return "the kernel has no dmem cgroup controller. Use Linux 6.14 or later with CONFIG_CGROUP_DMEM and cgroup v2";
    case kNoDmemRegion:
      return "its driver has no dmem region for it. Only a card on xe has one";
    case kHookCannotRun:
      return "the container runtime could not run the hook: $1";
    case kConsumersRemain:
      return "it is in use by $0";
    case kOpenByProcesses:
      return "it is open in $1";
    case kProcessesUnknown:
      return "it is unknown which processes have it open: $1";
    case kOtherGpuFirst:
      return "$1 is being rebound, and GPUs are rebound one at a time";
    case kAboutToRecover:
      return "it is about to be rebound";
    case kParentRecovers:
      return "its parent, $1, is being recovered";
    case kOnOtherDriver:
      return "it is bound to $1, or is about to be";
    case kHasManualVfs:
      return "it has VFs that no rule has made, and a rebind would remove them. Give it a rule with vfs";
    case kNoRecoveryMethod:
      return "its driver asks for the recovery method $1, which the plugin does not support. See dmesg";
    case kCannotWrite:
      return "the plugin may not write to sysfs. Set kubeletPlugin.autoRecover or "
             "kubeletPlugin.manageBinding.enabled to true";
    case kXeOffTheBus:
      return "GPU $1 is off the bus, so the processes' open GPUs cannot be listed safely. Power-cycle the node";
    case kRecoveredTooOften:
      return "it has wedged again after $1 recoveries in $2 hours. Find the cause in dmesg, then run `kubectl "
             "intel-gpu reset` for it";
    case kInterruptedTooOften:
      return "the plugin has stopped $1 times while it was rebinding it. See dmesg, and reboot the node";
    case kNotCured:
      return "$1 has not helped: $2";
    case kNeedsRepair:
    case kReportedByPlugin:
    case kIommuGroupUnusable:
    case kSysfsNotWritable:
    case kRebindFailed:
      break;
  }
  return "$1";
}

}  // namespace

std::string Blocker::ToString() const {
  std::vector<std::string> values = details;
  values.resize(3);
  return absl::Substitute(FormatOf(reason), intel_gpu::ToString(consumers), values[0], values[1], values[2]);
}

absl::Status ToStatus(const std::optional<Blocker>& blocker) {
  return blocker ? Refused(blocker->ToString()) : absl::OkStatus();
}

}  // namespace intel_gpu
