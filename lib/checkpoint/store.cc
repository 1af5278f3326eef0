#include "lib/checkpoint/store.h"

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "lib/base/log.h"
#include "lib/checkpoint/format.h"

namespace intel_gpu::checkpoint {
namespace {

constexpr size_t kMaxRecord = size_t{256} << 10;
// It names each claim that a change waits for, in up to 430 bytes.
constexpr size_t kMaxSharingState = size_t{8} << 20;

// Nothing is written that could not be read back.
absl::StatusOr<std::string> Limited(std::string text, size_t limit) {
  if (text.size() > limit) return Invalid("the record would be larger than the limit of ", limit, " bytes");
  return text;
}

std::string FileOf(const std::string& directory, const PciAddress& address) {
  return absl::StrCat(directory, "/", address.ToString(), ".json");
}

absl::StatusOr<std::set<PciAddress>> AddressesIn(const std::string& directory) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDirectoryIfAny(directory));
  std::set<PciAddress> addresses;
  for (const std::string& name : names) {
    if (const auto address = PciAddress::Parse(absl::StripSuffix(name, ".json"))) addresses.insert(*address);
  }
  return addresses;
}

absl::StatusOr<Claim> ReadClaim(const std::string& path, const Uid& uid) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxRecord));
  ASSIGN_OR_RETURN(Claim claim, Annotate(path, DecodeClaim(text)));
  if (claim.ref.uid != uid) return Invalid(path, ": it holds another claim, ", claim.ref.uid.text());
  return claim;
}

absl::StatusOr<Records> ReadClaims(const std::string& directory) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListDirectoryIfAny(directory));
  Records records;
  for (const std::string& name : names) {
    const absl::StatusOr<Uid> uid = Uid::Parse(absl::StripSuffix(name, ".json"));
    if (!uid.ok() || uid->text() == name) continue;
    absl::StatusOr<Claim> claim = ReadClaim(absl::StrCat(directory, "/", name), *uid);
    if (claim.ok()) {
      records.claims.emplace(*uid, *std::move(claim));
    } else {
      records.claims.emplace(*uid, Claim{.ref = {*uid}, .phase = Phase::kUnreadable});
      records.unreadable.emplace(*uid, claim.status());
    }
  }
  return records;
}

template <typename Value>
Value ReadOrIgnore(const std::string& path, absl::StatusOr<Value> (*decode)(absl::string_view),
                   size_t limit = kMaxRecord) {
  const absl::StatusOr<std::string> text = ReadFile(path, limit);
  const absl::StatusOr<Value> value = text.ok() ? Annotate(path, decode(*text)) : text.status();
  if (!value.ok() && !absl::IsNotFound(value.status())) log::Warning("ignoring a file: ", value.status().message());
  return value.value_or(Value());
}

}  // namespace

std::string Store::PathOf(const Uid& uid, absl::string_view kind) const {
  return absl::StrCat(Directory(kind), "/", uid.text(), ".json");
}

std::string Store::PathOf(const PciAddress& address, absl::string_view kind) const {
  return FileOf(Directory(kind), address);
}

absl::StatusOr<Records> Store::LoadClaims() const {
  ASSIGN_OR_RETURN(Records records, ReadClaims(Directory("claims")));
  records.claims.merge(LoadPreviousBootClaims());
  return records;
}

absl::Status Store::Save(const Claim& claim) const {
  ASSIGN_OR_RETURN(const std::string text, Limited(Encode(claim), kMaxRecord));
  RETURN_IF_ERROR(disk_.Replace(PathOf(claim.ref.uid), text));
  return disk_.Remove(PathOf(claim.ref.uid, "earlier"));
}

absl::Status Store::CopyToThisBoot(const Claim& claim) const {
  return disk_.Ensure(PathOf(claim.ref.uid, "earlier"), Encode(claim));
}

absl::Status Store::Remove(const Uid& uid) const {
  RETURN_IF_ERROR(disk_.Remove(PathOf(uid, "earlier")));
  return disk_.Remove(PathOf(uid));
}

DeviceCheckpoint Store::LoadCheckpoint(const GpuName& gpu) const {
  const DeviceCheckpoint checkpoint = ReadOrIgnore(PathOf(gpu.address), DecodeDeviceCheckpoint);
  return checkpoint.id == gpu.id ? checkpoint : DeviceCheckpoint{.id = gpu.id};
}

