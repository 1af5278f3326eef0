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

// What a claim may take of a capacity of a shared GPU.
struct RequestPolicy {
  uint64_t default_amount = 0;
  uint64_t min = 0;
  uint64_t step = 1;

  bool operator==(const RequestPolicy&) const = default;
};

struct Capacity {
  uint64_t value = 0;
  bool is_bytes = false;
  std::optional<RequestPolicy> policy;

  bool operator==(const Capacity&) const = default;
};

inline constexpr char kUnhealthyTaint[] = "gpu.intel.com/unhealthy";

struct Taint {
  std::string reason;
  bool evicts = false;

  const char* effect() const { return evicts ? "NoExecute" : "NoSchedule"; }
  bool operator==(const Taint&) const = default;
};

// One device of a ResourceSlice.
struct SliceDevice {
  GpuName name;
  Attributes attributes;
  std::map<std::string, Capacity> capacity;
  bool shared = false;  // Its allowMultipleAllocations.
  std::optional<Taint> taint;
  std::optional<uint32_t> replica;

  SliceDeviceName device_name() const { return {name, replica}; }

  bool operator==(const SliceDevice&) const = default;
};

// Lets the publisher notice a change without keeping a copy of every device.
size_t HashOf(const std::vector<SliceDevice>& devices);

// Those that the hardware decides. Every GPU has all of our own domain, because a selector fails on a missing one.
Attributes AttributesOf(const Gpu& gpu);

// Without a taint, and as replica 0, whether or not it is published.
SliceDevice SliceDeviceOf(const Device& device);

// For a GPU with a fault. `evict` is the setting.
Taint TaintOf(const Device& device, bool evict);

// An error if its rule has a defaultMemory that it cannot give.
absl::Status CheckDefaultMemory(const Device& device);

// OK if `device` is offered through its API; otherwise why not, as a message that calls the GPU "it".
absl::Status CheckOffered(const Device& device);

bool IsOfferedToDevicePlugin(const Device& device);

struct PublishOptions {
  bool taints = false;  // The cluster keeps taints. Otherwise an unhealthy GPU is left out.
  bool evict = false;
};

// Those that DRA serves, in the order of their addresses and then of their replicas.
std::vector<SliceDevice> SliceDevicesOf(const Devices& devices, PublishOptions options = {});

// False if a change of one GPU, such as a further reset, means nothing to the scheduler.
bool ChangesSlice(const std::optional<Device>& before, const std::optional<Device>& after);

}  // namespace intel_gpu
