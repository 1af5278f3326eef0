// What a container gets beside its device nodes: links, variables and metadata. Also a claim's opaque parameters.

#include <sys/stat.h>
#include <sys/xattr.h>

#include <sstream>

#include "cmd/kubelet-gpu-plugin/tests/device_plugin_rig.h"

namespace intel_gpu {
namespace {

using testing::Contains;
using testing::IsSupersetOf;
using Texts = std::map<std::string, std::string>;

constexpr char kByPath[] = "/dev/dri/by-path";
constexpr char kMetadata[] = "/var/run/kubernetes.io/dra-device-attributes/";

const Texts kIgpuLinks = {{"pci-0000:00:02.0-card", "../card1"}, {"pci-0000:00:02.0-render", "../renderD128"}};
const Texts kA770Links = {{"pci-0000:03:00.0-card", "../card2"}, {"pci-0000:03:00.0-render", "../renderD129"}};
const Texts kRenumberedLinks = {{"pci-0000:03:00.0-card", "../card3"}, {"pci-0000:03:00.0-render", "../renderD130"}};

Texts Joined(Texts first, const Texts& second) {
  first.insert(second.begin(), second.end());
  return first;
}

Texts Variables(const std::string& prefix, const std::string& address, const Strings& nodes, const char* memory) {
  return {{prefix + "_MEMORY_BYTES", memory},
          {prefix + "_PCI_ADDRESS", address},
          {prefix + "_CARD_NODE", nodes.at(0)},
          {prefix + "_RENDER_NODE", nodes.at(1)}};
}

Texts IgpuVariables(const std::string& prefix = "INTEL_GPU_0000_00_02_0") {
  return Variables(prefix, "0000:00:02.0", kIgpuNodes, "");
}

Texts A770Variables(const std::string& prefix = "INTEL_GPU_0000_03_00_0") {
  return Variables(prefix, "0000:03:00.0", kA770Nodes, "17179869184");
}

struct stat Stat(const std::string& path) {
  struct stat info = {};
  EXPECT_EQ(stat(path.c_str(), &info), 0) << path;
  return info;
}

// The host's side of a mount, which must be read-only, and readable for any user.
std::string Mounted(const sim::Container& container, const std::string& path) {
  const sim::ContainerMount& mount = container.mounts.at(path);
  EXPECT_THAT(mount.options, Contains("ro"));
  const mode_t mode = Stat(mount.host_path).st_mode;
  EXPECT_EQ(mode & 07U, S_ISDIR(mode) ? 05U : 04U) << mount.host_path;
  return mount.host_path;
}

Texts Links(const sim::Container& container) {
  const std::string directory = Mounted(container, kByPath);
  Texts links;
  for (const std::string& name : NamesIn(directory)) links[name] = ReadLink(absl::StrCat(directory, "/", name)).value();
  return links;
}

// The objects in the file, one for each version of the schema. `directory` is like `resourceclaims/NAME/REQUEST`.
std::vector<Json> Metadata(const sim::Container& container, const std::string& directory) {
  std::istringstream text(
      Slurp(Mounted(container, absl::StrCat(kMetadata, directory, "/gpu.intel.com-metadata.json"))));
  std::vector<Json> objects;
  while (!(text >> std::ws).eof()) text >> objects.emplace_back();
  return objects;
}

class ContainerTest : public DevicePluginRig {
 protected:
  sim::Container With(const std::vector<sim::Result>& results) {
    return ContainerOf(Prepare(Allocate("app", results)));
  }

  sim::Container WithTwoClaims() {
    sim::Prepared both = Prepare(Allocate("left", {{kIgpu}}));
    both.devices.push_back(Prepare(Allocate("right", {{kA770}})).devices.at(0));
    return ContainerOf(both);
  }

