#include "lib/checkpoint/lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "lib/base/recovery.h"

namespace intel_gpu::checkpoint {
namespace {

absl::StatusOr<Fd> Open(const std::string& path) {
  RETURN_IF_ERROR(Disk().MakeDirectories(DirectoryOf(path)));
  Fd fd(open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!fd.valid()) return ErrnoError(errno, "cannot open " + path);
  return fd;
}

absl::StatusOr<bool> TryLock(const Fd& fd, const std::string& path) {
  if (flock(fd.get(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK) return false;
  return ErrnoError(errno, "cannot lock " + path);
}

bool IsFileAt(const Fd& fd, const std::string& path) {
  struct stat open;
  struct stat named;
  return fstat(fd.get(), &open) == 0 && stat(path.c_str(), &named) == 0 && open.st_dev == named.st_dev &&
         open.st_ino == named.st_ino;
}

}  // namespace

absl::StatusOr<bool> Lock::TryAcquire() {
  const std::scoped_lock lock(mutex_);
  while (true) {
    if (!file_.valid()) {
      ASSIGN_OR_RETURN(file_, Open(path_));
    }
    ASSIGN_OR_RETURN(const bool locked, TryLock(file_, path_));
    if (!locked) return false;
    // The owner may have let go only because the file was removed, and have locked a new one.
    if (IsFileAt(file_, path_)) break;
    file_ = Fd();
  }
  standby_ = Fd();
  return true;
}

void Lock::Release() {
  const std::scoped_lock lock(mutex_);
  flock(file_.get(), LOCK_UN);
}

// Unlike flock, a lock of fcntl can be tested without taking it.
absl::Status Lock::StandBy() {
  const std::scoped_lock lock(mutex_);
  ASSIGN_OR_RETURN(standby_, Open(standby_path_));
  const struct flock shared = {.l_type = F_RDLCK};
  if (fcntl(standby_.get(), F_OFD_SETLK, &shared) != 0) return ErrnoError(errno, "cannot lock " + standby_path_);
  flock(file_.get(), LOCK_UN);
  return absl::OkStatus();
}

bool Lock::HasStandby() const {
  const std::scoped_lock lock(mutex_);
  const Fd opened(standby_.valid() ? -1 : open(standby_path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock conflict = {.l_type = F_WRLCK};
  return fcntl((standby_.valid() ? standby_ : opened).get(), F_OFD_GETLK, &conflict) == 0 && conflict.l_type != F_UNLCK;
}

absl::Status Lock::Repair() {
  const std::scoped_lock lock(mutex_);
  if (IsFileAt(file_, path_)) return absl::OkStatus();
  const absl::Status taken = absl::AbortedError("another instance has taken over " + path_);
  if (Exists(path_)) return taken;
  ASSIGN_OR_RETURN(Fd file, Open(path_));
  ASSIGN_OR_RETURN(const bool locked, TryLock(file, path_));
  if (!locked) return taken;
  file_ = std::move(file);
  Recovered(Recovery::kFile, path_, " was removed; it is made again");
  return absl::OkStatus();
}

}  // namespace intel_gpu::checkpoint
