#include "lib/kube/watch_stream.h"

#include "absl/strings/ascii.h"
#include "lib/kube/reply.h"

namespace intel_gpu::kube {

absl::Status WatchStream::Dispatch(absl::string_view line) const {
  if (absl::StripAsciiWhitespace(line).empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Json event, ParseReply(line));
  const std::string type = TextAt(event, {"type"});
  const Json& object = At(event, {"object"});
  if (type == "ERROR") return ErrorOf(CountAt(object, {"code"}).value_or(500), TextAt(object, {"message"}));
  return events_(type, object);
}

absl::Status WatchStream::Feed(absl::string_view piece) {
  while (true) {
    const size_t end = std::min(piece.find('\n'), piece.size());
    if (line_.size() + end > http::kMaxBody) {
      return absl::DataLossError(absl::StrCat("an event is larger than the limit of ", http::kMaxBody, " bytes"));
    }
    line_.append(piece.data(), end);
    if (end == piece.size()) return absl::OkStatus();
    RETURN_IF_ERROR(Dispatch(std::exchange(line_, "")));
    piece.remove_prefix(end + 1);
  }
}

}  // namespace intel_gpu::kube
