#include "lib/kube/slices.h"

#include "lib/cdi/metadata.h"
#include "lib/http/url.h"
#include "lib/model/quantity.h"

namespace intel_gpu::kube {
namespace {

// The server keeps this much of a generateName, and checks it as a name.
constexpr size_t kMaxNamePrefix = 58;

Json ToJson(const Capacity& capacity) {
  const auto format = capacity.is_bytes ? FormatBytes : FormatCount;
  Json json = {{"value", format(capacity.value)}};
  if (const std::optional<RequestPolicy>& policy = capacity.policy) {
    Json range = {{"min", format(policy->min)}};
    // The server wants room for at least one step.
    if (policy->min + policy->step <= capacity.value) range["step"] = format(policy->step);
    json["requestPolicy"] = {{"default", format(policy->default_amount)}, {"validRange", range}};
  }
  return json;
}

Json ToJson(const SliceDevice& slice_device) {
  Json json = {{"name", slice_device.device_name().ToString()}};
  if (!slice_device.attributes.empty()) json["attributes"] = cdi::ToJson(slice_device.attributes);
  for (const auto& [name, capacity] : slice_device.capacity) json["capacity"][name] = ToJson(capacity);
  if (slice_device.shared) json["allowMultipleAllocations"] = true;
  if (slice_device.taint) {
    json["taints"][0] = {
        {"key", kUnhealthyTaint}, {"value", slice_device.taint->reason}, {"effect", slice_device.taint->effect()}};
  }
  return json;
}

// Schedulers that sort slices by name then keep our order of devices.
std::string NamePrefix(const std::string& node_name, size_t index) {
  std::string prefix = absl::StrCat(absl::Hex(index, absl::kZeroPad5), "-", kDriverName, "-", node_name);
  prefix.resize(std::min(prefix.size(), kMaxNamePrefix - 1));
  return prefix.substr(0, prefix.find_last_not_of(".-") + 1) + "-";
}

// Drops what is empty or added by the server, and turns the quantities below `capacity` into numbers.
Json Normalize(const Json& json, bool quantities = false) {
  if (json.is_string() && quantities) {
    const std::optional<uint64_t> value = ParseQuantity(json.get_ref<const std::string&>());
    return value ? Json(*value) : json;
  }
  if (!json.is_structured()) return json;
  Json meaning;
  for (const auto& item : json.items()) {
    Json value = Normalize(item.value(), quantities || (json.is_object() && item.key() == "capacity"));
    if (value.is_null() || (json.is_object() && item.key() == "timeAdded")) continue;
    if (json.is_object()) {
      meaning[item.key()] = std::move(value);
    } else {
      meaning.push_back(std::move(value));
    }
  }
  return meaning;
}

std::string OwnerOf(const Json& slice) {
  const Json::array_t& owners = ListAt(slice, {"metadata", "ownerReferences"});
  return owners.empty() ? "" : TextAt(owners.front(), {"uid"});
}

}  // namespace

Json NewSlice(const Pool& pool, size_t index, std::span<const SliceDevice> slice_devices) {
  const Json owner = {
      {"apiVersion", "v1"}, {"kind", "Node"}, {"name", pool.node_name}, {"uid", pool.node_uid}, {"controller", true}};
  Json slice = {{"apiVersion", "resource.k8s.io/v1"}, {"kind", "ResourceSlice"}};
  slice["metadata"] = {{"generateName", NamePrefix(pool.node_name, index)}, {"ownerReferences", Json::array({owner})}};
  Json& spec = slice["spec"] = {{"driver", kDriverName}, {"nodeName", pool.node_name}};
  spec["pool"] = {{"name", pool.node_name}, {"generation", pool.generation}, {"resourceSliceCount", pool.slice_count}};
  for (const SliceDevice& slice_device : slice_devices) spec["devices"].push_back(ToJson(slice_device));
  return slice;
}

bool MeansTheSame(const Json& stored, const Json& wanted) {
  return OwnerOf(stored) == OwnerOf(wanted) && Normalize(At(stored, {"spec"})) == Normalize(At(wanted, {"spec"}));
}

Json AsUpdate(const Json& stored, Json wanted) {
  Json& metadata = wanted["metadata"];
  metadata.erase("generateName");
  for (const char* key : {"name", "generateName", "uid", "resourceVersion", "labels", "annotations", "finalizers"}) {
    if (const Json& value = At(stored, {"metadata", key}); !value.is_null()) metadata[key] = value;
  }
  return wanted;
}

StoredTaints TaintsOf(const std::vector<Json>& slices) {
  StoredTaints taints;
  for (const Json& slice : slices) {
    if (!At(slice, {"metadata", "deletionTimestamp"}).is_null()) continue;  // Its taints may have ended long ago.
    for (const Json& device : ListAt(slice, {"spec", "devices"})) {
      if (device.contains("taints")) taints[TextAt(device, {"name"})] = device["taints"];
    }
  }
  return taints;
}

Json WithTaintTimes(Json slice, const StoredTaints& stored) {
  if (!slice["spec"].contains("devices")) return slice;
  for (Json& device : slice["spec"]["devices"]) {
    const auto old = stored.find(TextAt(device, {"name"}));
    if (old != stored.end() && device.contains("taints") && Normalize(old->second) == Normalize(device["taints"]))
      device["taints"] = old->second;
  }
  return slice;
}

std::string SliceSelector(const std::string& node_name) {
  return "fieldSelector=" + http::Escape(absl::StrCat("spec.driver=", kDriverName, ",spec.nodeName=", node_name));
}

}  // namespace intel_gpu::kube
