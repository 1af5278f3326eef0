#include "lib/node/testing.h"

namespace intel_gpu::node {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(NodeTest, AGpuThatHangsStopsNeitherStartUpNorOtherClaims) {
  patience_ = 2s;
  kernel_.Stall(kA770.address.ToString());
  Restart();
  EXPECT_OK(Prepare(Allocate("before", kIgpu)));
  EXPECT_OK(Prepare(Allocate("after", kB580)));
  const ClaimRef stuck = Allocate("stuck", kA770);
  EXPECT_THAT(ErrorOf(Prepare(stuck)), HasSubstr("does not answer"));
  EXPECT_FALSE(store_.Has(stuck.uid));

  kernel_.Stall("");
  EXPECT_OK(Prepare(stuck));
}

TEST_F(NodeTest, APrepareThatNobodyWaitsForBooksNothing) {
  Restart();
  EXPECT_TRUE(absl::IsCancelled(node_->Prepare(Allocate("late", kIgpu), {.gone = [] { return true; }}).status()));
  EXPECT_THAT(NamesIn(folder_ / "cdi"), IsEmpty());
  EXPECT_OK(Prepare(Allocate("next", kIgpu)));
}

}  // namespace
}  // namespace intel_gpu::node
