#include "lib/config/setters.h"

#include <filesystem>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/time/time.h"

namespace intel_gpu::config {
namespace {

absl::Status Want(bool met, absl::string_view wanted) { return met ? absl::OkStatus() : Invalid(wanted); }

}  // namespace

Setter Text(std::string& text) {
  return [&text](const std::string& value) {
    text = value;
    return absl::OkStatus();
  };
}

Setter Path(std::string& path) {
  return [&path](const std::string& value) {
    std::error_code error;
    path = std::filesystem::absolute(value, error);
    while (path.size() > 1 && path.back() == '/') path.pop_back();
    return Want(!value.empty() && !error, "a path");
  };
}

Setter Bool(bool& flag) {
  return [&flag](const std::string& value) { return Want(absl::SimpleAtob(value, &flag), "true or false"); };
}

Setter Bool(std::optional<bool>& flag) {
  return [&flag](const std::string& value) { return Bool(flag.emplace())(value); };
}

Setter Ranged(int& number, int low, int high) {
  return [&number, low, high](const std::string& value) {
    return Want(absl::SimpleAtoi(value, &number) && number >= low && number <= high,
                absl::StrCat("a whole number from ", low, " to ", high));
  };
}

Setter Ranged(double& number, double low, double high) {
  return [&number, low, high](const std::string& value) {
    return Want(absl::SimpleAtod(value, &number) && number >= low && number <= high,
                absl::StrCat("a number from ", low, " to ", high));
  };
}

Setter Port(int& port) {
  return [&port](const std::string& value) {
    return Want(Ranged(port, -1, UINT16_MAX)(value).ok() && port != 0, "a port from 1 to 65535, or -1 for none");
  };
}

Setter TimeSpan(Duration& length) {
  return [&length](const std::string& value) {
    absl::Duration parsed;
    const bool valid = absl::ParseDuration(value, &parsed) && parsed >= absl::ZeroDuration() &&
                       parsed <= absl::FromChrono(kLongestTimeSpan);
    length = absl::ToChronoNanoseconds(parsed);
    return Want(valid, "a length of time up to a year, like 90s or 10m");
  };
}

Setter PciIds(std::vector<uint16_t>& ids) {
  return [&ids](const std::string& value) {
    for (const absl::string_view text : absl::StrSplit(value, ',', absl::SkipWhitespace())) {
      const std::optional<uint16_t> id = ParsePciId(absl::StripAsciiWhitespace(text));
      if (!id) return Invalid("PCI ids with commas between them, like 0x56a5,0xe20b");
      ids.push_back(*id);
    }
    return absl::OkStatus();
  };
}

Setter Shares(Sharing& sharing, absl::StatusOr<Sharing> (*parse)(absl::string_view)) {
  return [&sharing, parse](const std::string& value) {
    ASSIGN_OR_RETURN(sharing, parse(value));
    return absl::OkStatus();
  };
}

}  // namespace intel_gpu::config
