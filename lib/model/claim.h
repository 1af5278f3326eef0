// A ResourceClaim, as far as it concerns this driver on this node.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "lib/model/names.h"

namespace intel_gpu {

// What the kubelet says of a claim.
struct ClaimRef {
  Uid uid;
  std::string ns;  // Both are empty for an adopted claim until it is prepared again.
  std::string name;

  // `namespace/name`, for messages.
  std::string ToString() const { return name.empty() ? uid.text() : absl::StrCat(ns, "/", name); }
  bool operator==(const ClaimRef&) const = default;
};

// One allocation result.
struct Grant {
  std::string request;  // `request` or `request/subrequest`.
  GpuName gpu;
  bool admin = false;
  std::vector<std::string> intel_ids;  // The CDI names that Intel's driver gave for it.

  // The name by which containers refer to it.
  std::string MainRequest() const { return request.substr(0, request.find('/')); }
  bool operator==(const Grant&) const = default;
};

struct Claim {
  ClaimRef ref;
  std::vector<Grant> grants;
  bool adopted = false;         // Intel's driver prepared it.
  bool access_unknown = false;  // Intel's record does not say whether it has admin access.

  bool Names(const PciAddress& address) const {
    return std::ranges::any_of(grants, [&](const Grant& grant) { return grant.gpu.address == address; });
  }
  // An admin claim names a GPU without using any of it up.
  bool Uses(const PciAddress& address) const {
    return std::ranges::any_of(grants,
                               [&](const Grant& grant) { return grant.gpu.address == address && !grant.admin; });
  }
  bool operator==(const Claim&) const = default;
};

// True for one DNS label, or two joined by a slash.
inline bool IsRequestName(absl::string_view text) {
  const size_t slash = text.find('/');
  return IsDnsLabel(text.substr(0, slash)) && (slash == absl::string_view::npos || IsDnsLabel(text.substr(slash + 1)));
}

// What the kubelet is told about one grant.
struct PreparedGrant {
  Grant grant;
  std::vector<std::string> cdi_ids;
};

}  // namespace intel_gpu
