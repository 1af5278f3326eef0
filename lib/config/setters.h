// The kinds of value that a flag can have. Each function gives a setter for the variable that it is passed.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "lib/base/clock.h"
#include "lib/model/policy.h"

namespace intel_gpu::config {

// Stores a value, or says what is wanted instead.
using Setter = std::function<absl::Status(const std::string& value)>;

Setter Text(std::string& text);
// Others open these paths too, from another working directory, so they are made absolute.
Setter Path(std::string& path);
Setter Bool(bool& flag);
Setter Bool(std::optional<bool>& flag);
Setter Ranged(int& number, int low, int high);
Setter Ranged(double& number, double low, double high);
// -1 is none.
Setter Port(int& port);
inline constexpr Duration kLongestTimeSpan = std::chrono::days(365);
Setter TimeSpan(Duration& length);
Setter PciIds(std::vector<uint16_t>& ids);
Setter Shares(Sharing& sharing, absl::StatusOr<Sharing> (*parse)(absl::string_view));

template <typename Value>
Setter OneOf(Value& variable, std::vector<std::pair<std::string, Value>> choices) {
  return [&variable, choices = std::move(choices)](const std::string& value) {
    std::vector<std::string> names;
    for (const auto& [name, choice] : choices) {
      names.push_back(name);
      if (name != value) continue;
      variable = choice;
      return absl::OkStatus();
    }
    return Invalid("one of ", absl::StrJoin(names, ", "));
  };
}

}  // namespace intel_gpu::config
