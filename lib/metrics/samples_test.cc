#include "lib/metrics/samples.h"

#include <gtest/gtest.h>

namespace intel_gpu::metrics {
namespace {

TEST(Samples, KeepsEveryDigitOfACountAndTheFirstOfTwoValues) {
  Samples samples;
  samples.Add({"b_total", "Bytes."}, {}, 17179869184.0);
  samples.Add({"b_total", "Bytes."}, {}, 1);
  samples.Add({"a", "A ratio."}, {{"y", "2"}, {"x", "1"}}, 0.1);
  samples.Add({"c", "Unknown."}, {}, std::nullopt);
  EXPECT_EQ(samples.Serialize(), R"(# HELP a A ratio.
# TYPE a gauge
a{x="1",y="2"} 0.1
# HELP b_total Bytes.
# TYPE b_total counter
b_total 17179869184
)");
}

TEST(Samples, ALabelStaysText) {
  Samples samples;
  samples.Add({"a", "A."}, {{"pod", "\"} 1\nb{c=\"\\\xff"}}, 2);
  EXPECT_EQ(samples.Serialize(),
            "# HELP a A.\n# TYPE a gauge\n"
            R"(a{pod="\"} 1\nb{c=\"\\)"
            "\uFFFD\"} 2\n");
}

TEST(Samples, AHistogramEndsWithABucketForAll) {
  Samples samples;
  samples.AddHistogram({"t", "Times."}, {{"op", "x"}}, {3, 12.5, {{10, 2}, {0.001, 1}}});
  EXPECT_EQ(samples.Serialize(), R"(# HELP t Times.
# TYPE t histogram
t_count{op="x"} 3
t_sum{op="x"} 12.5
t_bucket{op="x",le="0.001"} 1
t_bucket{op="x",le="10"} 2
t_bucket{op="x",le="+Inf"} 3
)");
}

}  // namespace
}  // namespace intel_gpu::metrics
