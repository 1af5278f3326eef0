// Requests to the API server, in JSON. Errors are those of http::Client and of reply.h.
#pragma once

#include <memory>

#include "lib/base/activity.h"
#include "lib/base/backoff.h"
#include "lib/base/json.h"
#include "lib/http/client.h"
#include "lib/kube/credentials.h"
#include "lib/kube/reply.h"
#include "lib/kube/watch_stream.h"

namespace intel_gpu::kube {

inline constexpr char kResourceApi[] = "/apis/resource.k8s.io/v1";
inline constexpr char kSlicesPath[] = "/apis/resource.k8s.io/v1/resourceslices";

// Thread-safe.
class Api {
 public:
  struct Options {
    std::string user_agent;
    double qps = 0;  // 0 is no limit.
    int burst = 0;
    Activity* activity = nullptr;  // Where to count, if anywhere.
  };
  using Events = WatchStream::Events;

  static absl::StatusOr<std::unique_ptr<Api>> Create(const Credentials& credentials, const Options& options);

  // One attempt of at most ten seconds. It is repeated only if one side does not trust the other, and there is a
  // newer token or certificate.
  absl::StatusOr<Json> Send(const std::string& method, const std::string& path, const Json& body = nullptr,
                            Time deadline = kNever);
  // A GET that is repeated, with pauses, for as long as that may help and the caller waits.
  absl::StatusOr<Json> GetWithRetry(const std::string& path, const CallContext& caller);
  // OK when the server ends the stream. An ERROR event, or an error from `events`, is returned.
  absl::Status Watch(const std::string& path, http::Limit limit, const Events& events);

  // In between, the requests under way and all new ones fail at once with kCancelled.
  void Suspend() { suspended_.Raise(); }
  void Resume() { suspended_.Take(); }

  void CountSliceWrite() {
    if (activity_ != nullptr) ++activity_->slice_writes;
  }

 private:
  Api(const Credentials& credentials, std::optional<http::Tls> tls, const Options& options);

  absl::StatusOr<http::Response> Call(http::Request request, http::Limit limit, const http::Sink& sink);
  bool RenewCertificates();
  std::string Describe(const std::string& method, const std::string& path) const;

  std::mutex credentials_mutex_;
  Credentials credentials_;
  http::Client client_;
  Token token_;
  const std::string user_agent_;
  Activity* const activity_;
  EventFd suspended_;
  std::mutex limiter_mutex_;
  std::optional<RateLimiter> limiter_;
};

// With the kubeconfig if there is one, and otherwise with the pod's service account.
absl::StatusOr<std::unique_ptr<Api>> Connect(const config::Config& config, const std::string& version,
                                             Activity* activity = nullptr);

}  // namespace intel_gpu::kube
