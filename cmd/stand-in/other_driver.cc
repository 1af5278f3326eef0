#include "cmd/stand-in/dra_plugin.h"
#include "cmd/stand-in/modes.h"

namespace intel_gpu::stand_in {

absl::Status PlayOtherDriver(const std::string& driver, const std::string& kubelet_root) {
  // The kubelet accepts a reply without devices.
  const auto succeed = [](const auto&...) { return absl::OkStatus(); };
  return ServeDra({driver, succeed, succeed}, kubelet_root);
}

}  // namespace intel_gpu::stand_in
