// The stored form of claims, notes and arrangements. A format only ever gains optional fields; anything else needs a
// new version.
#pragma once

#include <string>

#include "lib/model/arrangement.h"

namespace intel_gpu::checkpoint {

std::string Encode(const Claim& claim);
std::string Encode(const Note& note);
std::string Encode(const Arrangement& arrangement);

absl::StatusOr<Claim> DecodeClaim(absl::string_view text);
absl::StatusOr<Note> DecodeNote(absl::string_view text);
absl::StatusOr<Arrangement> DecodeArrangement(absl::string_view text);

}  // namespace intel_gpu::checkpoint
