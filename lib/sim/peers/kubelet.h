// The kubelet's calls to a DRA plugin, over real gRPC, with the checks that the kubelet makes of the replies.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/status.h"

namespace intel_gpu::sim {

// All that the kubelet tells a plugin of a claim.
struct ClaimId {
  std::string ns;
  std::string name;
  std::string uid;
};

struct PluginInfo {
  std::string type;
  std::string name;
  std::string endpoint;
  std::vector<std::string> versions;
};

struct PreparedDevice {
  std::vector<std::string> requests;
  std::string pool;
  std::string name;
  std::vector<std::string> cdi_ids;
  std::optional<std::string> share_id;

  bool operator==(const PreparedDevice&) const = default;
};

// The plugin's answer for one claim.
struct Prepared {
  std::vector<PreparedDevice> devices;
  std::string error;

  // What a container gets that names `request`, or the whole claim if that is empty.
  std::vector<std::string> CdiIds(const std::string& request = "") const;
};

// Each call makes a new connection, to the instance that registered last among those that listen. Thread-safe.
class Kubelet {
 public:
  // `root` stands for /var/lib/kubelet.
  explicit Kubelet(std::string root) : root_(std::move(root)) {}

  // Waits for a socket in plugins_registry that answers, checks what it says, and tells it the outcome. Of two, it
  // takes the one whose turn was longer ago.
  absl::StatusOr<PluginInfo> Register();

  // By UID. An error means that the call failed, or that its reply lacks a claim or has one too many.
  absl::StatusOr<std::map<std::string, Prepared>> Prepare(const std::vector<ClaimId>& claims) const;
  // The same, with each claim's error; empty for success.
  absl::StatusOr<std::map<std::string, std::string>> Unprepare(const std::vector<ClaimId>& claims) const;

 private:
  // Empty if none has registered.
  std::string Endpoint() const;

  const std::string root_;
  mutable std::mutex mutex_;
  std::vector<std::string> sockets_;  // Both in the order of registration.
  std::vector<std::string> endpoints_;
};

// A gRPC probe of 127.0.0.1. OK for SERVING, kFailedPrecondition for any other answer, else the call's error.
absl::Status Probe(int port, const std::string& service);

}  // namespace intel_gpu::sim
