#include "lib/report/list.h"

#include "absl/strings/ascii.h"
#include "lib/base/json.h"
#include "lib/gpu/discover.h"
#include "lib/gpu/query.h"
#include "lib/kernel/pci.h"
#include "lib/model/offer.h"
#include "lib/model/quantity.h"

namespace intel_gpu::report {
namespace {

using Row = std::vector<std::string>;

std::string Align(const std::vector<Row>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      absl::StrAppend(&text, row[i], std::string(widths[i] - row[i].size() + 2, ' '));
    absl::StripTrailingAsciiWhitespace(&text);
    text += '\n';
  }
  return text;
}

std::string NameOf(const std::optional<DeviceNode>& node) { return node ? BaseName(node->path) : ""; }
std::string OrDash(const std::string& text) { return text.empty() ? "-" : text; }
Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string DescribeMemory(const Gpu& gpu) {
  if (!gpu.memory) return "unknown";
  return gpu.memory == 0 ? "shared" : FormatBytes(*gpu.memory / kMiB * kMiB);
}

std::string DescribeSharing(const Verdict& verdict) {
  return verdict.way.side == Side::kDevicePlugin ? absl::StrCat(verdict.slots) : verdict.way.sharing.ToString();
}

Json ToJson(const Device& device) {
  const Gpu& gpu = device.gpu;
  const absl::Status offered = CheckOffered(device);
  Json mei = Json::array();
  for (const DeviceNode& node : gpu.mei) mei.push_back(node.path);
  return {{"name", gpu.name().ToString()},
          {"pciAddress", gpu.address.ToString()},
          {"pciId", FormatPciId(gpu.id)},
          {"model", gpu.model},
          {"family", gpu.family},
          {"platform", gpu.platform},
          {"kind", ToString(gpu.kind)},
          {"type", gpu.parent ? "vf" : "gpu"},
          {"driver", gpu.driver},
          {"card", OrNull(NameOf(gpu.card))},
          {"render", OrNull(NameOf(gpu.render))},
          {"mei", mei},
          {"memoryBytes", gpu.memory ? Json(*gpu.memory) : Json()},
          {"numaNode", gpu.numa_node ? Json(*gpu.numa_node) : Json()},
          {"pcieRoot", OrNull(gpu.pcie_root)},
          {"parent", gpu.parent ? Json(gpu.parent->ToString()) : Json()},
          {"sriov", gpu.sriov},
          {"vfs", gpu.vfs},
          {"rule", device.verdict.rule > 0 ? Json(device.verdict.rule) : Json()},
          {"side", ToString(device.verdict.way.side)},
          {"sharing", DescribeSharing(device.verdict)},
          {"offered", offered.ok()},
          {"reason", OrNull(std::string(offered.message()))}};
}

}  // namespace

absl::StatusOr<Survey> TakeSurvey(const kernel::Kernel& kernel, const checkpoint::Store& store, const Policy& policy) {
  ASSIGN_OR_RETURN(const std::vector<PciAddress> addresses, kernel::ListPci(kernel));
  Survey survey;
  for (const PciAddress& address : addresses) {
    const absl::StatusOr<Gpu> gpu = gpu::Observe(kernel, address);
    if (!gpu.ok()) {
      if (!absl::IsNotFound(gpu.status())) survey.skipped[address] = std::string(gpu.status().message());
      continue;
    }
    Note note = store.LoadNote(gpu->name());
    if (const absl::StatusOr<uint64_t> memory = gpu::QueryMemory(kernel, *gpu); memory.ok()) note.memory = *memory;
    const Gpu noted = WithNote(*gpu, note);
    survey.devices[address] = {noted, Decide(policy, noted), store.LoadArrangement(address)};
  }
  return survey;
}

std::string ListAsTable(const Survey& survey) {
  std::vector<Row> rows = {
      {"NAME", "MODEL", "KIND", "DRIVER", "CARD", "RENDER", "MEMORY", "RULE", "SIDE", "SHARING", "OFFERED"}};
  std::string remarks;
  for (const auto& [address, device] : survey.devices) {
    const Gpu& gpu = device.gpu;
    const absl::Status offered = CheckOffered(device);
    rows.push_back({gpu.name().ToString(), gpu.model == "Unknown" ? gpu.platform : gpu.model,
                    gpu.parent ? "vf" : ToString(gpu.kind), OrDash(gpu.driver), OrDash(NameOf(gpu.card)),
                    OrDash(NameOf(gpu.render)), DescribeMemory(gpu),
                    device.verdict.rule > 0 ? absl::StrCat(device.verdict.rule) : "-",
                    ToString(device.verdict.way.side), DescribeSharing(device.verdict), offered.ok() ? "yes" : "no"});
    if (!offered.ok()) absl::StrAppend(&remarks, address.ToString(), " is withheld: ", offered.message(), ".\n");
  }
  for (const auto& [address, reason] : survey.skipped) {
    absl::StrAppend(&remarks, address.ToString(), " is skipped: ", reason, ".\n");
  }
  return absl::StrCat(survey.devices.empty() ? "No Intel GPU found.\n" : Align(rows), remarks.empty() ? "" : "\n",
                      remarks);
}

std::string ListAsJson(const Survey& survey) {
  Json json = {{"gpus", Json::array()}, {"skipped", Json::array()}};
  for (const auto& [address, device] : survey.devices) json["gpus"].push_back(ToJson(device));
  for (const auto& [address, reason] : survey.skipped) {
    json["skipped"].push_back({{"pciAddress", address.ToString()}, {"reason", reason}});
  }
  return Dump(json, 2) + "\n";
}

}  // namespace intel_gpu::report
