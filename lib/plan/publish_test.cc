#include "lib/plan/testing.h"

namespace intel_gpu {
namespace {

constexpr uint64_t kGiB = 1024 * kMiB;

void AddVf(Situation& s, VfioRule rule = VfioRule::kDefault) {
  s.gpu().vfs = 1;
  s.gpu().memory = 16 * kGiB;
  Device& vf = s.snapshot.devices[kVf.address] = {OnXe(kVf), {.vfio = rule}};
  vf.gpu.parent = kCard.address;
  vf.gpu.memory = 4 * kGiB;
  vf.binding.vfio_only = rule == VfioRule::kAlways;
}

void GiveDefaultMemory(Situation& s, uint64_t bytes) {
  s.gpu().memory = 16 * kGiB;
  s.policy.rules = {{.sharing = *Sharing::Parse("memory"), .default_memory = bytes}};
}

// A container of the claim has got the card's present device numbers with `gpu`.
void GiveNumbers(Situation& s, const GpuName& gpu) {
  s.Add("app", {"gpu", gpu});
  s.snapshot.device_numbers[*Uid::Parse("app")] = {{gpu, {{226, 0}}}};
}

TEST(Publish, ThroughWhichApiAGpuIsPublished) {
  const struct {
    const char* name;
    Arrange arrange;
    bool in_slice;
    bool for_device_plugin = false;
  } rows[] = {
      {"by default", [](Situation&) {}, true},
      {"the device plugin", [](Situation& s) { s.policy.device_plugin.enabled = true; }, false, true},
      {"both",
       [](Situation& s) {
         s.policy.device_plugin.enabled = true;
         s.policy.sharing = *Sharing::Parse("unlimited");
       },
       true, true},
      {"the device plugin, while a claim has it",
       [](Situation& s) {
         s.policy.device_plugin.enabled = true;
         s.Add("app", {"gpu", kCard});
       },
       false},
      {"excluded", [](Situation& s) { s.policy.rules = {{.exclude = true}}; }, false},
      {"no nodes", [](Situation& s) { s.gpu().card.reset(); }, false},
      {"bound to vfio-pci by hand", [](Situation& s) { s.BindByHand(); }, true},
      {"a VF for containers", [](Situation& s) { AddVf(s); }, false},
      {"a VF for virtual machines", [](Situation& s) { AddVf(s, VfioRule::kAlways); }, true},
      {"offerParent",
       [](Situation& s) {
         AddVf(s);
         s.policy.rules = {{.offer_parent = true}};
       },
       true},
      {"a defaultMemory that fits", [](Situation& s) { GiveDefaultMemory(s, 16 * kGiB); }, true},
      {"a defaultMemory that does not", [](Situation& s) { GiveDefaultMemory(s, 17 * kGiB); }, false},
      {"its own claim has its device numbers", [](Situation& s) { GiveNumbers(s, kCard); }, true},
      {"another GPU's claim has them", [](Situation& s) { GiveNumbers(s, kVf); }, false},
  };
  for (const auto& row : rows) {
    const Plan plan = PlanFor({}, row.arrange);
    EXPECT_EQ(IsPublished(plan), row.in_slice) << row.name;
    EXPECT_EQ(IsOfferedToDevicePlugin(plan.device), row.for_device_plugin) << row.name;
  }
}

TEST(Publish, AParentHasOnlyTheMemoryThatItsVfsLeave) {
  EXPECT_EQ(PlanFor({}, [](Situation& s) { AddVf(s, VfioRule::kAlways); }).device.gpu.memory, 12 * kGiB);
}

TEST(Publish, EachFieldOfADeviceChangesTheHash) {
  const SliceDevice device = SliceDevicesOf({{kCard.address, {OnXe(kCard)}}}).front();
  void (*const changes[])(SliceDevice&) = {
      [](SliceDevice&) {},
      [](SliceDevice& d) { d.name = kVf; },
      [](SliceDevice& d) { d.attributes["vfio"] = false; },
      [](SliceDevice& d) { d.capacity["memory"].value = 1; },
      [](SliceDevice& d) { d.capacity["memory"].policy.emplace(); },
      [](SliceDevice& d) { d.capacity["memory"].policy = {.default_amount = 1}; },
      [](SliceDevice& d) { d.shared = true; },
      [](SliceDevice& d) { d.taint = {"Wedged"}; },
      [](SliceDevice& d) {
        d.taint = {"Wedged", true};
      },
      [](SliceDevice& d) { d.replica = 0; },
  };
  std::set<size_t> hashes;
  for (const auto change : changes) {
    SliceDevice changed = device;
    change(changed);
    EXPECT_TRUE(hashes.insert(HashOf({device, changed})).second);
    EXPECT_EQ(HashOf({device, changed}) == HashOf({changed, device}), changed == device);
  }
}

TEST(Publish, AnUnhealthyGpuIsTaintedOrLeftOut) {
  using enum Fault::Kind;
  const struct {
    Fault::Kind fault;
    PublishOptions options;
    std::optional<Taint> taint;  // Empty if it is left out.
  } rows[] = {
      {kWedged, {}},
      {kWedged, {.taints = true}, {{"Wedged"}}},
      {kWedged, {.taints = true, .evict = true}, {{"Wedged", true}}},
      {kNotResponding, {.taints = true, .evict = true}, {{"NotResponding"}}},
  };
  for (const auto& row : rows) {
    const Device device{.gpu = OnXe(kCard), .faults = {{row.fault}}};
    const std::vector<SliceDevice> published = SliceDevicesOf({{kCard.address, device}}, row.options);
    ASSERT_EQ(published.size(), row.taint ? 1U : 0U) << "row " << &row - rows + 1;
    for (const SliceDevice& each : published) EXPECT_EQ(each.taint, row.taint) << "row " << &row - rows + 1;
  }
}

TEST(Publish, ASlowDriverDoesNotHideAFaultThatEvicts) {
  const Device device{.gpu = OnXe(kCard), .faults = {{Fault::Kind::kNotResponding}, {Fault::Kind::kPcieError}}};
  EXPECT_EQ(SliceDevicesOf({{kCard.address, device}}, {.taints = true, .evict = true}).at(0).taint,
            (Taint{"NotResponding", true}));
}

}  // namespace
}  // namespace intel_gpu
