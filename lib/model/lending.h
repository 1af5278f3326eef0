// What the claims and pods of a node mean for a GPU's driver.
#pragma once

#include "lib/model/snapshot.h"

namespace intel_gpu {

// The claim that is to have `gpu` through VFIO, or null.
const Claim* TenantOf(const Claims& claims, const Gpu& gpu);

// True if it has a tenant, or had one before a reboot that is yet to be prepared again.
bool IsPromised(const Snapshot& snapshot, const Gpu& gpu);
// True if its DRM nodes may go at any moment.
bool IsLeavingDrm(const Snapshot& snapshot, const Device& device);

// Whether a pod has the device plugin's monitoring resource, which gives every GPU.
bool HasMonitor(const Snapshot& snapshot);

// Adds those who use `gpu`. With `may_have_pods`, a kubelet that has not answered counts as one.
void AddUsers(const Snapshot& snapshot, const Gpu& gpu, bool may_have_pods, Users& users);

// Adds an admin claim and a monitoring pod that have its nodes, if there are any. One of each is reason enough.
void AddWatchers(const Snapshot& snapshot, const Device& device, Users& users);

// OK unless a record cannot be read. Its claim may have any GPU, so nothing is unbound meanwhile.
absl::Status CheckHoldersKnown(const Snapshot& snapshot);

// True for a claim whose being here changes what its GPU is offered as: a tenant, or a watcher that keeps tenants away.
// If the kubelet forgets such a claim, there may never be a prepare that it conflicts with.
bool IsQuietHolder(const Devices& devices, const Claim& claim);
// Also a claim with an unreadable record is one.
bool HasQuietHolders(const Snapshot& snapshot);

// OK if the way in which `device` is offered, and those who watch it, allow a new claim to take it to VFIO.
absl::Status CheckLendable(const Snapshot& snapshot, const Device& device);

// OK if `device` can be put into the container of `grant`; otherwise why not, as a sentence about "it".
absl::Status CheckUsableAs(const Grant& grant, const Device& device);

}  // namespace intel_gpu
