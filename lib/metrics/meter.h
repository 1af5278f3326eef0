// Reads one GPU for a scrape. Its clocks, its board's sensors and its engines are read apart, so that one which is
// stuck costs only its own samples.
#pragma once

#include "lib/base/log.h"
#include "lib/metrics/engines.h"
#include "lib/metrics/reading.h"
#include "lib/metrics/wake_policy.h"

namespace intel_gpu::metrics {

// One caller at a time. A scrape calls Begin, Continue and End in turn, each for all GPUs before the next.
class Meter {
 public:
  Meter(const kernel::Kernel& kernel, bool with_engines) : kernel_(kernel), with_engines_(with_engines) {}

  void Begin(const Gpu& gpu);
  // True if the wake policy lets this scrape touch the GPU.
  bool Continue(const Gpu& gpu, Time deadline, Samples& samples);
  void End(Time deadline, Samples& samples);

  // False while a read is stuck, which the destructor would wait for.
  bool idle() { return clocks_.idle() && board_.idle() && counters_.idle(); }

 private:
  Samples ReadEngines(const Gpu& gpu);

  const kernel::Kernel& kernel_;
  const bool with_engines_;
  WakePolicy policy_;
  uint64_t binding_ = 0;
  std::optional<Engines> engines_;
  log::Trouble trouble_;
  Reading<std::pair<bool, Samples>> clocks_;
  Reading<Samples> board_;
  Reading<Samples> counters_;
};

}  // namespace intel_gpu::metrics
