// xpumd's stream of health, with the reports that a test sets.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace intel_gpu::sim {

struct XpumdVerdict {
  enum Severity : int { kUnknown, kOk, kWarning, kCritical, kFailed };

  std::string name = "memory";
  int severity = kOk;
  std::string reason;
};

struct XpumdDevice {
  std::string address;
  std::string id;  // Four hex digits.
  std::vector<XpumdVerdict> health;
  std::vector<uint64_t> memory;  // Bytes, by tile.
};

// One thread starts and stops it; any may do the rest.
class Xpumd {
 public:
  // Nothing is served before Start.
  explicit Xpumd(std::string socket);
  ~Xpumd();

  void Start();
  // Ends each stream, and removes the socket.
  void Stop();
  // Sent on each open stream now, and on each later one as it opens.
  void Report(const std::vector<XpumdDevice>& devices);

  // Opened so far.
  int streams() const;

 private:
  class Service;
  const std::unique_ptr<Service> service_;
};

}  // namespace intel_gpu::sim
