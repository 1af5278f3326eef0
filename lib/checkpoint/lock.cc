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
  RETURN_IF_ERROR(SetMarks(kOwner, kOwner));
  return true;
}

void Lock::Release() {
  const std::scoped_lock lock(mutex_);
  marks_ = Fd();
  flock(file_.get(), LOCK_UN);
}

absl::Status Lock::StandBy(bool ready) {
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(SetMarks(kStandby, ready ? kReadyStandby : kStandby));
  flock(file_.get(), LOCK_UN);
  return absl::OkStatus();
}

// Unlike flock, a lock of fcntl can be tested without taking it.
absl::Status Lock::SetMarks(Mark first, Mark last) {
  ASSIGN_OR_RETURN(Fd marks, Open(marks_path_));
  const struct flock range = {.l_type = F_RDLCK, .l_start = first, .l_len = last - first + 1};
  if (fcntl(marks.get(), F_OFD_SETLK, &range) != 0) return ErrnoError(errno, "cannot lock " + marks_path_);
  marks_ = std::move(marks);
  return absl::OkStatus();
}

bool Lock::IsMarked(Mark mark) const {
  const std::scoped_lock lock(mutex_);
  const Fd opened(marks_.valid() ? -1 : open(marks_path_.c_str(), O_RDONLY | O_CLOEXEC));
  struct flock range = {.l_type = F_WRLCK, .l_start = mark, .l_len = 1};
  return fcntl((marks_.valid() ? marks_ : opened).get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

absl::Status Lock::Repair() {
  const std::scoped_lock lock(mutex_);
  if (IsFileAt(file_, path_)) return IsFileAt(marks_, marks_path_) ? absl::OkStatus() : SetMarks(kOwner, kOwner);
  absl::Status taken = absl::AbortedError("another instance has taken over " + path_);
  if (Exists(path_)) return taken;
  ASSIGN_OR_RETURN(Fd file, Open(path_));
  ASSIGN_OR_RETURN(const bool locked, TryLock(file, path_));
  if (!locked) return taken;
  file_ = std::move(file);
  Recovered(Recovery::kFile, path_, " was removed; it is made again");
  return SetMarks(kOwner, kOwner);
}

}  // namespace intel_gpu::checkpoint
