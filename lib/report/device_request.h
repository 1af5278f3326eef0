// One request of a claim that is not allocated, and why a GPU cannot serve it. Its selectors are not evaluated.
#pragma once

#include "lib/base/json.h"
#include "lib/plan/publish.h"
#include "lib/report/holders.h"

namespace intel_gpu::report {

struct DeviceRequest {
  std::string name;  // `request` or `request/subrequest`.
  std::string device_class;
  std::vector<std::string> selectors;
  Capacities capacity;
  std::optional<uint64_t> count = 1;  // Empty for all devices.
  bool admin = false;
  Json::array_t tolerations;
};

// For each request of a ResourceClaim, its alternatives: one, unless it has `firstAvailable`.
std::vector<std::vector<DeviceRequest>> ParseRequests(const Json& claim);
// The expressions of a request or of a DeviceClass's spec.
std::vector<std::string> ParseSelectors(const Json& json);

// True for the classes of the chart, whose selectors are known.
bool IsChartClass(const std::string& name);

// True if the GPU is published in the request's class, with a taint that keeps the request from it.
bool HasUntoleratedTaint(const Device& device, const DeviceRequest& request, PublishOptions options);

// How many devices of the GPU the request could get. The error calls the GPU "it", and has a remedy.
absl::StatusOr<uint64_t> CountFreeDevices(const Snapshot& snapshot, const Device& device, const DeviceRequest& request,
                                          PublishOptions options);

}  // namespace intel_gpu::report
