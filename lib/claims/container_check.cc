#include "lib/claims/container_check.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace intel_gpu::claims {
namespace {

// Each is called `<pod>_<namespace>_<container>-<id>.log`.
std::set<std::string> LinksOfNamespace(const std::string& directory, const std::string& ns) {
  std::set<std::string> links;
  for (const std::string& name : ListDirectory(directory).value_or(std::vector<std::string>())) {
    if (absl::StrContains(name, absl::StrCat("_", ns, "_"))) links.insert(absl::StrCat(directory, "/", name));
  }
  return links;
}

// The pod, if `link` leads to a log of `container`: `.../<namespace>_<pod>_<pod UID>/<container>/<restarts>.log`.
std::optional<PodRef> PodOfLog(const std::string& link, const ContainerClaims& container) {
  const std::string directory = DirectoryOf(ReadLink(link).value_or(""));
  const std::vector<std::string> pod = absl::StrSplit(BaseName(DirectoryOf(directory)), '_');
  if (BaseName(directory) != container.name || pod.size() != 3 || pod[1] != container.pod) return std::nullopt;
  return PodRef::Parse(pod[1], pod[2]);
}

// The pod, if `container` has started at or after `since`.
std::optional<PodRef> PodIfStarted(const ContainerClaims& container, const std::set<std::string>& links,
                                   std::chrono::nanoseconds since) {
  for (const std::string& link : links) {
    if (!absl::StartsWith(BaseName(link), container.pod + "_")) continue;
    std::optional<PodRef> pod = PodOfLog(link, container);
    if (pod && TimesOf(link).value_or(FileTimes()).modified >= since) return pod;
  }
  return std::nullopt;
}

}  // namespace

void ContainerCheck::Queue(Watched& watched, const PodWarning& warning) {
  if (!watched.warned.insert(warning).second) return;
  log::Warning("pod ", warning.ns, "/", warning.pod.name, ": ", warning.message);
  unsent_.push_back(warning);
}

// The log links were listed first. If the spec has still not been applied afterwards, the runtime has ignored it.
void ContainerCheck::WarnIfStarted(const ClaimRef& ref, Watched& watched) {
  const std::optional<std::chrono::nanoseconds> since = specs_.NotAppliedSince(ref.uid);
  if (!since || !watched.containers) return;
  // A container may have only another driver's device of the claim, so wait until the whole pod has started.
  std::set<std::string> waiting_pods;
  std::vector<std::pair<PodRef, std::string>> started;
  for (const ContainerClaims& container : *watched.containers) {
    const std::optional<PodRef> pod = PodIfStarted(container, watched.links, *since);
    if (pod) started.emplace_back(*pod, container.name);
    if (!pod) waiting_pods.insert(container.pod);
  }
  for (const auto& [pod, container] : started) {
    if (waiting_pods.contains(pod.name)) continue;
    watched.ignored = true;
    Queue(watched, {ref.ns, pod, "GPUNotInjected",
                    absl::StrCat("container ", container, " has started without the GPUs of claim ", *ref.name,
                                 ", because the container runtime ignores CDI. Turn CDI on (enable_cdi = true for "
                                 "containerd 1.7), and then replace the pod")});
  }
}

bool ContainerCheck::CheckSpecsApplied(const std::vector<ClaimRef>& claims) {
  if (!Exists(pods_.container_logs)) return false;
  bool again = false;
  std::optional<absl::StatusOr<std::vector<ContainerClaims>>> listed;
  for (const ClaimRef& ref : claims) {
    if (!specs_.NotAppliedSince(ref.uid)) continue;
    std::set<std::string> links = LinksOfNamespace(pods_.container_logs, ref.ns);
    std::unique_lock lock(mutex_);
    Watched& watched = watched_[ref.uid];  // Only this thread erases.
    if (!watched.containers || links != watched.links) {
      lock.unlock();
      if (!listed) listed = pods_.list_containers();
      lock.lock();
      if (!listed->ok()) return !absl::IsNotFound(listed->status());
      std::vector<ContainerClaims> own = **listed;
      std::erase_if(own, [&](const ContainerClaims& container) { return !container.Has(ref); });
      if (!watched.containers || !own.empty()) watched.containers = std::move(own);
      watched.links = std::move(links);
      WarnIfStarted(ref, watched);
    }
    again |= watched.containers && !watched.containers->empty();
  }
  return again;
}

void ContainerCheck::CheckDeviceNumbers(const Uid& uid) {
  const std::optional<GpuName> gpu = device_numbers_.FindRenumbered(uid);
  const std::optional<Claim> claim = gpu ? state_.FindClaim(uid) : std::nullopt;
  if (!claim) return;
  const std::string message = absl::StrCat("GPU ", gpu->address.ToString(), " has come back with other device nodes, ",
                                           "which a container that was running cannot open. Replace the pod");
  const std::scoped_lock lock(mutex_);
  for (const PodRef& pod : claim->pods) Queue(watched_[uid], {claim->ref.ns, pod, "GPUNodesChanged", message});
}

void ContainerCheck::Finish(const Claim& claim) {
  if (!specs_.NotAppliedSince(claim.ref.uid)) return;
  const std::scoped_lock lock(mutex_);
  const auto watched = watched_.find(claim.ref.uid);
  if (watched == watched_.end()) return;
  watched->second.links = LinksOfNamespace(pods_.container_logs, claim.ref.ns);
  WarnIfStarted(claim.ref, watched->second);
  if (!unsent_.empty()) Trigger();
}

void ContainerCheck::SendAgain() {
  const std::scoped_lock lock(mutex_);
  if (!unsent_.empty()) Trigger();
}

bool ContainerCheck::IsCdiIgnored() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(
      watched_, [&](const auto& entry) { return entry.second.ignored && specs_.NotAppliedSince(entry.first); });
}

void ContainerCheck::Send() {
  std::unique_lock lock(mutex_);
  while (!unsent_.empty()) {
    const PodWarning warning = unsent_.front();
    lock.unlock();
    const absl::Status status = pods_.warn(warning);
    error_log_.Report(Annotate("pods get no Events about their GPUs", status));
    if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) return;
    lock.lock();
    unsent_.erase(unsent_.begin());
  }
}

void ContainerCheck::Run() {
  // The first wait lets most containers start, and merges a burst of prepares.
  for (bool again = true; again && !stop_.Wait(Now() + pods_.check_interval);) {
    device_numbers_.Collect();
    const std::vector<ClaimRef> claims = state_.ClaimsWhere(&Claim::active);
    again = CheckSpecsApplied(claims);
    for (const ClaimRef& ref : claims) CheckDeviceNumbers(ref.uid);
    Send();
    const std::scoped_lock lock(mutex_);
    std::erase_if(watched_, [&](const auto& entry) { return !state_.FindClaim(entry.first); });
  }
}

}  // namespace intel_gpu::claims
