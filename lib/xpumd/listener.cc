#include "lib/xpumd/listener.h"

#include "lib/base/backoff.h"
#include "lib/base/log.h"
#include "lib/kubelet/rpc.h"
#include "lib/kubelet/unix_socket.h"
#include "proto/xpumd.grpc.pb.h"

namespace intel_gpu::xpumd {
namespace {

namespace pb = deviceinfo;

constexpr size_t kMaxErrors = 4;

XpumdReport ToReport(const pb::DeviceHealth& device, bool ignore_warnings) {
  XpumdReport xpumd_report{.id = ParsePciId(device.info().pci().device_id())};
  const pb::SeverityLevel lowest = ignore_warnings ? pb::SEVERITY_LEVEL_CRITICAL : pb::SEVERITY_LEVEL_WARNING;
  for (const pb::HealthStatus& status : device.health()) {
    if (status.severity() < lowest || status.severity() > pb::SEVERITY_LEVEL_FAILED) continue;
    // Not its message, which may hold a reading and so differ each time.
    if (xpumd_report.errors.size() < kMaxErrors) {
      xpumd_report.errors.push_back(
          Quoted(status.reason().empty() ? status.name() : status.name() + ": " + status.reason()));
    }
  }
  uint64_t memory = 0;
  for (const pb::MemoryInfo& part : device.info().memory()) memory += std::min(part.size(), kMaxMemory + 1);
  if (memory >= kMiB && memory <= kMaxMemory) xpumd_report.memory = memory;
  return xpumd_report;
}

}  // namespace

Listener::Listener(std::string socket, bool ignore_warnings, std::function<void(const XpumdReports&)> sink)
    : socket_(std::move(socket)), ignore_warnings_(ignore_warnings), sink_(std::move(sink)) {}

Listener::~Listener() {
  stop_.Raise();
  {
    const std::scoped_lock lock(mutex_);
    if (call_ != nullptr) call_->TryCancel();
  }
  thread_.join();
}

void Listener::SetCall(grpc::ClientContext* call) {
  const std::scoped_lock lock(mutex_);
  call_ = call;
  if (call != nullptr && stop_.raised()) call->TryCancel();
}

void Listener::Run() {
  Backoff backoff(1s, 10s);  // Most nodes never have it.
  bool first = true;
  do {
    const bool heard = Listen();
    if (stop_.raised()) return;  // The reports stand, and the next owner of the state hears them again.
    tried_.Raise();
    if (heard) {
      log::Info("xpumd has gone, and its reports with it");
      sink_({});
      backoff.Reset();
    } else if (first) {
      log::Info("xpumd does not answer at ", socket_, ", so health comes from the kernel alone");
    }
    first = false;
  } while (!stop_.Wait(Now() + backoff.Next()));
}

bool Listener::Listen() {
  if (!kubelet::IsListening(socket_)) return false;  // Far cheaper than a channel.
  const auto channel = kubelet::Dial(socket_);
  if (!channel.ok()) return false;
  grpc::ClientContext call;
  SetCall(&call);
  const auto stream = pb::DeviceInfo::Stub(*channel).WatchDeviceHealth(&call, {});
  bool heard = false;
  for (pb::DeviceHealthResponse message; stream->Read(&message);) {
    if (!std::exchange(heard, true)) log::Info("listening to xpumd");
    XpumdReports xpumd_reports;
    for (const pb::DeviceHealth& device : message.devices()) {
      if (const auto address = PciAddress::Parse(device.info().pci().bdf()))
        xpumd_reports[*address] = ToReport(device, ignore_warnings_);
    }
    sink_(xpumd_reports);
    tried_.Raise();
  }
  call.TryCancel();  // After a message that cannot be parsed, the stream would stay open.
  log::Debug("the stream from xpumd has ended: ", stream->Finish().error_message());
  SetCall(nullptr);
  return heard;
}

}  // namespace intel_gpu::xpumd
