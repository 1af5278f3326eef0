// What the binary does without a cluster: `list`, `--help` and `--version`.

#include "absl/strings/str_join.h"
#include "cmd/kubelet-gpu-plugin/tests/rig.h"

namespace intel_gpu {
namespace {

using testing::HasSubstr;

std::string OutputOf(Strings arguments) {
  arguments.insert(arguments.begin(), PluginPath());
  sim::Process process(arguments);
  EXPECT_EQ(process.Wait(), 0);
  EXPECT_EQ(process.log(), "");
  return process.output();
}

struct Listing {
  std::string machine;
  Strings gpus;  // Address, id, driver, card, render node and whether it is offered. `-` stands for none.
  Strings skipped;
};

void PrintTo(const Listing& listing, std::ostream* out) { *out << listing.machine; }

std::vector<Listing> Listings() {
  const std::string igpu = "0000:00:02.0 0x46a6 i915 card1 renderD128 yes";
  const std::string a770 = "0000:03:00.0 0x56a0 i915 card2 renderD129 yes";
  const std::string bmc = "0000:08:00.0";
  Strings server;
  for (const char* bus : {"19", "1d", "45", "49", "9a", "9e", "c5", "c9"}) {
    const size_t i = server.size();
    server.push_back(absl::StrCat("0000:", bus, ":00.0 0xe211 xe card", i + 1, " renderD", i + 128, " yes"));
  }
  return {
      {"mini-pc", {igpu}},
      {"igpu-b580", {igpu, "0000:03:00.0 0xe20b xe card2 renderD129 yes"}, {"0000:00:0b.0"}},
      {"igpu-a770", {igpu, a770}},
      {"three-gpus", {igpu, a770, "0000:07:00.0 0xe20b xe card3 renderD130 yes"}},
      {"sriov",
       {"0000:04:00.0 0xe211 xe card1 renderD128 no", "0000:04:00.1 0xe211 xe card2 renderD129 yes",
        "0000:04:00.2 0xe211 xe card3 renderD130 yes"},
       {bmc}},
      {"server", server, {bmc}},
      {"no-gpu", {}, {bmc}},
      {"oddities",
       {"0000:00:02.0 0x46a6 i915 card2 - yes", "0000:03:00.0 0x56a0 - - - no", "0000:07:00.0 0xe20b vfio-pci - - no",
        "0001:03:00.0 0xfffe xe card0 renderD128 yes", "10001:84:00.0 0xe20b xe card1 renderD129 yes"},
       {"0000:09:00.0"}},
      {"vfio-host", {"0000:03:00.0 0xe20b xe card0 renderD128 yes"}},
      {"vfio-pair", {"0000:03:00.0 0xe20b vfio-pci - - yes", "0000:07:00.0 0xe20b vfio-pci - - yes"}},
      {"sriov-host", {"0000:03:00.0 0xe211 xe card0 renderD128 yes"}},
  };
}

std::string Summary(const Json& gpu) {
  Strings words;
  for (const char* key : {"pciAddress", "pciId", "driver", "card", "render"}) {
    const std::string word = TextAt(gpu, {key});
    words.push_back(word.empty() ? "-" : word);
  }
  words.push_back(gpu.at("offered").get<bool>() ? "yes" : "no");
  return absl::StrJoin(words, " ");
}

class ListTest : public testing::TestWithParam<Listing> {
 protected:
  void SetUp() override { ASSERT_OK(machine_.Build(GetParam().machine)); }

  std::string List(const Strings& extra = {}) const {
    Strings arguments = {"list",           "--kubelet-root", machine_.devfs() / "none", "--sysfs-root",
                         machine_.sysfs(), "--devfs-root",   machine_.devfs()};
    arguments.insert(arguments.end(), extra.begin(), extra.end());
    return OutputOf(arguments);
  }

  const TempDirectory directory_;
  sim::Machine machine_{directory_.path()};
};

TEST_P(ListTest, AsJson) {
  const Json listing = Json::parse(List({"--output", "json"}));
  ASSERT_TRUE(listing.at("gpus").is_array() && listing.at("skipped").is_array());
  Strings gpus;
  for (const Json& gpu : listing.at("gpus")) {
    gpus.push_back(Summary(gpu));
    EXPECT_THAT(TextAt(gpu, {"name"}), testing::EndsWith(TextAt(gpu, {"pciId"})));
    EXPECT_EQ(TextAt(gpu, {"reason"}).empty(), TrueAt(gpu, {"offered"})) << gpus.back();
    for (const char* node : {"card", "render"}) EXPECT_EQ(gpu.at(node).is_null(), TextAt(gpu, {node}).empty());
  }
  EXPECT_EQ(gpus, GetParam().gpus);
  Strings skipped;
  for (const Json& device : listing.at("skipped")) {
    skipped.push_back(TextAt(device, {"pciAddress"}));
    EXPECT_THAT(TextAt(device, {"reason"}), testing::AnyOf(HasSubstr("not Intel"), HasSubstr("NPU")));
  }
  EXPECT_EQ(skipped, GetParam().skipped);
}

TEST_P(ListTest, AsATable) {
  const std::string table = List();
  const Json listing = Json::parse(List({"--output", "json"}));
  for (const Json& gpu : listing.at("gpus")) {
    const auto has = [&](const char* key) { return HasSubstr(TextAt(gpu, {key})); };
    EXPECT_THAT(Lines(table), testing::Contains(testing::AllOf(testing::AnyOf(has("name"), has("pciAddress")),
                                                               has("driver"), has("card"), has("render"))));
    EXPECT_THAT(table, has("reason"));
  }
  for (const Json& device : listing.at("skipped")) {
    for (const char* key : {"pciAddress", "reason"}) EXPECT_THAT(table, HasSubstr(TextAt(device, {key})));
  }
}

INSTANTIATE_TEST_SUITE_P(Machines, ListTest, testing::ValuesIn(Listings()));

TEST(CommandsTest, EveryMachineHasAListing) {
  Strings names;
  for (const Listing& listing : Listings()) names.push_back(listing.machine);
  EXPECT_EQ(names, sim::MachineNames());
}

TEST(CommandsTest, ListNamesAWrongSysfsRoot) {
  const TempDirectory empty;
  sim::Process process({PluginPath(), "list"}, {"SYSFS_ROOT=" + empty.path()});
  EXPECT_THAT(process.Wait(), testing::Optional(testing::AnyOf(1, 2)));
  EXPECT_THAT(Lines(process.log()), testing::ElementsAre(HasSubstr(empty.path())));
  EXPECT_EQ(process.output(), "");
}

TEST(CommandsTest, HelpNamesTheFlags) {
  const std::string help = OutputOf({"--help"});
  for (const char* word : {"list", "--node-name", "NODE_NAME", "--sysfs-root", "--devfs-root", "--cdi-root",
                           "--kubelet-root", "--healthcheck-port", "--kubeconfig", "--logging-format"}) {
    EXPECT_THAT(help, HasSubstr(word));
  }
}

TEST(CommandsTest, VersionIsThatOfTheSource) {
  const std::string start = "kubelet-gpu-plugin " + std::string(Lines(Slurp("VERSION")).at(0)) + " (commit ";
  EXPECT_THAT(Lines(OutputOf({"--version"})), testing::ElementsAre(HasSubstr(start)));
}

}  // namespace
}  // namespace intel_gpu
