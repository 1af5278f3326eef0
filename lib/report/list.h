// `list`: the machine's GPUs, and the display devices that are none of ours.
#pragma once

#include <map>
#include <string>

#include "lib/checkpoint/store.h"
#include "lib/kernel/kernel.h"

namespace intel_gpu::report {

struct Survey {
  Devices devices;
  std::map<PciAddress, std::string> skipped;  // With the reason.
};

// Asks each GPU that it may open, and uses the stored notes for the others. It changes nothing.
absl::StatusOr<Survey> TakeSurvey(const kernel::Kernel& kernel, const checkpoint::Store& store, const Policy& policy);

std::string ListAsTable(const Survey& survey);
std::string ListAsJson(const Survey& survey);

}  // namespace intel_gpu::report
