// Listens to xpumd, Intel's health daemon, whenever it is there.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "lib/base/fd.h"
#include "lib/model/fault.h"
#include "lib/model/names.h"

namespace grpc {
class ClientContext;
}

namespace intel_gpu::xpumd {

using XpumdReports = std::map<PciAddress, XpumdReport>;

class Listener {
 public:
  // `sink` is called on the listener's thread with all that xpumd says, and with an empty map when it has gone.
  Listener(std::string socket, bool ignore_warnings, std::function<void(const XpumdReports&)> sink);
  ~Listener();

  // Returns when `sink` has had the first message, or xpumd turns out not to be there.
  void AwaitFirstReport(Time deadline) const { tried_.Wait(deadline); }

 private:
  void Run();
  // True if xpumd said anything.
  bool Listen();
  void SetCall(grpc::ClientContext* call);

  const std::string socket_;
  const bool ignore_warnings_;
  const std::function<void(const XpumdReports&)> sink_;
  EventFd stop_;
  EventFd tried_;
  std::mutex mutex_;
  grpc::ClientContext* call_ = nullptr;
  std::thread thread_{[this] { Run(); }};
};

}  // namespace intel_gpu::xpumd
