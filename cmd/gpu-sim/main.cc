// gpu-sim writes and changes the sysfs and /dev trees of simulated machines.

#include <iostream>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "lib/sim/machine.h"

namespace {

constexpr char kUsage[] = R"(Writes the sysfs and /dev trees of a machine with Intel GPUs.

Usage:
  gpu-sim create MACHINE DIR   write DIR/sys and DIR/dev
  gpu-sim renumber DIR         give every GPU other card and render numbers, as a reboot may
  gpu-sim machines             list the machines
  gpu-sim --help
)";

int Finish(const absl::Status& status) {
  if (status.ok()) return 0;
  std::cerr << "gpu-sim: " << status.message() << '\n';
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  namespace sim = intel_gpu::sim;
  const std::vector<std::string> args(argv + 1, argv + argc);
  const std::string command = args.empty() ? "" : args[0];
  if (command == "--help" || command == "-h") {
    std::cout << kUsage;
    return 0;
  }
  if (command == "machines" && args.size() == 1) {
    for (const std::string& name : sim::MachineNames()) absl::PrintF("%-12s%s\n", name, sim::DescribeMachine(name));
    return 0;
  }
  if (command == "create" && args.size() == 3 && !args[2].empty()) return Finish(sim::Machine(args[2]).Build(args[1]));
  if (command == "renumber" && args.size() == 2 && !args[1].empty()) return Finish(sim::Machine(args[1]).Renumber());
  if (!args.empty()) std::cerr << "gpu-sim: unknown command or wrong arguments: " << command << "\n\n";
  std::cerr << kUsage;
  return 2;
}
