// Splits a watch into its events, one on each line.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "lib/base/json.h"

namespace intel_gpu::kube {

class WatchStream {
 public:
  using Events = std::function<absl::Status(const std::string& type, const Json& object)>;

  explicit WatchStream(Events events) : events_(std::move(events)) {}

  // A piece may end anywhere. An ERROR event, or an error from `events`, is returned and ends the stream.
  absl::Status Feed(absl::string_view piece);

 private:
  absl::Status Dispatch(absl::string_view line) const;

  const Events events_;
  std::string line_;
};

}  // namespace intel_gpu::kube
