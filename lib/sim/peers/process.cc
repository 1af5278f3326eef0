#include "lib/sim/peers/process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "absl/strings/match.h"
#include "lib/sim/peers/eventually.h"

namespace intel_gpu::sim {
namespace {

// Unlike a pipe, it never fills up and needs no reader.
Fd MemoryFile() {
  Fd file(memfd_create("output", MFD_CLOEXEC));
  if (!file.valid() || fcntl(file.get(), F_SETFL, O_APPEND) != 0) {
    throw std::system_error(errno, std::generic_category(), "memfd_create");
  }
  return file;
}

std::string Content(const Fd& file) {
  std::string text;
  char buffer[16384];
  for (ssize_t size = 0; (size = pread(file.get(), buffer, sizeof buffer, static_cast<off_t>(text.size()))) > 0;) {
    text.append(buffer, static_cast<size_t>(size));
  }
  return text;
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(std::vector<std::string> command, std::vector<std::string> env)
    : stdout_(MemoryFile()), stderr_(MemoryFile()) {
  const std::vector<char*> arguments = Pointers(command);
  const std::vector<char*> variables = Pointers(env);
  pid_ = fork();
  if (pid_ < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(stdout_.get(), STDOUT_FILENO);
  dup2(stderr_.get(), STDERR_FILENO);
  execve(arguments[0], arguments.data(), variables.data());
  _exit(127);
}

Process::~Process() {
  Signal(SIGKILL);
  Wait();
}

std::string Process::output() const { return Content(stdout_); }
std::string Process::log() const { return Content(stderr_); }

bool Process::Running() {
  int status = 0;
  if (!exit_code_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !exit_code_;
}

void Process::Signal(int signal) {
  if (Running()) kill(pid_, signal);
}

bool Process::WaitForLog(absl::string_view text) {
  Eventually([&] { return !Running() || absl::StrContains(log(), text); });
  return absl::StrContains(log(), text);
}

std::optional<int> Process::Wait() {
  Eventually([&] { return !Running(); });
  return exit_code_;
}

}  // namespace intel_gpu::sim