  // A claim on the A770 with opaque parameters for `driver`.
  sim::ClaimId Configured(const std::string& driver, const std::string& source, const Json& parameters) {
    return Allocate("configured", {{kA770}}, [&](Json& claim) {
      claim["status"]["allocation"]["devices"]["config"].push_back(
          {{"source", source}, {"opaque", {{"driver", driver}, {"parameters", parameters}}}});
    });
  }
};

TEST_F(ContainerTest, ByPathHasTheClaimsOwnGpus) {
  Start();
  const sim::ClaimId claim = Allocate("app", {{kIgpu}, {kA770}});
  EXPECT_EQ(Links(ContainerOf(Prepare(claim))), Joined(kIgpuLinks, kA770Links));
  EXPECT_EQ(NamesIn(plugin_directory_ + "/mounts"), Strings{claim.uid});
  EXPECT_EQ(Unprepare(claim), "");
  EXPECT_EQ(NamesIn(plugin_directory_ + "/mounts"), Strings());
}

TEST_F(ContainerTest, ByPathHasTheGpusOfAllClaimsOfAPodWhicheverIsMountedLast) {
  Start();
  const sim::ClaimId left = AllocateFor("app", "left", {{kIgpu}});
  const sim::ClaimId right = AllocateFor("app", "right", {{kA770}});
  const sim::Prepared prepared[] = {Prepare(left), Prepare(right)};
  ASSERT_EQ(Prepare(AllocateFor("other", "third", {{kB580}})).error, "");
  Start();
  for (const sim::Prepared& each : prepared) EXPECT_EQ(Links(ContainerOf(each)), Joined(kIgpuLinks, kA770Links));
  EXPECT_EQ(Unprepare(right), "");
  EXPECT_EQ(Links(ContainerOf(prepared[0])), kIgpuLinks);
}

TEST_F(ContainerTest, ByPathFollowsWhatTheKubeletSaysOfEachContainer) {
  Start();
  const sim::Prepared shared = Prepare(AllocateFor("first", "shared", {{kIgpu}}));
  pods_.SetPods({{.name = "second", .claims = {"shared", "own"}}, {.name = "second", .claims = {"sidecar"}}});
  const sim::Prepared own = Prepare(AllocateFor("second", "own", {{kA770}}));
  EXPECT_EQ(Links(ContainerOf(Prepare(AllocateFor("second", "sidecar", {{kB580}})))).size(), 2U);
  for (const sim::Prepared& each : {shared, own}) EXPECT_EQ(Links(ContainerOf(each)), Joined(kIgpuLinks, kA770Links));
}

TEST_F(ContainerTest, ByPathOfExtendedResourcesHasOnlyTheContainersOwnGpus) {
  Start();
  const sim::Prepared prepared = Prepare(
      Allocate("app-extended-resources",
               {{kIgpu, "container-1-request-0"}, {kA770, "container-1-request-1"}, {kB580, "container-10-request-0"}},
               [](Json& claim) {
                 claim["metadata"]["ownerReferences"].push_back({{"kind", "Pod"}, {"name", "app"}});
               }));
  Start();
  for (const char* request : {"container-1-request-0", "container-1-request-1"})
    EXPECT_EQ(Links(ContainerOf(prepared, request)), Joined(kIgpuLinks, kA770Links));
  EXPECT_EQ(Links(ContainerOf(prepared, "container-10-request-0")),
            Texts({{"pci-0000:07:00.0-card", "../card3"}, {"pci-0000:07:00.0-render", "../renderD130"}}));
}

TEST_F(ContainerTest, ByPathSingleHasOnlyTheClaimsOwnGpus) {
  Start({"--bypath=single"});
  ASSERT_EQ(Prepare(AllocateFor("app", "left", {{kIgpu}})).error, "");
  EXPECT_EQ(Links(ContainerOf(Prepare(AllocateFor("app", "right", {{kA770}})))), kA770Links);
}

TEST_F(ContainerTest, UnderSeLinuxWhatIsMountedIsLabelledForContainers) {
  constexpr char kAttribute[] = "security.selinux";
  constexpr char kLabel[] = "system_u:object_r:container_file_t:s0";
  if (lsetxattr(kubeconfig_.c_str(), kAttribute, kLabel, sizeof kLabel, 0) != 0)
    GTEST_SKIP() << "this user cannot label files";
  UseMachine("three-gpus");
  Put(machine_.sysfs() / "fs/selinux/enforce", "1");
  for (const char* mode : {"--bypath=single", "--bypath=all"}) {
    Start({mode});
    const sim::ClaimId claim = Allocate("app", {{kA770}});
    const sim::Container container = ContainerOf(Prepare(claim));
    const std::string links = Mounted(container, kByPath);
    for (const std::string& path :
         {links, links + "/pci-0000:03:00.0-render",
          Mounted(container, absl::StrCat(kMetadata, "resourceclaims/app/gpu/gpu.intel.com-metadata.json"))}) {
      char label[64] = {};
      lgetxattr(path.c_str(), kAttribute, label, sizeof label - 1);
      EXPECT_STREQ(label, kLabel) << path;
    }
    EXPECT_EQ(Unprepare(claim), "");
  }
}

TEST_F(ContainerTest, ByPathAllIsOneDirectoryForTheNode) {
  Start({"--bypath=all"});
  const sim::Container container = WithTwoClaims();
  EXPECT_EQ(Mounted(container, kByPath), plugin_directory_ + "/by-path");
  EXPECT_THAT(Links(container), IsSupersetOf(Joined(kIgpuLinks, kA770Links)));
}

TEST_F(ContainerTest, ByPathNoneMountsNoLinks) {
  Start({"--bypath=none"});
  const sim::Container container = With({{kA770}});
  EXPECT_FALSE(container.mounts.contains(kByPath));
  EXPECT_EQ(container.NodePaths(), kA770Nodes);
}

class RenumberingTest : public ContainerTest, public testing::WithParamInterface<const char*> {};

// A running container holds on to the directory and the file that it mounted.
TEST_P(RenumberingTest, ChangesTheMountsInPlace) {
  flags_["--bypath"] = GetParam();
  Start();
  const sim::ClaimId claim = Allocate("app", {{kA770}});
  const sim::Prepared prepared = Prepare(claim);
  const sim::Container before = ContainerOf(prepared);
  // A second name keeps a replaced inode's number from being used again.
  const std::string file = absl::StrCat(kMetadata, "resourceclaims/app/gpu/gpu.intel.com-metadata.json");
  std::filesystem::create_hard_link(Mounted(before, file), directory_ / "held");
  const ino_t links = Stat(Mounted(before, kByPath)).st_ino;

  Stop();
  ASSERT_OK(machine_.Renumber());
  Start();
  const sim::Container after = ContainerOf(Prepare(claim));
  EXPECT_THAT(Links(after), IsSupersetOf(kRenumberedLinks));
  EXPECT_EQ(after.env.at("INTEL_GPU_RENDER_NODE"), "/dev/dri/renderD130");
  EXPECT_EQ(Stat(Mounted(after, kByPath)).st_ino, links);
  EXPECT_EQ(Stat(Mounted(after, file)).st_ino, Stat(directory_ / "held").st_ino);
}

INSTANTIATE_TEST_SUITE_P(ByPath, RenumberingTest, testing::Values("single", "all"));

TEST_F(ContainerTest, AStartRebuildsLostMounts) {
  Start();
  const sim::Prepared prepared = Prepare(Allocate("app", {{kA770}}));
  Stop();
  ASSERT_OK(Disk().Remove(plugin_directory_ + "/mounts"));
  Start();
  EXPECT_EQ(Links(ContainerOf(prepared)), kA770Links);
}

TEST_F(ContainerTest, AGpuWithoutARenderNodeHasNoLinkOrVariableForOne) {
  UseMachine("oddities");
  Start();
  const sim::Container container = With({{kIgpu}});
  EXPECT_EQ(Links(container), Texts({{"pci-0000:00:02.0-card", "../card2"}}));
  EXPECT_EQ(container.env.at("INTEL_GPU_CARD_NODE"), "/dev/dri/card2");
  EXPECT_THAT(container.env, testing::Not(Contains(testing::Pair(testing::HasSubstr("RENDER"), testing::Ne("")))));
}

TEST_F(ContainerTest, VariablesNameTheGpuOfTheContainersRequest) {
  Start();
  const sim::Prepared prepared = Prepare(Allocate("app", {{kIgpu, "video"}, {kA770, "compute"}}));
  EXPECT_EQ(ContainerOf(prepared, "video").env, Joined(IgpuVariables(), IgpuVariables("INTEL_GPU")));
  EXPECT_EQ(ContainerOf(prepared, "compute").env, Joined(A770Variables(), A770Variables("INTEL_GPU")));
}

TEST_F(ContainerTest, WithTwoClaimsThePlainVariablesAgreeOnOneGpu) {
  Start();
  const Texts each = Joined(IgpuVariables(), A770Variables());
  EXPECT_THAT(WithTwoClaims().env,
              testing::AnyOf(Joined(each, IgpuVariables("INTEL_GPU")), Joined(each, A770Variables("INTEL_GPU"))));
}

TEST_F(ContainerTest, MetadataDescribesTheClaimInBothVersions) {
  Start();
  const sim::ClaimId claim = Allocate("vm", {{kIgpu}, {kA770}});
  Json devices;
  for (const char* name : {kIgpu, kA770}) {
    Json attributes = Published().at(name).at("attributes");
    // These are not of the hardware.
    for (const char* key : {"health", "memoryEnforced", "replica", "shared", "vfio", "vfioOnly"}) attributes.erase(key);
    devices.push_back(
        {{"driver", "gpu.intel.com"}, {"pool", sim::kNodeName}, {"name", name}, {"attributes", attributes}});
  }
  Json expected = {{"apiVersion", "metadata.resource.k8s.io/v1beta1"}, {"kind", "DeviceMetadata"}};
  expected["metadata"] = {{"name", "vm"}, {"namespace", "default"}, {"uid", claim.uid}, {"generation", 1}};
  expected["requests"].push_back({{"name", "gpu"}, {"devices", devices}});

  const std::vector<Json> objects = Metadata(ContainerOf(Prepare(claim)), "resourceclaims/vm/gpu");
  ASSERT_EQ(objects.size(), 2U);
  EXPECT_EQ(Dump(objects[0], 1), Dump(expected, 1));
  expected["apiVersion"] = "metadata.resource.k8s.io/v1alpha1";
  EXPECT_EQ(Dump(objects[1], 1), Dump(expected, 1));
}

TEST_F(ContainerTest, MetadataOfATemplateHasThePodsNameForTheClaimAlsoAfterARestart) {
  Start();
  const sim::Prepared prepared = Prepare(Allocate("vm-x7k2p", {{kA770, "gpu/big"}, {kIgpu, "video"}}, [](Json& claim) {
    claim["metadata"]["annotations"]["resource.kubernetes.io/pod-claim-name"] = "graphics";
  }));
  Start();
  const sim::Container container = ContainerOf(prepared, "gpu");
  const Json object = Metadata(container, "resourceclaimtemplates/graphics/gpu").at(0);
  EXPECT_EQ(TextAt(object, {"podClaimName"}), "graphics");
  ASSERT_EQ(object.at("requests").size(), 1U);
  EXPECT_EQ(TextAt(object.at("requests").at(0), {"name"}), "gpu/big");
  EXPECT_THAT(container.mounts, testing::Not(Contains(testing::Key(testing::HasSubstr("/video/")))));
}

// Whoever makes a claim can set this annotation, and it becomes part of a path.
TEST_F(ContainerTest, RefusesAPodClaimNameThatIsNoName) {
  Start();
  ExpectRefusal(Allocate("odd", {{kA770}},
                         [](Json& claim) {
                           claim["metadata"]["annotations"]["resource.kubernetes.io/pod-claim-name"] = "../other";
                         }),
                {"../other"});
}

TEST_F(ContainerTest, UnknownParametersFailTheClaimByName) {
  Start();
  for (const char* source : {"FromClaim", "FromClass"}) {
    ExpectRefusal(Configured("gpu.intel.com", source, {{"timeSlice", "long"}}), {"timeSlice"});
  }
  EXPECT_EQ(With({{kA770}}).NodePaths(), kA770Nodes);
}

TEST_F(ContainerTest, ParametersOfAnotherDriverAreIgnored) {
  Start();
  EXPECT_EQ(NodesOf(Prepare(Configured("nic.example.com", "FromClaim", {{"mtu", 9000}}))), kA770Nodes);
}

}  // namespace
}  // namespace intel_gpu
