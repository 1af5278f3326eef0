#include "lib/deviceplugin/resources.h"

#include "lib/base/testing.h"

namespace intel_gpu::deviceplugin {
namespace {

using testing::ElementsAre;

const std::vector<std::string> kFree = {"card10-0", "card10-1", "card10-2", "card2-10", "card2-9"};

TEST(Prefer, EachPolicyHasItsOrder) {
  EXPECT_THAT(Prefer(AllocationPolicy::kNone, kFree, {}, 3), ElementsAre("card2-9", "card10-0", "card2-10"));
  EXPECT_THAT(Prefer(AllocationPolicy::kBalanced, kFree, {}, 3), ElementsAre("card10-0", "card2-9", "card10-1"));
  EXPECT_THAT(Prefer(AllocationPolicy::kPacked, kFree, {}, 3), ElementsAre("card2-9", "card2-10", "card10-0"));
}

TEST(Prefer, GoesOnFromWhatIsRequired) {
  EXPECT_THAT(Prefer(AllocationPolicy::kPacked, kFree, {"card10-2"}, 2), ElementsAre("card10-2", "card10-0"));
  EXPECT_THAT(Prefer(AllocationPolicy::kBalanced, kFree, {"card10-2"}, 2), ElementsAre("card10-2", "card2-9"));
}

TEST(Prefer, GivesNoMoreThanThereIs) {
  EXPECT_EQ(Prefer(AllocationPolicy::kNone, kFree, {}, 1000).size(), kFree.size());
}

}  // namespace
}  // namespace intel_gpu::deviceplugin
