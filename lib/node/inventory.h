// One job for each PCI function, so that a GPU which hangs blocks nothing but its own.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <shared_mutex>

#include "lib/base/job.h"
#include "lib/base/log.h"
#include "lib/kernel/kernel.h"

namespace intel_gpu::node {

// Thread-safe.
class Inventory {
 public:
  // Gives the pass for one function. That pass never overlaps itself, so it can keep things between runs.
  using PassMaker = std::function<std::function<void()>(const PciAddress&)>;

  // `on_overdue` is told of each pass that takes longer than `patience`.
  Inventory(const kernel::Kernel& kernel, PassMaker make_pass, Duration patience,
            std::function<void(const PciAddress&)> on_overdue)
      : kernel_(kernel), make_pass_(std::move(make_pass)), patience_(patience), on_overdue_(std::move(on_overdue)) {}

  // Waits for the passes in progress.
  ~Inventory();

  // Asks for a pass over every function that is there or was there.
  void Rescan();
  // The same for some functions.
  void Poke(const std::set<PciAddress>& addresses);
  // Both wait for passes that begin after the call, and return the functions whose pass was late for `deadline`.
  std::set<PciAddress> Scan(Time deadline);
  std::set<PciAddress> Look(const std::set<PciAddress>& addresses, Time deadline);

 private:
  struct Run {
    std::shared_ptr<Job> job;
    Job::Ticket ticket = 0;
    Time since = Now();
  };

  Run Kick(const PciAddress& address);
  void ScanOnce();
  void Watch(const std::map<PciAddress, Run>& runs);
  void WatchOnce();
  static std::set<PciAddress> Await(const std::map<PciAddress, Run>& runs, Time deadline);

  const kernel::Kernel& kernel_;
  const PassMaker make_pass_;
  const Duration patience_;
  const std::function<void(const PciAddress&)> on_overdue_;
  log::Trouble trouble_;
  std::mutex mutex_;
  std::shared_mutex pokes_;  // A pass may poke other functions, also while this object goes.
  bool closing_ = false;
  std::map<PciAddress, std::shared_ptr<Job>> jobs_;
  std::map<PciAddress, Run> slow_;  // The passes that the last scan did not see end.
  std::map<PciAddress, Run> watched_;
  Job watchdog_{[this] { WatchOnce(); }};
  Job scan_{[this] { ScanOnce(); }};
};

}  // namespace intel_gpu::node