absl::Status Store::Save(const PciAddress& address, const DeviceCheckpoint& checkpoint) const {
  return disk_.Replace(PathOf(address), Encode(checkpoint));
}

Store Store::BesideOwner() const {
  Store store = *this;
  store.checkpoints_ = "probed";
  return store;
}

absl::Status Store::MergeProbed() const {
  ASSIGN_OR_RETURN(const std::set<PciAddress> addresses, AddressesIn(Directory("probed")));
  for (const PciAddress& address : addresses) {
    const DeviceCheckpoint probed = ReadOrIgnore(PathOf(address, "probed"), DecodeDeviceCheckpoint);
    DeviceCheckpoint checkpoint = ReadOrIgnore(PathOf(address), DecodeDeviceCheckpoint);
    // Any other id is that of a card that has been replaced since, or of a file that is damaged.
    if (checkpoint == DeviceCheckpoint()) checkpoint.id = probed.id;
    if (checkpoint.id != probed.id) continue;
    if (probed.memory) checkpoint.memory = probed.memory;
    if (probed.wedged && !checkpoint.wedged) {
      checkpoint.wedged = probed.wedged;
      checkpoint.bind_id = probed.bind_id;
    }
    RETURN_IF_ERROR(Save(address, checkpoint));
  }
  return disk_.Remove(Directory("probed"));
}

absl::Status Store::Remove(const PciAddress& address) const {
  absl::Status status = RemoveCheckpoint(address);
  status.Update(RemoveRebindRecord(address));
  status.Update(Save(address, std::optional<VfRefusal>()));
  return status;
}

std::optional<RebindRecord> Store::LoadRebindRecord(const GpuName& gpu) const {
  if (!HasRebindRecord(gpu.address)) return std::nullopt;
  const RebindRecord rebind = ReadOrIgnore(PathOf(gpu.address, "loans"), DecodeRebindRecord);
  return rebind.id == gpu.id ? rebind : RebindRecord{.id = gpu.id};
}

absl::Status Store::Save(const PciAddress& address, const RebindRecord& rebind) const {
  return disk_.Replace(PathOf(address, "loans"), Encode(rebind));
}

std::optional<VfRefusal> Store::LoadVfRefusal(const PciAddress& address) const {
  const VfRefusal refusal = ReadOrIgnore(PathOf(address, "refusals"), DecodeVfRefusal);
  return refusal == VfRefusal() ? std::nullopt : std::optional(refusal);
}

absl::Status Store::Save(const PciAddress& address, const std::optional<VfRefusal>& refusal) const {
  const std::string path = PathOf(address, "refusals");
  return refusal ? disk_.Replace(path, Encode(*refusal)) : disk_.Remove(path);
}

RecoveryRecord Store::LoadRecoveryRecord(const GpuName& gpu) const {
  const RecoveryRecord record = ReadOrIgnore(PathOf(gpu.address, "recoveries"), DecodeRecoveryRecord);
  return record.id == gpu.id ? record : RecoveryRecord{.id = gpu.id};
}

std::map<PciAddress, RecoveryRecord> Store::LoadRecoveryRecords() const {
  std::map<PciAddress, RecoveryRecord> records;
  for (const PciAddress& address : AddressesIn(Directory("recoveries")).value_or(std::set<PciAddress>()))
    records[address] = ReadOrIgnore(PathOf(address, "recoveries"), DecodeRecoveryRecord);
  return records;
}

absl::Status Store::Save(const PciAddress& address, const RecoveryRecord& record) const {
  return disk_.Replace(PathOf(address, "recoveries"), Encode(record));
}

absl::StatusOr<std::set<PciAddress>> Store::LoadCordons() const { return AddressesIn(cordons_); }

absl::Status Store::SaveCordon(const PciAddress& address, bool cordoned) const {
  const std::string path = FileOf(cordons_, address);
  return cordoned ? disk_.Replace(path, EncodeCordon(), Durability::kPowerLoss) : disk_.Remove(path);
}

DevListing Store::LoadDevListing() const { return ReadOrIgnore(Directory("dev.json"), DecodeDevListing); }

