// Either instance is killed at each step of a handover.

#include "absl/strings/match.h"
#include "cmd/kubelet-gpu-plugin/tests/handover_rig.h"

namespace intel_gpu {
namespace {

using testing::IsEmpty;

// Each is a line in the log of the old or the new instance, in the order of a handover.
struct Step {
  const char* name;
  bool of_old;
  const char* line;

  friend void PrintTo(const Step& step, std::ostream* out) { *out << step.name; }
};
constexpr Step kSteps[] = {{"Waiting", false, "waiting for another instance"},
                           {"Yielding", true, "yielding to a new instance"},
                           {"Released", true, "standing by"},
                           {"Loading", false, "has yielded"},
                           {"Serving", false, "registered gpu.intel.com/i915"},
                           {"HandedOver", true, "has handed over"}};  // The new one has yet to register again.

class KillTest : public HandoverTest, public testing::WithParamInterface<Step> {
 protected:
  void AwaitStep() {
    const Time deadline = Now() + sim::kTimeout;
    // Without a pause, since some steps last only a millisecond.
    while (!absl::StrContains((GetParam().of_old ? old_ : plugin_)->log(), GetParam().line))
      ASSERT_LT(Now(), deadline) << old_->log();
  }
};

TEST_P(KillTest, TheOldPluginServesAgainAndNoPrepareFails) {
  StartOld();
  Churn churn(kubelet_, churning_, nullptr);
  LaunchNew();
  AwaitStep();
  DropNew();
  ASSERT_TRUE(churn.AwaitRound());
  EXPECT_THAT(churn.Stop(), IsEmpty());
  ExpectGuarantees();
}

TEST_P(KillTest, TheNewPluginGoesOnWithoutTheOld) {
  StartOld();
  Churn churn(kubelet_, churning_, nullptr);
  LaunchNew();
  AwaitStep();
  old_.reset();
  churn.Stop();  // The calls that were in the old instance have failed, and the kubelet repeats them.
  Register();
  // Only the minute's timer would find the sockets of a process that was killed.
  ASSERT_OK(Disk().Remove(SpecPath(running_)));
  Await("the spec", [&] { return Exists(SpecPath(running_)); });
  ExpectGuarantees();
}

INSTANTIATE_TEST_SUITE_P(Steps, KillTest, testing::ValuesIn(kSteps), testing::PrintToStringParamName());

}  // namespace
}  // namespace intel_gpu
