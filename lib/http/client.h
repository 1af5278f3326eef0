// An HTTP/1.1 client for one server, which keeps a few connections alive. Errors are those of Stream and ReadResponse.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <vector>

#include "lib/http/response_reader.h"

namespace intel_gpu::http {

struct Request {
  std::string method = "GET";
  std::string target;  // Escaped already. The URL's path is put before it.
  std::map<std::string, std::string> headers;
  std::string body;
};

// Thread-safe. It never repeats a request.
class Client {
 public:
  Client(Url url, std::optional<Tls> tls) : url_(std::move(url)), tls_(std::move(tls)) {}

  const Url& url() const { return url_; }
  // Later requests use new connections with `tls`.
  void Renew(Tls tls);

  // Waits its turn while all connections are busy.
  absl::StatusOr<Response> Send(const Request& request, Time deadline, const EventFd* interrupt = nullptr);
  // For a reply that goes on for long. It keeps no other request waiting.
  absl::StatusOr<Response> Follow(const Request& request, Limit limit, const Sink& sink);

 private:
  absl::StatusOr<Response> Exchange(const Request& request, Limit limit, const Sink& sink);
  absl::StatusOr<Stream> TakeStream(Limit limit, int& renewals);

  const Url url_;
  std::mutex mutex_;
  std::optional<Tls> tls_;
  int renewals_ = 0;
  std::condition_variable freed_;
  int busy_ = 0;
  std::vector<Stream> idle_;
};

}  // namespace intel_gpu::http
