// The node's kernel and files, where the configuration says they are.
#pragma once

#include "lib/checkpoint/store.h"
#include "lib/config/config.h"
#include "lib/kernel/kernel.h"

namespace intel_gpu {

struct Host {
  Host(const config::Config& config, std::string boot_id)
      : kernel(config.sysfs_root, config.devfs_root), store(disk, config.plugin_folder(), std::move(boot_id)) {}

  Disk disk;
  const kernel::Kernel kernel;
  const checkpoint::Store store;
};

}  // namespace intel_gpu
