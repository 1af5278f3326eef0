// The kernel's own uevents. They reach a pod without any privilege, while those of udevd do not.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/model/names.h"

struct udev_monitor;

namespace intel_gpu::kernel {

struct Uevent {
  std::string action;
  std::string subsystem;
  std::string devpath;
  std::map<std::string, std::string> properties;

  // Empty if it has none.
  std::string Property(const std::string& name) const { return properties.contains(name) ? properties.at(name) : ""; }
  // The PCI function that the device is, or hangs below.
  std::optional<PciAddress> Function() const;
};

class UeventMonitor {
 public:
  struct Batch {
    std::vector<Uevent> events;
    bool lost = false;  // The socket has overflowed.
  };

  static absl::StatusOr<UeventMonitor> Create();

  int fd() const;
  // Does not wait. It takes only so many at once, and `fd` stays readable if there are more.
  Batch Receive();

 private:
  UeventMonitor() = default;
  std::shared_ptr<udev_monitor> monitor_;
};

}  // namespace intel_gpu::kernel
