#include "lib/sim/peers/slice_rules.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/numeric/int128.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace intel_gpu::sim {
namespace {

constexpr char kLowerOrDigit[] = "abcdefghijklmnopqrstuvwxyz0123456789";

// Empty for what is malformed. Signs, exponents and more than three decimals count as that here.
std::optional<std::string> Canonical(const std::string& text) {
  const size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::pair<std::string, std::string> parts = absl::StrSplit(text.substr(0, end), absl::MaxSplits('.', 1));
  absl::uint128 value = 0;  // In thousandths.
  if (end == 0 || end > 20 || parts.second.size() > 3 ||
      !absl::SimpleAtoi(parts.first + (parts.second + "000").substr(0, 3), &value)) {
    return std::nullopt;
  }
  const std::vector<std::string> binary = {"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
  const std::vector<std::string> decimal = {"", "k", "M", "G", "T", "P", "E"};
  const std::string suffix = text.substr(end);
  const std::vector<std::string>& suffixes = absl::EndsWith(suffix, "i") ? binary : decimal;
  const unsigned base = &suffixes == &binary ? 1024 : 1000;
  if (suffix == "m") {
    value = (value + 999) / 1000;
  } else {
    const auto found = std::find(suffixes.begin(), suffixes.end(), suffix);
    if (found == suffixes.end()) return std::nullopt;
    for (auto step = suffixes.begin(); step != found; ++step) value *= base;
  }
  if (value % 1000 != 0) return absl::StrCat(static_cast<uint64_t>(value), "m");
  value /= 1000;
  size_t power = 0;
  for (; value != 0 && value % base == 0 && power + 1 < suffixes.size(); ++power) value /= base;
  return absl::StrCat(static_cast<uint64_t>(value), suffixes[power]);
}

// Every string below a capacity or a counter is a quantity.
void Respell(Json& json) {
  if (json.is_structured()) {
    for (Json& inner : json) Respell(inner);
  } else if (json.is_string()) {
    json = Canonical(json.get<std::string>()).value_or(json.get<std::string>());
  }
}

void DropEmpty(Json& object) {
  for (auto member = object.begin(); member != object.end();) {
    member = member->empty() ? object.erase(member) : std::next(member);
  }
}

bool AnyDeviceHas(const Json& slice, const char* field) {
  const Json::array_t& devices = ListAt(slice, {"spec", "devices"});
  return std::any_of(devices.begin(), devices.end(), [&](const Json& device) { return device.contains(field); });
}

bool IsLabel(absl::string_view text) {
  return !text.empty() && text.size() <= 63 && text.front() != '-' && text.back() != '-' &&
         text.find_first_not_of(absl::StrCat(kLowerOrDigit, "-")) == text.npos;
}

bool IsSubdomain(absl::string_view text, size_t limit) {
  const std::vector<absl::string_view> labels = absl::StrSplit(text, '.');
  return text.size() <= limit && std::all_of(labels.begin(), labels.end(), IsLabel);
}

bool IsLabelValue(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  return lower.size() <= 63 && lower.find_first_not_of(absl::StrCat(kLowerOrDigit, "-_.")) == lower.npos &&
         (lower.empty() || (std::isalnum(lower.front()) && std::isalnum(lower.back())));
}

bool IsIdentifier(const std::string& text) {
  return !text.empty() && text.size() <= 32 && !absl::ascii_isdigit(static_cast<unsigned char>(text[0])) &&
         absl::AsciiStrToLower(text).find_first_not_of(absl::StrCat(kLowerOrDigit, "_")) == text.npos;
}

// `is_name`, after an optional `domain/`.
bool IsQualified(const std::string& text, size_t domain_limit, bool (*is_name)(const std::string&)) {
  const size_t slash = text.find('/');
  const std::string name = text.substr(slash + 1);
  return (slash == text.npos || IsSubdomain(text.substr(0, slash), domain_limit)) && !name.empty() && is_name(name);
}

bool IsVersion(const std::string& text) {
  const std::vector<std::string> numbers = absl::StrSplit(text.substr(0, text.find_first_of("-+")), '.');
  return numbers.size() == 3 && std::all_of(numbers.begin(), numbers.end(), [](const std::string& number) {
           uint64_t value = 0;
           return absl::SimpleAtoi(number, &value) && absl::StrCat(value) == number;
         });
}

class Validator {
 public:
  std::vector<Cause> Check(const Json& slice, const Json& stored) {
    const Json& spec = At(slice, {"spec"});
    Require(IsSubdomain(TextAt(slice, {"metadata", "name"}), 253), "metadata.name", "must be a DNS subdomain");
    for (const Json& owner : ListAt(slice, {"metadata", "ownerReferences"})) {
      for (const char* key : {"apiVersion", "kind", "name", "uid"}) {
        Require(!TextAt(owner, {key}).empty(), absl::StrCat("metadata.ownerReferences.", key), "must not be empty");
      }
    }
    Require(IsSubdomain(TextAt(spec, {"driver"}), 63), "spec.driver", "must be a DNS subdomain");
    Require(IsSubdomain(TextAt(spec, {"nodeName"}), 253), "spec.nodeName", "must be a DNS subdomain");
    Require(!TextAt(spec, {"pool", "name"}).empty(), "spec.pool.name", "is required");
    Require(CountAt(spec, {"pool", "generation"}).has_value(), "spec.pool.generation", "must be 0 or more");
    Require(CountAt(spec, {"pool", "resourceSliceCount"}) > 0U, "spec.pool.resourceSliceCount", "must be 1 or more");
    if (!stored.is_null()) {
      const Json& old = At(stored, {"spec"});
      Require(At(spec, {"driver"}) == At(old, {"driver"}), "spec.driver", "is immutable");
      Require(At(spec, {"nodeName"}) == At(old, {"nodeName"}), "spec.nodeName", "is immutable");
      Require(At(spec, {"pool", "name"}) == At(old, {"pool", "name"}), "spec.pool.name", "is immutable");
    }

    const Json::array_t& devices = ListAt(spec, {"devices"});
    const size_t limit = AnyDeviceHas(slice, "taints") || AnyDeviceHas(slice, "consumesCounters") ? 64 : 128;
    Require(devices.size() <= limit, "spec.devices", absl::StrCat("must have at most ", limit, " items"));
    for (size_t i = 0; i < devices.size(); ++i) CheckDevice(devices[i], absl::StrCat("spec.devices[", i, "]"));
    return causes_;
  }

 private:
  void Require(bool holds, const std::string& field, const std::string& message) {
    if (!holds) causes_.push_back({field, message});
  }

  void CheckDevice(const Json& device, const std::string& field) {
    const std::string name = TextAt(device, {"name"});
    Require(IsLabel(name), field + ".name", "must be a DNS label");
    Require(names_.insert(name).second, field + ".name", "is a duplicate");
    const Json& attributes = At(device, {"attributes"});
    const Json& capacities = At(device, {"capacity"});
    Require(attributes.size() + capacities.size() <= 32, field, "must have at most 32 attributes and capacities");
    for (const auto& item : attributes.items()) {
      CheckAttribute(item.key(), item.value(), absl::StrCat(field, ".attributes[", item.key(), "]"));
    }
    for (const auto& item : capacities.items()) {
      const std::string inner = absl::StrCat(field, ".capacity[", item.key(), "]");
      Require(IsQualified(item.key(), 63, IsIdentifier), inner, "must be a C identifier of at most 32 characters");
      Require(Canonical(TextAt(item.value(), {"value"})).has_value(), inner + ".value", "must be a quantity");
      Require(!item.value().contains("requestPolicy") || TrueAt(device, {"allowMultipleAllocations"}),
              inner + ".requestPolicy", "needs allowMultipleAllocations");
    }
    const Json::array_t& taints = ListAt(device, {"taints"});
    Require(taints.size() <= 4, field + ".taints", "must have at most 4 items");
    for (size_t i = 0; i < taints.size(); ++i) {
      const std::string inner = absl::StrCat(field, ".taints[", i, "]");
      const std::string effect = TextAt(taints[i], {"effect"});
      Require(IsQualified(TextAt(taints[i], {"key"}), 253, IsLabelValue), inner + ".key", "must be a label name");
      Require(IsLabelValue(TextAt(taints[i], {"value"})), inner + ".value", "must be a label value");
      Require(effect == "NoSchedule" || effect == "NoExecute", inner + ".effect", "is not supported");
    }
  }

  void CheckAttribute(const std::string& name, const Json& value, const std::string& field) {
    Require(IsQualified(name, 63, IsIdentifier), field, "must be a C identifier of at most 32 characters");
    const bool typed = At(value, {"int"}).is_number_integer() || At(value, {"bool"}).is_boolean() ||
                       At(value, {"string"}).is_string() || At(value, {"version"}).is_string();
    Require(typed && value.size() == 1, field, "must have exactly one value");
    for (const char* type : {"string", "version"}) {
      Require(TextAt(value, {type}).size() <= 64, absl::StrCat(field, ".", type), "may not be more than 64 bytes");
    }
    Require(!value.contains("version") || IsVersion(TextAt(value, {"version"})), field + ".version", "must be SemVer");
  }

  std::vector<Cause> causes_;
  std::set<std::string> names_;
};

}  // namespace

void NormalizeSlice(Json& slice, const Json& stored, Gates gates) {
  gates.device_taints |= AnyDeviceHas(stored, "taints");
  gates.consumable_capacity |= AnyDeviceHas(stored, "allowMultipleAllocations");
  gates.partitionable_devices |= AnyDeviceHas(stored, "consumesCounters");

  Json& spec = slice.at("spec");
  if (!gates.partitionable_devices) spec.erase("sharedCounters");
  for (Json& device : spec["devices"]) {
    if (!gates.device_taints) device.erase("taints");
    if (!gates.consumable_capacity) device.erase("allowMultipleAllocations");
    if (!gates.partitionable_devices) device.erase("consumesCounters");
    for (Json& capacity : device["capacity"]) {
      if (!gates.consumable_capacity) capacity.erase("requestPolicy");
      Respell(capacity);
    }
    for (Json& taint : device["taints"]) {
      if (taint["timeAdded"].is_null()) taint["timeAdded"] = Timestamp();
      if (TextAt(taint, {"value"}).empty()) taint.erase("value");
    }
    DropEmpty(device);
  }
  DropEmpty(spec);
}

std::vector<Cause> ValidateSlice(const Json& slice, const Json& stored) { return Validator().Check(slice, stored); }

}  // namespace intel_gpu::sim
