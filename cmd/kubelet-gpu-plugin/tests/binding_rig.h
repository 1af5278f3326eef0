// The fixture for tests of VFIO and VFs that need no write to sysfs. A write to this simulated tree would have no
// effect, so rebinds are tested in lib/node.
#pragma once

#include <set>

#include "absl/strings/str_join.h"
#include "cmd/kubelet-gpu-plugin/tests/rig.h"

namespace intel_gpu {

inline constexpr char kAddress[] = "0000:03:00.0";
inline constexpr char kCard[] = "0000-03-00-0-0xe20b";
inline constexpr char kNeighbour[] = "0000:07:00.0";
inline constexpr char kVfioClass[] = "gpu-vfio.intel.com";

// Each test sets up its machine and calls Freeze. From then on sysfs must not change.
class BindingRig : public Rig {
 protected:
  BindingRig() {
    flags_["--runtime-socket"] = directory_ / "cri.sock";
    env_ = {"MANAGE_BINDING=true"};
  }

  void TearDown() override {
    if (plugin_ && plugin_->Running()) Stop();
    if (frozen_) {
      EXPECT_THAT(Sysfs(), testing::ContainerEq(*frozen_));
    }
    Rig::TearDown();
  }

  void Freeze() { frozen_ = Sysfs(); }

  void AddNeighbour() { ASSERT_OK(machine_.Add({.address = kNeighbour, .id = 0xe20b, .driver = "xe"})); }

  sim::ClaimId VfioClaim(const std::string& device = kCard, const std::string& request = "gpu") {
    return Allocate("vm", {{.device = device, .request = request, .device_class = kVfioClass}});
  }

  // Like `xe vfio`: the published driver, and those of the two flags that are true.
  std::string Offer(const std::string& device = kCard) const {
    const Json attributes = Published().at(device).at("attributes");
    Strings words = {TextAt(attributes, {"driver", "string"})};
    for (const char* key : {"vfio", "vfioOnly"}) {
      if (attributes.at(key).at("bool").get<bool>()) words.push_back(key);
    }
    return absl::StrJoin(words, " ");
  }

  Json Report(const std::string& command, Strings extra = {}) const {
    extra.insert(extra.end(), {command, "--output=json"});
    sim::Process process(Command(extra), env_);
    EXPECT_THAT(process.Wait(), testing::Optional(testing::AnyOf(0, 1))) << process.log();
    return Json::parse(process.output());
  }

  Json Listed(const Strings& extra = {}) const { return Report("list", extra).at("gpus").at(0); }

  // Those of doctor's `check`, each like `problem 0000:03:00.0: cause. remedy`.
  Strings Findings(const std::string& check, const Strings& extra = {}) const {
    const Json report = Report("doctor", extra);
    Strings lines;
    for (const Json& finding : report.at("findings")) {
      const auto text = [&](const char* key) { return TextAt(finding, {key}); };
      if (text("check") != check) continue;
      lines.push_back(absl::StrCat(text("status"), " ", text("subject"), ": ", text("cause"), ". ", text("remedy")));
    }
    return lines;
  }

 private:
  // A line for each entry. A file's time shows a write of what it held already.
  std::set<std::string> Sysfs() const {
    std::set<std::string> lines;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(machine_.sysfs())) {
      const std::string path = entry.path();
      lines.insert(entry.is_symlink() ? absl::StrCat(path, " -> ", ReadLink(path).value())
                                      : absl::StrCat(path, " ", entry.last_write_time().time_since_epoch().count(), " ",
                                                     ReadFile(path, 1 << 16).value_or("")));
    }
    return lines;
  }

  std::optional<std::set<std::string>> frozen_;
};

}  // namespace intel_gpu
