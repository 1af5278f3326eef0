// A container has its own GPUs and no others, or does not start. Where it starts all the same, its pod is warned.

#include <fcntl.h>

#include "cmd/kubelet-gpu-plugin/tests/device_plugin_rig.h"

namespace intel_gpu {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kA770Address[] = "0000:03:00.0";
constexpr char kB580Address[] = "0000:07:00.0";
// The lowest free minors, once the A770 is unbound. The firmware's framebuffer has left card0.
const Strings kFreedNodes = {"/dev/dri/card0", "/dev/dri/renderD129"};

class MissingGpuTest : public DevicePluginRig {
 protected:
  // Holds the claim's files, as the mounts of a running container do.
  std::vector<Fd> Run(const sim::Prepared& prepared) const {
    std::vector<Fd> mounts;
    for (const auto& [inside, mount] : ContainerOf(prepared).mounts)
      mounts.emplace_back(open(mount.host_path.c_str(), O_RDONLY | O_CLOEXEC));
    return mounts;
  }
  std::string WhyNoContainer(const sim::Prepared& prepared) const {
    return ErrorOf(sim::ResolveCdi({cdi_}, prepared.CdiIds()));
  }

  // The B580 gets the A770's render node, while no plugin runs.
  void SwapUnseen() {
    Stop();
    for (const char* address : {kA770Address, kB580Address}) ASSERT_OK(machine_.Unbind(address));
    ASSERT_OK(machine_.Bind(kB580Address, "xe"));
  }

