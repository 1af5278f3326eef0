// Checked names. Each ends up in a path or a CDI name, so none can be made from unchecked text.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "lib/base/status.h"

namespace intel_gpu {

inline constexpr char kDriverName[] = "gpu.intel.com";
inline constexpr char kVfioClass[] = "gpu-vfio.intel.com";

struct PciAddress {
  uint32_t domain = 0;
  uint8_t bus = 0;
  uint8_t device = 0;
  uint8_t function = 0;

  // Takes `0000:03:00.0` in either case, with a domain of four digits or more.
  static std::optional<PciAddress> Parse(absl::string_view text);
  // As sysfs spells it, or with `separator` in place of the colons and the dot.
  std::string ToString() const;
  std::string ToString(char separator) const;

  auto operator<=>(const PciAddress&) const = default;
};

// Takes four hex digits in either case, with or without `0x`.
std::optional<uint16_t> ParsePciId(absl::string_view text);
// Like `0x46a6`.
std::string FormatPciId(uint16_t id);

// A GPU's name in slices and allocations, like `0000-00-02-0-0x46a6`. Another card in the same slot has another name.
struct GpuName {
  PciAddress address;
  uint16_t id = 0;

  static std::optional<GpuName> Parse(absl::string_view text);
  std::string ToString() const;

  auto operator<=>(const GpuName&) const = default;
};

inline constexpr uint32_t kMaxReplicas = 64;

// The name of a device in a slice: that of its GPU, and for a replica also its number, like `0000-00-02-0-0x46a6-2`.
struct SliceDeviceName {
  GpuName gpu;
  std::optional<uint32_t> replica;

  static std::optional<SliceDeviceName> Parse(absl::string_view text);
  std::string ToString() const;

  auto operator<=>(const SliceDeviceName&) const = default;
};

// Sysfs, JSON and protobuf give an empty string for a value that is absent.
inline std::optional<std::string> NonEmpty(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

// The name of a kernel driver, or none.
using DriverName = std::optional<std::string>;

// The UID of a ResourceClaim.
class Uid {
 public:
  // Takes up to 64 letters, digits and inner dashes.
  static absl::StatusOr<Uid> Parse(absl::string_view text);
  const std::string& text() const { return text_; }

  auto operator<=>(const Uid&) const = default;

 private:
  explicit Uid(absl::string_view text) : text_(text) {}
  std::string text_;
};

// Kubernetes' rules for names: RFC 1123, in lower case.
bool IsDnsLabel(absl::string_view text);
bool IsDnsSubdomain(absl::string_view text);

}  // namespace intel_gpu
