// Kubernetes quantities, which the API server respells and which must be compared by value.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"

namespace intel_gpu {

// The value, rounded up to a whole number. Empty if it is malformed, negative or beyond 2^63 - 1.
std::optional<uint64_t> ParseQuantity(absl::string_view text);

// The API server's spelling of a count (`1k`) and of a size (`12216Mi`).
std::string FormatCount(uint64_t count);
std::string FormatBytes(uint64_t bytes);

}  // namespace intel_gpu
