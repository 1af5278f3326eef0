// One spec file for each claim. It is derived from the claim and the GPUs as they are now, and can always be rebuilt.
#pragma once

#include <functional>
#include <string>

#include "lib/base/files.h"
#include "lib/model/snapshot.h"

namespace intel_gpu::cdi {

// The CDI names of each grant. They depend on the claim alone, so every prepare gives the same.
std::vector<PreparedGrant> NamesOf(const Claim& claim);

// Thread-safe, given one caller at a time for each claim.
class ClaimSpecs {
 public:
  ClaimSpecs(Disk& disk, std::string folder) : disk_(disk), folder_(std::move(folder)) {}

  // Makes the folder, and shows that a file can be written there.
  absl::Status CheckWritable() const;

  bool Has(const Uid& uid) const { return Exists(PathOf(uid)); }
  absl::Status Write(const Claim& claim, const Devices& devices) const;
  absl::Status Remove(const Uid& uid) const;
  // Removes our files for all claims but the `known` ones. Other files stay.
  absl::Status Sweep(const std::function<bool(const Uid&)>& known) const;

 private:
  std::string PathOf(const Uid& uid) const;

  Disk& disk_;
  const std::string folder_;
};

}  // namespace intel_gpu::cdi
