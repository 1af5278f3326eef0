#include "lib/kube/publisher.h"

namespace intel_gpu::kube {
namespace {

constexpr int kQuietFailures = 3;
// Longer than an overloaded server or a proxy takes to refuse a request.
constexpr std::chrono::seconds kWorkingWatch = 90s;

}  // namespace

Publisher::Publisher(Api& api, std::string node_name, std::function<Devices()> devices, const Flag& changed)
    : api_(api),
      node_name_(std::move(node_name)),
      devices_(std::move(devices)),
      changed_(changed),
      sync_(api, node_name_),
      thread_([this] { Run(); }) {}

Publisher::~Publisher() {
  stop_.Raise();
  changed_.Raise();
  thread_.join();
}

void Publisher::Run() {
  // Neither a flapping GPU nor another writer of our slices can make us flood the API server.
  Throttle rounds(1s, 10);
  Time earliest;
  while (!stop_.Wait(*rounds.Book(std::max(Now(), earliest)))) {
    const absl::Status status = PublishAndWatch();
    if (status.ok()) continue;
    // A conflict or an expired watch only means "list again", unless it keeps happening.
    if (++failures_ <= kQuietFailures && (absl::IsAborted(status) || absl::IsOutOfRange(status))) continue;
    trouble_.Report(Within("cannot keep the ResourceSlices up to date, and will try again", status));
    earliest = Now() + RetryAfter(status) + backoff_.Next();
  }
}

absl::Status Publisher::PublishAndWatch() {
  changed_.Take();
  const std::vector<Offer> offers = OffersOf(devices_());
  ASSIGN_OR_RETURN(std::string version, sync_.Run(offers));
  published_ = true;

  while (!stop_.raised()) {
    const Time start = Now();
    bool disturbed = false;
    const absl::Status status = WatchOnce(version, disturbed);
    const bool interrupted = absl::IsCancelled(status);
    // Only a watch that works shows that the trouble is over.
    if (interrupted || Now() > start + (status.ok() ? 1s : kWorkingWatch)) {
      failures_ = 0;
      backoff_.Reset();
      trouble_.Report(absl::OkStatus());
    } else if (status.ok()) {
      return absl::UnavailableError("the API server ended the watch at once");
    }
    if (!interrupted) RETURN_IF_ERROR(status);
    if (disturbed || (changed_.Take() && OffersOf(devices_()) != offers)) break;
  }
  return absl::OkStatus();
}

absl::Status Publisher::WatchOnce(std::string& version, bool& disturbed) {
  const Duration length = RandomBetween(5min, 10min);
  const std::string path =
      absl::StrCat(kResourceApi, "/resourceslices?", SliceSelector(node_name_), "&watch=true&allowWatchBookmarks=true",
                   "&resourceVersion=", http::Escape(version), "&timeoutSeconds=", length / 1s);
  return api_.Watch(path, {Now() + length + 10s, &changed_}, [&](const std::string& type, const Json& slice) {
    version = TextAt(slice, {"metadata", "resourceVersion"});
    disturbed = type != "BOOKMARK" && !sync_.IsEcho(type, slice);
    return disturbed ? absl::CancelledError() : absl::OkStatus();
  });
}

}  // namespace intel_gpu::kube
