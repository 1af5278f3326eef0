// Reads one HTTP/1 response from a stream.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lib/http/stream.h"

namespace intel_gpu::http {

// Twice what the API server stores for one object.
inline constexpr size_t kMaxBody = size_t{3} << 20;

struct Response {
  int status = 0;
  std::optional<Duration> retry_after;
  std::string body;
  bool keep_alive = false;

  bool ok() const { return status >= 200 && status < 300; }
};

// Takes a body piece by piece. An error ends the reading and becomes its result.
using Sink = std::function<absl::Status(absl::string_view piece)>;

// The body of a successful response goes to `sink`, if there is one. What is no HTTP or is too large is kDataLoss.
absl::StatusOr<Response> ReadResponse(Stream& stream, Limit limit, const Sink& sink);

}  // namespace intel_gpu::http
