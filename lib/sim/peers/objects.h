// Kubernetes objects and replies, as an API server writes them.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/base/json.h"
#include "lib/sim/peers/https_server.h"

namespace intel_gpu::sim {

// The node's name wherever none is given.
inline constexpr char kNodeName[] = "node-1";

// One device that the scheduler chose.
struct Result {
  std::string device;
  std::string request = "gpu";  // `request` or `request/subrequest`.
  bool admin = false;
  std::string device_class = "gpu.intel.com";
  std::string driver = "gpu.intel.com";
  std::string pool = kNodeName;
  std::string share_id;                         // Empty for a whole device.
  std::map<std::string, std::string> consumed;  // Quantities, by capacity.
};

// A ResourceClaim with `results` as its allocation, and the requests that would lead to them.
Json AllocatedClaim(const std::string& ns, const std::string& name, const std::string& uid,
                    const std::vector<Result>& results);

// One reason for a 422.
struct Cause {
  std::string field;  // Like `spec.devices[2].attributes[model].string`.
  std::string message;
};

Json StatusObject(int code, const std::string& reason, const std::string& message);
Reply JsonReply(int code, const Json& body);
Reply StatusReply(int code, const std::string& reason, const std::string& message);
Reply InvalidReply(const std::vector<Cause>& causes);

// The time now in RFC 3339, in whole seconds.
std::string Timestamp();

}  // namespace intel_gpu::sim
