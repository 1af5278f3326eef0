#include "lib/kubelet/dra_service.h"

#include "lib/base/log.h"
#include "lib/kubelet/rpc.h"
#include "proto/dra.grpc.pb.h"

namespace intel_gpu::kubelet {
namespace {

namespace dra = k8s::io::kubelet::pkg::apis::dra::v1;

absl::StatusOr<ClaimRef> ParseRef(const dra::Claim& claim) {
  ASSIGN_OR_RETURN(Uid uid, Uid::Parse(claim.uid()));
  if (!IsDnsLabel(claim.namespace_()) || !IsDnsSubdomain(claim.name())) return Invalid("its name is malformed");
  return ClaimRef{std::move(uid), claim.namespace_(), claim.name()};
}

std::string Report(const char* verb, const dra::Claim& claim, const absl::Status& error) {
  const std::string text =
      absl::StrCat("cannot ", verb, " claim ", Quoted(claim.namespace_() + "/" + claim.name()), ": ", error.message());
  log::Error(text);
  return ValidUtf8(text);  // The kubelet would reject the whole reply otherwise.
}

class DraService : public dra::DRAPlugin::Service {
 public:
  DraService(Dispatcher& dispatcher, std::string pool, std::string directory, Activity& activity)
      : dispatcher_(dispatcher), pool_(std::move(pool)), directory_(std::move(directory)), activity_(activity) {}

  grpc::Status NodePrepareResources(grpc::ServerContext* context, const dra::NodePrepareResourcesRequest* request,
                                    dra::NodePrepareResourcesResponse* response) override {
    const CallContext caller{DeadlineOf(*context), [context] { return context->IsCancelled(); }};
    return Dispatch(*context, &dra::DRAPlugin::Stub::NodePrepareResources, *request, *response,
                    [&](node::Node& node, const dra::Claim& claim) {
                      dra::NodePrepareResourceResponse result;
                      const Time start = Now();
                      const absl::Status status = Prepare(node, claim, caller, result);
                      activity_.prepares.Count(start, status.ok());
                      if (!status.ok()) result.set_error(Report("prepare", claim, status));
                      return result;
                    });
  }

  grpc::Status NodeUnprepareResources(grpc::ServerContext* context, const dra::NodeUnprepareResourcesRequest* request,
                                      dra::NodeUnprepareResourcesResponse* response) override {
    return Dispatch(*context, &dra::DRAPlugin::Stub::NodeUnprepareResources, *request, *response,
                    [&](node::Node& node, const dra::Claim& claim) {
                      dra::NodeUnprepareResourceResponse result;
                      // Nothing was prepared under a malformed UID, and an error would keep its pod terminating for
                      // good.
                      const absl::StatusOr<Uid> uid = Uid::Parse(claim.uid());
                      const Time start = Now();
                      const absl::Status status = uid.ok() ? node.claims().Unprepare(*uid) : absl::OkStatus();
                      activity_.unprepares.Count(start, status.ok());
                      if (!status.ok()) result.set_error(Report("unprepare", claim, status));
                      return result;
                    });
  }

 private:
  // Answers each claim of `request` with `answer`, or has the owner of the state answer all.
  template <typename Method, typename Request, typename Response, typename Answer>
  grpc::Status Dispatch(const grpc::ServerContext& context, Method method, const Request& request, Response& response,
                        Answer answer) {
    const auto serve = [&](node::Node& node) {
      for (const dra::Claim& claim : request.claims()) (*response.mutable_claims())[claim.uid()] = answer(node, claim);
      return grpc::Status::OK;
    };
    return dispatcher_.Dispatch(context, serve, [&](const Endpoints& owner) {
      if (owner.dra.empty()) return grpc::Status(grpc::FAILED_PRECONDITION, "the new plugin has DRA turned off");
      return Forward(context, absl::StrCat(directory_, "/", owner.dra), method, request, response);
    });
  }

  absl::Status Prepare(node::Node& node, const dra::Claim& claim, const CallContext& caller,
                       dra::NodePrepareResourceResponse& result) {
    ASSIGN_OR_RETURN(const ClaimRef ref, ParseRef(claim));
    ASSIGN_OR_RETURN(const std::vector<PreparedDevice> allocation, node.claims().Prepare(ref, caller));
    for (const PreparedDevice& prepared : allocation) {
      dra::Device& device = *result.add_devices();
      device.add_request_names(prepared.allocated.MainRequest());
      device.set_pool_name(pool_);
      device.set_device_name(prepared.allocated.device_name().ToString());
      if (prepared.allocated.share && !prepared.allocated.replica) device.set_share_id(prepared.allocated.share->id);
      for (const std::string& id : prepared.cdi_ids) device.add_cdi_device_ids(id);
    }
    return absl::OkStatus();
  }

  Dispatcher& dispatcher_;
  const std::string pool_;
  const std::string directory_;
  Activity& activity_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewDraService(Dispatcher& dispatcher, std::string pool, std::string directory,
                                             Activity& activity) {
  return std::make_unique<DraService>(dispatcher, std::move(pool), std::move(directory), activity);
}

}  // namespace intel_gpu::kubelet
