// The rules for each GPU, as YAML or JSON: a list, or a map with that list under `gpus`.
#pragma once

#include "lib/model/policy.h"

namespace intel_gpu::config {

inline constexpr size_t kMaxRulesBytes = size_t{64} << 10;
inline constexpr int kMaxRulesDepth = 8;
inline constexpr size_t kMaxRules = 64;

// An error names the rule, counted from 1, and its key.
absl::StatusOr<std::vector<Rule>> ParseRules(const std::string& text);

}  // namespace intel_gpu::config
