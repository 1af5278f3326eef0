#include "lib/checkpoint/store.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/base/log.h"
#include "lib/checkpoint/format.h"

namespace intel_gpu::checkpoint {
namespace {

constexpr size_t kMaxRecord = size_t{256} << 10;

absl::StatusOr<Claim> ReadClaim(const std::string& path, const Uid& uid) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxRecord));
  ASSIGN_OR_RETURN(Claim claim, Within(path, DecodeClaim(text)));
  if (claim.ref.uid != uid) return Invalid(path, ": it holds another claim, ", claim.ref.uid.text());
  return claim;
}

absl::StatusOr<Records> ReadClaims(const std::string& folder) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListFolderIfAny(folder));
  Records records;
  for (const std::string& name : names) {
    const absl::StatusOr<Uid> uid = Uid::Parse(absl::StripSuffix(name, ".json"));
    if (!uid.ok() || uid->text() == name) continue;
    absl::StatusOr<Claim> claim = ReadClaim(absl::StrCat(folder, "/", name), *uid);
    if (claim.ok()) {
      records.claims.emplace(*uid, *std::move(claim));
    } else {
      records.unreadable.emplace(*uid, claim.status());
    }
  }
  return records;
}

}  // namespace

std::string Store::PathOf(const Uid& uid) const { return absl::StrCat(Folder("claims"), "/", uid.text(), ".json"); }

std::string Store::PathOf(const PciAddress& address) const {
  return absl::StrCat(Folder("devices"), "/", address.ToString(), ".json");
}

absl::StatusOr<Records> Store::LoadClaims() const { return ReadClaims(Folder("claims")); }

absl::Status Store::Save(const Claim& claim) const { return disk_.Replace(PathOf(claim.ref.uid), Encode(claim)); }

absl::Status Store::Remove(const Uid& uid) const { return disk_.Remove(PathOf(uid)); }

Note Store::LoadNote(const GpuName& gpu) const {
  const std::string path = PathOf(gpu.address);
  const absl::StatusOr<std::string> text = ReadFile(path, kMaxRecord);
  const absl::StatusOr<Note> note = text.ok() ? Within(path, DecodeNote(*text)) : text.status();
  if (!note.ok() && !absl::IsNotFound(note.status())) log::Warning("ignoring a note: ", note.status().message());
  return note.ok() && note->id == gpu.id ? *note : Note{.id = gpu.id};
}

absl::Status Store::Save(const PciAddress& address, const Note& note) const {
  return disk_.Replace(PathOf(address), Encode(note));
}

absl::Status Store::Remove(const PciAddress& address) const { return disk_.Remove(PathOf(address)); }

absl::Status Store::Sweep() const {
  absl::Status status = disk_.RemoveIf(state_, [&](const std::string& name) { return name != boot_id_; });
  for (const char* kind : {"claims", "devices"}) {
    status.Update(
        disk_.RemoveIf(Folder(kind), [](const std::string& name) { return absl::EndsWith(name, Disk::kUnfinished); }));
  }
  return status;
}

}  // namespace intel_gpu::checkpoint
