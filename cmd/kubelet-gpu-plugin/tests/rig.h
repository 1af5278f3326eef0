// The fixture for tests of the whole binary: a simulated machine, an API server and a kubelet around the real plugin.
// BUILD_DIR in the environment is the directory that holds the binary.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "lib/base/testing.h"
#include "lib/sim/machine.h"
#include "lib/sim/peers/api_server.h"
#include "lib/sim/peers/cdi_runtime.h"
#include "lib/sim/peers/kubelet.h"
#include "lib/sim/peers/process.h"

namespace intel_gpu {

using Strings = std::vector<std::string>;

// The GPUs of the machine `three-gpus`, and their nodes.
inline constexpr char kIgpu[] = "0000-00-02-0-0x46a6";
inline constexpr char kA770[] = "0000-03-00-0-0x56a0";
inline constexpr char kB580[] = "0000-07-00-0-0xe20b";
inline const Strings kIgpuNodes = {"/dev/dri/card1", "/dev/dri/renderD128"};
inline const Strings kA770Nodes = {"/dev/dri/card2", "/dev/dri/renderD129"};
inline const Strings kB580Nodes = {"/dev/dri/card3", "/dev/dri/renderD130"};

inline constexpr char kNodeUid[] = "7c1f0b6e-node";

std::string PluginPath();
Strings Lines(const std::string& text);
// A socket that accepts nothing. Closing it leaves the file behind, as a killed process does.
Fd ListenOn(const std::string& path);

bool IsClaimRead(const sim::Request& request);
bool IsWatch(const sim::Request& request);
// Dry runs do not count.
bool IsSliceWrite(const sim::Request& request);

// A helper that cannot do its job throws, which fails the test at once. A failed test prints the plugin's log.
class Rig : public testing::Test {
 protected:
  Rig();
  void TearDown() override;

  // Replaces the API server by an empty one whose certificate is for `alt_name`.
  void NewApiServer(const std::string& alt_name);
  // Without a call, the first Launch builds `three-gpus`.
  void UseMachine(const std::string& name);

  // The plugin's path, `flags_` and `extra`.
  Strings Command(const Strings& extra = {}) const;
  // Starts the process and no more. One that is still running is killed first.
  void Launch(const Strings& extra = {});
  // Launches, registers, and waits until the plugin is ready.
  void Start(const Strings& extra = {});
  // Sends SIGTERM and expects a clean exit.
  void Stop();
  // Ends the plugin and makes its state that of an earlier boot.
  void Reboot();
  void Register();
  // Throws if `condition` does not come true or the plugin ends. `what` is for that message.
  void Await(const std::string& what, const std::function<bool()>& condition);
  void AwaitLog(const std::string& text);
  void AwaitProbe(const std::string& service);
  // Makes the plugin list its slices and watch again, twice, so that any write it had in mind has happened.
  void Resync();

  // Gives the next process a metrics port, which the three below need.
  void ServeMetrics();
  std::string Scrape() const;
  // The count of one kind in intel_gpu_plugin_recoveries_total.
  int Recoveries(const std::string& kind) const;
  // Expects it to reach `count`, and no more.
  void AwaitRecoveries(const std::string& kind, int count);

  // Stores an allocated claim in the namespace `default`. Each has a new UID.
  sim::ClaimId Allocate(const std::string& name, const std::vector<sim::Result>& results);
  // The same, changed by `edit`.
  sim::ClaimId Allocate(const std::string& name, const std::vector<sim::Result>& results,
                        const std::function<void(Json&)>& edit);
  // The same, reserved for that pod, whose UID is its name and `-uid`.
  sim::ClaimId AllocateFor(const std::string& pod, const std::string& name, const std::vector<sim::Result>& results);
  sim::Prepared Prepare(const sim::ClaimId& claim);
  // The claim's error; empty for success.
  std::string Unprepare(const sim::ClaimId& claim);
  // What a container gets that names `request`, or the whole claim.
  sim::Container ContainerOf(const sim::Prepared& prepared, const std::string& request = "") const;
  Strings NodesOf(const sim::Prepared& prepared, const std::string& request = "") const;
  // Expects prepare to fail with each of `words` in its error, and to leave no file of the claim.
  void ExpectRefusal(const sim::ClaimId& claim, const Strings& words);

  std::string SpecPath(const sim::ClaimId& claim) const;
  std::string RecordPath(const sim::ClaimId& claim) const;
  // Everything below the CDI and kubelet directories that has `text` in its name.
  Strings FilesNamed(const std::string& text) const;

  // The devices of all of the plugin's slices, by name.
  std::map<std::string, Json> Published() const;
  Strings PublishedNames() const;
  size_t CountRequests(const std::function<bool(const sim::Request&)>& counts) const;
  // Answers the next `times` requests that `matches` with `reply`.
  void ReplyWith(const sim::Reply& reply, const std::function<bool(const sim::Request&)>& matches, int times = 1 << 30);

  const TempDirectory directory_;
  const std::string cdi_ = directory_ / "cdi";
  const std::string intel_cdi_ = directory_ / "etc-cdi";
  const std::string kubelet_root_ = directory_ / "kubelet";
  const std::string plugin_directory_ = kubelet_root_ + "/plugins/gpu.intel.com";
  const std::string device_plugins_ = kubelet_root_ + "/device-plugins";
  const std::string kubeconfig_ = directory_ / "kubeconfig";
  const int health_port_ = sim::FreePort();
  std::string boot_directory_;  // This boot's state.

  sim::Machine machine_{directory_ / "machine"};
  std::unique_ptr<sim::ApiServer> api_;
  sim::Kubelet kubelet_{kubelet_root_};
  std::map<std::string, std::string> flags_;  // Like `--node-name`, to its value. A test may change them.
  Strings env_;
  std::unique_ptr<sim::Process> plugin_;

 private:
  int claims_ = 0;
  std::string earlier_logs_;
};

}  // namespace intel_gpu
