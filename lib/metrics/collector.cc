#include "lib/metrics/collector.h"

#include "lib/gpu/symptoms.h"
#include "lib/kernel/pci.h"
#include "lib/metrics/bookkeeping.h"
#include "lib/metrics/engines.h"
#include "lib/metrics/sensors.h"
#include "lib/metrics/wake_policy.h"

namespace intel_gpu::metrics {

// Reads one GPU.
struct Collector::Meter {
  struct Result {
    Samples samples;
    bool touchable = false;
  };

  Result Read(const kernel::Kernel& kernel, const Gpu& gpu, bool with_engines) {
    Result result{.touchable = policy.MayTouch(kernel, gpu, Now())};
    ReadSensors(kernel, gpu, result.touchable, result.samples);
    if (!with_engines) return result;
    const uint64_t now_bound = gpu::BindingOf(kernel, gpu);
    if (std::exchange(binding, now_bound) != now_bound || !engines) engines.emplace(kernel, gpu);
    trouble.Report(Within(absl::StrCat("GPU ", gpu.address.ToString(), " has no engine metrics"),
                          engines->Read(kernel::MaySleep(kernel, gpu.address), result.samples)));
    return result;
  }

  WakePolicy policy;
  uint64_t binding = 0;
  std::optional<Engines> engines;
  log::Trouble trouble;
  Reading<Result> reading;
};

Collector::Collector(Sources sources)
    : sources_(std::move(sources)), pod_usage_(sources_.options.proc_root, sources_.options.pod_logs_root) {}

Collector::~Collector() = default;

void Collector::NoticeDevices() { Lost(sources_.state.devices()); }

std::set<PciAddress> Collector::Lost(const Devices& devices) {
  const std::scoped_lock lock(seen_mutex_);
  for (const auto& [address, device] : devices) {
    // VFs come and go on request. One that is just being made has no link to its parent yet.
    if (device.gpu.parent) {
      seen_.erase(address);
    } else {
      seen_.insert(address);
    }
  }
  std::set<PciAddress> lost = seen_;
  std::erase_if(lost, [&](const PciAddress& address) { return devices.contains(address); });
  return lost;
}

void Collector::BeginMeters(const Devices& devices) {
  std::set<PciAddress> metered;
  for (const auto& [address, device] : devices) {
    // A VF has no sensors of its own.
    if (device.gpu.parent || !device.gpu.card) continue;
    metered.insert(address);
    std::unique_ptr<Meter>& meter = meters_[address];
    if (!meter) meter = std::make_unique<Meter>();
    meter->reading.Begin([this, &meter = *meter, gpu = device.gpu] {
      return meter.Read(sources_.kernel, gpu, sources_.options.engines);
    });
  }
  std::erase_if(meters_,
                [&](const auto& entry) { return !metered.contains(entry.first) && entry.second->reading.idle(); });
}

void Collector::AddPodUsage(const Devices& devices, const std::set<PciAddress>& touchable, Samples& samples) {
  std::set<PciAddress> untouchable;
  for (const auto& [address, device] : devices) {
    // VFs keep their card awake anyway.
    if (!device.gpu.parent && !touchable.contains(address)) untouchable.insert(address);
  }
  processes_.Begin([this, untouchable] {
    Samples usage;
    usage_trouble_.Report(Within("there are no metrics of use by pod", pod_usage_.Read(untouchable, usage)));
    return usage;
  });
  if (const std::optional<Samples> usage = processes_.End(Now() + sources_.patience)) samples.Merge(*usage);
}

std::string Collector::Scrape() {
  const Time deadline = Now() + sources_.patience;
  const Books books = sources_.state.Read(BooksOf);
  BeginMeters(books.devices);
  if (const Time now = Now(); kubelet_calls_.Book(now, now)) {
    kubelet_.Begin(sources_.pod_uses);
    const absl::StatusOr<PodUses> uses =
        kubelet_.End(deadline).value_or(absl::DeadlineExceededError("no answer in time"));
    if (!uses.ok()) log::Debug("there are no metrics of who holds the GPUs: ", uses.status().message());
    uses_ = uses.ok() ? std::optional(*uses) : std::nullopt;
  }

  Samples samples;
  std::set<PciAddress> touchable;
  for (const auto& [address, meter] : meters_) {
    const std::optional<Meter::Result> result =
        books.devices.contains(address) ? meter->reading.End(deadline) : std::nullopt;
    if (result) samples.Merge(result->samples);
    if (result && result->touchable) touchable.insert(address);
  }
  if (sources_.options.pod_usage) AddPodUsage(books.devices, touchable, samples);
  AddGpus(books, Lost(books.devices), uses_, samples);
  AddActivity(sources_.activity, sources_.version, samples);
  return samples.Serialize();
}

}  // namespace intel_gpu::metrics
