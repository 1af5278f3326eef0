#include "lib/sim/peers/health_watch.h"

#include <atomic>
#include <mutex>
#include <thread>

#include "lib/sim/peers/rpc.h"
#include "proto/dra_health_v1.grpc.pb.h"
#include "proto/dra_health_v1alpha1.grpc.pb.h"

namespace intel_gpu::sim {

struct HealthWatch::Stream {
  template <typename Service>
  void Read(const std::shared_ptr<grpc::Channel>& channel) {
    typename Service::Stub stub(channel);
    const auto reader = stub.NodeWatchResources(&context, v1alpha1::NodeWatchResourcesRequest());
    for (v1alpha1::NodeWatchResourcesResponse response; reader->Read(&response);) {
      HealthReport report;
      for (const v1alpha1::DeviceHealth& entry : response.devices()) {
        report[entry.device().device_name()] = {entry.device().pool_name(), v1alpha1::HealthStatus_Name(entry.health()),
                                                entry.message(), entry.last_updated_time()};
      }
      const std::scoped_lock lock(mutex);
      reports.push_back(std::move(report));
    }
    reader->Finish();
    ended = true;
  }

  grpc::ClientContext context;
  std::mutex mutex;
  std::vector<HealthReport> reports;
  std::atomic<bool> ended = false;
  std::thread thread;
};

HealthWatch::HealthWatch(const std::string& socket, const std::string& version) : stream_(std::make_unique<Stream>()) {
  const auto read = version == "v1" ? &Stream::Read<v1::DRAResourceHealth> : &Stream::Read<v1alpha1::DRAResourceHealth>;
  stream_->thread = std::thread(read, stream_.get(), Dial("unix:" + socket));
}

HealthWatch::~HealthWatch() {
  stream_->context.TryCancel();
  stream_->thread.join();
}

std::vector<HealthReport> HealthWatch::Reports() const {
  const std::scoped_lock lock(stream_->mutex);
  return stream_->reports;
}

DeviceHealth HealthWatch::Of(const std::string& device) const {
  const std::vector<HealthReport> reports = Reports();
  return !reports.empty() && reports.back().contains(device) ? reports.back().at(device) : DeviceHealth();
}

bool HealthWatch::ended() const { return stream_->ended; }

}  // namespace intel_gpu::sim
