#include "lib/http/client.h"

namespace intel_gpu::http {
namespace {

constexpr int kMaxBusy = 8;
constexpr Duration kConnectTime = 10s;

absl::StatusOr<std::string> Serialize(const Url& url, const Request& request) {
  std::string text =
      absl::StrCat(request.method, " ", url.path, request.target, " HTTP/1.1\r\nHost: ", url.Authority(), "\r\n");
  for (const auto& [name, value] : request.headers) {
    if (value.find_first_of("\r\n") != std::string::npos) return Invalid("the header ", name, " has a line break");
    absl::StrAppend(&text, name, ": ", value, "\r\n");
  }
  if (request.method != "GET") absl::StrAppend(&text, "Content-Length: ", request.body.size(), "\r\n");
  absl::StrAppend(&text, "\r\n", request.body);
  return text;
}

}  // namespace

absl::StatusOr<Response> Client::Send(const Request& request, Time deadline, const EventFd* interrupt) {
  std::unique_lock lock(mutex_);
  if (!freed_.wait_until(lock, deadline, [&] { return busy_ < kMaxBusy; })) {
    return absl::DeadlineExceededError("no answer in time to earlier requests");
  }
  ++busy_;
  lock.unlock();
  absl::StatusOr<Response> response = Exchange(request, {deadline, interrupt}, nullptr);
  lock.lock();
  --busy_;
  freed_.notify_one();
  return response;
}

absl::StatusOr<Response> Client::Follow(const Request& request, Limit limit, const Sink& sink) {
  return Exchange(request, limit, sink);
}

void Client::Renew(Tls tls) {
  const std::scoped_lock lock(mutex_);
  tls_ = std::move(tls);
  ++renewals_;
  idle_.clear();
}

absl::StatusOr<Stream> Client::TakeStream(Limit limit, int& renewals) {
  std::unique_lock lock(mutex_);
  renewals = renewals_;
  while (!idle_.empty()) {
    Stream stream = std::move(idle_.back());
    idle_.pop_back();
    if (stream.quiet()) return stream;  // This does not wait.
  }
  const std::optional<Tls> tls = tls_;
  lock.unlock();
  return Stream::Connect(url_, tls ? &*tls : nullptr,
                         {std::min(limit.deadline, Now() + kConnectTime), limit.interrupt});
}

absl::StatusOr<Response> Client::Exchange(const Request& request, Limit limit, const Sink& sink) {
  ASSIGN_OR_RETURN(const std::string text, Serialize(url_, request));
  int renewals = 0;
  ASSIGN_OR_RETURN(Stream stream, TakeStream(limit, renewals));
  const absl::Status sent = stream.Write(text, limit);
  absl::StatusOr<Response> response = sent.ok() ? ReadResponse(stream, limit, sink) : sent;

  std::vector<Stream> idle;  // Closed after the lock is released.
  const std::scoped_lock lock(mutex_);
  if (response.ok() && response->keep_alive && renewals == renewals_) {
    idle_.push_back(std::move(stream));
  } else if (absl::IsUnavailable(response.status()) || absl::IsDeadlineExceeded(response.status())) {
    // What ended this connection has probably ended the others, and each would cost a timeout to find out.
    idle.swap(idle_);
  }
  return response;
}

}  // namespace intel_gpu::http
