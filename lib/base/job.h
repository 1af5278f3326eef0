// Work that is repeated on request, on a thread that exists only while there is work.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>

#include "lib/base/clock.h"

namespace intel_gpu {

// Passes never overlap, and requests that arrive during one merge into a single further pass. So a pass that hangs
// costs one thread, however often it is asked for.
class Job {
 public:
  using Ticket = uint64_t;

  explicit Job(std::function<void()> pass) : pass_(std::move(pass)) {}
  ~Job() { Drain(); }

  // Asks for a pass that begins after this call.
  Ticket Kick();
  // True once the pass for `ticket` has ended, false at `deadline`.
  bool Wait(Ticket ticket, Time deadline);
  bool idle();
  // Waits for the passes that were asked for.
  void Drain();

 private:
  void Run();

  const std::function<void()> pass_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Ticket requested_ = 0;
  Ticket finished_ = 0;
  bool running_ = false;
};

}  // namespace intel_gpu
