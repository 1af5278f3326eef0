// One spec file for each claim, and the files that it mounts. All are derived from the claim and the GPUs as they are
// now, and can always be rebuilt.
#pragma once

#include <functional>
#include <string>

#include "lib/base/files.h"
#include "lib/cdi/runtime_host.h"
#include "lib/cdi/spec.h"
#include "lib/model/snapshot.h"

namespace intel_gpu::cdi {

// The CDI names of each allocated device. They depend on the claim alone, so every prepare gives the same.
std::vector<PreparedDevice> NamesOf(const Claim& claim);

// Thread-safe, given one caller at a time for each claim.
class ClaimSpecs {
 public:
  struct Options {
    std::string directory;
    std::string plugin_directory;  // By its path on the host.
    std::string pool;
    ByPath by_path = ByPath::kContainer;
    RuntimeHost host;
    bool render_d128 = false;  // For a claim that does not say.
  };
  // What a spec is made of, beside its claim.
  struct Inputs {
    Devices devices;    // The claim's GPUs, and those that a request for all GPUs adds.
    Devices used_with;  // The GPUs of the claims that it is used with.
    std::map<GpuName, std::string> device_number_files;  // Mounted with each GPU.
    bool may_alias = true;                               // See lib/model/render_alias.h.
  };

  ClaimSpecs(Disk& disk, Options options) : disk_(disk), options_(std::move(options)) {}

  // Makes the directory, and shows that a file can be written there.
  absl::Status CheckWritable() const;

  bool WantsRenderD128(const Claim& claim) const;
  bool Has(const Uid& uid) const { return Exists(PathOf(uid)) && Exists(MarkerOf(uid)); }
  // Each container of the claim has one of these mounted.
  std::vector<std::string> MountedFiles(const Claim& claim) const;
  absl::Status Write(const Claim& claim, const Inputs& inputs) const;
  // For a claim that has had no container in this boot: starts to watch for a runtime that applies its spec.
  absl::Status MarkNotApplied(const Uid& uid) const { return disk_.ClearAccessTime(MarkerOf(uid)); }
  // When the claim was prepared, if it is certain that no runtime has applied its spec since.
  std::optional<std::chrono::nanoseconds> NotAppliedSince(const Uid& uid) const;
  absl::Status Remove(const Uid& uid) const;
  // Removes the spec, and leaves what running containers have mounted.
  absl::Status Withdraw(const Uid& uid) const { return disk_.Remove(PathOf(uid)); }
  // Removes our files for all claims but the `known` ones. Other files stay.
  absl::Status Sweep(const std::function<bool(const Uid&)>& known) const;
  // Keeps the node-wide directory of ByPath::kAll. One caller at a time.
  absl::Status WriteNodeLinks(const Devices& devices) const;
  std::string NodeLinks() const { return options_.plugin_directory + "/by-path"; }
  bool has_node_links() const { return options_.by_path == ByPath::kAll; }

 private:
  std::string PathOf(const Uid& uid) const;
  std::string MetadataOf(const Claim& claim, const AllocatedDevice& allocated) const {
    return absl::StrCat(MountsOf(claim.ref.uid), "/", allocated.MainRequest(), ".json");
  }
  // A link to the claim's directory. The spec's mounts go through it, so its access time tells that they were made.
  std::string MarkerOf(const Uid& uid) const { return MountsOf(uid) + "/alias.link"; }
  // The directory that becomes /dev/dri/by-path.
  std::string LinksOf(const Claim& claim, const AllocatedDevice& allocated) const;
  absl::Status WriteLinks(const Claim& claim, const Inputs& inputs) const;
  Edits EditsOfDevice(const Claim& claim, const AllocatedDevice& allocated, const Inputs& inputs) const;
  void AddBookedMemory(const Claim& claim, const AllocatedDevice& allocated, const Devices& devices,
                       Edits& edits) const;
  std::string MountsOf(const Uid& uid) const { return absl::StrCat(options_.plugin_directory, "/mounts/", uid.text()); }

  Disk& disk_;
  const Options options_;
};

}  // namespace intel_gpu::cdi
