#include "lib/base/status.h"

#include "absl/strings/escaping.h"
#include "lib/base/json.h"

namespace intel_gpu {

absl::Status ErrnoError(int error, absl::string_view what) { return absl::ErrnoToStatus(error, what); }

absl::Status Within(absl::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  absl::Status wrapped(status.code(), absl::StrCat(context, ": ", status.message()));
  status.ForEachPayload([&](absl::string_view key, const absl::Cord& payload) { wrapped.SetPayload(key, payload); });
  return wrapped;
}

std::string Quoted(absl::string_view text) {
  constexpr size_t kLimit = 128;
  return absl::StrCat("\"", absl::CHexEscape(text.substr(0, kLimit)), text.size() > kLimit ? "...\"" : "\"");
}

std::string ValidUtf8(absl::string_view text) { return Json::parse(Dump(std::string(text))).get<std::string>(); }

}  // namespace intel_gpu
