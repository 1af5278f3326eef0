// An event loop: it sleeps until a descriptor is readable. Its callbacks must not block.
#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>

#include "lib/base/fd.h"

namespace intel_gpu {

// Thread-safe.
class Loop {
 public:
  Loop();

  // Calls `callback` whenever `fd` is readable. Both must last as long as the loop runs.
  void Watch(int fd, std::function<void()> callback);
  // Returns after Stop.
  void Run();
  void Stop() { stop_.Raise(); }
  // True if the loop comes round, or stops, before `deadline`.
  bool Answers(Time deadline);

 private:
  Fd epoll_;
  EventFd stop_;
  EventFd ping_;
  std::mutex mutex_;
  std::condition_variable ponged_;
  uint64_t pongs_ = 0;
  bool stopped_ = false;
  std::list<std::function<void()>> callbacks_;
};

// A descriptor that becomes readable after a delay.
class Timer {
 public:
  Timer();

  // Replaces the time that was set before.
  void Set(Duration delay) const;
  // True if the time has come, which it then forgets.
  bool Take() const;
  int fd() const { return fd_.get(); }

 private:
  Fd fd_;
};

}  // namespace intel_gpu
