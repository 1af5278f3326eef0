#include "lib/kernel/uevents.h"

#include <libudev.h>

#include <cerrno>

#include "absl/strings/str_split.h"

namespace intel_gpu::kernel {
namespace {

constexpr int kBatchSize = 256;

std::string Text(const char* text) { return text == nullptr ? "" : text; }

Uevent Read(udev_device* device) {
  Uevent event;
  for (udev_list_entry* entry = udev_device_get_properties_list_entry(device); entry != nullptr;
       entry = udev_list_entry_get_next(entry)) {
    event.properties[Text(udev_list_entry_get_name(entry))] = Text(udev_list_entry_get_value(entry));
  }
  event.action = event.Property("ACTION");
  event.subsystem = event.Property("SUBSYSTEM");
  event.devpath = event.Property("DEVPATH");
  return event;
}

}  // namespace

std::optional<PciAddress> Uevent::Function() const {
  std::optional<PciAddress> last;
  for (const absl::string_view element : absl::StrSplit(devpath, '/')) {
    if (const std::optional<PciAddress> address = PciAddress::Parse(element)) last = address;
  }
  return last;
}

absl::StatusOr<UeventMonitor> UeventMonitor::Create() {
  const std::shared_ptr<udev> library(udev_new(), udev_unref);
  udev_monitor* monitor = library ? udev_monitor_new_from_netlink(library.get(), "kernel") : nullptr;
  if (monitor == nullptr) return ErrnoError(errno, "cannot listen to uevents");
  UeventMonitor result;
  result.monitor_.reset(monitor, [library](udev_monitor* owned) { udev_monitor_unref(owned); });
  if (const int error = udev_monitor_enable_receiving(monitor); error < 0)
    return ErrnoError(-error, "cannot listen to uevents");
  return result;
}

int UeventMonitor::fd() const { return udev_monitor_get_fd(monitor_.get()); }

UeventMonitor::Batch UeventMonitor::Receive() {
  Batch batch;
  for (int i = 0; i < kBatchSize; ++i) {
    errno = 0;
    const std::unique_ptr<udev_device, udev_device* (*)(udev_device*)> device(
        udev_monitor_receive_device(monitor_.get()), udev_device_unref);
    if (!device) {
      // Otherwise there is no more, or the library has dropped a malformed message.
      batch.lost = errno == ENOBUFS;
      break;
    }
    batch.events.push_back(Read(device.get()));
  }
  return batch;
}

}  // namespace intel_gpu::kernel
