// JSON from outside, read without exceptions: what is absent, null or of another type reads as empty.
#pragma once

#include <initializer_list>
#include <nlohmann/json.hpp>
#include <string>

#include "lib/base/status.h"

namespace intel_gpu {

using Json = nlohmann::json;

inline constexpr int kMaxJsonDepth = 100;

// Refuses text that is not one JSON value, or that nests deeper than kMaxJsonDepth. Skips a byte order mark.
absl::StatusOr<Json> ParseJson(absl::string_view text);

// Compact, or indented by `indent`. Invalid UTF-8 is replaced.
std::string Dump(const Json& json, int indent = -1);

// The value that `path` leads to through nested objects, or null.
const Json& At(const Json& json, std::initializer_list<const char*> path);

std::string TextAt(const Json& json, std::initializer_list<const char*> path);
bool TrueAt(const Json& json, std::initializer_list<const char*> path);
const Json::array_t& ListAt(const Json& json, std::initializer_list<const char*> path);
// Empty unless the value is a whole number that is not negative.
std::optional<uint64_t> CountAt(const Json& json, std::initializer_list<const char*> path);

}  // namespace intel_gpu
