#include "lib/kube/events.h"

#include "absl/time/clock.h"

namespace intel_gpu::kube {
namespace {

constexpr char kHealthy[] = "GPUHealthy";
constexpr size_t kMaxNote = 1000;
constexpr size_t kMaxInstance = 128;

}  // namespace

void EventReporter::Report() {
  std::map<PciAddress, News> now;
  for (const auto& [address, news] : reported_)
    now[address] = {"GPULost", "GPU " + address.ToString() + " is gone from the node"};
  for (const auto& [address, device] : devices_()) {
    const std::string subject = "GPU " + address.ToString();
    const News healthy{kHealthy, subject + " is healthy"};
    // That a new GPU works is no news.
    const bool was_healthy = reported_.emplace(address, healthy).first->second == healthy;
    // VFs come and go on request, and a fault of the card is reported once, for their parent.
    if (device.gpu.parent && std::ranges::all_of(device.faults, &Fault::inherited) && was_healthy) {
      reported_.erase(address);
      now.erase(address);
      continue;
    }
    // A GPU that has lost its faults with its driver is not healthy yet.
    now[address] = IsDrmDriver(device.gpu.driver) || IsVfioDriver(device.gpu.driver) ? healthy : reported_[address];
    if (!device.faults.empty())
      now[address] = {"GPUUnhealthy", absl::StrCat(subject, " is unhealthy: ", device.faults.front().ToString())};
  }
  for (const auto& [address, news] : now) {
    if (reported_[address] == news) continue;
    if (!Post(news)) return;
    reported_[address] = news;
  }
}

bool EventReporter::Post(const News& news) {
  if (const Time now = Now(); !limit_.Book(now, now)) return false;
  const absl::Time time = absl::Now();
  Json event = {{"apiVersion", "events.k8s.io/v1"},
                {"kind", "Event"},
                {"eventTime", absl::FormatTime("%Y-%m-%dT%H:%M:%E6SZ", time, absl::UTCTimeZone())},
                {"type", news.reason == kHealthy ? "Normal" : "Warning"},
                {"reportingController", absl::StrCat(kDriverName, "/kubelet-plugin")},
                {"reportingInstance", node_name_.substr(0, kMaxInstance)},
                {"action", "CheckHealth"},
                {"reason", news.reason},
                {"note", news.note.substr(0, kMaxNote)}};
  event["metadata"] = {{"name", absl::StrCat("intel-gpu.", absl::Hex(absl::ToUnixNanos(time)))},
                       {"namespace", "default"}};
  // The kubelet too gives the name as the UID, which is what `kubectl describe node` looks for.
  event["regarding"] = {{"apiVersion", "v1"}, {"kind", "Node"}, {"name", node_name_}, {"uid", node_name_}};
  const absl::Status status = api_.Send("POST", "/apis/events.k8s.io/v1/namespaces/default/events", event).status();
  trouble_.Report(Within("the Node gets no Events about its GPUs", status));
  return !absl::IsUnavailable(status) && !absl::IsDeadlineExceeded(status);
}

}  // namespace intel_gpu::kube
