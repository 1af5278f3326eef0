#include "lib/http/server.h"

#include "lib/base/testing.h"
#include "lib/http/response_reader.h"

namespace intel_gpu::http {
namespace {

class ServerTest : public testing::Test {
 protected:
  void Start(Server::Limits limits = {}) {
    server_ = Server::Start(0, {"/metrics", "text/plain", [this] { return page_; }}, limits).value();
  }
  Stream Send(const std::string& bytes) {
    Stream stream = Stream::Connect({.host = "127.0.0.1", .port = server_->port()}, nullptr, {kNever}).value();
    EXPECT_OK(stream.Write(bytes, {kNever}));
    return stream;
  }
  Response Ask(const std::string& bytes) {
    Stream stream = Send(bytes);
    return ReadResponse(stream, {kNever}, nullptr).value();
  }
  static bool IsCutOff(Stream& stream) { return absl::IsUnavailable(ReadResponse(stream, {kNever}, nullptr).status()); }

  const std::string page_ = std::string(kMaxBody, 'x');
  const std::string get_ = "GET /metrics?a=b HTTP/1.1\r\n\r\n";
  std::unique_ptr<Server> server_;
};

TEST_F(ServerTest, ServesItsPageAndRefusesTheRest) {
  Start({.request_bytes = 100});
  EXPECT_TRUE(Ask(get_).body == page_);
  EXPECT_EQ(Ask("GET /other HTTP/1.1\r\n\r\n").status, 404);
  EXPECT_EQ(Ask("POST /metrics HTTP/1.1\r\n\r\n").status, 405);
  EXPECT_EQ(Ask("hello\n\n").status, 400);
  EXPECT_EQ(Ask(std::string(101, 'x')).status, 431);
}

TEST_F(ServerTest, ClientsThatStallKeepNobodyOut) {
  Start({.clients = 4, .time = 60min});
  std::vector<Stream> stalled;
  for (int i = 0; i < 4; ++i) stalled.push_back(Send("GET /met"));
  stalled.push_back(Send(get_));  // It never reads the reply.
  EXPECT_TRUE(Ask(get_).body == page_);
  EXPECT_TRUE(IsCutOff(stalled.front()));
}

TEST_F(ServerTest, ASlowClientIsCutOff) {
  Start({.time = 1ms});
  Stream slow = Send("");
  EXPECT_TRUE(IsCutOff(slow));
}

TEST_F(ServerTest, APortInUseIsNamed) {
  Start();
  EXPECT_THAT(ErrorOf(Server::Start(server_->port(), {}, {})), testing::HasSubstr(absl::StrCat(server_->port())));
}

}  // namespace
}  // namespace intel_gpu::http
