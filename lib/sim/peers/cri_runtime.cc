#include "lib/sim/peers/cri_runtime.h"

#include "lib/sim/peers/rpc.h"
#include "proto/cri.grpc.pb.h"

namespace intel_gpu::sim {

class CriRuntime::Service : public runtime::v1::RuntimeService::Service {
 public:
  Service(const std::string& socket, std::string config) : config_(std::move(config)), server_(socket, *this) {}

  grpc::Status Status(grpc::ServerContext*, const runtime::v1::StatusRequest* request,
                      runtime::v1::StatusResponse* response) override {
    if (request->verbose()) (*response->mutable_info())["config"] = config_;
    return grpc::Status::OK;
  }

 private:
  const std::string config_;
  const SocketServer server_;  // Last, since its threads use the rest.
};

CriRuntime::CriRuntime(const std::string& socket, std::string config)
    : service_(std::make_unique<Service>(socket, std::move(config))) {}

CriRuntime::~CriRuntime() = default;

}  // namespace intel_gpu::sim
