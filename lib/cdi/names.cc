#include "lib/cdi/names.h"

#include "absl/strings/match.h"
#include "lib/cdi/edits.h"

namespace intel_gpu::cdi {

bool IsOurKind(const std::string& kind) { return kind == kClaimKind || kind == kDeviceKind; }

bool IsOurFile(const std::string& name, const std::string& text) {
  if (name == "intel.com-gpu.yaml" || name == "intel.com-gpu-mei.yaml") return absl::StrContains(text, kVariablePrefix);
  if (!absl::EndsWith(name, ".json")) return false;
  return name == kDeviceFile || absl::StartsWith(name, kMetadataFilePrefix) || absl::StartsWith(name, kClaimFilePrefix);
}

}  // namespace intel_gpu::cdi
