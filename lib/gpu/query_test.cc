// The memory queries, against drivers that read and write the kernel's ABI byte by byte and share no struct with ours.

#include "lib/gpu/query.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "lib/base/testing.h"

namespace intel_gpu::gpu {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

template <typename T>
T Get(const char* bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes + offset, sizeof value);
  return value;
}

template <typename T>
void Set(char* bytes, size_t offset, T value) {
  std::memcpy(bytes + offset, &value, sizeof value);
}

char* PointerAt(const char* bytes, size_t offset) { return reinterpret_cast<char*>(Get<uint64_t>(bytes, offset)); }

struct MemoryRegion {
  uint16_t memory_class;
  uint64_t size;
};

constexpr MemoryRegion kHostRam = {0, 65536 * kMiB};
constexpr MemoryRegion Vram(uint64_t size) { return {1, size}; }

class FakeDriver : public kernel::Kernel {
 public:
  explicit FakeDriver(const std::string& name) : Kernel("no-sysfs", "no-devfs"), xe_(name == "xe") {}

  absl::StatusOr<Fd> Open(const DeviceNode& node) const override {
    opened.push_back(node.path);
    RETURN_IF_ERROR(open_status);
    return Fd();
  }

  int Ioctl(const Fd&, uint32_t request, void* argument) const override {
    if (++calls == failing_call) return EIO;
    if (request != (xe_ ? 0xc0286440 : 0xc0106479)) return EINVAL;
    return xe_ ? AnswerXe(static_cast<char*>(argument)) : AnswerI915(static_cast<char*>(argument));
  }

  std::vector<MemoryRegion> regions = {kHostRam, Vram(12216 * kMiB)};
  absl::Status open_status;
  int failing_call = 0;  // Counts from 1.
  int failing_item = 0;  // The call in which i915 succeeds but its item fails.
  std::optional<uint32_t> false_count;
  std::optional<uint32_t> false_size;

  mutable std::vector<std::string> opened;
  mutable int calls = 0;

 private:
  std::string Reply() const {
    const size_t header = xe_ ? 8 : 16;
    std::string reply(header + 88 * regions.size(), '\0');
    Set<uint32_t>(reply.data(), 0, false_count.value_or(regions.size()));
    for (size_t i = 0; i < regions.size(); ++i) {
      char* region = reply.data() + header + 88 * i;
      Set<uint16_t>(region, 0, regions[i].memory_class);
      Set<uint16_t>(region, 2, static_cast<uint16_t>(i));
      if (xe_) Set<uint32_t>(region, 4, 65536);  // min_page_size
      Set<uint64_t>(region, 8, regions[i].size);
      Set<uint64_t>(region, 16, 100 * kMiB);  // used, or unallocated
      Set<uint64_t>(region, 24, 256 * kMiB);  // visible to the CPU
      Set<uint64_t>(region, 32, 10 * kMiB);
    }
    return reply;
  }

  int AnswerXe(char* query) const {
    if (Get<uint64_t>(query, 0) != 0 || Get<uint64_t>(query, 24) != 0 || Get<uint64_t>(query, 32) != 0) return EINVAL;
    if (Get<uint32_t>(query, 8) != 1) return EINVAL;
    const std::string reply = Reply();
    const uint32_t size = false_size.value_or(reply.size());
    if (Get<uint32_t>(query, 12) == 0) {
      Set<uint32_t>(query, 12, size);
      return 0;
    }
    if (Get<uint32_t>(query, 12) != size) return EINVAL;
    reply.copy(PointerAt(query, 16), size);
    return 0;
  }

  int AnswerI915(char* query) const {
    if (Get<uint32_t>(query, 4) != 0) return EINVAL;
    for (size_t i = 0; i < Get<uint32_t>(query, 0); ++i) {
      char* item = PointerAt(query, 8) + 24 * i;
      Set<int32_t>(item, 8, AnswerItem(item));
    }
    return 0;
  }

