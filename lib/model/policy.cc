#include "lib/model/policy.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"

namespace intel_gpu {
namespace {

template <typename T>
bool Allows(const std::vector<T>& list, const T& value) {
  return list.empty() || std::ranges::count(list, value) > 0;
}

bool Matches(const Match& match, const Gpu& gpu, const std::string& node_name) {
  return Allows(match.ids, gpu.id) && Allows(match.addresses, gpu.address) &&
         (Allows(match.models, absl::AsciiStrToLower(gpu.model)) ||
          Allows(match.models, absl::AsciiStrToLower(gpu.platform))) &&
         Allows(match.drivers, gpu.driver) && Allows(match.kinds, gpu.kind) && Allows(match.nodes, node_name);
}

}  // namespace

absl::StatusOr<Sharing> Sharing::Parse(absl::string_view text) {
  for (const Mode mode : {Mode::kExclusive, Mode::kUnlimited, Mode::kMemory}) {
    if (absl::AsciiStrToLower(text) == Sharing{mode}.ToString()) return Sharing{mode};
  }
  Sharing sharing{Mode::kCount};
  if (absl::SimpleAtoi(text, &sharing.count) && sharing.count >= 1 && sharing.count <= kMaxShares) return sharing;
  return Invalid("disabled, unlimited, memory or a number from 1 to ", kMaxShares);
}

std::string Sharing::ToString() const {
  switch (mode) {
    case Mode::kUnlimited:
      return "unlimited";
    case Mode::kCount:
      return absl::StrCat(count);
    case Mode::kMemory:
      return "memory";
    case Mode::kExclusive:
      break;
  }
  return "disabled";
}

Verdict Decide(const Policy& policy, const Gpu& gpu) {
  Verdict verdict{.way = {policy.sharing}};
  const auto rule =
      std::ranges::find_if(policy.rules, [&](const Rule& each) { return Matches(each.match, gpu, policy.node_name); });
  if (rule != policy.rules.end()) {
    verdict.rule = static_cast<size_t>(rule - policy.rules.begin()) + 1;
    verdict.excluded = rule->exclude;
    verdict.way.sharing = rule->sharing.value_or(policy.sharing);
  }
  // It takes two steps of memory to share any.
  if (verdict.way.sharing.mode == Sharing::Mode::kMemory && gpu.memory < 2 * kMiB) verdict.way.sharing = {};
  return verdict;
}

}  // namespace intel_gpu
