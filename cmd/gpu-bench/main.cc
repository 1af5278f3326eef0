// The measuring half of `make bench`; e2e/bench sets the stage.

#include <cstdio>
#include <stdexcept>
#include <vector>

#include "cmd/gpu-bench/benchmarks.h"
#include "lib/kubelet/grpc_server.h"

namespace intel_gpu::bench {
namespace {

bool Run(const std::vector<std::string>& words) {
  const auto is = [&](const char* name, size_t operands) { return words.size() == operands + 1 && words[0] == name; };
  if (is("idle", 1)) {
    MeasureIdle(std::stoi(words[1]));
  } else if (is("prepares", 1)) {
    MeasurePrepares(std::stoi(words[1]));
  } else if (is("uevents", 1)) {
    MeasureUevents(std::stoi(words[1]));
  } else if (is("growth", 1)) {
    MeasureGrowth(words[1]);
  } else if (is("fleet", 2)) {
    MeasureFleet(words[1], words[2]);
  } else if (is("scrapes", 1)) {
    MeasureScrapes(words[1]);
  } else {
    return false;
  }
  return true;
}

}  // namespace
}  // namespace intel_gpu::bench

int main(int argc, char** argv) {
  intel_gpu::kubelet::SetUpGrpc();
  try {
    if (intel_gpu::bench::Run({argv + 1, argv + argc})) return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "gpu-bench: %s\n", error.what());
    return 1;
  }
  std::fputs("usage: gpu-bench idle|prepares|uevents PID, growth|scrapes PLUGIN, or fleet PLUGIN REAL_NODE\n", stderr);
  return 2;
}