absl::Status Store::Save(const DevListing& listing) const {
  return disk_.Ensure(Directory("dev.json"), Encode(listing));
}

VfRecord Store::LoadVfs(const PciAddress& parent) const { return ReadOrIgnore(FileOf(vfs_, parent), DecodeVfs); }

absl::Status Store::Save(const PciAddress& parent, const VfRecord& record) const {
  const std::string path = FileOf(vfs_, parent);
  return record.addresses.empty() ? disk_.Remove(path) : disk_.Replace(path, Encode(record), Durability::kPowerLoss);
}

OriginalLimits Store::LoadOriginalLimits(const GpuName& gpu) const {
  return ReadOrIgnore(PathOfLimits(gpu), DecodeOriginalLimits);
}

bool Store::HasOriginalLimits() const {
  return !ListDirectory(Directory("limits")).value_or(std::vector<std::string>()).empty();
}

absl::Status Store::Save(const GpuName& gpu, const OriginalLimits& limits) const {
  return limits.empty() ? disk_.Remove(PathOfLimits(gpu)) : disk_.Replace(PathOfLimits(gpu), Encode(limits));
}

SharingState Store::LoadSharingState(const PciAddress& address) const {
  return ReadOrIgnore(FileOf(sharing_, address), DecodeSharingState, kMaxSharingState);
}

absl::Status Store::Save(const PciAddress& address, const SharingState& sharing_state) const {
  ASSIGN_OR_RETURN(const std::string text, Limited(Encode(sharing_state), kMaxSharingState));
  return disk_.Replace(FileOf(sharing_, address), text, Durability::kPowerLoss);
}

Claims Store::LoadPreviousBootClaims() const {
  Claims claims;
  for (const std::string& boot : ListDirectory(state_).value_or(std::vector<std::string>())) {
    for (const absl::string_view kind : {"claims", "earlier"}) {
      if (boot == boot_id_ && kind == "claims") continue;
      Claims found = ReadClaims(absl::StrCat(state_, "/", boot, "/", kind)).value_or(Records()).claims;
      std::erase_if(found, [](const auto& entry) { return entry.second.phase == Phase::kUnreadable; });
      claims.merge(found);
    }
  }
  for (const std::string& file : ListDirectory(sharing_).value_or(std::vector<std::string>())) {
    const std::optional<PciAddress> address = PciAddress::Parse(absl::StripSuffix(file, ".json"));
    if (!address) continue;
    for (const Consumer& holder : LoadSharingState(*address).blocking) {
      if (!holder.claim->name) continue;  // An adopted claim has a store of its own.
      Claim& claim = claims.emplace(holder.claim->uid, Claim{*holder.claim}).first->second;
      if (claim.Uses(*address)) continue;
      claim.allocation.push_back({.request = "gpu",
                                  .gpu = {*address},
                                  .share = holder.shares ? std::optional(Share()) : std::nullopt,
                                  .replica = holder.replica});
    }
  }
  std::erase_if(claims, [](const auto& entry) { return entry.second.phase == Phase::kTerminating; });
  for (auto& [uid, claim] : claims) claim.phase = Phase::kPreviousBoot;
  return claims;
}

absl::Status Store::Sweep() const {
  absl::Status status = disk_.RemoveIf(state_, [&](const std::string& name) { return name != boot_id_; });
  for (const std::string& directory :
       {Directory("claims"), Directory("earlier"), Directory("devices"), Directory("loans"), Directory("refusals"),
        Directory("recoveries"), Directory("limits"), sharing_, vfs_, cordons_}) {
    status.Update(
        disk_.RemoveIf(directory, [](const std::string& name) { return absl::EndsWith(name, Disk::kUnfinished); }));
  }
  return status;
}

absl::Status Store::SweepDevices(const std::vector<PciAddress>& present) const {
  absl::Status status;
  for (const absl::string_view kind : {"devices", "loans", "refusals"}) {
    status.Update(disk_.RemoveIf(Directory(kind), [&](const std::string& name) {
      const std::optional<PciAddress> address = PciAddress::Parse(absl::StripSuffix(name, ".json"));
      return address && std::ranges::count(present, *address) == 0;
    }));
  }
  return status;
}

}  // namespace intel_gpu::checkpoint
