#include "lib/sim/peers/https_server.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <csignal>
#include <deque>
#include <optional>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace intel_gpu::sim {
namespace {

constexpr size_t kReservedPorts = 16;

using Halves = std::pair<std::string, std::string>;

Halves SplitOnce(absl::string_view text, char separator) { return absl::StrSplit(text, absl::MaxSplits(separator, 1)); }

std::string Unescape(absl::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '%' && i + 2 < text.size()) {
      plain += static_cast<char>(std::stoi(std::string(text.substr(i + 1, 2)), nullptr, 16));
      i += 2;
    } else {
      plain += text[i] == '+' ? ' ' : text[i];
    }
  }
  return plain;
}

std::optional<Request> ParseHead(absl::string_view head) {
  const std::vector<absl::string_view> lines = absl::StrSplit(head, "\r\n");
  const std::vector<std::string> words = absl::StrSplit(lines[0], ' ');
  if (words.size() != 3 || words[2] != "HTTP/1.1") return std::nullopt;
  const Halves target = SplitOnce(words[1], '?');
  Request request = {.method = words[0], .path = target.first};
  for (const absl::string_view parameter : absl::StrSplit(target.second, '&', absl::SkipEmpty())) {
    const Halves halves = SplitOnce(parameter, '=');
    request.query[Unescape(halves.first)] = Unescape(halves.second);
  }
  for (size_t i = 1; i < lines.size(); ++i) {
    const Halves halves = SplitOnce(lines[i], ':');
    request.headers[absl::AsciiStrToLower(halves.first)] = std::string(absl::StripAsciiWhitespace(halves.second));
  }
  if (!request.headers.contains("host")) return std::nullopt;
  return request;
}

class Connection : public BodyStream {
 public:
  Connection(SSL_CTX* context, int socket) : tls_(SSL_new(context), SSL_free), socket_(socket) {
    SSL_set_fd(tls_.get(), socket);
  }

  bool Handshake() { return SSL_accept(tls_.get()) == 1; }

  // Empty if the connection has ended or the request is malformed.
  std::optional<Request> Read() {
    size_t end = 0;
    while ((end = input_.find("\r\n\r\n")) == std::string::npos) {
      if (!ReadMore()) return std::nullopt;
    }
    std::optional<Request> request = ParseHead(input_.substr(0, end));
    if (!request) return std::nullopt;
    input_.erase(0, end + 4);
    size_t length = 0;
    if (!absl::SimpleAtoi(request->Header("content-length"), &length)) length = 0;
    while (input_.size() < length) {
      if (!ReadMore()) return std::nullopt;
    }
    request->body = input_.substr(0, length);
    input_.erase(0, length);
    if (X509* peer = SSL_get0_peer_certificate(tls_.get())) request->client_certificate = PemOf(peer);
    return request;
  }

  // True if another request may follow.
  bool Answer(Reply reply) {
    if (reply.delivery == Delivery::kHang) Wait(EventFd(), kNever);
    if (reply.delivery == Delivery::kHang || reply.delivery == Delivery::kDrop) return false;
    reply.headers.emplace("Content-Type", "application/json");
    if (reply.stream) {
      reply.headers.emplace("Transfer-Encoding", "chunked");
    } else {
      reply.headers.emplace("Content-Length", absl::StrCat(reply.body.size()));
    }
    std::string head = absl::StrCat("HTTP/1.1 ", reply.status, " Simulated\r\n");
    for (const auto& [name, value] : reply.headers) absl::StrAppend(&head, name, ": ", value, "\r\n");
    const bool cut = reply.delivery == Delivery::kCut;
    if (cut) reply.body.resize(reply.body.size() / 2);
    if (!Write(absl::StrCat(head, "\r\n", reply.body))) return false;
    if (reply.stream) reply.stream(*this);
    return !cut && (!reply.stream || Write("0\r\n\r\n"));
  }

  // Two chunks, since those of a real server do not follow line ends either.
  bool Send(const std::string& text) override {
    return Chunk(text.substr(0, text.size() / 2)) && Chunk(text.substr(text.size() / 2));
  }

  bool Wait(const EventFd& flag, Time deadline) override {
    pollfd fds[] = {{socket_, POLLIN}, {flag.fd(), POLLIN}};
    return Poll(fds, deadline) && fds[0].revents == 0;
  }

