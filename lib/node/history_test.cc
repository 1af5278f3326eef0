// Seeded random histories against the World. HISTORY_SEEDS=N in the environment runs N more.

#include <random>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "lib/node/world_testing.h"

namespace intel_gpu::node {
namespace {

constexpr uint32_t kShares = 2;
constexpr int kSteps = 40;

// Each step draws from a seed of its own, so that a history stays much the same when steps are taken out.
class Player {
 public:
  absl::Status Play(const std::vector<uint32_t>& steps, bool takeover) {
    if (takeover) {
      Say("Intel's driver has left a container and a VM");
      world_.AddIntelsPod("intel-app", {"gpu", World::kArc});
      world_.AddIntelsPod("intel-vm", {.request = "gpu", .gpu = World::kPro, .vfio = true});
    }
    RETURN_IF_ERROR(world_.Settle());
    for (const uint32_t seed : steps) {
      random_.seed(seed);
      RETURN_IF_ERROR(Step(absl::StrCat("pod", 1000 + seed % 9000, "x", log_.size(), "x"), takeover));
      RETURN_IF_ERROR(world_.Settle());
    }
    return Annotate("at the end", world_.Finish());
  }

  const std::vector<std::string>& log() const { return log_; }

 private:
  uint32_t Below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }
  template <typename... Parts>
  void Say(const Parts&... parts) {
    log_.push_back(absl::StrCat(parts...));
  }

  absl::Status Step(const std::string& name, bool takeover) {
    const uint32_t kind = Below(100);
    // A new allocation is taken as evidence that a claim of Intel's driver has gone.
    if (kind < 8 && !takeover) return PrepareConflictingClaim();
    if (kind < 12) return ForceDelete();
    if (kind < 14) return Reallocate();
    if (Below(4) == 0) {
      const bool crash = Below(2) == 0;
      const int nth = 1 + static_cast<int>(Below(12));
      Say(crash ? "crash at" : "fail", " change ", nth, " of:");
      world_.injector().Arm({"", nth}, crash ? FaultInjector::Mode::kCrash : FaultInjector::Mode::kError);
    }
    if (kind < 48) {
      StartPod(name);
    } else if (kind < 65) {
      EndPod(/*forget=*/kind < 53);
    } else if (kind < 77) {
      ChangeRules();
    } else {
      Disturb(kind, takeover);
    }
    return absl::OkStatus();
  }

  // What a scheduler may make of an offer.
  AllocatedDevice Draw(const SliceDevice& slice_device) {
    AllocatedDevice allocated{"gpu", slice_device.name};
    const uint32_t kind = Below(10);
    allocated.admin = kind == 0;
    allocated.vfio = !allocated.admin && std::get<bool>(slice_device.attributes.at(kind < 5 ? "vfio" : "vfioOnly"));
    if (slice_device.shared && !allocated.admin) allocated.share = {"id", {.shares = 1}};
    allocated.replica = slice_device.replica;
    if (allocated.replica && !allocated.admin) allocated.share = kShareOfReplica;
    return allocated;
  }

  static uint64_t SharesOf(const SliceDevice& slice_device) {
    return slice_device.capacity.contains("shares") ? slice_device.capacity.at("shares").value : UINT64_MAX;
  }

  void StartPod(const std::string& name) {
    std::vector<AllocatedDevice> allocation;
    std::string text;
    std::vector<SliceDevice> slice_devices = world_.slice_devices();
    std::ranges::shuffle(slice_devices, random_);
    const size_t wanted = Below(4) == 0 ? 2 : 1;
    for (const SliceDevice& slice_device : slice_devices) {
      const AllocatedDevice allocated = Draw(slice_device);
      if (allocation.size() == wanted || !world_.Fits(allocated, SharesOf(slice_device)) ||
          (!allocation.empty() && allocated.admin != allocation.front().admin))
        continue;
      allocation.push_back(allocated);
      absl::StrAppend(&text, " ", allocated.gpu.address.ToString(),
                      allocated.admin     ? " (admin)"
                      : allocated.vfio    ? " (VFIO)"
                      : allocated.replica ? absl::StrCat(" (replica ", *allocated.replica, ")")
                      : allocated.share   ? " (share)"
                                          : "");
    }
    if (allocation.empty()) return;
    Say("start ", name, " on", text);
    world_.StartPod(name, allocation);
  }

  absl::Status PrepareConflictingClaim() {
    for (const SliceDevice& slice_device : world_.slice_devices()) {
      const AllocatedDevice allocated = Draw(slice_device);
      if (world_.damaged() || world_.Fits(allocated, SharesOf(slice_device), /*running=*/true)) continue;
      // The node counts replicas, and does not mind which one a claim has.
      if (allocated.replica && world_.HasFreeReplica(allocated.gpu)) continue;
      Say("a claim too many for ", allocated.gpu.address.ToString());
      RETURN_IF_ERROR(world_.PrepareConflictingClaim(allocated));
    }
    return absl::OkStatus();
  }

  absl::Status ForceDelete() {
    const std::vector<std::string> pods = world_.pods();
    if (pods.empty()) return absl::OkStatus();
    const std::string& name = pods[Below(pods.size())];
    Say("force-delete ", name);
    return world_.ForceDelete(name);
  }