  // As the kubelet does once a container has started.
  void LinkLog(const std::string& pod, const std::string& container) const {
    ASSERT_OK(Disk().Link(absl::StrCat("/var/log/pods/default_", pod, "_", pod, "-uid/", container, "/0.log"),
                          directory_ / absl::StrCat("containers/", pod, "_default_", container, "-0123.log")));
  }
  // Each as `reason pod: note`.
  Strings PodEvents() const {
    Strings lines;
    for (const Json& event : api_->Events()) {
      if (TextAt(event, {"regarding", "kind"}) != "Pod" || TextAt(event, {"type"}) != "Warning") continue;
      lines.push_back(absl::StrCat(TextAt(event, {"reason"}), " ", TextAt(event, {"regarding", "name"}), ": ",
                                   TextAt(event, {"note"})));
    }
    return lines;
  }
  // Those of doctor, each as `check: cause`.
  Strings Problems() const {
    sim::Process doctor(Command({"doctor", "--output=json", "--runtime-socket", directory_ / "cri.sock"}));
    doctor.Wait();
    const Json report = Json::parse(doctor.output());
    Strings lines;
    for (const Json& finding : report.at("findings")) {
      if (finding.at("status") == "problem")
        lines.push_back(TextAt(finding, {"check"}) + ": " + TextAt(finding, {"cause"}));
    }
    return lines;
  }
};

TEST_F(MissingGpuTest, NoContainerStartsWhileItsGpuIsAway) {
  Start();
  const sim::Prepared prepared = Prepare(Allocate("app", {{kA770}}));
  ASSERT_OK(machine_.Unbind(kA770Address));
  Start();
  EXPECT_THAT(WhyNoContainer(prepared), HasSubstr("GPU 0000:03:00.0 is unavailable: it has no driver"));
  ASSERT_OK(machine_.Bind(kA770Address, "i915"));
  Start();
  EXPECT_EQ(NodesOf(prepared), kFreedNodes);
  ASSERT_OK(machine_.Remove(kA770Address));
  Start();
  EXPECT_THAT(WhyNoContainer(prepared), HasSubstr("it is gone from the node"));
}

TEST_F(MissingGpuTest, AGpuThatAnotherContainerCanOpenWaitsForThatToEnd) {
  Start();
  std::vector<Fd> container = Run(Prepare(Allocate("a", {{kA770}})));
  const sim::Prepared other = Prepare(Allocate("b", {{kB580}}));
  SwapUnseen();
  Start();
  EXPECT_THAT(WhyNoContainer(other), HasSubstr("a container of claim default/a can open it"));
  EXPECT_THAT(PublishedNames(), ElementsAre(kIgpu));
  EXPECT_THAT(Problems(), Contains(HasSubstr("default/a can open it")));

  container.clear();
  Await("the B580", [&] { return WhyNoContainer(other).empty() && Published().contains(kB580); });
  EXPECT_EQ(NodesOf(other), kFreedNodes);
}

TEST_F(MissingGpuTest, WithoutProofThatTheContainerHasEndedItWaitsForTheUnprepare) {
  Start();
  const sim::ClaimId claim = Allocate("a", {{kA770}});
  std::vector<Fd> container = Run(Prepare(claim));
  SwapUnseen();
  Start();
  Start();
  container.clear();
  const sim::ClaimId other = Allocate("b", {{kB580}});
  ExpectRefusal(other, {"default/a can open it"});
  EXPECT_EQ(Unprepare(claim), "");
  EXPECT_EQ(NodesOf(Prepare(other)), kFreedNodes);
}

TEST_F(MissingGpuTest, APodIsWarnedIfItsGpuComesBackWithOtherNodes) {
  Start();
  const std::vector<Fd> container = Run(Prepare(AllocateFor("app", "a", {{kA770}})));
  ASSERT_EQ(Prepare(AllocateFor("waiting", "b", {{kIgpu}})).error, "");
  SwapUnseen();
  ASSERT_OK(machine_.Bind(kA770Address, "i915"));
  Start();
  Await("the Event", [&] { return !PodEvents().empty(); });
  EXPECT_THAT(PodEvents(), ElementsAre(AllOf(HasSubstr("GPUNodesChanged app: "), HasSubstr(kA770Address))));
}

TEST_F(MissingGpuTest, APodIsWarnedOnlyIfItsContainerHasStartedWithoutTheSpec) {
  if (!RecordsAccessTimes(directory_.path())) GTEST_SKIP() << "the temporary directory is mounted with noatime";
  ASSERT_OK(Disk().MakeDirectories(directory_ / "containers"));
  Start();
  pods_.SetPods({{.name = "pulling", .claims = {"a"}},
                 {.name = "pulling", .claims = {"a"}, .container = "network"},
                 {.name = "working", .claims = {"b"}},
                 {.name = "lacking", .claims = {"c"}}});
  LinkLog("pulling", "init");
  ASSERT_EQ(Prepare(AllocateFor("pulling", "a", {{kIgpu}})).error, "");
  LinkLog("pulling", "network");  // It may have only another driver's device of that claim.
  const std::vector<Fd> container = Run(Prepare(AllocateFor("working", "b", {{kA770}})));
  LinkLog("working", "main");
  const sim::Prepared ignored = Prepare(AllocateFor("lacking", "c", {{kB580}}));
  EXPECT_THAT(Problems(), testing::Not(Contains(HasSubstr("CDI"))));
  LinkLog("lacking", "main");

  Await("the Event", [&] { return !PodEvents().empty(); });
  EXPECT_THAT(PodEvents(), ElementsAre(AllOf(HasSubstr("GPUNotInjected lacking: container main"), HasSubstr("CDI"))));
  EXPECT_THAT(Problems(), Contains(HasSubstr("runtime: it ignores CDI")));

  // The kubelet does not prepare a claim again for a further pod.
  pods_.SetPods({{.name = "pulling", .claims = {"a"}}, {.name = "later", .claims = {"c"}}});
  LinkLog("later", "main");
  Await("its Event", [&] { return PodEvents().size() == 2; });
  EXPECT_THAT(PodEvents(), Contains(HasSubstr("GPUNotInjected later: ")));
  Run(ignored);
  EXPECT_THAT(Problems(), testing::Not(Contains(HasSubstr("CDI"))));
}

TEST_F(MissingGpuTest, OnlyTheNodesThatTheNodeHasAreOffered) {
  UseMachine("three-gpus");
  for (const Strings& nodes : {kIgpuNodes, kB580Nodes, {kA770Nodes[0]}}) {
    for (const std::string& node : nodes) std::filesystem::remove(machine_.root().string() + node);
  }
  const auto expect_one_node = [&] {
    Start();
    EXPECT_THAT(PublishedNames(), ElementsAre(kA770));
    const sim::ClaimId claim = Allocate("app", {{kA770}});
    const sim::Container container = ContainerOf(Prepare(claim));
    EXPECT_THAT(container.NodePaths(), ElementsAre(kA770Nodes[1]));
    EXPECT_THAT(NamesIn(container.mounts.at("/dev/dri/by-path").host_path), ElementsAre("pci-0000:03:00.0-render"));
    EXPECT_EQ(Unprepare(claim), "");
    ExpectRefusal(Allocate("other", {{kB580}}), {"/dev/dri has none of its nodes"});
  };
  expect_one_node();

  // Under the chart, only the init container sees /dev.
  EXPECT_EQ(sim::Process(Command({"probe"})).Wait(), 0);
  flags_["--devfs-root"] = directory_ / "own-dev";
  expect_one_node();
}

TEST_F(MissingGpuTest, AMonitorStartsWithTheGpusThatAreThere) {
  UseMachine("three-gpus");
  ASSERT_OK(machine_.Remove(kB580Address));
  Start();
  EXPECT_EQ(NodesOf(Prepare(Allocate("monitor", {{.device = kIgpu, .admin = true}, {.device = kB580, .admin = true}}))),
            kIgpuNodes);
}

TEST_F(MissingGpuTest, AMonitorOfAllGpusAlsoGetsThoseWithNoShareLeft) {
  api_->SetGates({.consumable_capacity = true});
  Start({"--gpu-rules=[{match: {kind: integrated}, consumableShares: 1}, {match: {driver: i915}, exclude: true}]"});
  const auto nodes = [&](const Json& request) {
    return NodesOf(Prepare(Allocate("monitor", {{.device = kB580, .admin = true}}, [&](Json& claim) {
      claim["spec"]["devices"]["requests"][0]["exactly"].update(request);
    })));
  };
  const Strings own = nodes({{"allocationMode", "ExactCount"}});
  EXPECT_THAT(own, testing::Not(Contains(kIgpuNodes[1])));
  EXPECT_EQ(nodes({{"allocationMode", "All"}, {"selectors", {{{"cel", {{"expression", "true"}}}}}}}), own);
  Strings all = own;
  all.insert(all.end(), kIgpuNodes.begin(), kIgpuNodes.end());
  EXPECT_THAT(nodes({{"allocationMode", "All"}}), testing::UnorderedElementsAreArray(all));
}

}  // namespace
}  // namespace intel_gpu
