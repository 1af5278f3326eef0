#include "lib/base/json.h"

namespace intel_gpu {
namespace {

// Copying, comparing and printing a value all recurse, so its depth is checked before it is built.
bool NestsTooDeep(absl::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      if (++depth > kMaxJsonDepth) return true;
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<Json> ParseJson(absl::string_view text) {
  // The parser would take it for the end of the text.
  if (text.find('\0') != absl::string_view::npos) return Invalid("JSON cannot hold a NUL byte");
  if (NestsTooDeep(text)) return Invalid("JSON nests deeper than ", kMaxJsonDepth, " levels");
  try {
    return Json::parse(text.begin(), text.end());
  } catch (const Json::parse_error& error) {
    return Invalid("malformed JSON at byte ", error.byte, " of ", text.size());
  } catch (const Json::exception&) {
    return Invalid("malformed JSON: a number is out of range");
  }
}

std::string Dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

const Json& At(const Json& json, std::initializer_list<const char*> path) {
  static const Json& null = *new Json;
  const Json* value = &json;
  for (const char* key : path) {
    const auto member = value->find(key);
    if (member == value->end()) return null;
    value = &*member;
  }
  return *value;
}

std::string TextAt(const Json& json, std::initializer_list<const char*> path) {
  const Json& value = At(json, path);
  return value.is_string() ? value.get<std::string>() : "";
}

bool TrueAt(const Json& json, std::initializer_list<const char*> path) { return At(json, path) == true; }

const Json::array_t& ListAt(const Json& json, std::initializer_list<const char*> path) {
  static const Json::array_t& empty = *new Json::array_t;
  const Json& value = At(json, path);
  return value.is_array() ? value.get_ref<const Json::array_t&>() : empty;
}

std::optional<uint64_t> CountAt(const Json& json, std::initializer_list<const char*> path) {
  const Json& value = At(json, path);
  if (!value.is_number_unsigned() && !(value.is_number_integer() && value >= 0)) return std::nullopt;
  return value.get<uint64_t>();
}

}  // namespace intel_gpu
