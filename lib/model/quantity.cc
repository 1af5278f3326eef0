#include "lib/model/quantity.h"

#include <array>

#include "absl/numeric/int128.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace intel_gpu {
namespace {

using Suffixes = std::array<absl::string_view, 7>;
constexpr Suffixes kDecimal = {"", "k", "M", "G", "T", "P", "E"};
constexpr Suffixes kBinary = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
constexpr uint64_t kLargest = INT64_MAX;

// A factor of 2^twos * 10^tens.
struct Scale {
  int twos = 0;
  int tens = 0;
};

std::optional<Scale> ParseSuffix(absl::string_view suffix) {
  for (size_t i = 0; i < kDecimal.size(); ++i) {
    if (suffix == kDecimal[i]) return Scale{.tens = 3 * static_cast<int>(i)};
    if (suffix == kBinary[i]) return Scale{.twos = 10 * static_cast<int>(i)};
  }
  if (suffix == "m") return Scale{.tens = -3};
  if (suffix == "u") return Scale{.tens = -6};
  if (suffix == "n") return Scale{.tens = -9};
  int tens = 0;
  if ((suffix[0] != 'e' && suffix[0] != 'E') || suffix.size() > 4 || !absl::SimpleAtoi(suffix.substr(1), &tens)) {
    return std::nullopt;
  }
  return Scale{.tens = tens};
}

std::string Format(uint64_t value, uint64_t base, const Suffixes& suffixes) {
  size_t power = 0;
  for (; value != 0 && value % base == 0 && power + 1 < suffixes.size(); ++power) value /= base;
  return absl::StrCat(value, suffixes[power]);
}

}  // namespace

std::optional<uint64_t> ParseQuantity(absl::string_view text) {
  absl::ConsumePrefix(&text, "+");
  const absl::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  std::optional<Scale> scale = ParseSuffix(text.substr(number.size()));
  if (!scale || number.empty() || number == "." || number.size() > 64 || number.find('.') != number.rfind('.')) {
    return std::nullopt;
  }
  absl::uint128 value = 0;
  bool in_fraction = false;
  for (const char digit : number) {
    if (digit == '.') {
      in_fraction = true;
      continue;
    }
    value = value * 10 + static_cast<unsigned>(digit - '0');
    if (absl::Uint128High64(value) != 0) return std::nullopt;
    if (in_fraction) --scale->tens;
  }
  value <<= scale->twos;
  for (; scale->tens < 0; ++scale->tens) value = (value + 9) / 10;
  for (; scale->tens > 0 && value <= kLargest; --scale->tens) value *= 10;
  if (value > kLargest) return std::nullopt;
  return absl::Uint128Low64(value);
}

std::string FormatCount(uint64_t count) { return Format(count, 1000, kDecimal); }
std::string FormatBytes(uint64_t bytes) { return Format(bytes, 1024, kBinary); }

}  // namespace intel_gpu
