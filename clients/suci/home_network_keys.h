// Home-network keys in a token. Such a key's CKA_ID is its id, as one byte, and it is not for signatures.
#pragma once

#include "clients/suci/identifiers.h"
#include "clients/token/session.h"

namespace clhsm::client {

struct HomeNetworkKey {
    CK_OBJECT_HANDLE handle;
    Scheme profile;
};

// "A", "B", "mlkem1024" or "xwing".
const char* letter_of(Scheme profile);
// Nothing for a key that no scheme takes.
std::optional<Scheme> profile_of_key(const TokenSession& session, CK_OBJECT_HANDLE key);

// The class, key type, and curve or parameter set of a profile's key.
Template key_template(CK_OBJECT_CLASS object_class, Scheme profile);

struct KeyChoices {
    std::string label{};     // otherwise it is named for its id
    bool shares_id = false;  // with a key that is there
    bool is_movable = false; // under a trusted key
};

// The same, with all else that a stored key has but its value.
Template stored_key(CK_OBJECT_CLASS object_class, Scheme profile, std::uint8_t id, const KeyChoices& choices = {});
// Throws unless a new key may have this id, given the label of one that has it.
void require_room_beside(ByteView label, std::uint8_t id, const KeyChoices& choices);

// How often a search is made again while its results keep being deleted.
constexpr int most_searches = 32;

// What a search does with P-256 keys that may sign or verify. Other programs give those one-byte ids too.
enum class SigningKeys {
    left_out,
    if_they_derive, // as when a key was made with every use
    included
};

// Those of one class with this id. There is normally one or none.
std::vector<HomeNetworkKey> find_keys(const TokenSession& session, CK_OBJECT_CLASS object_class, std::uint8_t id,
                                      SigningKeys signing_keys = SigningKeys::left_out);
bool is_signing_key(const TokenSession& session, CK_OBJECT_CLASS object_class, HomeNetworkKey key);

// A CKA_EC_POINT without its DER. Profile B's is uncompressed.
Bytes bare_point(ByteView point);

// The same, or a quantum-safe key's public value, from either half of a pair.
Bytes public_value_of(const TokenSession& session, HomeNetworkKey key);
// That value in a SubjectPublicKeyInfo.
Bytes public_value_in(Scheme profile, ByteView key_info);
// As a SIM takes it: profile B's is compressed.
Bytes short_form(Scheme profile, ByteView public_value);
// Adds it to a public key's template.
Template with_public_value(Template key, Scheme profile, ByteView public_value);

// Returns the public key.
HomeNetworkKey generate_key(const TokenSession& session, std::uint8_t id, Scheme profile,
                            const KeyChoices& choices = {});

} // namespace clhsm::client
