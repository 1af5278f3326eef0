// What the scheduler is told about each GPU.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "lib/model/snapshot.h"

namespace intel_gpu {

using Attribute = std::variant<std::string, int64_t, bool>;
using Attributes = std::map<std::string, Attribute>;

struct Capacity {
  uint64_t value = 0;
  bool is_bytes = false;

  bool operator==(const Capacity&) const = default;
};

// One device of a ResourceSlice.
struct Offer {
  GpuName name;
  Attributes attributes;
  std::map<std::string, Capacity> capacity;

  bool operator==(const Offer&) const = default;
};

// Every device has every attribute of our own domain, because a selector fails on a missing one.
Attributes AttributesOf(const Device& device);

// OK if `device` is offered to the scheduler; otherwise why it is withheld, as a sentence about "it".
absl::Status CheckOffered(const Device& device);

// In the order of their addresses.
std::vector<Offer> OffersOf(const Devices& devices);

}  // namespace intel_gpu
