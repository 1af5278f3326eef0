// gpu-bench PLUGIN: times scrapes of the plugin on a simulated server with eight GPUs.

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "absl/strings/match.h"
#include "lib/base/files.h"
#include "lib/http/client.h"
#include "lib/sim/machine.h"
#include "lib/sim/peers/device_manager.h"
#include "lib/sim/peers/eventually.h"
#include "lib/sim/peers/https_server.h"
#include "lib/sim/peers/pod_resources.h"
#include "lib/sim/peers/process.h"

namespace intel_gpu {
namespace {

constexpr size_t kScrapes = 100;
// Slow enough for the plugin to ask the kubelet each time, as it does for a real scraper.
constexpr Duration kPause = 200ms;

absl::Status Measure(const std::string& binary, const std::string& folder) {
  sim::Machine machine(folder + "/machine");
  RETURN_IF_ERROR(machine.Build("server"));
  // GPUs that may not sleep have all their sensors read at every scrape.
  for (const auto& function : std::filesystem::directory_iterator(machine.sysfs() / "bus/pci/devices")) {
    RETURN_IF_ERROR(Disk().Replace(function.path() / "power/control", "on\n"));
    RETURN_IF_ERROR(Disk().Replace(function.path() / "power/runtime_status", "active\n"));
  }
  sim::DeviceManager manager(folder + "/device-plugins");
  manager.Start();
  sim::PodResources kubelet(folder, manager);
  kubelet.Start();
  const auto port = static_cast<uint16_t>(sim::FreePort());
  sim::Process plugin(
      {binary, "--dra=false", "--enable-monitoring", "--healthcheck-port=-1", absl::StrCat("--metrics-port=", port)},
      {"SYSFS_ROOT=" + machine.sysfs().string(), "DEVFS_ROOT=" + machine.devfs().string(), "KUBELET_ROOT=" + folder,
       "CDI_ROOT=" + folder + "/cdi", "INTEL_CDI_ROOT=" + folder + "/cdi",
       "DEVICE_PLUGIN_ROOT=" + folder + "/device-plugins"});
  http::Client client({.tls = false, .host = "127.0.0.1", .port = port}, std::nullopt);
  const auto scrape = [&] { return client.Send({.target = "/metrics"}, Now() + 10s); };
  if (!sim::Eventually([&] { return absl::StrContains(scrape().value_or(http::Response()).body, "intel_gpu_info"); })) {
    return Refused("the plugin serves no metrics:\n", plugin.log());
  }

  std::vector<double> times;
  std::string page;
  while (times.size() < kScrapes) {
    Poll({}, Now() + kPause);
    const Time start = Now();
    ASSIGN_OR_RETURN(http::Response response, scrape());
    times.push_back(std::chrono::duration<double, std::milli>(Now() - start).count());
    page = std::move(response.body);
  }
  std::ranges::sort(times);
  std::printf("A scrape of eight GPUs, %td lines: median %.1f ms, 99th percentile %.1f ms, of %zu\n",
              std::ranges::count(page, '\n'), times[kScrapes / 2], times[kScrapes * 99 / 100 - 1], kScrapes);
  return absl::OkStatus();
}

}  // namespace
}  // namespace intel_gpu

int main(int argc, char** argv) {
  std::string folder = std::filesystem::temp_directory_path() / "gpu-bench.XXXXXX";
  if (argc != 2 || mkdtemp(folder.data()) == nullptr) {
    std::fputs("usage: gpu-bench PLUGIN, with a writable TMPDIR\n", stderr);
    return 2;
  }
  const absl::Status status = intel_gpu::Measure(argv[1], folder);
  std::filesystem::remove_all(folder);
  if (!status.ok()) std::fprintf(stderr, "gpu-bench: %s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
