// Reads the command line and the environment with Go's habits: one dash or two, `--flag value`, `--flag=value`, and
// `--flag` or `--flag=false` for a boolean. A flag beats its variable, and an empty variable is not set.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/config/config.h"

namespace intel_gpu::config {

// Like getenv.
using Environment = std::function<const char*(const char* name)>;

// `arguments` is without the program's name. An error is one line that names the flag or variable.
absl::StatusOr<Config> Parse(const std::vector<std::string>& arguments, const Environment& environment);

}  // namespace intel_gpu::config
