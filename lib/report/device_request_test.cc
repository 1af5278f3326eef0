#include "lib/report/device_request.h"

#include "lib/plan/testing.h"
#include "lib/report/selectors.h"

namespace intel_gpu::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr uint64_t kGiB = 1024 * kMiB;

void ShareBy(Situation& s, Sharing::Mode mode, uint32_t count = 0) { s.policy.sharing = {mode, count}; }
void Hold(Situation& s, const std::string& name, const Amounts& amounts) {
  s.Add(name, {.request = "gpu", .gpu = kCard, .share = Share{"id", amounts}});
}
void HoldReplica(Situation& s, uint32_t replica) {
  s.Add(absl::StrCat("app", replica), {.request = "gpu", .gpu = kCard, .share = kShareOfReplica, .replica = replica});
}
void HoldTenGiB(Situation& s) {
  ShareBy(s, Sharing::Mode::kMemory);
  Hold(s, "llm", {.memory = 10 * kGiB});
}
void Wedge(Situation& s) {
  s.snapshot.gates.taints = true;
  s.observed.device.Add({Fault::Kind::kWedged});
}
DeviceRequest Tolerating(const std::string& key) {
  return {.device_class = kDriverName, .tolerations = {Json{{"key", key}, {"operator", "Exists"}}}};
}

TEST(CountFreeDevices, NamesTheCause) {
  using enum Sharing::Mode;
  const DeviceRequest any = {.device_class = kDriverName};
  const auto memory = [](uint64_t gib) {
    return DeviceRequest{.device_class = kDriverName, .capacity = {{"memory", gib * kGiB}}};
  };
  const struct {
    Arrange arrange;
    DeviceRequest request;
    std::string expected;
  } rows[] = {
      {[](Situation&) {}, any, "1 free"},
      {[](Situation& s) {
         s.Add("app", {"gpu", kCard});
       },
       any, "it is held by claim default/app"},
      {[](Situation& s) {
         s.Add("app", {"gpu", kCard});
       },
       {.device_class = kDriverName, .admin = true},
       "1 free"},
      {[](Situation& s) {
         s.Add("monitor", {"gpu", kCard, true});
       },
       any, "1 free"},
      {[](Situation& s) {
         ShareBy(s, kReplicas, 3);
         HoldReplica(s, 0);
       },
       any, "2 free"},
      {[](Situation& s) {
         ShareBy(s, kReplicas, 2);
         HoldReplica(s, 0);
         HoldReplica(s, 1);
       },
       any, "all its 2 replicas are held, by claim default/app0, claim default/app1"},
      {[](Situation& s) {
         ShareBy(s, kCount, 2);
         Hold(s, "app", {.shares = 2});
       },
       any, "all its shares are held"},
      {HoldTenGiB, memory(6), "1 free"},
      {HoldTenGiB, memory(7),
       "too little memory left: 6Gi of 16Gi, and the claim asks for 7Gi; the rest is held by claim default/llm"},
      {HoldTenGiB, any, "takes its default of 16Gi"},
      {[](Situation&) {}, memory(24), "too little memory: 16Gi in all"},
      {[](Situation&) {}, {.device_class = kDriverName, .capacity = {{"vram", 1}}}, R"(no capacity "vram")"},
      {[](Situation& s) { s.snapshot.cordoned = {kCard.address}; }, any, "it is cordoned"},
      {[](Situation& s) { s.observed.device.Add({Fault::Kind::kWedged}); }, any,
       "it is unhealthy: its driver has declared it wedged"},
      {[](Situation& s) {
         s.policy.device_plugin.enabled = true;
         s.policy.rules = {{.api = Api::kDevicePlugin}};
       },
       any, "Ask for gpu.intel.com/xe under resources.limits"},
      {Wedge, Tolerating(kUnhealthyTaint), "1 free"},
      {Wedge, Tolerating("health-xpumd-gpu.wedged"), "it is unhealthy"},
      {[](Situation& s) { s.policy.rules = {{.exclude = true}}; }, any, "rule 1 excludes it"},
      {[](Situation&) {}, {.device_class = "gpu-integrated.intel.com"}, "not in the class gpu-integrated.intel.com"},
      {[](Situation&) {}, {.device_class = "gpu-shared.intel.com"}, "it is not shared"},
      {[](Situation&) {}, {.device_class = "gpu-vfio.intel.com"}, "the administrator has not allowed that"},
      {[](Situation& s) { s.BindByHand(); }, any, "for VFIO only"},
  };
  for (const auto& row : rows) {
    Situation s;
    s.gpu().memory = 16 * kGiB;
    s.gpu().kind = Kind::kDiscrete;
    row.arrange(s);
    const absl::StatusOr<uint64_t> free =
        CountFreeDevices(s.snapshot, s.Run().device, row.request, {.taints = s.snapshot.gates.taints == true});
    EXPECT_THAT(free.ok() ? absl::StrCat(*free, " free") : ErrorOf(free), HasSubstr(row.expected));
  }
}

TEST(FieldsNamedIn, FindsEachWayToNameAField) {
  EXPECT_THAT(FieldsNamedIn(R"(device.driver == "x" && device.attributes["gpu.intel.com"].model.startsWith("A") &&
      device.attributes['gpu.intel.com'] .?xmx.orValue(false) || device.attributes["gpu.intel.com"]["pciId"] == "1" ||
      device.attributes["resource.kubernetes.io"].pcieRoot != "" && device.attributes["gpu.intel.com"].size() > 0 &&
      device.capacity["gpu.intel.com"].memory.isGreaterThan(quantity("1Gi")) || device.attributes["] device.capacity[")"),
              ElementsAre(FieldName{false, "model"}, FieldName{false, "pciId"},
                          FieldName{false, "resource.kubernetes.io/pcieRoot"}, FieldName{false, "xmx"},
                          FieldName{true, "memory"}));
}

}  // namespace
}  // namespace intel_gpu::report
