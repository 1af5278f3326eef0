#include "lib/kube/reply.h"

#include "absl/strings/numbers.h"

namespace intel_gpu::kube {
namespace {

constexpr size_t kMaxMessage = 1024;
constexpr Duration kLongestRetryAfter = 5min;
constexpr char kRetryAfterKey[] = "retry-after";
constexpr char kObjectKey[] = "object";

absl::StatusCode CodeOf(uint64_t http_status) {
  switch (http_status) {
    case 401:
      return absl::StatusCode::kUnauthenticated;
    case 403:
      return absl::StatusCode::kPermissionDenied;
    case 404:
      return absl::StatusCode::kNotFound;
    case 409:
      return absl::StatusCode::kAborted;
    case 410:
      return absl::StatusCode::kOutOfRange;
    default:
      return http_status == 429 || http_status >= 500 ? absl::StatusCode::kUnavailable
                                                      : absl::StatusCode::kInvalidArgument;
  }
}

}  // namespace

absl::Status ErrorOf(uint64_t http_status, absl::string_view message) {
  return {CodeOf(http_status), absl::StrCat("status ", http_status, ": ", message.substr(0, kMaxMessage))};
}

absl::StatusOr<Json> ParseReply(absl::string_view text) {
  absl::StatusOr<Json> json = ParseJson(text);
  if (json.ok() && json->is_object()) return json;
  return absl::DataLossError(
      absl::StrCat("the reply is malformed: ", json.ok() ? "no object" : json.status().message()));
}

absl::Status ErrorIn(const http::Response& response) {
  const Json status = ParseJson(response.body).value_or(Json());
  const std::string message = TextAt(status, {"message"});
  absl::Status error =
      ErrorOf(static_cast<uint64_t>(response.status), message.empty() ? Quoted(response.body) : message);
  error.SetPayload(kObjectKey, absl::Cord(TextAt(status, {"details", "name"})));
  if (response.retry_after) {
    error.SetPayload(kRetryAfterKey,
                     absl::Cord(absl::StrCat(std::min(*response.retry_after, kLongestRetryAfter) / 1s)));
  }
  return error;
}

bool IsAbout(const absl::Status& error, const std::string& name) {
  return std::string(error.GetPayload(kObjectKey).value_or(absl::Cord())) == name;
}

Duration RetryAfter(const absl::Status& error) {
  int seconds = 0;
  const auto payload = error.GetPayload(kRetryAfterKey);
  return payload && absl::SimpleAtoi(std::string(*payload), &seconds) ? seconds * 1s : 0s;
}

}  // namespace intel_gpu::kube