 private:
  bool ReadMore() {
    char buffer[16384];
    size_t size = 0;
    if (SSL_read_ex(tls_.get(), buffer, sizeof buffer, &size) != 1) return false;
    input_.append(buffer, size);
    return true;
  }

  bool Write(const std::string& text) {
    size_t size = 0;
    return SSL_write_ex(tls_.get(), text.data(), text.size(), &size) == 1;
  }

  bool Chunk(const std::string& text) {
    return text.empty() || Write(absl::StrCat(absl::Hex(text.size()), "\r\n", text, "\r\n"));
  }

  const std::unique_ptr<SSL, void (*)(SSL*)> tls_;
  const int socket_;
  std::string input_;
};

std::shared_ptr<SSL_CTX> MakeContext(const Certificate& certificate) {
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const std::string pem = certificate.pem + certificate.key_pem;
  const std::shared_ptr<BIO> input(BIO_new_mem_buf(pem.c_str(), -1), BIO_vfree);
  const std::shared_ptr<X509> leaf(PEM_read_bio_X509(input.get(), nullptr, nullptr, nullptr), X509_free);
  const std::shared_ptr<EVP_PKEY> key(PEM_read_bio_PrivateKey(input.get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
  if (SSL_CTX_use_cert_and_key(context.get(), leaf.get(), key.get(), nullptr, 1) != 1) {
    throw std::runtime_error("OpenSSL refuses the server's certificate");
  }
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
  return context;
}

// Gives the port.
int Bind(const Fd& socket, int port) {
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(static_cast<uint16_t>(port)), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(socket.get(), generic, size) != 0 || getsockname(socket.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot bind to 127.0.0.1");
  }
  return ntohs(address.sin_port);
}

int Listen(const Fd& socket, int port) {
  port = Bind(socket, port);
  if (listen(socket.get(), SOMAXCONN) != 0) throw std::system_error(errno, std::generic_category(), "cannot listen");
  return port;
}

Fd TcpSocket() { return Fd(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)); }

}  // namespace

HttpsServer::HttpsServer(const Certificate& certificate, Handler handler, int port)
    : handler_(std::move(handler)),
      tls_(MakeContext(certificate)),
      listener_(TcpSocket()),
      port_(Listen(listener_, port)),
      acceptor_([this] { Accept(); }) {}

HttpsServer::~HttpsServer() {
  stop_.Raise();
  acceptor_.join();
  CloseConnections();
  for (std::thread& thread : threads_) thread.join();
}

void HttpsServer::CloseConnections() {
  const std::scoped_lock lock(mutex_);
  for (const int socket : open_) shutdown(socket, SHUT_RDWR);
}

void HttpsServer::Accept() {
  // OpenSSL writes without MSG_NOSIGNAL. The connections' threads inherit this mask.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  pollfd fds[] = {{stop_.fd(), POLLIN}, {listener_.get(), POLLIN}};
  while (Poll(fds, kNever) && fds[0].revents == 0) {
    Fd socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket.valid()) continue;
    const int on = 1;
    setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    const std::scoped_lock lock(mutex_);
    open_.insert(socket.get());
    threads_.emplace_back(&HttpsServer::Serve, this, std::move(socket), ++connections_);
  }
}

void HttpsServer::Serve(Fd socket, int number) {
  Connection connection(tls_.get(), socket.get());
  for (bool open = connection.Handshake(); open;) {
    std::optional<Request> request = connection.Read();
    if (!request) break;
    request->connection = number;
    open = connection.Answer(handler_(*request)) && request->Header("connection") != "close";
  }
  const std::scoped_lock lock(mutex_);
  open_.erase(socket.get());
}

ReservedPort::ReservedPort() : socket_(TcpSocket()), number_(Bind(socket_, 0)) {}

// The latest stay reserved, or the kernel could give one to another process before the plugin listens on it.
int FreePort() {
  static std::mutex mutex;
  static std::deque<ReservedPort> latest;
  const std::scoped_lock lock(mutex);
  if (latest.size() == kReservedPorts) latest.pop_front();
  return latest.emplace_back().number();
}

}  // namespace intel_gpu::sim
