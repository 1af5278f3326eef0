// For tests of engine and pod metrics: the value of one series.
#pragma once

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "lib/metrics/samples.h"

namespace intel_gpu::metrics {

// `series` is a name with its labels, as in the text format. -1 if it is absent.
inline double ValueOfSeries(const Samples& samples, absl::string_view series) {
  const std::string text = samples.Serialize();
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (double value = 0; absl::ConsumePrefix(&line, series) && absl::SimpleAtod(line, &value)) return value;
  }
  return -1;
}

}  // namespace intel_gpu::metrics
