// Luna's scalable key storage: objects that an application keeps, sealed under their partition's key. Taking one out
// and putting it back is a copy in two steps, and obeys a copy's rules.
#pragma once

#include "emulator/error.h"
#include "support/bytes.h"

namespace clhsm::emulator {

class Session;

constexpr std::size_t max_blob_size = std::size_t{1} << 18; // which any server takes in one request
constexpr std::size_t max_blob_passwords = 16;

struct BlobPasswords {
    std::vector<ByteView> all;
    std::size_t needed = 0; // of them, to insert the blob
};

// A blob's first byte is its format. The second says this, so that a client knows which member must have it.
inline bool has_token_objects(ByteView blob) { return blob.size() > 1 && blob[1] != 0; }

// Returns the blob's size. It is given out, and that is logged, only if there is room for it.
std::size_t extract_objects(Session& session, std::span<const CK_OBJECT_HANDLE> handles, const BlobPasswords& passwords,
                            ByteSpan output);
// Returns how many objects the blob has. They are all added if there is room for their handles, and otherwise none.
std::size_t insert_objects(Session& session, ByteView blob, std::span<const ByteView> passwords,
                           std::span<CK_OBJECT_HANDLE> handles);

} // namespace clhsm::emulator
