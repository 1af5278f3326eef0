#include "lib/kube/api.h"

#include <thread>

#include "lib/base/log.h"
#include "lib/http/proxy.h"

namespace intel_gpu::kube {
namespace {

constexpr Duration kAttempt = 10s;
constexpr Duration kCancelPoll = 200ms;  // gRPC has no descriptor that tells when a caller has gone.

}  // namespace

absl::StatusOr<std::unique_ptr<Api>> Api::Create(const Credentials& credentials, const Options& options) {
  std::optional<http::Tls> tls;
  if (credentials.server.tls) {
    ASSIGN_OR_RETURN(tls, http::Tls::Create(credentials.tls, credentials.server.host));
  }
  return std::unique_ptr<Api>(new Api(credentials, std::move(tls), options));
}

Api::Api(const Credentials& credentials, std::optional<http::Tls> tls, const Options& options)
    : credentials_(credentials),
      client_(credentials.server, std::move(tls)),
      token_(credentials),
      user_agent_(options.user_agent),
      activity_(options.activity) {
  if (options.qps > 0) {
    limiter_.emplace(std::chrono::duration_cast<Duration>(std::chrono::duration<double>(1 / options.qps)),
                     options.burst);
  }
}

std::string Api::Describe(const std::string& method, const std::string& path) const {
  return absl::StrCat(method, " ", path.substr(0, path.find('?')), " at the API server ", client_.url().Authority());
}

bool Api::RenewCertificates() {
  const std::scoped_lock lock(credentials_mutex_);
  if (!credentials_.server.tls || !ReloadCertificates(credentials_)) return false;
  absl::StatusOr<http::Tls> tls = http::Tls::Create(credentials_.tls, credentials_.server.host);
  if (!tls.ok()) return false;
  client_.Renew(*std::move(tls));
  return true;
}

absl::StatusOr<http::Response> Api::Call(http::Request request, http::Limit limit, const http::Sink& sink) {
  if (limiter_ && !sink) {
    std::unique_lock lock(limiter_mutex_);
    const std::optional<Time> turn = limiter_->Reserve(Now(), limit.deadline);
    lock.unlock();
    if (!turn) return absl::ResourceExhaustedError("--kube-api-qps allows no request in time");
    suspended_.Wait(*turn);
  }
  if (suspended_.raised()) return absl::CancelledError("interrupted");
  request.headers = {{"Accept", "application/json"}, {"User-Agent", user_agent_}};
  if (!request.body.empty()) request.headers["Content-Type"] = "application/json";
  const auto attempt = [&](const std::string& token) {
    if (!token.empty()) request.headers["Authorization"] = "Bearer " + token;
    return sink ? client_.Follow(request, limit, sink)
                : client_.Send(request, std::min(limit.deadline, Now() + kAttempt), &suspended_);
  };

  const std::string token = token_.Get();
  absl::StatusOr<http::Response> response = attempt(token);
  if (response.ok() && response->status == 401) {
    if (const std::string newer = token_.Reload(); newer != token || RenewCertificates()) response = attempt(newer);
  } else if (absl::IsFailedPrecondition(response.status()) && RenewCertificates()) {
    response = attempt(token);
  }
  // A watch that we end ourselves has had its reply.
  const int code = response.ok() ? response->status : sink && absl::IsCancelled(response.status()) ? 200 : 0;
  if (activity_ != nullptr) activity_->api_requests.Count({sink ? "WATCH" : request.method, code});
  log::Debug(request.method, " ", request.target, ": ",
             response.ok() ? absl::StrCat(response->status) : response.status().message());
  if (response.ok() && !response->ok()) return ErrorIn(*response);
  return response;
}

absl::StatusOr<Json> Api::Send(const std::string& method, const std::string& path, const Json& body, Time deadline) {
  const absl::StatusOr<http::Response> response =
      Call({.method = method, .target = path, .body = body.is_null() ? "" : Dump(body)}, {deadline}, nullptr);
  absl::StatusOr<Json> reply = response.ok() ? ParseReply(response->body) : response.status();
  if (!reply.ok()) return Annotate(Describe(method, path), reply.status());
  return reply;
}

absl::StatusOr<Json> Api::GetWithRetry(const std::string& path, const CallContext& caller) {
  Backoff backoff(50ms, 4s);
  while (true) {
    absl::StatusOr<Json> reply = Send("GET", path, nullptr, caller.deadline);
    if (!absl::IsUnavailable(reply.status()) && !absl::IsDeadlineExceeded(reply.status())) return reply;
    const Time again = Now() + RetryAfter(reply.status()) + backoff.Next();
    if (again >= caller.deadline) return reply;
    for (; Now() < again; std::this_thread::sleep_until(std::min(again, Now() + kCancelPoll))) {
      if (caller.gone() || suspended_.raised()) return reply;
    }
  }
}

absl::Status Api::Watch(const std::string& path, http::Limit limit, const Events& events) {
  WatchStream stream(events);
  const auto split = [&](absl::string_view piece) { return stream.Feed(piece); };
  return Annotate(Describe("watch", path), Call({.target = path}, limit, split).status());
}

absl::StatusOr<std::unique_ptr<Api>> Connect(const config::Config& config, const std::string& version,
                                             Activity* activity) {
  ASSIGN_OR_RETURN(const Credentials credentials,
                   config.kubeconfig.empty() ? InCluster(getenv) : FromKubeconfig(config.kubeconfig));
  RETURN_IF_ERROR(http::CheckDirect(credentials.server, getenv));
  return Api::Create(credentials,
                     {"kubelet-gpu-plugin/" + version, config.kube_api_qps, config.kube_api_burst, activity});
}

}  // namespace intel_gpu::kube
