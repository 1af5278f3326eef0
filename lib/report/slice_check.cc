// The check slice: whether the scheduler is told what a plugin that started now would tell it.

#include "absl/strings/str_join.h"
#include "lib/kube/slices.h"
#include "lib/report/checks.h"

namespace intel_gpu::report {
namespace {

constexpr char kRemedy[] =
    "Read the plugin's log for why it has not published, and see that doctor has the plugin's flags";

using Entries = std::map<std::string, Json>;  // The devices of slices, by name.

void Collect(const Json& slice, Entries& entries) {
  for (const Json& device : ListAt(slice, {"spec", "devices"})) entries[TextAt(device, {"name"})] = device;
}

// The scheduler reads only a pool's newest generation, and only if that is whole.
absl::StatusOr<Entries> ReadPool(const Json::array_t& slices, const std::string& pool) {
  std::map<uint64_t, std::vector<const Json*>> generations;
  for (const Json& slice : slices) {
    if (TextAt(slice, {"spec", "pool", "name"}) != pool) continue;
    generations[CountAt(slice, {"spec", "pool", "generation"}).value_or(0)].push_back(&slice);
  }
  if (generations.empty()) return Refused("its ResourceSlice is missing, so the scheduler knows of no GPU here");
  const std::vector<const Json*>& newest = generations.rbegin()->second;
  const uint64_t count = CountAt(*newest.front(), {"spec", "pool", "resourceSliceCount"}).value_or(0);
  if (count != newest.size()) return Refused("it has ", Count(newest.size(), "ResourceSlice"), " in a pool of ", count);
  Entries entries;
  for (const Json* slice : newest) Collect(*slice, entries);
  return entries;
}

std::set<std::string> TaintEffects(const Json& entry) {
  std::set<std::string> effects;
  for (const Json& taint : ListAt(entry, {"taints"})) effects.insert(TextAt(taint, {"effect"}));
  return effects;
}

bool Agree(const Json& stored, const Json& wanted, const char* field, const std::string& key) {
  const auto part = [&](const Json& entry) {
    Json slice;
    slice["spec"][field][key] = At(entry, {field, key.c_str()});
    return slice;
  };
  return kube::MeansTheSame(part(stored), part(wanted));
}

// The names of the fields that differ.
std::set<std::string> Differences(const Json& stored, const Json& wanted) {
  std::set<std::string> fields;
  for (const char* field : {"attributes", "capacity"}) {
    for (const Json* entry : {&stored, &wanted}) {
      for (const auto& item : At(*entry, {field}).items()) {
        if (!Agree(stored, wanted, field, item.key())) fields.insert(item.key());
      }
    }
  }
  constexpr char kShared[] = "allowMultipleAllocations";
  if (TrueAt(stored, {kShared}) != TrueAt(wanted, {kShared})) fields.insert(kShared);
  if (TaintEffects(stored) != TaintEffects(wanted)) fields.insert("taints");

  // One of the two processes may have learnt the size in a way that the other cannot: by a probe, or from xpumd.
  const auto unsized = [](const Json& entry) { return TextAt(entry, {"capacity", "memory", "value"}) == "0"; };
  if (unsized(stored) != unsized(wanted) && TextAt(wanted, {"attributes", "kind", "string"}) != "integrated") {
    fields.erase("memory");
    fields.erase("kind");
  }
  return fields;
}

void Compare(const Entries& stored, const Entries& wanted, const Recorder& record) {
  for (const auto& [name, entry] : wanted) {
    if (!stored.contains(name)) {
      record.Problem(name, "it is missing from the ResourceSlice", kRemedy);
    } else if (const std::set<std::string> fields = Differences(stored.at(name), entry); !fields.empty()) {
      record.Problem(name, "the ResourceSlice differs in " + absl::StrJoin(fields, ", "), kRemedy);
    }
  }
  for (const auto& [name, entry] : stored) {
    if (!wanted.contains(name)) record.Problem(name, "the ResourceSlice offers it, but should not", kRemedy);
  }
}

}  // namespace

void CheckSlices(const config::Config& config, kube::Api& api, const NodeView& view, Findings& findings) {
  const Recorder record(findings, Check::kSlice);
  const std::string& node = config.node_name;
  const absl::StatusOr<Json> list = api.Send("GET", absl::StrCat(kube::kSlicesPath, "?", kube::SliceSelector(node)));
  if (absl::IsNotFound(list.status()))
    return record.Problem(node, kube::NoResourceApi().message(), "Upgrade the cluster, or use the device plugin API");
  if (!list.ok()) return record.NotChecked(node, list.status().message(), "See the check rbac");
  absl::StatusOr<Entries> stored = ReadPool(ListAt(*list, {"items"}), node);
  if (!stored.ok()) return record.Problem(node, stored.status().message(), kRemedy);
  if (!view.records().ok())
    return record.NotChecked(node, "what it should offer depends on the plugin's records",
                             "See the check kubelet-root");

  const size_t published = stored->size();
  Snapshot snapshot = view.snapshot();
  Devices comparable;
  for (const auto& [address, device] : snapshot.devices) {
    const std::string name = device.gpu.name().ToString();
    const bool gates_unknown =
        device.awaits_feature_gate || (!device.faults.empty() && !snapshot.gates.taints.has_value());
    if (gates_unknown) {
      record.NotChecked(name, "how it should be offered depends on a feature gate", "See the check gates");
      std::erase_if(*stored, [&](const auto& entry) { return entry.first.starts_with(name); });
    } else {
      comparable.emplace(address, device);
    }
  }
  Entries wanted;
  const PublishOptions options = PublishOptionsOf(config, snapshot);
  Collect(kube::NewSlice({.node_name = node}, 0, SliceDevicesOf(comparable, options)), wanted);
  Compare(*stored, wanted, record);
  if (record.empty()) record.Ok(node, "it publishes " + Count(published, "device") + ", as it should");
}

}  // namespace intel_gpu::report
