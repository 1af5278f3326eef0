#include "lib/kubelet/probes.h"

#include "proto/health.grpc.pb.h"

namespace intel_gpu::kubelet {
namespace {

namespace health = grpc::health::v1;

class ProbeService : public health::Health::Service {
 public:
  explicit ProbeService(Checks checks) : checks_(std::move(checks)) {}

  grpc::Status Check(grpc::ServerContext*, const health::HealthCheckRequest* request,
                     health::HealthCheckResponse* response) override {
    const auto check = checks_.find(request->service());
    if (check == checks_.end()) return {grpc::StatusCode::NOT_FOUND, "there is no such service"};
    const bool passes = check->second();
    response->set_status(passes ? health::HealthCheckResponse::SERVING : health::HealthCheckResponse::NOT_SERVING);
    return grpc::Status::OK;
  }

 private:
  const Checks checks_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Probes>> Probes::Start(int port, Checks checks) {
  std::unique_ptr<Probes> probes(new Probes);
  probes->service_ = std::make_unique<ProbeService>(std::move(checks));
  ASSIGN_OR_RETURN(probes->server_, GrpcServer::OnPort(port, {probes->service_.get()}));
  return probes;
}

Probes::~Probes() = default;

}  // namespace intel_gpu::kubelet
