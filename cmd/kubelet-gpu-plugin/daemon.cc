#include "cmd/kubelet-gpu-plugin/daemon.h"

#include <sys/signalfd.h>

#include <csignal>

#include "cmd/kubelet-gpu-plugin/instance.h"
#include "cmd/kubelet-gpu-plugin/limits.h"
#include "lib/http/server.h"
#include "lib/kubelet/probes.h"

namespace intel_gpu {
namespace {

// Call before any thread starts, so that all inherit the mask.
Fd CatchSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&signals, signal);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Fd(signalfd(-1, &signals, SFD_CLOEXEC));
}

class Daemon {
 public:
  Daemon(const config::Config& config, Host& host, std::string version)
      : config_(config), host_(host), version_(std::move(version)) {}

  absl::Status Run() {
    RETURN_IF_ERROR(Open());
    log::Info("kubelet-gpu-plugin ", version_, " starts", config_.node_name.empty() ? "" : " on node ",
              config_.node_name);
    for (const std::string& notice : config_.notices) log::Warning(notice);

    loop_.Watch(signals_.get(), [this] { loop_.Stop(); });
    runner_.Trigger();
    loop_.Run();

    std::unique_lock lock(mutex_);
    absl::Status failure = failure_;
    lock.unlock();
    // Stopping removes the sockets, which may be another instance's by now.
    if (!absl::IsAborted(failure)) instance_->Stop();
    return failure;
  }

 private:
  // The steps that a wrong setting can fail. They come before the first line of the log.
  absl::Status Open() {
    RETURN_IF_ERROR(CheckThreadLimit());
    // A full disk is tolerated, since pods must be able to end.
    const absl::Status cdi = host_.specs.claims.CheckWritable();
    if (!absl::IsResourceExhausted(cdi))
      RETURN_IF_ERROR(Annotate("the CDI directory " + config_.cdi_root + " (--cdi-root) cannot be used", cdi));
    RETURN_IF_ERROR(Annotate("the kubelet's directory (--kubelet-root) cannot be used",
                             host_.disk.MakeDirectories(config_.plugin_directory())));
    if (config_.needs_api_server()) {
      ASSIGN_OR_RETURN(api_, kube::Connect(config_, version_, &activity_));
    }
    instance_.emplace(
        DaemonParts{config_, host_, version_, activity_, api_.get(), std::bind_front(&Daemon::Fail, this)}, loop_);
    kubelet::SetUpGrpc();
    if (config_.metrics.engines) RaiseFileLimit();
    if (config_.metrics.port > 0) RETURN_IF_ERROR(Annotate("--metrics-port", ServeMetrics()));
    if (config_.healthcheck_port < 0) return absl::OkStatus();
    const auto live = [this] { return instance_->Live(); };
    const kubelet::Checks checks{
        {"", live}, {"liveness", live}, {"readiness", [this] { return instance_->ReportReady(); }}};
    ASSIGN_OR_RETURN(probes_, Annotate("--healthcheck-port", kubelet::Probes::Start(config_.healthcheck_port, checks)));
    return absl::OkStatus();
  }

  absl::Status ServeMetrics() {
    const http::Server::Page page{"/metrics", metrics::kContentType, [this] { return instance_->Scrape(); }};
    ASSIGN_OR_RETURN(metrics_server_, http::Server::Start(static_cast<uint16_t>(config_.metrics.port), page, {}));
    return absl::OkStatus();
  }

  void Fail(const absl::Status& status) {
    const std::scoped_lock lock(mutex_);
    failure_.Update(status);
    loop_.Stop();
  }

  const config::Config& config_;
  Host& host_;
  const std::string version_;
  const Fd signals_ = CatchSignals();
  Loop loop_;
  Activity activity_;
  std::unique_ptr<kube::Api> api_;
  std::optional<Instance> instance_;
  std::unique_ptr<http::Server> metrics_server_;
  std::unique_ptr<kubelet::Probes> probes_;
  std::mutex mutex_;
  absl::Status failure_;
  Worker runner_{[this] { Fail(instance_->Run()); }};
};

}  // namespace

absl::Status Serve(const config::Config& config, Host& host, const std::string& version) {
  static auto* const daemon = new Daemon(config, host, version);
  return daemon->Run();
}

}  // namespace intel_gpu
