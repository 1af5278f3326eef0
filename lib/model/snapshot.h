// All that the plugin knows at one moment. Every output is a function of it.
#pragma once

#include <map>
#include <set>

#include "lib/base/clock.h"
#include "lib/model/claim.h"
#include "lib/model/gpu.h"

namespace intel_gpu {

struct Device {
  Gpu gpu;

  bool operator==(const Device&) const = default;
};

using Devices = std::map<PciAddress, Device>;
using Claims = std::map<Uid, Claim>;

struct Snapshot {
  Devices devices;
  Claims claims;
  std::set<Uid> unreadable;      // Claims whose record could not be read, so that their GPUs are unknown.
  std::map<Uid, Time> suspects;  // Since when a claim has been in the way of another and without an allocation.
  bool adopted_all = true;       // False if Intel's driver may have claims that we do not know.
};

// The device called `name`, or null.
inline const Device* Find(const Devices& devices, const GpuName& name) {
  const auto found = devices.find(name.address);
  return found != devices.end() && found->second.gpu.id == name.id ? &found->second : nullptr;
}

}  // namespace intel_gpu
