#include "lib/node/arranger.h"

namespace intel_gpu::node {

void Arranger::Arrange(Device& device) {
  if (!current_) current_ = store_.LoadArrangement(address_);
  device.verdict = Decide(policy_, device.gpu);
  device.arrangement = *current_;
  // A GPU that is not offered has no way to change. Unbound, it may also match another rule than it will again.
  if (device.verdict.excluded || !CheckUsable(device.gpu).ok()) return;

  state_.Read([&](const Snapshot& snapshot) {
    const std::optional<Way> wanted = WantedWay(device.verdict, snapshot.gates);
    device.undecided = !wanted;
    if (wanted) device.arrangement = Advance(*current_, *wanted, HoldersOf(snapshot, address_));
  });
  if (saved_ && device.arrangement == *current_) return;
  current_ = device.arrangement;
  const absl::Status status = store_.Save(address_, *current_);
  saved_ = status.ok();
  trouble_.Report(status);
}

}  // namespace intel_gpu::node
