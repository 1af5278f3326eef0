// The stored form of claims and notes. A format only ever gains optional fields; anything else needs a new version.
#pragma once

#include <string>

#include "lib/model/claim.h"
#include "lib/model/gpu.h"

namespace intel_gpu::checkpoint {

std::string Encode(const Claim& claim);
std::string Encode(const Note& note);

absl::StatusOr<Claim> DecodeClaim(absl::string_view text);
absl::StatusOr<Note> DecodeNote(absl::string_view text);

}  // namespace intel_gpu::checkpoint
