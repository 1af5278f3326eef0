#include "lib/cdi/edits.h"

#include "absl/strings/ascii.h"

namespace intel_gpu::cdi {

Edits EditsOf(const GpuName& name, const Devices& devices, Nodes nodes) {
  Edits edits;
  const std::string prefix = kVariablePrefix + absl::AsciiStrToUpper(name.address.ToString('_'));
  edits.env[prefix + "_PCI_ADDRESS"] = name.address.ToString();
  const Device* device = Find(devices, name);
  if (device == nullptr) return edits;
  const Gpu& gpu = device->gpu;
  if (nodes != Nodes::kMei && gpu.card) edits.nodes.push_back(*gpu.card);
  if (nodes != Nodes::kMei && gpu.render) edits.nodes.push_back(*gpu.render);
  if (nodes != Nodes::kDrm) edits.nodes.insert(edits.nodes.end(), gpu.mei.begin(), gpu.mei.end());
  return edits;
}

}  // namespace intel_gpu::cdi
