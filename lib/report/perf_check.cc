// The check of what engine metrics need: perf.

#include <linux/perf_event.h>

#include "lib/metrics/engines.h"
#include "lib/report/checks.h"

namespace intel_gpu::report {

void CheckPerf(const Survey& survey, Findings& findings) {
  constexpr char kSubject[] = "engine metrics";
  const Recorder record(findings, Check::kPerf);
  // This takes the same rights as a GPU's event, and wakes no GPU.
  const absl::Status opened =
      kernel::Perf::Real().Open({.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY}).status();
  const kernel::PerfRights rights = kernel::PerfRights::OfThisProcess();
  if (absl::IsPermissionDenied(opened)) {
    record.Warning(kSubject, opened.message(),
                   "Give the plugin CAP_PERFMON, and set the sysctl kernel.perf_event_paranoid to 2 or less");
  } else if (!opened.ok()) {
    record.NotChecked(kSubject, opened.message(), "Look for a warning about perf events in the plugin's log");
  } else if (rights.sys_admin && rights.paranoid > 2) {
    record.NotChecked(kSubject,
                      absl::StrCat("kernel.perf_event_paranoid is ", *rights.paranoid,
                                   ", which may stop a plugin that lacks this process's CAP_SYS_ADMIN"),
                      "Run doctor in the plugin's pod");
  } else {
    record.Ok(kSubject, "the kernel lets this process open perf events");
  }

  const Snapshot snapshot = survey.snapshot();
  for (const auto& [address, device] : snapshot.devices) {
    const Gpu& gpu = device.gpu;
    if (!IsDrmDriver(gpu.driver) || gpu.parent || metrics::FindGpuPmu(survey.kernel(), gpu)) continue;
    record.Warning(address.ToString(), gpu.driver + " has no PMU for it, so its engine metrics are absent",
                   gpu.driver == "xe" ? "Upgrade to Linux 6.16 or later" : "Look for i915's PMU in the kernel's log");
  }
}

}  // namespace intel_gpu::report
