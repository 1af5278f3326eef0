#include "lib/http/response_reader.h"

#include <boost/beast/http/basic_parser.hpp>

#include "absl/strings/numbers.h"

namespace intel_gpu::http {
namespace {

namespace beast = boost::beast;
using Error = beast::error_code;
using Text = beast::string_view;

constexpr uint32_t kMaxHead = uint32_t{64} << 10;

class Parser : public beast::http::basic_parser<false> {
 public:
  explicit Parser(const Sink& sink) : sink_(sink) {
    eager(true);
    header_limit(kMaxHead);
    body_limit(UINT64_MAX);
  }

  // Consumes what it can of `pending`.
  absl::Status Feed(std::string& pending) {
    Error error;
    while (!error && !pending.empty() && !is_done() && failure_.ok()) {
      pending.erase(0, put(boost::asio::buffer(pending), error));
    }
    RETURN_IF_ERROR(failure_);
    if (!error || (error == beast::http::error::need_more && pending.size() <= kMaxHead)) return absl::OkStatus();
    return absl::DataLossError("the reply is malformed HTTP: " + error.message());
  }

  absl::Status FeedEnd() {
    Error error;
    if (is_header_done()) put_eof(error);
    return is_done() && !error ? absl::OkStatus()
                               : absl::UnavailableError("the connection closed before the reply ended");
  }

  Response response;

 private:
  void on_response_impl(int code, Text, int, Error&) override { response.status = code; }
  void on_field_impl(beast::http::field field, Text, Text value, Error&) override {
    uint32_t seconds = 0;
    if (field == beast::http::field::retry_after && absl::SimpleAtoi({value.data(), value.size()}, &seconds)) {
      response.retry_after = std::chrono::seconds(seconds);
    }
  }
  size_t on_body_impl(Text piece, Error&) override {
    if (!failure_.ok()) return piece.size();
    if (sink_ && response.ok()) {
      failure_ = sink_({piece.data(), piece.size()});
    } else if (response.body.size() + piece.size() > kMaxBody) {
      failure_ = absl::DataLossError(absl::StrCat("the reply is larger than the limit of ", kMaxBody, " bytes"));
    } else {
      response.body.append(piece.data(), piece.size());
    }
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text piece, Error& error) override { return on_body_impl(piece, error); }

  void on_request_impl(beast::http::verb, Text, Text, int, Error&) override {}
  void on_header_impl(Error&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, Error&) override {}
  void on_chunk_header_impl(uint64_t, Text, Error&) override {}
  void on_finish_impl(Error&) override {}

  const Sink& sink_;
  absl::Status failure_;
};

}  // namespace

absl::StatusOr<Response> ReadResponse(Stream& stream, Limit limit, const Sink& sink) {
  Parser parser(sink);
  std::string pending;
  char buffer[8192];
  while (!parser.is_done()) {
    ASSIGN_OR_RETURN(const size_t count, stream.Read(buffer, limit));
    pending.append(buffer, count);
    RETURN_IF_ERROR(count == 0 ? parser.FeedEnd() : parser.Feed(pending));
  }
  parser.response.keep_alive = parser.keep_alive() && pending.empty();
  return std::move(parser.response);
}

}  // namespace intel_gpu::http
