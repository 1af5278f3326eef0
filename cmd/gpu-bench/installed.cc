// The benchmarks of the plugin in its pod.

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "cmd/gpu-bench/benchmarks.h"
#include "cmd/gpu-bench/subject.h"
#include "cmd/gpu-sim/uevent.h"
#include "lib/base/files.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu::bench {
namespace {

constexpr Duration kIdleTime = 60s;  // The plugin's longest period.
constexpr size_t kPods = Bursts::kPods;

double ProcessorMs(pid_t pid) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) Must(Refused("the plugin has ended"));
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

}  // namespace

// A counter is inherited by the threads that its own starts, so those that come and go count too.
void MeasureIdle(pid_t pid) {
  perf_event_attr event{.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_CONTEXT_SWITCHES};
  event.inherit = 1;
  std::vector<Fd> counters;
  for (const std::string& thread : Must(ListDirectory(absl::StrCat("/proc/", pid, "/task")))) {
    Fd counter(static_cast<int>(syscall(SYS_perf_event_open, &event, std::stoi(thread), -1, -1, PERF_FLAG_FD_CLOEXEC)));
    if (!counter.valid() && errno != ESRCH) Must(ErrnoError(errno, "cannot count context switches"));
    counters.push_back(std::move(counter));
  }
  const double before = ProcessorMs(pid);
  Poll({}, Now() + kIdleTime);
  Print("Processor time, idle but for the probes", (ProcessorMs(pid) - before) / (kIdleTime / 1s), "mCPU");
  uint64_t sum = 0;
  for (const Fd& counter : counters) {
    if (uint64_t count = 0; read(counter.get(), &count, sizeof count) > 0) sum += count;
  }
  Print("Context switches a second, idle but for the probes", static_cast<double>(sum) / (kIdleTime / 1s), "");
}

void MeasurePrepares(pid_t pid) {
  const std::string token =
      Must(ReadFile(absl::StrCat("/proc/", pid, "/root", kube::kServiceAccountDirectory, "/token"), 1 << 16));
  Cluster cluster(std::string(absl::StripAsciiWhitespace(token)));
  const Kubelet kubelet(intel_gpu::kubelet::SocketsIn("/var/lib/kubelet/plugins/gpu.intel.com", "dra").at(0));
  const std::string node = Variable("NODE_NAME");
  const GpuName gpu = GpuName::Parse(cluster.Published(node).back()).value();

  const Prepares prepares(cluster, kubelet, cluster.Allocate(300, node, gpu));
  Print("A bare GET of a claim", prepares.bare);
  Print("Prepare", prepares.times, &prepares.bare);
  // The least that any plugin does: the call, and the fetch of a claim in which there is nothing for it.
  const std::vector<ClaimRef> foreign = cluster.Allocate(kPods, node, gpu, Access::kOtherDriver);
  const Prepares fetches(cluster, kubelet, foreign);
  Print("A prepare that only fetches its claim", fetches.times, &fetches.bare);

  // Only claims with admin access can all have one exclusive GPU.
  const std::vector<ClaimRef> claims = cluster.Allocate(kPods, node, gpu, Access::kAdmin);
  const double before = ResidentMib(pid);
  const Bursts bursts(cluster, kubelet, claims);
  const Bursts fetch_bursts(cluster, kubelet, foreign);
  double resident = 0;
  double threads = 0;
  // One more round is watched, which would slow a timed one.
  std::atomic<size_t> done = 0;
  const double used = ProcessorMs(pid);
  AtOnce(kPods + 1, [&](size_t i) {
    while (i == kPods && done < kPods) {
      threads = std::max(threads, ProcessField(pid, "status", "Threads"));
      resident = std::max(resident, ResidentMib(pid));
    }
    if (i == kPods) return;
    const absl::Cleanup count = [&] { ++done; };
    kubelet.Prepare(claims[i]);
  });
  Print("Processor time for 110 prepares at once", ProcessorMs(pid) - used, "ms");
  for (const ClaimRef& claim : claims) kubelet.Unprepare(claim);
  Print("110 bare GETs at once", bursts.bare);
  Print("110 prepares at once", bursts.times, &bursts.bare);
  Print("110 at once that only fetch their claims", fetch_bursts.times, &fetch_bursts.bare);
  Print("Threads during that burst, at most", threads, "");
  Print("Resident memory before the bursts", before, "MiB");
  Print("Resident memory during them, at most", resident, "MiB");
  Poll({}, Now() + 3s);
  Print("Resident memory 3 s after them", ResidentMib(pid), "MiB");
}

void MeasureUevents(pid_t pid) {
  constexpr char kCard[] = "0000:03:00.0";
  Cluster cluster;
  sim::Machine machine(std::filesystem::read_symlink(Variable("NODE_DIR") + "/machine"));
  const std::string devpath = "/" + machine.PciDir(kCard).lexically_relative(machine.sysfs()).string();
  Times times;
  for (int round = 0; round < 20; ++round) {
    const bool binds = round % 2 == 1;
    Poll({}, Now() + 1s);  // Changes that come faster are paced.
    Must(binds ? machine.Bind(kCard, "i915") : machine.Unbind(kCard));
    times.Add(cluster.TimeToSlices(Variable("NODE_NAME"), binds ? 2 : 1, [&] {
      // The thread that sends it stays in the pod's network namespace.
      AtOnce(1, [&](size_t) { Must(sim::SendUevent(pid, binds ? "bind" : "unbind", devpath, {"SUBSYSTEM=pci"})); });
    }));
  }
  Print("Uevent to updated slice, with 50 ms for merging bursts", times);
}

}  // namespace intel_gpu::bench
