#include "lib/kubelet/grpc_server.h"

#include <grpc/support/log.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/stat.h>

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/synchronization/mutex.h"
#include "lib/base/files.h"
#include "lib/base/log.h"
#include "lib/kubelet/unix_socket.h"

namespace intel_gpu::kubelet {
namespace {

// Each call has a thread, so that one which waits holds up no other. A kubelet makes at most one for each pod.
constexpr int kMaxThreads = 512;
constexpr Duration kPollTime = 60min;  // After this long without a call, a waiting thread wakes for nothing.

ino_t InodeOf(const std::string& path) {
  struct stat info;
  return lstat(path.c_str(), &info) == 0 ? info.st_ino : 0;
}

}  // namespace

void SetUpGrpc() {
  // Among its errors is the only word of why it cannot listen.
  gpr_set_log_function([](gpr_log_func_args* entry) {
    log::Write(entry->severity == GPR_LOG_SEVERITY_ERROR ? log::Level::kWarning : log::Level::kDebug,
               absl::StrCat("gRPC: ", entry->message));
  });
  // With epoll, all servers share one set of descriptors, so that a probe would wake the threads of each.
  setenv("GRPC_POLL_STRATEGY", "poll", /*overwrite=*/0);
  // Debian builds Abseil for debugging, so each of gRPC's locks would go into one graph, behind one spinlock.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

GrpcServer::Result GrpcServer::Start(const std::vector<std::string>& addresses, const Services& services) {
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Measuring a local link's bandwidth gains nothing, and its pings and timers wake threads.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  // A second waiting thread would wake at every step of a probe, and with poll it can miss a new connection.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 1);
  builder.SetSyncServerOption(grpc::ServerBuilder::CQ_TIMEOUT_MSEC, kPollTime / 1ms);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(kMaxThreads));
  for (const std::string& address : addresses) builder.AddListeningPort(address, grpc::InsecureServerCredentials());
  for (grpc::Service* service : services) builder.RegisterService(service);
  std::unique_ptr<GrpcServer> server(new GrpcServer);
  server->server_ = builder.BuildAndStart();
  if (!server->server_) return Refused("cannot listen on ", absl::StrJoin(addresses, " and "), "; gRPC has logged why");
  return server;
}

GrpcServer::Result GrpcServer::OnPort(int port, const Services& services) {
  return Start({absl::StrCat("[::]:", port)}, services);  // Also IPv4, and that alone on a host without IPv6.
}

GrpcServer::Result GrpcServer::OnSockets(const std::vector<std::string>& paths, const Services& services) {
  std::vector<std::string> addresses;
  for (const std::string& path : paths) {
    if (path.size() > kMaxSocketPath) {
      return Invalid("the socket path ", path, " is longer than the limit of ", kMaxSocketPath, " bytes");
    }
    RETURN_IF_ERROR(Disk().MakeDirectories(DirectoryOf(path)));
    RETURN_IF_ERROR(Disk().Remove(path));
    addresses.push_back(UnixAddress(path));
  }
  ASSIGN_OR_RETURN(std::unique_ptr<GrpcServer> server, Start(addresses, services));
  // A bound socket keeps its inode in use, so no other file can get the number.
  for (const std::string& path : paths) server->sockets_[path] = InodeOf(path);
  return server;
}

GrpcServer::~GrpcServer() {
  if (server_) server_->Shutdown(std::chrono::system_clock::now() + grace_period_);
}

bool GrpcServer::OwnsSockets() const {
  return std::ranges::all_of(sockets_, [this](const auto& socket) { return OwnsSocket(socket.first); });
}

bool GrpcServer::OwnsSocket(const std::string& path) const {
  return sockets_.contains(path) && sockets_.at(path) != 0 && InodeOf(path) == sockets_.at(path);
}

}  // namespace intel_gpu::kubelet
