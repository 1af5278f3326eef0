#include "lib/kube/publisher.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "lib/kube/gates.h"

namespace intel_gpu::kube {
namespace {

constexpr int kQuietFailures = 3;
// Longer than an overloaded server or a proxy takes to refuse a request.
constexpr std::chrono::seconds kWorkingWatch = 90s;
constexpr Duration kReturnSpread = 10s;
// The prepares of a burst lead to one new order. A pod takes longer than this from its prepare to its start.
constexpr Duration kReorderDelay = 100ms;

// No kubelet is newer than the scheduler, and its version comes with the Node at no cost.
bool HasKubeletBefore135(const Json& node) {
  const std::vector<std::string> parts = absl::StrSplit(TextAt(node, {"status", "nodeInfo", "kubeletVersion"}), '.');
  int minor = 0;
  return parts.size() > 1 && parts[0] == "v1" && absl::SimpleAtoi(parts[1], &minor) && minor < 35;
}

}  // namespace

Publisher::Publisher(Api& api, std::string node_name, Source source)
    : api_(api), node_name_(std::move(node_name)), source_(std::move(source)), sync_(api, node_name_), thread_([this] {
        Run();
      }) {}

Publisher::~Publisher() {
  stop_.Raise();
  changed_.Raise();
  thread_.join();
}

void Publisher::Run() {
  // Neither a flapping GPU nor another writer of our slices can make us flood the API server.
  RateLimiter rounds(1s, 10);
  Time earliest;
  while (!stop_.Wait(*rounds.Reserve(std::max(Now(), earliest)))) {
    const absl::Status status = PublishAndWatch();
    if (status.ok() || absl::IsCancelled(status)) continue;
    gates_ = {};
    // A conflict or an expired watch only means "list again", unless it keeps happening.
    if (++failures_ <= kQuietFailures && (absl::IsAborted(status) || absl::IsOutOfRange(status))) continue;
    error_log_.Report(Annotate("cannot keep the ResourceSlices up to date, and will try again", status));
    earliest = Now() + RetryAfter(status) + backoff_.Next();
    // All nodes lose their watch at once, so they reconnect at random times, unless a GPU changes.
    if (lost_watch_) changed_.Wait(Now() + RandomBetween(0s, kReturnSpread));
  }
}

absl::Status Publisher::LearnGates(bool wants_shares) {
  const absl::StatusOr<Gates> gates = ProbeGates(api_, node_name_);
  probe_failed_ = !gates.ok();
  // A webhook or a policy may refuse every dry run. That must not keep the GPUs from being published.
  if (!gates.ok() && !IsRefusal(gates.status())) return gates.status();
  if (gates.ok()) had_shares_ = *gates->shares;
  gates_ = gates.value_or(Gates{.shares = had_shares_, .taints = false});
  absl::Status status =
      Annotate("the cluster's feature gates are unknown, because a dry run was refused", gates.status());
  if (wants_shares && !*gates_.shares) {
    status.Update(
        Refused("GPUs stay exclusive: turn on the feature gate DRAConsumableCapacity in the API server, the scheduler "
                "and the kubelet to share them"));
  }
  gate_error_log_.Report(status);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<SliceDevice>> Publisher::SliceDevices(bool again) {
  changed_.Take();
  Devices devices = source_.state.devices();
  const bool wants_shares = WantsShares(devices);
  const bool wants_taints =
      std::ranges::any_of(devices, [](const auto& entry) { return !entry.second.faults.empty(); });
  const auto in_doubt = [&](std::optional<bool> gate) { return !gate || (again && !*gate); };
  if (again) probe_failed_ = false;
  const bool affects_order = before_1_35_ && !gates_.shares && DifferInCapacity(SliceDevicesOf(devices));
  if ((wants_shares && in_doubt(gates_.shares)) || (wants_taints && in_doubt(gates_.taints)) || affects_order) {
    const absl::Status learnt = LearnGates(wants_shares);
    // A GPU with a fault cannot wait for an answer, so it leaves the slice until there is one.
    if (!learnt.ok() && !wants_taints) return learnt;
    if (learnt.ok()) source_.set_gates(gates_);
    devices = source_.state.devices();
  }
  return order_.Arrange(SliceDevicesOf(devices, {.taints = gates_.taints.value_or(false), .evict = source_.evict}),
                        {source_.placement, before_1_35_ && gates_.shares == true});
}

absl::StatusOr<std::string> Publisher::ReadNode() {
  ASSIGN_OR_RETURN(const Json node, api_.Send("GET", "/api/v1/nodes/" + http::Escape(node_name_)));
  before_1_35_ = HasKubeletBefore135(node);
  return TextAt(node, {"metadata", "uid"});
}

absl::Status Publisher::PublishAndWatch() {
  lost_watch_ = false;
  // Asked each time, because a Node that was deleted and made again has another UID.
  ASSIGN_OR_RETURN(const std::string node_uid, ReadNode());
  ASSIGN_OR_RETURN(std::vector<SliceDevice> slice_devices, SliceDevices(false));
  const size_t hash = HashOf(slice_devices);
  ASSIGN_OR_RETURN(std::string version, sync_.Run(node_uid, std::move(slice_devices)));
  published_ = true;

  while (!stop_.raised()) {
    const Time start = Now();
    bool changed_by_other = false;
    const absl::Status status = WatchOnce(version, changed_by_other);
    // A new watch from the same version brings what a silent one has missed.
    const bool silent = absl::IsDeadlineExceeded(status) && Now() >= start + source_.silence;
    const bool interrupted = absl::IsCancelled(status) || silent;
    lost_watch_ = absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status);
    // Only a watch that works shows that the errors are over. One that we end at once shows nothing.
    if (changed_by_other || Now() > start + (status.ok() || interrupted ? 1s : kWorkingWatch)) {
      failures_ = 0;
      backoff_.Reset();
      error_log_.Report(absl::OkStatus());
    } else if (status.ok()) {
      return absl::UnavailableError("the API server ended the watch at once");
    }
    if (!interrupted) RETURN_IF_ERROR(status);
    if (changed_by_other || stop_.Wait(Now() + (order_.out_of_date() ? kReorderDelay : 0s))) break;
    const bool again = !interrupted || Now() >= renew_at_;
    if (again) renew_at_ = kNever;
    ASSIGN_OR_RETURN(const std::vector<SliceDevice> now, SliceDevices(again));
    if (again && sync_.has_refusals()) {
      sync_.ForgetRefusals();
      break;
    }
    if (HashOf(now) != hash || (again && silent)) break;  // Behind some proxies every watch is silent.
  }
  return absl::OkStatus();
}

absl::Status Publisher::WatchOnce(std::string& version, bool& changed_by_other) {
  // What the server has refused is tried again when the watch ends.
  const bool retrying = probe_failed_ || sync_.has_refusals();
  if (!retrying) retries_.Reset();
  const Duration length = retrying ? retries_.Next() : RandomBetween(5min, 10min);
  renew_at_ = std::min(renew_at_, Now() + length);
  const std::string path =
      absl::StrCat(kSlicesPath, "?", SliceSelector(node_name_), "&watch=true&allowWatchBookmarks=true",
                   "&resourceVersion=", http::Escape(version), "&timeoutSeconds=", length / 1s);
  return api_.Watch(path, {Now() + length + 10s, &changed_, source_.silence},
                    [&](const std::string& type, const Json& slice) {
                      version = TextAt(slice, {"metadata", "resourceVersion"});
                      changed_by_other = type != "BOOKMARK" && !sync_.IsOwnWrite(type, slice);
                      return changed_by_other ? absl::CancelledError() : absl::OkStatus();
                    });
}

}  // namespace intel_gpu::kube
