#include "cmd/stand-in/dra_plugin.h"

#include <mutex>

#include "cmd/stand-in/serve.h"
#include "lib/base/log.h"
#include "proto/dra.grpc.pb.h"
#include "proto/registration.grpc.pb.h"

namespace intel_gpu::stand_in {
namespace {

namespace reg = pluginregistration;

class Registration final : public reg::Registration::Service {
 public:
  Registration(std::string name, std::string endpoint) : name_(std::move(name)), endpoint_(std::move(endpoint)) {}

  grpc::Status GetInfo(grpc::ServerContext*, const reg::InfoRequest*, reg::PluginInfo* info) override {
    info->set_type("DRAPlugin");
    info->set_name(name_);
    info->set_endpoint(endpoint_);
    info->add_supported_versions("v1.DRAPlugin");
    return grpc::Status::OK;
  }

  grpc::Status NotifyRegistrationStatus(grpc::ServerContext*, const reg::RegistrationStatus* status,
                                        reg::RegistrationStatusResponse*) override {
    log::Info(status->plugin_registered() ? "registered" : "the kubelet refuses: ", status->error());
    return grpc::Status::OK;
  }

 private:
  const std::string name_;
  const std::string endpoint_;
};

class DraService final : public dra::DRAPlugin::Service {
 public:
  explicit DraService(const Driver& driver) : driver_(driver) {}

  grpc::Status NodePrepareResources(grpc::ServerContext*, const dra::NodePrepareResourcesRequest* request,
                                    dra::NodePrepareResourcesResponse* response) override {
    const std::lock_guard lock(mutex_);
    for (const dra::Claim& claim : request->claims()) {
      dra::NodePrepareResourceResponse& reply = (*response->mutable_claims())[claim.uid()];
      reply.set_error(Report("prepared ", claim, driver_.prepare(claim, reply)));
    }
    return grpc::Status::OK;
  }

  grpc::Status NodeUnprepareResources(grpc::ServerContext*, const dra::NodeUnprepareResourcesRequest* request,
                                      dra::NodeUnprepareResourcesResponse* response) override {
    const std::lock_guard lock(mutex_);
    for (const dra::Claim& claim : request->claims()) {
      (*response->mutable_claims())[claim.uid()].set_error(Report("unprepared ", claim, driver_.unprepare(claim)));
    }
    return grpc::Status::OK;
  }

 private:
  // Logs the outcome, and returns the error for the kubelet.
  static std::string Report(const char* done, const dra::Claim& claim, const absl::Status& status) {
    if (status.ok()) {
      log::Info(done, claim.uid());
    } else {
      log::Error(claim.uid(), ": ", status.message());
    }
    return std::string(status.message());
  }

  const Driver& driver_;
  std::mutex mutex_;
};

}  // namespace

absl::Status ServeDra(const Driver& driver, const std::string& kubelet_root) {
  const std::string endpoint = absl::StrCat(kubelet_root, "/plugins/", driver.name, "/dra.sock");
  DraService service(driver);
  Registration registration(driver.name, endpoint);
  ASSIGN_OR_RETURN(const auto server, Listen(endpoint, service));
  ASSIGN_OR_RETURN(const auto registrar,
                   Listen(absl::StrCat(kubelet_root, "/plugins_registry/", driver.name, "-reg.sock"), registration));

  AwaitSignal();
  // Without a deadline, a server waits for the kubelet to hang up.
  registrar->Shutdown(std::chrono::system_clock::now());
  server->Shutdown(std::chrono::system_clock::now());
  return absl::OkStatus();
}

}  // namespace intel_gpu::stand_in
