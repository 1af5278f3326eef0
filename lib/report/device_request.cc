#include "lib/report/device_request.h"

#include "absl/strings/strip.h"
#include "lib/model/quantity.h"

namespace intel_gpu::report {
namespace {

struct ChartClass {
  const char* name;
  const char* attribute = nullptr;  // It selects the devices whose attribute has this value.
  Attribute value;
  const char* otherwise = nullptr;
};

const ChartClass* FindChartClass(const std::string& name) {
  static const ChartClass classes[] = {
      {kDriverName},
      {kVfioClass},
      {"gpu-integrated.intel.com", "kind", std::string("integrated"), "it is not known to be integrated"},
      {"gpu-discrete.intel.com", "kind", std::string("discrete"), "it is not known to be discrete"},
      {"gpu-shared.intel.com", "shared", true, "it is not shared"},
      {"gpu-exclusive.intel.com", "shared", false, "it is shared"}};
  const ChartClass* found = std::ranges::find(classes, name, &ChartClass::name);
  return found != std::end(classes) ? found : nullptr;
}

DeviceRequest ParseRequest(std::string name, const Json& json) {
  DeviceRequest request{.name = std::move(name),
                        .device_class = TextAt(json, {"deviceClassName"}),
                        .selectors = ParseSelectors(json),
                        .count = CountAt(json, {"count"}).value_or(1),
                        .admin = TrueAt(json, {"adminAccess"}),
                        .tolerations = ListAt(json, {"tolerations"})};
  if (TextAt(json, {"allocationMode"}) == "All") request.count.reset();
  for (const auto& item : At(json, {"capacity", "requests"}).items()) {
    const std::string text = item.value().is_string() ? TextAt(item.value(), {}) : Dump(item.value());
    request.capacity[std::string(absl::StripPrefix(item.key(), absl::StrCat(kDriverName, "/")))] =
        ParseQuantity(text).value_or(UINT64_MAX);
  }
  return request;
}

bool Tolerates(const DeviceRequest& request, const Taint& taint) {
  return std::ranges::any_of(request.tolerations, [&](const Json& toleration) {
    const auto allows = [&](const char* field, const char* value) {
      const std::string text = TextAt(toleration, {field});
      return text.empty() || text == value;
    };
    return allows("key", kUnhealthyTaint) && allows("effect", taint.effect()) &&
           (TextAt(toleration, {"operator"}) == "Exists" || TextAt(toleration, {"value"}) == taint.reason);
  });
}

absl::Status CheckPublished(const Device& device, const DeviceRequest& request, PublishOptions options) {
  if (device.config.publishing.api == Api::kDevicePlugin || device.sharing_state.publishing.api == Api::kDevicePlugin) {
    return Refused("it is served through the device plugin API, and not through DRA. Ask for ", kDriverName, "/",
                   device.gpu.driver.value_or("i915"), " under resources.limits, or give it a rule with api: dra");
  }
  if (!device.faults.empty() && !device.cordoned &&
      !(options.taints && Tolerates(request, TaintOf(device, options.evict))))
    return Refused("it is unhealthy: ", device.faults.front().ToString());
  return CheckOffered(device);
}

absl::Status CheckClass(const Device& device, const SliceDevice& published, const std::string& name) {
  const ChartClass* known = FindChartClass(name);
  const auto refuse = [&](const std::string& why) { return Refused("it is not in the class ", name, ": ", why); };
  if (known == nullptr) return absl::OkStatus();
  if (name == kVfioClass)
    return device.binding.vfio_blocker ? refuse(device.binding.vfio_blocker->ToString()) : absl::OkStatus();
  if (device.binding.vfio_only) return refuse(absl::StrCat("it is for VFIO only. Use the class ", kVfioClass));
  if (known->attribute == nullptr || published.attributes.at(known->attribute) == known->value) return absl::OkStatus();
  return refuse(absl::StrCat(known->otherwise, ". Use the class ", kDriverName));
}

std::string Format(const Capacity& capacity, uint64_t amount) {
  return capacity.is_bytes ? FormatBytes(amount) : FormatCount(amount);
}

absl::Status CheckSize(const SliceDevice& published, const Capacities& wanted) {
  for (const auto& [name, amount] : wanted) {
    if (!published.capacity.contains(name))
      return Refused("it has no capacity ", Quoted(name), ". Remove that from the claim's capacity.requests");
    const Capacity& capacity = published.capacity.at(name);
    if (amount <= capacity.value) continue;
    return Refused("it has too little ", name, ": ", Format(capacity, capacity.value),
                   " in all, and the claim asks for ", Format(capacity, amount), ". Ask for less");
  }
  return absl::OkStatus();
}

absl::Status CheckRoom(const SliceDevice& published, const Capacities& free, const Capacities& wanted,
                       const std::string& holders) {
  for (const auto& [name, capacity] : published.capacity) {
    const uint64_t amount =
        wanted.contains(name) ? wanted.at(name) : capacity.policy.value_or(RequestPolicy()).default_amount;
    if (!free.contains(name) || amount <= free.at(name)) continue;
    if (name == "shares" && free.at(name) == 0)
      return Refused("all its shares are held, by ", holders, ". End one of those, or give it more shares");
    return Refused("it has too little ", name, " left: ", Format(capacity, free.at(name)), " of ",
                   Format(capacity, capacity.value), ", and the claim ",
                   wanted.contains(name) ? "asks for " : "takes its default of ", Format(capacity, amount),
                   "; the rest is held by ", holders, ". Ask for less, or end one of those");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::string> ParseSelectors(const Json& json) {
  std::vector<std::string> expressions;
  for (const Json& selector : ListAt(json, {"selectors"}))
    expressions.push_back(TextAt(selector, {"cel", "expression"}));
  return expressions;
}

std::vector<std::vector<DeviceRequest>> ParseRequests(const Json& claim) {
  std::vector<std::vector<DeviceRequest>> requests;
  for (const Json& request : ListAt(claim, {"spec", "devices", "requests"})) {
    const std::string name = TextAt(request, {"name"});
    std::vector<DeviceRequest>& alternatives = requests.emplace_back();
    for (const Json& option : ListAt(request, {"firstAvailable"}))
      alternatives.push_back(ParseRequest(absl::StrCat(name, "/", TextAt(option, {"name"})), option));
    if (alternatives.empty()) alternatives.push_back(ParseRequest(name, At(request, {"exactly"})));
  }
  return requests;
}

bool IsChartClass(const std::string& name) { return FindChartClass(name) != nullptr; }

bool HasUntoleratedTaint(const Device& device, const DeviceRequest& request, PublishOptions options) {
  const std::vector<SliceDevice> published = SliceDevicesOf({{device.gpu.address, device}}, options);
  return !published.empty() && published[0].taint && !Tolerates(request, *published[0].taint) &&
         CheckClass(device, published[0], request.device_class).ok();
}

absl::StatusOr<uint64_t> CountFreeDevices(const Snapshot& snapshot, const Device& device, const DeviceRequest& request,
                                          PublishOptions options) {
  RETURN_IF_ERROR(CheckPublished(device, request, options));
  const SliceDevice published = SliceDeviceOf(device);
  RETURN_IF_ERROR(CheckClass(device, published, request.device_class));
  RETURN_IF_ERROR(CheckSize(published, request.capacity));
  const uint32_t replicas = device.sharing_state.publishing.sharing.replicas();
  if (request.admin) return std::max(replicas, 1U);

  const Capacities free = FreeOf(snapshot, device).value_or(Capacities());
  const std::string holders = DescribeHolders(snapshot, device.gpu);
  if (free.contains("gpu")) {
    if (free.at("gpu") > 0) return 1;
    return Refused("it is held by ", holders, ". End that, or share the GPU with kubeletPlugin.replicas");
  }
  if (replicas > 0) {
    if (free.at("shares") > 0) return free.at("shares");
    return Refused("all its ", replicas, " replicas are held, by ", holders,
                   ". End one of those, or give it more replicas");
  }
  RETURN_IF_ERROR(CheckRoom(published, free, request.capacity, holders));
  return 1;
}

}  // namespace intel_gpu::report
