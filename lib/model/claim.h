// A ResourceClaim, as far as it concerns this driver on this node.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/base/clock.h"
#include "lib/model/names.h"

namespace intel_gpu {

// What the kubelet says of a claim.
struct ClaimRef {
  Uid uid;
  std::string ns;
  std::optional<std::string> name;  // It and `ns` are unknown for an adopted claim until that is prepared again.

  // `namespace/name`, for messages.
  std::string ToString() const { return name ? absl::StrCat(ns, "/", *name) : uid.text(); }
  bool operator==(const ClaimRef&) const = default;
};

// So much of each capacity of a GPU.
struct Amounts {
  uint64_t memory = 0;  // Bytes.
  uint64_t millicores = 0;
  uint64_t shares = 0;

  // Stops at the largest number.
  Amounts& operator+=(const Amounts& other);
  bool operator==(const Amounts&) const = default;
};

// By their names in slices and allocations.
inline constexpr std::pair<const char*, uint64_t Amounts::*> kAmounts[] = {
    {"memory", &Amounts::memory}, {"millicores", &Amounts::millicores}, {"shares", &Amounts::shares}};

struct Share {
  std::string id;  // A replica has none.
  Amounts amounts;

  bool operator==(const Share&) const = default;
};

// What a replica takes of its GPU.
inline const Share kShareOfReplica = {.amounts = {.shares = 1}};

// One allocation result.
struct AllocatedDevice {
  std::string request;  // `request` or `request/subrequest`.
  GpuName gpu;
  bool admin = false;
  std::optional<Share> share;          // Empty if the GPU was allocated whole.
  std::vector<std::string> intel_ids;  // The CDI names that Intel's driver gave for it.
  bool vfio = false;                   // Never together with admin access.
  bool vfio_by_claim = false;          // The claim's own parameters ask for VFIO, which only a class may do.
  bool all = false;                    // Admin access that asks for all GPUs of the node.
  std::optional<uint32_t> replica;     // Without admin access, `share` is then kShareOfReplica.
  std::optional<bool> render_d128;     // The opaque parameter renderD128.

  SliceDeviceName device_name() const { return {gpu, replica}; }
  // The name by which containers refer to it.
  std::string MainRequest() const { return request.substr(0, request.find('/')); }
  // Admin access uses nothing up.
  bool Uses(const PciAddress& address) const { return gpu.address == address && !admin; }
  bool operator==(const AllocatedDevice&) const = default;
};

// A pod in the namespace of its claim.
struct PodRef {
  std::string name;
  std::string uid;

  // Both become part of a path, so this is empty for a malformed one.
  static std::optional<PodRef> Parse(const std::string& name, const std::string& uid);
  auto operator<=>(const PodRef&) const = default;
};

// For an Event on that pod.
struct PodWarning {
  std::string ns;
  PodRef pod;
  std::string reason;
  std::string message;

  auto operator<=>(const PodWarning&) const = default;
};

enum class Phase {
  kPrepared,      // In this boot.
  kTerminating,   // Unprepared, but a container of it may still be running.
  kPreviousBoot,  // Prepared before a reboot, and neither prepared nor unprepared since.
  kUnreadable,    // Its record cannot be read, so only its UID is known and it may have any GPU.
};

struct Claim {
  ClaimRef ref;
  std::vector<AllocatedDevice> allocation;
  Phase phase = Phase::kPrepared;
  Time since;                       // When it entered that phase. Only that of kTerminating outlasts the process.
  std::optional<Time> stale_since;  // Since when it has blocked something while it has had no allocation.
  std::optional<std::string> pod_claim_name;  // What its pod calls it, if it was made from a template.
  bool adopted = false;       // Intel's driver prepared it, so lib/takeover has its record and its spec.
  bool owned_by_pod = false;  // It was made for one pod, from a template or for an extended resource.
  // Of earlier allocations under the same UID. The kubelet goes on asking for their CDI names.
  std::vector<AllocatedDevice> previous_allocation;
  std::set<PodRef> pods;    // Its `reservedFor`, when it was prepared.
  std::set<Uid> used_with;  // Claims that were prepared before it, and that a container has together with it.

  // Whether containers may be running with the devices of `allocation`.
  bool active() const { return phase == Phase::kPrepared || phase == Phase::kTerminating; }
  // Such a claim is not prepared again for a further pod.
  bool takes_new_pods() const { return !owned_by_pod && !pod_claim_name; }
  // Whether it was allocated that GPU at all, uses some of it, or has all of it.
  bool IsAllocated(const PciAddress& address) const;
  bool Uses(const PciAddress& address) const;
  bool Owns(const PciAddress& address) const;
  // Whether it has that GPU through VFIO.
  bool UsesVfio(const PciAddress& address) const;
  std::set<uint32_t> ReplicasOf(const PciAddress& address) const;
  Amounts UseOf(const PciAddress& address) const;
  std::set<PciAddress> addresses() const;

  bool operator==(const Claim&) const = default;
};

// True for one DNS label, or two joined by a slash.
bool IsRequestName(absl::string_view text);

// What the kubelet is told about one allocated device.
struct PreparedDevice {
  AllocatedDevice allocated;
  std::vector<std::string> cdi_ids;
};

}  // namespace intel_gpu