  absl::Status Reallocate() {
    const std::vector<std::string> pods = world_.pods();
    if (pods.empty() || absl::StartsWith(pods.back(), "intel") || world_.damaged()) return absl::OkStatus();
    for (const SliceDevice& slice_device : world_.slice_devices()) {
      const AllocatedDevice allocated = Draw(slice_device);
      if (allocated.vfio || allocated.gpu.id == World::kPro.id || !world_.Fits(allocated, SharesOf(slice_device)))
        continue;
      Say("reboot, while the claim of ", pods.back(), " moves to ", allocated.gpu.address.ToString());
      world_.RebootNode();
      world_.Reallocate(pods.back(), {allocated});
      break;
    }
    return absl::OkStatus();
  }

  void EndPod(bool forget) {
    const std::vector<std::string> pods = world_.pods();
    if (pods.empty()) return;
    const std::string& name = pods[Below(pods.size())];
    Say(forget ? "the kubelet forgets " : "end ", name);
    forget ? world_.ForgetPod(name) : world_.EndPod(name);
  }

  void ChangeRules() {
    const Match arc = {.ids = {World::kArc.id}};
    const Match pro = {.ids = {World::kPro.id}};
    const std::pair<const char*, std::vector<Rule>> choices[] = {
        {"none", {}},
        {"two shares of the A770", {{.match = arc, .sharing = {{Sharing::Mode::kCount, kShares}}}}},
        {"the A770 without limit", {{.match = arc, .sharing = {{Sharing::Mode::kUnlimited}}}}},
        {"three replicas of each GPU", {{.sharing = {{Sharing::Mode::kReplicas, 3}}}}},
        {"two replicas of the A770", {{.match = arc, .sharing = {{Sharing::Mode::kReplicas, 2}}}}},
        {"two VFs with replicas", {{.match = pro, .sharing = {{Sharing::Mode::kReplicas, 2}}, .vfs = 2}}},
        {"the A770 on VFIO", {{.match = arc, .vfio = VfioRule::kAlways}}},
        {"two VFs", {{.match = pro, .vfs = 2}}},
        {"one shared VF", {{.match = pro, .sharing = {{Sharing::Mode::kCount, kShares}}, .vfs = 1}}},
        {"no VFs, no iGPU", {{.match = pro, .vfs = 0}, {.match = {.ids = {World::kBuiltIn.id}}, .exclude = true}}},
    };
    const auto& choice = choices[Below(std::size(choices))];
    Say("restart with the rules: ", choice.first);
    world_.SetRules(choice.second);
    world_.Launch();
  }

  void Disturb(uint32_t kind, bool takeover) {
    if (kind < 85) {
      const GpuName& gpu = Below(2) == 0 ? World::kArc : World::kPro;
      Say("plug or unplug ", gpu.address.ToString());
      return world_.PlugOrUnplug(gpu);
    }
    if (kind < 87) {
      Say("wedge the iGPU");
      return world_.Wedge(World::kBuiltIn);
    }
    if (kind < 90) {
      Say("remove the CDI directory");
      return world_.RemoveDirectory("cdi");
    }
    if (kind < 96) {
      Say("reboot");
      world_.RebootNode();
    } else if (kind == 96 && !takeover) {  // An unreadable file of Intel's is kept until a person removes it.
      Say("cut all state short");
      world_.CutStateShort();
    } else {
      Say("restart");
    }
    world_.Launch();
  }

  World world_;
  std::mt19937 random_;
  std::vector<std::string> log_;
};

// Empty if the invariants held.
std::string Failure(const std::vector<uint32_t>& steps, bool takeover) {
  Player player;
  const absl::Status status = player.Play(steps, takeover);
  return status.ok() ? "" : absl::StrCat(status.message(), ", after:\n", absl::StrJoin(player.log(), "\n"));
}

void RunSeed(uint32_t seed) {
  const bool takeover = seed % 4 == 0;
  std::vector<uint32_t> steps(kSteps);
  std::ranges::generate(steps, [random = std::mt19937(seed)]() mutable { return static_cast<uint32_t>(random()); });
  std::string failure = Failure(steps, takeover);
  if (failure.empty()) return;
  const Time deadline = Now() + 1min;
  for (auto size = std::ssize(steps) / 2; size > 0; size /= 2) {
    for (auto end = std::ssize(steps); end >= size && Now() < deadline; end -= size) {
      std::vector<uint32_t> fewer = steps;
      fewer.erase(fewer.begin() + end - size, fewer.begin() + end);
      if (std::string shorter = Failure(fewer, takeover); !shorter.empty()) {
        failure = std::move(shorter);
        steps = std::move(fewer);
      }
    }
  }
  ADD_FAILURE() << "seed " << seed << ", shortened: " << failure;
}

uint32_t Seeds() {
  uint32_t more = 0;
  const char* text = std::getenv("HISTORY_SEEDS");
  return 16 + (text != nullptr && absl::SimpleAtoi(text, &more) ? more : 0);
}

class HistoryTest : public testing::TestWithParam<uint32_t> {};

TEST_P(HistoryTest, TheInvariantsHold) { RunSeed(GetParam()); }

INSTANTIATE_TEST_SUITE_P(Seed, HistoryTest, testing::Range(0U, Seeds()));

}  // namespace
}  // namespace intel_gpu::node
