// A simulated machine: the sysfs and /dev trees that Linux shows for its GPUs, as real files in a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace intel_gpu::sim {

// One display device of any vendor.
struct GpuSpec {
  std::string address = {};  // Such as "0000:03:00.0".
  uint16_t id = 0;
  std::string driver = {};  // "" leaves it unbound.
  bool discrete = false;    // An Intel card then has a PCIe switch and MEI devices.
  uint16_t vendor = 0x8086;
  uint32_t pci_class = 0x030000;
  std::string root = "pci0000:00";  // Its path below devices/. Behind VMD: "pci0000:6f/0000:6f:00.5/pci10001:80".
  int numa_node = -1;
  bool render_node = true;
  uint64_t lmem_total_bytes = 0;  // Above 0, i915 is the out-of-tree driver, which has a file of this name.
  int total_vfs = 0;
  int vfs = 0;
  uint64_t vf_vram_quota = 0;  // Bytes for each enabled VF, shown by xe.
};

// Writes ROOT/sys and ROOT/dev, and in ROOT/hardware what an unbound GPU does not show in sysfs. All state is in those
// files, so any number of objects or programs can act on one tree in turn.
//
// The tree may be bind-mounted meanwhile: bus/pci, dev/dri and the folders directly in class, module and devices are
// only ever changed inside. Links are relative. Card and render minors are allocated separately, lowest free first.
// Device nodes are real where mknod is allowed, and empty files elsewhere.
class Machine {
 public:
  // Touches no file.
  explicit Machine(std::filesystem::path root);

  std::filesystem::path sysfs() const { return root_ / "sys"; }
  std::filesystem::path devfs() const { return root_ / "dev"; }

  // Writes one of `MachineNames()` into a tree that has no devices yet.
  absl::Status Build(absl::string_view name);

  // Plugs in a GPU with the bridges above it, binds it and enables its VFs. Fails if any function has its address.
  absl::Status Add(const GpuSpec& gpu);

  // Unplugs a GPU with its VFs and the rest of its card.
  absl::Status Remove(absl::string_view address);

  // Takes the driver from a GPU, and with it the GPU's nodes and VFs. Fails if it has no driver.
  absl::Status Unbind(absl::string_view address);

  // Gives an unbound GPU a driver. A DRM driver makes nodes; any other, such as vfio-pci, makes none.
  absl::Status Bind(absl::string_view address, absl::string_view driver);

  // Replaces a GPU's VFs by `n` new ones, which follow it in address and bind to its driver.
  absl::Status SetVfs(absl::string_view address, int n);

  // Gives every GPU on i915 or xe other card and render numbers, as a reboot may. Several GPUs take each other's.
  absl::Status Renumber();

  // The folder below devices/ of any PCI function, or an empty path if there is none.
  std::filesystem::path PciDir(absl::string_view address) const;

 private:
  std::filesystem::path root_;
};

// The names that `Machine::Build` takes.
std::vector<std::string> MachineNames();

// One line on what a named machine has, or "" for an unknown name.
std::string DescribeMachine(absl::string_view name);

}  // namespace intel_gpu::sim