  // The reply's length, or a negative errno.
  int32_t AnswerItem(const char* item) const {
    if (calls == failing_item) return -ENODEV;
    if (Get<uint64_t>(item, 0) != 4 || Get<uint32_t>(item, 12) != 0) return -EINVAL;
    const std::string reply = Reply();
    const auto size = static_cast<int32_t>(false_size.value_or(reply.size()));
    if (Get<int32_t>(item, 8) == 0) return size;
    if (Get<int32_t>(item, 8) < size) return -EINVAL;
    char* data = PointerAt(item, 16);
    if (std::any_of(data, data + std::min(size, 16), [](char byte) { return byte != 0; })) return -EINVAL;
    reply.copy(data, static_cast<size_t>(size));
    return size;
  }

  bool xe_;
};

Gpu GpuOn(const std::string& driver) {
  return {.driver = driver, .card = DeviceNode{"dri/card1", 226, 1}, .render = DeviceNode{"dri/renderD128", 226, 128}};
}

class Query : public ::testing::TestWithParam<const char*> {
 protected:
  absl::StatusOr<uint64_t> Ask() {
    driver_.calls = 0;
    return QueryMemory(driver_, gpu_);
  }

  FakeDriver driver_{GetParam()};
  Gpu gpu_ = GpuOn(GetParam());
};

INSTANTIATE_TEST_SUITE_P(Drivers, Query, ::testing::Values("i915", "xe"),
                         [](const auto& test) { return std::string(test.param); });

TEST_P(Query, ACardHasItsDeviceMemory) {
  EXPECT_EQ(Ask().value(), 12216 * kMiB);
  EXPECT_THAT(driver_.opened, ElementsAre("dri/renderD128"));
}

TEST_P(Query, TilesAddUpAndOtherClassesDoNot) {
  driver_.regions = {Vram(49152 * kMiB), kHostRam, {2, kMiB}, Vram(49000 * kMiB)};
  EXPECT_EQ(Ask().value(), 98152 * kMiB);
}

TEST_P(Query, AnIntegratedGpuHasNone) {
  driver_.regions = {kHostRam};
  EXPECT_EQ(Ask().value(), 0U);
}

TEST_P(Query, NoRegionAtAllIsNoAnswer) {
  driver_.regions = {};
  EXPECT_FALSE(Ask().ok());
}

TEST_P(Query, TheCardNodeIsNeverOpened) {
  gpu_.render.reset();
  EXPECT_THAT(ErrorOf(Ask()), HasSubstr("no render node"));
  EXPECT_THAT(driver_.opened, IsEmpty());
}

TEST_P(Query, AForbiddenNodeIsNotAsked) {
  driver_.open_status = ErrnoError(EPERM, "cannot open");
  EXPECT_EQ(Ask().status(), driver_.open_status);
  EXPECT_EQ(driver_.calls, 0);
}

TEST_P(Query, EitherCallCanFail) {
  for (const int call : {1, 2}) {
    driver_.failing_call = call;
    EXPECT_THAT(ErrorOf(Ask()), HasSubstr(std::strerror(EIO))) << call;
  }
}

TEST_P(Query, ACountBeyondTheReplyIsRefused) {
  for (const uint32_t count : {3U, UINT32_MAX}) {
    driver_.false_count = count;
    EXPECT_FALSE(Ask().ok()) << count;
  }
}

TEST_P(Query, AReplyOfTheWrongSizeIsRefused) {
  for (const uint32_t size : {0U, 3U, 7U, 15U, 183U, 0x7fffffffU, 0x80000000U, UINT32_MAX}) {
    driver_.false_size = size;
    EXPECT_FALSE(Ask().ok()) << size;
  }
}

TEST_P(Query, AnImpossibleTotalIsRefusedAlsoIfItWrapsRound) {
  driver_.regions = {Vram(kMaxMemory)};
  EXPECT_EQ(Ask().value(), kMaxMemory);
  driver_.regions = {Vram(kMaxMemory), Vram(1)};
  EXPECT_FALSE(Ask().ok());
  driver_.regions = {Vram(kMiB), Vram(UINT64_MAX)};
  EXPECT_FALSE(Ask().ok());
}

TEST(QueryI915, AnItemCanFailWhileTheIoctlSucceeds) {
  for (const int call : {1, 2}) {
    FakeDriver driver("i915");
    driver.failing_item = call;
    EXPECT_THAT(ErrorOf(QueryMemory(driver, GpuOn("i915"))), HasSubstr(std::strerror(ENODEV))) << call;
  }
}

}  // namespace
}  // namespace intel_gpu::gpu
