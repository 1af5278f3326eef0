// `doctor --claim`. Which cause is found for one GPU is tested in lib/report.

#include "cmd/kubelet-gpu-plugin/tests/doctor_rig.h"
#include "lib/sim/conditions.h"

namespace intel_gpu {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

class DoctorClaimTest : public DoctorTest {
 protected:
  void SetUp() override { Start(); }

  Strings ProblemsOfRequest(const std::string& request, Strings flags = {}) {
    Json claim = sim::AllocatedClaim("default", "pending", "p1", {});
    claim.erase("status");
    claim["spec"]["devices"]["requests"] = Json::array({Json::parse(request)});
    api_->PutClaim(claim);
    flags.insert(flags.end(), {"--claim", "default/pending"});
    return Problems(flags);
  }
};

TEST_F(DoctorClaimTest, PrintsWhatASelectorNamesAndFlagsANameThatNoGpuHas) {
  const Strings problems =
      ProblemsOfRequest(R"({"name": "gpu", "exactly": {"deviceClassName": "gpu.intel.com", "selectors": [
      {"cel": {"expression": "device.attributes['gpu.intel.com'].model == 'a770' || device.attributes['gpu.intel.com'].vram"}}]}})");
  EXPECT_THAT(problems, Contains(Says("claim", R"(names the attribute "vram", which no GPU of this node has)")));
  EXPECT_THAT(problems,
              Contains(Says(
                  "claim",
                  R"(0000:03:00.0: it is free, so only a selector can keep the claim from it; here model is "A770")")));
}

TEST_F(DoctorClaimTest, AGpuThatIsHeldIsNoProblemWhileAnotherIsFree) {
  ASSERT_EQ(Prepare(Allocate("app", {{kA770}})).error, "");
  EXPECT_THAT(ProblemsOfRequest(R"({"name": "gpu", "exactly": {"deviceClassName": "gpu.intel.com", "count": 2}})"),
              IsEmpty());
  EXPECT_THAT(Found("warning"), Contains(Says("claim", "each of its requests has a free GPU here")));
  EXPECT_THAT(ProblemsOfRequest(R"({"name": "gpu", "exactly": {"deviceClassName": "gpu.intel.com", "count": 3}})"),
              ElementsAre(Says("claim", "held by claim default/app"),
                          Says("claim", "asks for 3 devices, and this node has 2 free")));
  EXPECT_THAT(
      ProblemsOfRequest(R"({"name": "gpu", "exactly": {"deviceClassName": "gpu.intel.com", "allocationMode": "All"}})"),
      ElementsAre(Says("claim", "held by claim default/app")));
}

TEST_F(DoctorClaimTest, ATaintedGpuBlocksARequestForAllUnlessItsEffectIsTolerated) {
  const auto all = [](const std::string& effect) {
    return R"({"name": "gpu", "exactly": {"deviceClassName": "gpu.intel.com", "allocationMode": "All", "adminAccess": true,
               "tolerations": [{"operator": "Exists", "effect": ")" +
           effect + R"("}]}})";
  };
  const auto blocked = Contains(Says("claim", "does not tolerate the taint of GPU 0000:07:00.0"));
  api_->SetGates({.device_taints = true});
  sim::Conditions(machine_, "0000:07:00.0").EnterSurvivability("Runtime");
  Start();
  EXPECT_THAT(ProblemsOfRequest(all("NoExecute")), blocked);
  EXPECT_THAT(ProblemsOfRequest(all("NoSchedule")), IsEmpty());
  Start({"--evict-unhealthy"});
  EXPECT_THAT(ProblemsOfRequest(all("NoSchedule"), {"--evict-unhealthy"}), blocked);
  EXPECT_THAT(ProblemsOfRequest(all("NoExecute"), {"--evict-unhealthy"}), IsEmpty());
}

TEST_F(DoctorClaimTest, OneAlternativeThatCanBeMetIsEnough) {
  api_->Intercept(Cluster{.missing_class = "mine"});
  EXPECT_THAT(ProblemsOfRequest(R"({"name": "gpu", "exactly": {"deviceClassName": "mine"}})"),
              ElementsAre(Says("claim", R"(there is no DeviceClass "mine")")));
  EXPECT_THAT(ProblemsOfRequest(R"({"name": "gpu", "firstAvailable": [{"name": "a", "deviceClassName": "mine"},
                                   {"name": "b", "deviceClassName": "gpu.intel.com"}]})"),
              IsEmpty());
}

TEST_F(DoctorClaimTest, SaysWhyAnAllocatedClaimCannotBePrepared) {
  ASSERT_EQ(Prepare(Allocate("first", {{kA770}})).error, "");
  Allocate("second", {{kA770}});
  Allocate("elsewhere", {{.device = kA770, .pool = "node-2"}});
  EXPECT_THAT(Problems({"--claim", "default/second"}), ElementsAre(Says("claim", "claim default/first holds it")));
  EXPECT_THAT(Problems({"--claim", "default/first"}), IsEmpty());
  EXPECT_THAT(Found("ok"), ElementsAre(Says("claim", "it is prepared")));
  EXPECT_THAT(Problems({"--claim", "default/elsewhere"}), IsEmpty());
  EXPECT_THAT(Found("ok"), ElementsAre(Says("claim", "on the node node-2")));
  EXPECT_THAT(Problems({"--claim", "default/none"}), ElementsAre(Says("claim", "no such ResourceClaim")));
  Stop();
  EXPECT_THAT(Problems({"--claim", "default/first"}), Contains(Says("registration")));
}

}  // namespace
}  // namespace intel_gpu
