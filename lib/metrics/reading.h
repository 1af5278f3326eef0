// A read that may hang, on a thread of its own. While it hangs it is skipped, so it costs one scrape its patience.
#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "lib/base/job.h"

namespace intel_gpu::metrics {

// One caller at a time. Destroying it waits for the read.
template <typename Result>
class Reading {
 public:
  // Does nothing while the last one has not ended.
  void Begin(std::function<Result()> read) {
    if (!job_.idle()) return;
    read_ = std::move(read);
    ticket_ = job_.Kick();
  }

  // Empty if it was skipped, was not begun or is late.
  std::optional<Result> End(Time deadline) {
    const std::optional<Job::Ticket> ticket = std::exchange(ticket_, std::nullopt);
    if (!ticket || !job_.Wait(*ticket, deadline)) return std::nullopt;
    return std::exchange(result_, std::nullopt);
  }

  bool idle() { return job_.idle(); }

 private:
  std::function<Result()> read_;
  std::optional<Result> result_;
  std::optional<Job::Ticket> ticket_;
  Job job_{[this] { result_ = read_(); }};
};

}  // namespace intel_gpu::metrics
