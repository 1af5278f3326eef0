#include "lib/sim/machine.h"

#include <algorithm>
#include <optional>
#include <sstream>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "lib/base/status.h"
#include "lib/sim/nodes.h"
#include "lib/sim/pci.h"
#include "lib/sim/sensors.h"
#include "lib/sim/tree.h"

namespace intel_gpu::sim {
namespace {

namespace fs = std::filesystem;

bool IsIntelDriver(absl::string_view driver) { return driver == "i915" || driver == "xe"; }

bool IsDrmDriver(absl::string_view driver) {
  return IsIntelDriver(driver) || driver == "amdgpu" || driver == "ast" || driver == "nouveau" || driver == "nvidia";
}

fs::path HardwareFile(const Tree& tree, const std::string& address) { return tree.root() / "hardware" / address; }

void SaveHardware(Tree& tree, const GpuSpec& gpu) {
  tree.Attribute(
      HardwareFile(tree, gpu.address),
      absl::StrFormat("%d %d %d %d %d %d %d %d %d", gpu.vendor, gpu.id, gpu.pci_class, gpu.numa_node, gpu.discrete,
                      gpu.render_node, gpu.lmem_total_bytes, gpu.total_vfs, gpu.vf_vram_quota));
}

// The GPU as it is now, except for `root` and `vfs`.
absl::StatusOr<GpuSpec> LoadGpu(const Tree& tree, absl::string_view address) {
  GpuSpec gpu = {.address = std::string(address)};
  std::istringstream fields(ReadFile(HardwareFile(tree, gpu.address)));
  fields >> gpu.vendor >> gpu.id >> gpu.pci_class >> gpu.numa_node >> gpu.discrete >> gpu.render_node >>
      gpu.lmem_total_bytes >> gpu.total_vfs >> gpu.vf_vram_quota;
  const fs::path dir = FunctionDir(tree, address);
  if (!fields || dir.empty()) return absl::NotFoundError(absl::StrCat("the machine has no GPU at ", address));
  gpu.driver = DriverOf(dir);
  return gpu;
}

// The function before any driver has taken it.
Function FunctionOf(const GpuSpec& gpu) {
  return {.address = gpu.address,
          .vendor = gpu.vendor,
          .id = gpu.id,
          .pci_class = gpu.pci_class,
          .numa_node = gpu.numa_node};
}

// Whether `path` stays below devices/ and ends in the folder of a root bus.
bool IsRoot(const fs::path& path) {
  return path.is_relative() && std::find(path.begin(), path.end(), "..") == path.end() &&
         Slot::ParseRoot(path.filename().string());
}

bool IsVf(const fs::path& dir) { return Exists(dir / "physfn"); }

void AddNodes(Tree& tree, const fs::path& dir, const GpuSpec& gpu, const DrmMinors& minors) {
  AddDrmNodes(tree, dir, minors, gpu.pci_class >> 8 == 0x0300 && !IsVf(dir),
              gpu.driver == "i915" ? gpu.lmem_total_bytes : 0);
  if (gpu.driver == "i915" && minors.card && !IsVf(dir)) {
    AddI915Gt(tree, dir / "drm" / absl::StrCat("card", *minors.card), gpu);
  }
}

void AddSriovCapability(Tree& tree, const fs::path& dir, const GpuSpec& gpu) {
  tree.Attribute(dir / "sriov_totalvfs", absl::StrCat(gpu.total_vfs));
  tree.Attribute(dir / "sriov_numvfs", "0");
  tree.Attribute(dir / "sriov_drivers_autoprobe", "1");
  tree.Attribute(dir / "sriov_offset", "1");
  tree.Attribute(dir / "sriov_stride", "1");
  tree.Attribute(dir / "sriov_vf_device", absl::StrFormat("%x", gpu.id));
}

// xe has a folder for every possible VF. They count from 1, whereas the virtfn links count from 0.
void WriteSriovAdmin(Tree& tree, const fs::path& dir, const GpuSpec& gpu) {
  if (gpu.driver != "xe" || gpu.total_vfs == 0) return;
  tree.Link(dir / "sriov_admin/pf/device", dir);
  for (int index = 0; index < gpu.total_vfs; ++index) {
    const fs::path admin = dir / "sriov_admin" / absl::StrCat("vf", index + 1);
    const fs::path vf = LinkTarget(dir / absl::StrCat("virtfn", index));
    tree.Attribute(admin / "profile/exec_quantum_ms", "0");
    tree.Attribute(admin / "profile/preempt_timeout_us", "0");
    tree.Attribute(admin / "profile/sched_priority", "[low] normal");
    if (gpu.discrete || gpu.vf_vram_quota > 0) {
      tree.Attribute(admin / "profile/vram_quota", absl::StrCat(vf.empty() ? 0 : gpu.vf_vram_quota));
    }
    tree.Remove(admin / "device");
    if (!vf.empty()) tree.Link(admin / "device", vf);
  }
}

void Probe(Tree& tree, const fs::path& dir, const GpuSpec& gpu) {
  SetDriver(tree, dir, gpu.driver);
  if (!IsDrmDriver(gpu.driver)) return;
  // The render node comes first, which matters once both kinds draw on the shared range.
  if (gpu.render_node) AddNodes(tree, dir, gpu, {.render = FreeRenderMinor(tree)});
  AddNodes(tree, dir, gpu, {.card = FreeCardMinor(tree)});
  if (IsIntelDriver(gpu.driver) && gpu.discrete) AddCardMei(tree, dir, gpu.driver);
  if (IsIntelDriver(gpu.driver) && !IsVf(dir)) AddSensors(tree, dir, gpu);
  WriteSriovAdmin(tree, dir, gpu);
}

void RemoveVfs(Tree& tree, const fs::path& dir) {
  for (int index = ReadNumber(dir / "sriov_numvfs", 0) - 1; index >= 0; --index) {
    const fs::path link = dir / absl::StrCat("virtfn", index);
    const fs::path vf = LinkTarget(link);
    if (vf.empty()) continue;
    tree.Remove(link);
    RemoveDrmNodes(tree, vf);
    RemoveFunction(tree, vf);
    tree.Remove(HardwareFile(tree, vf.filename().string()));
  }
  if (Exists(dir / "sriov_numvfs")) tree.Attribute(dir / "sriov_numvfs", "0");
}

void Release(Tree& tree, const fs::path& dir) {
  RemoveVfs(tree, dir);
  RemoveDrmNodes(tree, dir);
  RemoveMeiNodes(tree, dir);
  RemoveSensors(tree, dir);
  tree.Remove(dir / "sriov_admin");
  SetDriver(tree, dir, "");
}

std::string VfAddress(const std::string& parent, int index) {
  Slot slot = Slot::Parse(parent).value_or(Slot{});
  const uint32_t routing_id = slot.bus * 256 + slot.devfn + 1 + static_cast<uint32_t>(index);
  slot.bus = routing_id / 256;
  slot.devfn = routing_id % 256;
  return slot.Address();
}

// Whether `gpu` can have `n` VFs.
absl::Status CheckVfs(const Tree& tree, const GpuSpec& gpu, int n) {
  if (n < 0 || n > gpu.total_vfs) {
    return absl::OutOfRangeError(absl::StrCat("GPU ", gpu.address, " can have 0 to ", gpu.total_vfs, " VFs, not ", n));
  }
  if (n > 0 && !IsIntelDriver(gpu.driver)) {
    return absl::FailedPreconditionError(absl::StrCat("GPU ", gpu.address, " needs i915 or xe to have VFs"));
  }
  for (int index = 0; index < n; ++index) {
    const fs::path holder = FunctionDir(tree, VfAddress(gpu.address, index));
    if (!holder.empty() && LinkTarget(holder / "physfn").filename() != gpu.address) {
      return absl::AlreadyExistsError(
          absl::StrCat("GPU ", gpu.address, " needs ", holder.filename().string(), " for a VF, but that is taken"));
    }
  }
  return absl::OkStatus();
}

// Passes each number of one kind on to the next GPU that has one. A lone GPU gets `spare`.
void Rotate(std::vector<DrmMinors>& all, std::optional<int> DrmMinors::*kind, int spare) {
  std::vector<int*> numbers;
  for (DrmMinors& minors : all) {
    if (std::optional<int>& number = minors.*kind) numbers.push_back(&*number);
  }
  if (numbers.size() == 1) *numbers[0] = spare;
  for (size_t i = 1; i < numbers.size(); ++i) std::swap(*numbers[i - 1], *numbers[i]);
}

}  // namespace

Machine::Machine(fs::path root) : root_(std::move(root)) { root_ = fs::absolute(root_).lexically_normal(); }

absl::Status Machine::Add(const GpuSpec& gpu) {
  Tree tree(root_);
  if (!Slot::Parse(gpu.address)) {
    return absl::InvalidArgumentError(absl::StrCat("\"", gpu.address, "\" is no PCI address like 0000:03:00.0"));
  }
  if (!IsRoot(gpu.root)) {
    return absl::InvalidArgumentError(absl::StrCat("\"", gpu.root, "\" is no PCI root like pci0000:00"));
  }
  if (const fs::path holder = PciDir(gpu.address); !holder.empty()) {
    return absl::AlreadyExistsError(
        absl::StrCat(gpu.address, " is taken by a device of class ", ReadAttribute(holder / "class")));
  }
  RETURN_IF_ERROR(CheckVfs(tree, gpu, gpu.vfs));

  // These exist from the start, so that a bind mount made now shows what comes later.
  for (const char* folder : {"sys/class/drm", "sys/class/mei", "dev/dri/by-path"}) tree.Folder(root_ / folder);
  const fs::path root = AddRoot(tree, gpu.root, gpu.numa_node);
  const fs::path parent = AddBridges(tree, root, FunctionOf(gpu), gpu.discrete && gpu.vendor == kIntelVendor);
  const fs::path dir = AddFunction(tree, parent, FunctionOf(gpu));
  SaveHardware(tree, gpu);
  if (gpu.vendor == kIntelVendor) AddLinks(tree, dir, gpu);
  if (gpu.total_vfs > 0) AddSriovCapability(tree, dir, gpu);
  Probe(tree, dir, gpu);
  RETURN_IF_ERROR(tree.status());
  return gpu.vfs > 0 ? SetVfs(gpu.address, gpu.vfs) : absl::OkStatus();
}

absl::Status Machine::Remove(absl::string_view address) {
  Tree tree(root_);
  ASSIGN_OR_RETURN(const GpuSpec gpu, LoadGpu(tree, address));
  const fs::path dir = PciDir(address);
  if (IsVf(dir)) return absl::FailedPreconditionError(absl::StrCat(address, " is a VF: change its parent's VF count"));
  Release(tree, dir);
  RemoveFunction(tree, TopBridge(dir));
  tree.Remove(HardwareFile(tree, gpu.address));
  return tree.status();
}

absl::Status Machine::Unbind(absl::string_view address) {
  Tree tree(root_);
  ASSIGN_OR_RETURN(const GpuSpec gpu, LoadGpu(tree, address));
  if (gpu.driver.empty()) return absl::FailedPreconditionError(absl::StrCat("GPU ", address, " has no driver"));
  Release(tree, PciDir(address));
  return tree.status();
}

absl::Status Machine::Bind(absl::string_view address, absl::string_view driver) {
  Tree tree(root_);
  ASSIGN_OR_RETURN(GpuSpec gpu, LoadGpu(tree, address));
  if (!gpu.driver.empty()) {
    return absl::FailedPreconditionError(absl::StrCat("GPU ", address, " is already bound to ", gpu.driver));
  }
  gpu.driver = std::string(driver);
  Probe(tree, PciDir(address), gpu);
  return tree.status();
}

absl::Status Machine::SetVfs(absl::string_view address, int n) {
  Tree tree(root_);
  ASSIGN_OR_RETURN(const GpuSpec gpu, LoadGpu(tree, address));
  RETURN_IF_ERROR(CheckVfs(tree, gpu, n));
  const fs::path dir = PciDir(address);
  RemoveVfs(tree, dir);
  for (int index = 0; index < n; ++index) {
    const GpuSpec vf = {.address = VfAddress(gpu.address, index),
                        .id = gpu.id,
                        .driver = gpu.driver,
                        .vendor = gpu.vendor,
                        .pci_class = gpu.pci_class,
                        .numa_node = gpu.numa_node};
    const fs::path vf_dir = AddFunction(tree, dir.parent_path(), FunctionOf(vf));
    SaveHardware(tree, vf);
    tree.Link(vf_dir / "physfn", dir);
    tree.Link(dir / absl::StrCat("virtfn", index), vf_dir);
    Probe(tree, vf_dir, vf);
  }
  if (n > 0) tree.Attribute(dir / "sriov_numvfs", absl::StrCat(n));
  WriteSriovAdmin(tree, dir, gpu);
  return tree.status();
}

absl::Status Machine::Renumber() {
  Tree tree(root_);
  if (!Exists(root_ / "hardware")) return absl::NotFoundError(root_.string() + " holds no simulated machine");
  std::vector<GpuSpec> gpus;
  std::vector<DrmMinors> minors;
  for (const std::string& address : Entries(root_ / "hardware")) {
    ASSIGN_OR_RETURN(GpuSpec gpu, LoadGpu(tree, address));
    if (!IsIntelDriver(gpu.driver)) continue;
    gpus.push_back(std::move(gpu));
    minors.push_back(MinorsOf(PciDir(address)));
  }
  Rotate(minors, &DrmMinors::card, FreeCardMinor(tree));
  Rotate(minors, &DrmMinors::render, FreeRenderMinor(tree));
  for (const GpuSpec& gpu : gpus) RemoveDrmNodes(tree, PciDir(gpu.address));
  for (size_t i = 0; i < gpus.size(); ++i) AddNodes(tree, PciDir(gpus[i].address), gpus[i], minors[i]);
  return tree.status();
}

fs::path Machine::PciDir(absl::string_view address) const { return FunctionDir(Tree(root_), address); }

}  // namespace intel_gpu::sim
