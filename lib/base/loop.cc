#include "lib/base/loop.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace intel_gpu {
namespace {

// These calls fail only when the process is out of memory or descriptors.
int OrThrow(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace

Loop::Loop() : epoll_(OrThrow(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")) {
  Watch(stop_.fd(), nullptr);
  Watch(ping_.fd(), [this] {
    ping_.Take();
    const std::scoped_lock lock(mutex_);
    ++pongs_;
    ponged_.notify_all();
  });
}

void Loop::Watch(int fd, std::function<void()> callback) {
  const std::scoped_lock lock(mutex_);
  epoll_event event{.events = EPOLLIN, .data = {.ptr = &callbacks_.emplace_back(std::move(callback))}};
  OrThrow(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

void Loop::Run() {
  while (true) {
    epoll_event event;
    if (epoll_wait(epoll_.get(), &event, 1, -1) != 1) continue;
    const auto& callback = *static_cast<const std::function<void()>*>(event.data.ptr);
    if (!callback) break;
    callback();
  }
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  ponged_.notify_all();
}

bool Loop::Answers(Time deadline) {
  std::unique_lock lock(mutex_);
  const uint64_t before = pongs_;
  ping_.Raise();
  return ponged_.wait_until(lock, deadline, [&] { return stopped_ || pongs_ > before; });
}

Timer::Timer() : fd_(OrThrow(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK), "timerfd_create")) {}

void Timer::Set(Duration delay) const {
  delay = std::max(delay, Duration(1));  // Zero would turn it off.
  const itimerspec when{.it_value = {.tv_sec = delay / 1s, .tv_nsec = std::chrono::nanoseconds(delay % 1s).count()}};
  timerfd_settime(fd_.get(), 0, &when, nullptr);
}

bool Timer::Take() const {
  uint64_t count = 0;
  return read(fd_.get(), &count, sizeof count) > 0;
}

}  // namespace intel_gpu
