// A server's address, and text made safe for a URL.
#pragma once

#include <string>

#include "lib/base/status.h"

namespace intel_gpu::http {

struct Url {
  bool tls = true;
  std::string host;  // An IPv6 address is without its brackets.
  uint16_t port = 0;
  std::string path;  // Empty, or with a slash at the start and none at the end.

  // Takes `[http[s]://]host[:port][/path]`.
  static absl::StatusOr<Url> Parse(absl::string_view text);
  // `host:port`.
  std::string Authority() const;
};

// Percent-encodes all but letters, digits and `-._~`.
std::string Escape(absl::string_view text);

}  // namespace intel_gpu::http
