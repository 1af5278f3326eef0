// The claims that Intel's driver has prepared. They outlive a boot, because the kubelet goes on asking for their CDI
// names, and they stay in Intel's own file, so that its driver still finds them if it comes back.
#pragma once

#include <mutex>
#include <string>

#include "lib/base/files.h"
#include "lib/model/snapshot.h"

namespace intel_gpu::checkpoint {

struct Adopted {
  Claims claims;
  bool complete = true;  // False if there may be further claims, which could not be read.
};

// Takes both forms of `preparedClaims.json`.
absl::StatusOr<Adopted> DecodeIntelClaims(absl::string_view text);

// Thread-safe.
class IntelClaims {
 public:
  IntelClaims(Disk& disk, const std::string& plugin_folder)
      : disk_(disk), path_(plugin_folder + "/preparedClaims.json") {}

  // A file that cannot be read is set aside and logged.
  Adopted Load();
  // Takes a claim out of the file, if it is there, and leaves all else as it is.
  absl::Status Remove(const Uid& uid);
  // Notes that an adopted claim has admin access, which the older form does not say.
  absl::Status MarkAdmin(const Uid& uid);
  // Notes that it has `gpu` through VFIO, which neither form says. Intel's driver ignores the field.
  absl::Status MarkVfio(const Uid& uid, const GpuName& gpu);

 private:
  // While this file exists, some pods may need Intel's name for any GPU.
  std::string set_aside_path() const { return path_ + ".unreadable"; }

  template <typename Edit>
  absl::Status Rewrite(const Uid& uid, Edit edit);

  Disk& disk_;
  const std::string path_;
  std::mutex mutex_;
  std::string text_;  // Empty if there is no file.
};

}  // namespace intel_gpu::checkpoint
