#include "lib/node/inventory.h"

#include "lib/kernel/pci.h"

namespace intel_gpu::node {
namespace {

// A scan takes the functions in turn, which needs one thread rather than hundreds, but leaves a slow one behind.
constexpr Duration kTurn = 20ms;

}  // namespace

Inventory::~Inventory() {
  {
    const std::scoped_lock lock(pokes_);
    closing_ = true;
  }
  scan_.Drain();
  watchdog_.Drain();
  slow_.clear();
  jobs_.clear();
}

Inventory::Run Inventory::Kick(const PciAddress& address) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Job>& entry = jobs_[address];
  if (!entry) entry = std::make_shared<Job>(make_pass_(address));
  const std::shared_ptr<Job> job = entry;
  lock.unlock();
  return {job, job->Kick()};
}

void Inventory::ScanOnce() {
  const absl::StatusOr<std::vector<PciAddress>> listed = kernel::ListPci(kernel_);
  trouble_.Report(listed.status());
  if (!listed.ok()) return;
  const std::set<PciAddress> present(listed->begin(), listed->end());
  std::set<PciAddress> all = present;
  {
    const std::scoped_lock lock(mutex_);
    for (const auto& [address, job] : jobs_) all.insert(address);
  }

  std::map<PciAddress, Run> slow;
  for (const PciAddress& address : all) {
    Run run = Kick(address);
    if (!run.job->Wait(run.ticket, Now() + kTurn)) slow.emplace(address, std::move(run));
  }
  log::Debug("scanned ", all.size(), " PCI functions");
  Watch(slow);

  const std::scoped_lock lock(mutex_);
  slow_ = std::move(slow);
  std::erase_if(jobs_, [&](const auto& entry) {
    return !present.contains(entry.first) && entry.second.use_count() == 1 && entry.second->idle();
  });
}

void Inventory::Rescan() {
  const std::shared_lock lock(pokes_);
  if (!closing_) scan_.Kick();
}

void Inventory::Poke(const std::set<PciAddress>& addresses) {
  const std::shared_lock lock(pokes_);
  if (closing_) return;
  std::map<PciAddress, Run> runs;
  for (const PciAddress& address : addresses) runs.emplace(address, Kick(address));
  Watch(runs);
}

void Inventory::Watch(const std::map<PciAddress, Run>& runs) {
  if (runs.empty()) return;
  {
    const std::scoped_lock lock(mutex_);
    watched_.insert(runs.begin(), runs.end());
  }
  watchdog_.Kick();
}

void Inventory::WatchOnce() {
  std::unique_lock lock(mutex_);
  const std::map<PciAddress, Run> runs = std::exchange(watched_, {});
  lock.unlock();
  for (const auto& [address, run] : runs) {
    if (run.job->Wait(run.ticket, run.since + patience_)) continue;
    on_overdue_(address);
    run.job->Kick();  // Should the pass have ended just now, the next one takes that back.
  }
}

std::set<PciAddress> Inventory::Scan(Time deadline) {
  scan_.Wait(scan_.Kick(), kNever);  // The scan itself calls no driver.
  std::unique_lock lock(mutex_);
  const std::map<PciAddress, Run> slow = slow_;
  lock.unlock();
  return Await(slow, deadline);
}

std::set<PciAddress> Inventory::Look(const std::set<PciAddress>& addresses, Time deadline) {
  std::map<PciAddress, Run> runs;
  for (const PciAddress& address : addresses) runs.emplace(address, Kick(address));
  std::set<PciAddress> late = Await(runs, deadline);
  std::erase_if(runs, [&](const auto& entry) { return !late.contains(entry.first); });
  Watch(runs);
  return late;
}

std::set<PciAddress> Inventory::Await(const std::map<PciAddress, Run>& runs, Time deadline) {
  std::set<PciAddress> late;
  for (const auto& [address, run] : runs) {
    if (!run.job->Wait(run.ticket, deadline)) late.insert(address);
  }
  return late;
}

}  // namespace intel_gpu::node
