// Work on a claim is not skipped because another thread has its lock for a moment.

#include <future>

#include "lib/node/testing.h"

namespace intel_gpu::node {
namespace {

class ClaimLocksTest : public NodeTest {
 protected:
  // Runs `work` while a prepare that changes nothing has the lock of `ref`. That prepare ends once `reached` holds.
  void RunWhileLocked(const ClaimRef& ref, const std::function<void()>& work, const std::function<bool()>& reached) {
    const EventFd locked;
    const auto gone = [&] {
      locked.Raise();
      EXPECT_TRUE(sim::Eventually(reached));
      return true;
    };
    std::future<absl::Status> prepare =
        std::async(std::launch::async, [&] { return node_->claims().Prepare(ref, {.gone = gone}).status(); });
    ASSERT_TRUE(locked.Wait(Now() + sim::kTimeout));
    work();
    EXPECT_TRUE(absl::IsCancelled(prepare.get()));
  }
};

TEST_F(ClaimLocksTest, ARemovedSpecIsWrittenAgain) {
  Restart();
  const ClaimRef first = Allocate("first", kIgpu);
  const ClaimRef second = Allocate("second", kA770);
  ASSERT_OK(Prepare(first));
  ASSERT_OK(Prepare(second));
  ASSERT_OK(Disk().Remove(directory_ / "cdi"));
  RunWhileLocked(
      second, [&] { node_->Repair(); }, [&] { return specs_.claims.Has(first.uid); });
  EXPECT_TRUE(specs_.claims.Has(second.uid));
}

TEST_F(ClaimLocksTest, AStaleClaimMakesWayForANewOne) {
  stale_after_ = 0s;
  Restart();
  const ClaimRef old = Allocate("old", kA770);
  ASSERT_OK(Prepare(old));
  std::atomic<int> fetches = 0;
  before_fetch_ = [&](const ClaimRef& ref) { fetches += ref == old ? 1 : 0; };
  const auto prepare_next = [&] {
    Deallocate(old);
    EXPECT_OK(Prepare(Allocate("next", kA770)));
  };
  RunWhileLocked(old, prepare_next, [&] { return fetches == 2; });
}

}  // namespace
}  // namespace intel_gpu::node
