// The DRA kubelet plugin for Intel GPUs. `--help` is its manual.

#include <malloc.h>
#include <sys/stat.h>

#include <csignal>

#include "cmd/kubelet-gpu-plugin/commands.h"
#include "cmd/kubelet-gpu-plugin/daemon.h"
#include "lib/checkpoint/lock.h"
#include "lib/config/command_line.h"
#include "lib/devices/probe.h"

namespace intel_gpu {

// The commit that this program was built from, or "unknown". commit.cmake writes the definition.
const char* Commit();

namespace {

constexpr int kFailed = 1;
constexpr int kBadUsage = 2;
constexpr Duration kProbeTime = 10s;

[[noreturn]] void Exit(const absl::Status& status, int failure = kFailed) {
  if (!status.ok()) log::Error(status.message());
  std::_Exit(status.ok() ? 0 : failure);
}

absl::Status Run(const config::Config& config) {
  if (config.command == config::Command::kHelp) return Print(config.help);
  if (config.command == config::Command::kVersion) {
    return Print(std::string("kubelet-gpu-plugin " VERSION " (commit ") + Commit() + ")\n");
  }
  ASSIGN_OR_RETURN(const std::string boot_id, kernel::BootId());
  Host host(config, boot_id);
  RETURN_IF_ERROR(host.kernel.CheckRoot());
  if (config.command != config::Command::kList) std::signal(SIGPIPE, SIG_IGN);
  umask(022);
  host.ListDeviceNodes(config);
  if (config.command == config::Command::kProbe) {
    // Beside a plugin that owns the state, it leaves the limits to that one, and its findings to the next.
    checkpoint::Lock lock(config.plugin_directory());
    const bool alone = lock.TryAcquire().value_or(true);
    const checkpoint::Store store = alone ? host.store : host.store.BesideOwner();
    if (alone && config.restore_limits) host.RemountSysfsIfLimited(config);
    devices::Probe(host.kernel, store, kProbeTime, alone && config.restore_limits);
    Exit(absl::OkStatus());
  }
  if (config.command != config::Command::kServe) {
    const absl::StatusOr<bool> ok = RunCommand(config, host, VERSION);
    if (ok.ok() && !*ok) std::_Exit(kFailed);
    Exit(ok.status());
  }
  mallopt(M_ARENA_MAX, 1);  // Threads here are many and short, and each arena would keep its own free memory.
  Exit(Serve(config, host, VERSION));
}

}  // namespace
}  // namespace intel_gpu

int main(int argc, char** argv) {
  const auto config = intel_gpu::config::Parse({argv + 1, argv + argc}, getenv);
  // As an init container, `probe` must never keep the plugin from starting.
  const bool probing = argc > 1 && absl::string_view(argv[1]) == "probe";
  if (!config.ok()) intel_gpu::Exit(config.status(), probing ? 0 : intel_gpu::kBadUsage);
  intel_gpu::log::Configure(config->log_format, config->verbosity);
  intel_gpu::Exit(intel_gpu::Run(*config), probing ? 0 : intel_gpu::kFailed);
}
