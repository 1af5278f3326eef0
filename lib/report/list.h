// `list`: the machine's GPUs, and the display devices that are none of ours.
#pragma once

#include <string>

#include "lib/report/style.h"
#include "lib/report/survey.h"

namespace intel_gpu::report {

std::string ListAsTable(const Survey& survey, const Policy& policy, const Style& style);
std::string ListAsJson(const Survey& survey, const Policy& policy);

}  // namespace intel_gpu::report
