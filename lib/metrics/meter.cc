#include "lib/metrics/meter.h"

#include "lib/gpu/symptoms.h"
#include "lib/kernel/pci.h"
#include "lib/metrics/sensors.h"

namespace intel_gpu::metrics {

void Meter::Begin(const Gpu& gpu) {
  clocks_.Begin([this, gpu] {
    std::pair<bool, Samples> result(policy_.MayTouch(kernel_, gpu, Now()), {});
    ReadClocks(kernel_, gpu, result.first, result.second);
    return result;
  });
  if (with_engines_) counters_.Begin([this, gpu] { return ReadEngines(gpu); });
}

bool Meter::Continue(const Gpu& gpu, Time deadline, Samples& samples) {
  const std::optional<std::pair<bool, Samples>> clocks = clocks_.End(deadline);
  if (clocks) samples.Merge(clocks->second);
  if (!clocks || !clocks->first) return false;
  board_.Begin([this, gpu] {
    Samples board;
    // Waiting for another GPU may have given this one time to fall asleep.
    if (kernel::IsAwake(kernel_, gpu.address)) ReadBoard(kernel_, gpu, board);
    return board;
  });
  return true;
}

void Meter::End(Time deadline, Samples& samples) {
  for (Reading<Samples>* reading : {&board_, &counters_}) {
    if (const std::optional<Samples> part = reading->End(deadline)) samples.Merge(*part);
  }
}

Samples Meter::ReadEngines(const Gpu& gpu) {
  const uint64_t binding = gpu::BindingOf(kernel_, gpu);
  if (std::exchange(binding_, binding) != binding || !engines_) engines_.emplace(kernel_, gpu);
  Samples samples;
  trouble_.Report(Within(absl::StrCat("GPU ", gpu.address.ToString(), " has no engine metrics"),
                         engines_->Read(kernel::MaySleep(kernel_, gpu.address), samples)));
  return samples;
}

}  // namespace intel_gpu::metrics
