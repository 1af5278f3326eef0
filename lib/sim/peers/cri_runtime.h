// containerd's answer to the CRI call Status, with the settings that a test gives it.
#pragma once

#include <memory>
#include <string>

namespace intel_gpu::sim {

// It serves for as long as it lives.
class CriRuntime {
 public:
  // `config` is the text of `info["config"]`, which only a verbose reply has.
  CriRuntime(const std::string& socket, std::string config);
  ~CriRuntime();

 private:
  class Service;
  const std::unique_ptr<Service> service_;
};

}  // namespace intel_gpu::sim
