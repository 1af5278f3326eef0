#include "cmd/kubelet-gpu-plugin/tests/rig.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <stdexcept>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "lib/http/client.h"

namespace intel_gpu {
namespace {

void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

}  // namespace

std::string PluginPath() {
  const char* directory = std::getenv("BUILD_DIR");
  return absl::StrCat(directory != nullptr ? directory : "build", "/kubelet-gpu-plugin");
}

Strings Lines(const std::string& text) { return absl::StrSplit(text, '\n', absl::SkipEmpty()); }

Fd ListenOn(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  EXPECT_EQ(bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0) << path;
  EXPECT_EQ(listen(fd.get(), SOMAXCONN), 0);
  return fd;
}

bool IsClaimRead(const sim::Request& request) { return absl::StrContains(request.path, "/resourceclaims/"); }

bool IsWatch(const sim::Request& request) { return request.query.contains("watch"); }

bool IsSliceWrite(const sim::Request& request) {
  return request.method != "GET" && absl::StrContains(request.path, "/resourceslices") &&
         !request.query.contains("dryRun");
}

Rig::Rig() {
  const std::string boot_id = Slurp("/proc/sys/kernel/random/boot_id");
  boot_directory_ = absl::StrCat(plugin_directory_, "/state/", absl::StripAsciiWhitespace(boot_id));
  flags_ = {{"--node-name", sim::kNodeName},    {"--sysfs-root", machine_.sysfs()},
            {"--devfs-root", machine_.devfs()}, {"--cdi-root", cdi_},
            {"--intel-cdi-root", intel_cdi_},   {"--kubelet-root", kubelet_root_},
            {"--kubeconfig", kubeconfig_},      {"--healthcheck-port", absl::StrCat(health_port_)}};
  flags_["--device-plugin-root"] = device_plugins_;
  flags_["--container-logs-root"] = directory_ / "containers";
  NewApiServer("IP:127.0.0.1");
}

void Rig::TearDown() {
  if (HasFailure() && plugin_) std::cerr << "The plugin's log:\n" << earlier_logs_ << plugin_->log();
}

void Rig::NewApiServer(const std::string& alt_name) {
  api_ = std::make_unique<sim::ApiServer>(alt_name);
  api_->PutNode(sim::kNodeName, kNodeUid);
  Put(kubeconfig_, api_->Kubeconfig());
}

void Rig::UseMachine(const std::string& name) { Must(machine_.Build(name)); }

Strings Rig::Command(const Strings& extra) const {
  Strings command = {PluginPath()};
  for (const auto& [flag, value] : flags_) command.insert(command.end(), {flag, value});
  command.insert(command.end(), extra.begin(), extra.end());
  return command;
}

void Rig::Launch(const Strings& extra) {
  if (!Exists(machine_.sysfs())) UseMachine("three-gpus");
  if (plugin_) absl::StrAppend(&earlier_logs_, plugin_->log(), "(restart)\n");
  plugin_.reset();
  plugin_ = std::make_unique<sim::Process>(Command(extra), env_);
}

void Rig::Start(const Strings& extra) {
  Launch(extra);
  Register();
  AwaitProbe("readiness");
}

void Rig::Stop() {
  plugin_->Signal(SIGTERM);
  EXPECT_EQ(plugin_->Wait(), 0);
}

void Rig::Reboot() {
  plugin_->Signal(SIGKILL);
  EXPECT_TRUE(plugin_->Wait());
  if (Exists(boot_directory_))
    Must(Disk().Rename(boot_directory_, plugin_directory_ + "/state/11111111-2222-3333-4444-555555555555"));
  Must(Disk().Remove(cdi_));
}

void Rig::Register() {
  Await("the registration socket", [&] { return !NamesIn(kubelet_root_ + "/plugins_registry").empty(); });
  Must(kubelet_.Register());
}

void Rig::Await(const std::string& what, const std::function<bool()>& condition) {
  bool met = false;
  sim::Eventually([&] {
    const bool running = plugin_->Running();
    met = condition();
    return met || !running;
  });
  if (!met) throw std::runtime_error((plugin_->Running() ? "waited in vain for " : "the plugin ended before ") + what);
}

void Rig::AwaitLog(const std::string& text) {
  Await("the log line " + text, [&] { return absl::StrContains(plugin_->log(), text); });
}

void Rig::AwaitProbe(const std::string& service) {
  Await("the probe " + service, [&] { return sim::Probe(health_port_, service).ok(); });
}

void Rig::Resync() {
  Await("a watch", [&] { return api_->watches() > 0; });
  for (int round = 0; round < 2; ++round) {
    const size_t before = CountRequests(IsWatch);
    api_->ExpireWatches();
    Await("a new watch", [&] { return CountRequests(IsWatch) > before && api_->watches() > 0; });
  }
}

void Rig::ServeMetrics() { flags_["--metrics-port"] = absl::StrCat(sim::FreePort()); }

std::string Rig::Scrape() const {
  http::Client client(Must(http::Url::Parse("http://127.0.0.1:" + flags_.at("--metrics-port"))), std::nullopt);
  return Must(client.Send({.target = "/metrics"}, Now() + sim::kTimeout)).body;
}

int Rig::Recoveries(const std::string& kind) const {
  const std::string series = absl::StrCat("intel_gpu_plugin_recoveries_total{kind=\"", kind, "\"} ");
  for (const std::string& line : Lines(Scrape())) {
    if (absl::StartsWith(line, series)) return std::stoi(line.substr(series.size()));
  }
  throw std::runtime_error("the metrics lack " + series);
}

void Rig::AwaitRecoveries(const std::string& kind, int count) {
  Await("a recovery of the kind " + kind, [&] { return Recoveries(kind) >= count; });
  EXPECT_EQ(Recoveries(kind), count) << kind;
}

sim::ClaimId Rig::Allocate(const std::string& name, const std::vector<sim::Result>& results) {
  sim::ClaimId claim = {"default", name,
                        absl::StrCat("3f2a9c10-5b7d-4e21-9a64-", absl::Dec(++claims_, absl::kZeroPad12))};
  api_->PutClaim(sim::AllocatedClaim(claim.ns, claim.name, claim.uid, results));
  return claim;
}

sim::ClaimId Rig::Allocate(const std::string& name, const std::vector<sim::Result>& results,
                           const std::function<void(Json&)>& edit) {
  sim::ClaimId id = Allocate(name, results);
  Json claim = sim::AllocatedClaim(id.ns, id.name, id.uid, results);
  edit(claim);
  api_->PutClaim(claim);
  return id;
}

sim::ClaimId Rig::AllocateFor(const std::string& pod, const std::string& name,
                              const std::vector<sim::Result>& results) {
  return Allocate(name, results, [&](Json& claim) {
    claim["status"]["reservedFor"] = Json::array({{{"resource", "pods"}, {"name", pod}, {"uid", pod + "-uid"}}});
  });
}

sim::Prepared Rig::Prepare(const sim::ClaimId& claim) { return Must(kubelet_.Prepare({claim})).at(claim.uid); }

std::string Rig::Unprepare(const sim::ClaimId& claim) { return Must(kubelet_.Unprepare({claim})).at(claim.uid); }

sim::Container Rig::ContainerOf(const sim::Prepared& prepared, const std::string& request) const {
  if (!prepared.error.empty()) throw std::runtime_error("prepare failed: " + prepared.error);
  return Must(sim::ResolveCdi({cdi_}, prepared.CdiIds(request)));
}

Strings Rig::NodesOf(const sim::Prepared& prepared, const std::string& request) const {
  return ContainerOf(prepared, request).NodePaths();
}

void Rig::ExpectRefusal(const sim::ClaimId& claim, const Strings& words) {
  const sim::Prepared prepared = Prepare(claim);
  EXPECT_NE(prepared.error, "");
  for (const std::string& word : words) EXPECT_THAT(prepared.error, testing::HasSubstr(word));
  EXPECT_TRUE(prepared.devices.empty());
  EXPECT_EQ(FilesNamed(claim.uid), Strings());
}

std::string Rig::SpecPath(const sim::ClaimId& claim) const {
  return absl::StrCat(cdi_, "/gpu.intel.com-claim_", claim.uid, ".json");
}

std::string Rig::RecordPath(const sim::ClaimId& claim) const {
  return absl::StrCat(boot_directory_, "/claims/", claim.uid, ".json");
}

Strings Rig::FilesNamed(const std::string& text) const {
  Strings found;
  for (Strings pending = {cdi_, kubelet_root_}; !pending.empty();) {
    const std::string path = pending.back();
    pending.pop_back();
    if (absl::StrContains(BaseName(path), text)) found.push_back(path);
    if (ReadLink(path).ok()) continue;
    for (const std::string& name : NamesIn(path)) pending.push_back(absl::StrCat(path, "/", name));
  }
  return found;
}

std::map<std::string, Json> Rig::Published() const {
  std::map<std::string, Json> devices;
  for (const Json& slice : api_->Slices()) {
    const Json& spec = At(slice, {"spec"});
    if (TextAt(spec, {"driver"}) != "gpu.intel.com" || TextAt(spec, {"nodeName"}) != sim::kNodeName) continue;
    for (const Json& device : ListAt(spec, {"devices"})) devices[TextAt(device, {"name"})] = device;
  }
  return devices;
}

Strings Rig::PublishedNames() const {
  Strings names;
  for (const auto& [name, device] : Published()) names.push_back(name);
  return names;
}

size_t Rig::CountRequests(const std::function<bool(const sim::Request&)>& counts) const {
  const std::vector<sim::Request> requests = api_->Requests();
  return static_cast<size_t>(std::count_if(requests.begin(), requests.end(), counts));
}

void Rig::ReplyWith(const sim::Reply& reply, const std::function<bool(const sim::Request&)>& matches, int times) {
  api_->Intercept([=](const sim::Request& request) mutable -> std::optional<sim::Reply> {
    if (times == 0 || !matches(request)) return std::nullopt;
    --times;
    return reply;
  });
}

}  // namespace intel_gpu
