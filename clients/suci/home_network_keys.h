// Home-network keys in a token. A key's CKA_ID is its id, as one byte.
#pragma once

#include "clients/suci/identifiers.h"
#include "clients/token/session.h"

namespace clhsm::client {

struct HomeNetworkKey {
    CK_OBJECT_HANDLE handle;
    Scheme profile;
};

// "A" or "B".
const char* letter_of(Scheme profile);
// Nothing for a key on any other curve, or on none.
std::optional<Scheme> profile_of_key(const Session& session, CK_OBJECT_HANDLE key);

// The class, key type and curve of a profile's key.
Template key_template(CK_OBJECT_CLASS object_class, Scheme profile);

// The same, with all else that a stored key has but its value.
Template stored_key(CK_OBJECT_CLASS object_class, Scheme profile, std::uint8_t id);
[[noreturn]] void throw_taken(std::uint8_t id);

// How often a search is made again while its results keep being deleted.
constexpr int most_searches = 32;

// Those of one class with this id. There is normally one or none.
std::vector<HomeNetworkKey> find_keys(const Session& session, CK_OBJECT_CLASS object_class, std::uint8_t id);

// A CKA_EC_POINT without its DER. Profile B's is uncompressed.
Bytes bare_point(ByteView point);

// Returns the public key.
HomeNetworkKey generate_key(const Session& session, std::uint8_t id, Scheme profile);

} // namespace clhsm::client
