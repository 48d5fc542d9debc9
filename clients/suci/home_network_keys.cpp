#include "clients/suci/home_network_keys.h"

#include "support/der.h"
#include "support/points.h"
#include "support/text.h"

#include <array>

namespace clhsm::client {
namespace {

constexpr std::string_view p256_name = "06082a8648ce3d030107";
// RFC 8410's, OpenPGP's, and the PrintableString "curve25519".
constexpr std::array<std::string_view, 3> x25519_names{"06032b656e", "060a2b060104019755010501",
                                                       "130a63757276653235353139"};

// SoftHSM2 keeps X25519 keys as Edwards keys, and older Luna clients have a type of their own.
constexpr std::array<CK_KEY_TYPE, 4> curve_key_types{CKK_EC, CKK_EC_MONTGOMERY, CKK_EC_EDWARDS, 0x80000013};

} // namespace

const char* letter_of(Scheme profile) {
    if (is_quantum_safe(profile)) return profile == Scheme::xwing ? "xwing" : "mlkem1024";
    return profile == Scheme::profile_a ? "A" : "B";
}

std::optional<Scheme> profile_of_key(const TokenSession& session, CK_OBJECT_HANDLE key) {
    const CK_KEY_TYPE type = session.read_number(key, CKA_KEY_TYPE);
    if (type == CKK_CLHSM_XWING) return Scheme::xwing;
    if (type == CKK_ML_KEM && session.read_number(key, CKA_PARAMETER_SET) == CKP_ML_KEM_1024) return Scheme::mlkem1024;
    if (std::count(curve_key_types.begin(), curve_key_types.end(), type) == 0) return std::nullopt;
    const std::string curve = to_hex(session.read(key, CKA_EC_PARAMS));
    // Explicit parameters end with the group's order and a cofactor of 1.
    if (curve == p256_name || curve.ends_with("ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551020101"))
        return Scheme::profile_b;
    const bool is_x25519 = std::find(x25519_names.begin(), x25519_names.end(), curve) != x25519_names.end();
    return is_x25519 ? std::optional(Scheme::profile_a) : std::nullopt;
}

Template key_template(CK_OBJECT_CLASS object_class, Scheme profile) {
    Template key;
    key.number(CKA_CLASS, object_class);
    if (profile == Scheme::xwing) return key.number(CKA_KEY_TYPE, CKK_CLHSM_XWING);
    if (profile == Scheme::mlkem1024)
        return key.number(CKA_KEY_TYPE, CKK_ML_KEM).number(CKA_PARAMETER_SET, CKP_ML_KEM_1024);
    const bool is_a = profile == Scheme::profile_a;
    return key.number(CKA_KEY_TYPE, is_a ? CKK_EC_MONTGOMERY : CKK_EC)
        .bytes(CKA_EC_PARAMS, hex(is_a ? x25519_names.front() : p256_name));
}

// A home-network key may de-conceal and nothing else. CKA_DERIVE is for cores that do the ECIES themselves.
Template stored_key(CK_OBJECT_CLASS object_class, Scheme profile, std::uint8_t id, const KeyChoices& choices) {
    Template key = key_template(object_class, profile);
    key.flag(CKA_TOKEN, true)
        .bytes(CKA_ID, {&id, 1})
        .bytes(CKA_LABEL, bytes_of(choices.label.empty() ? "home-network key " + std::to_string(id) : choices.label));
    if (object_class == CKO_PUBLIC_KEY)
        return key.flag(CKA_PRIVATE, false).flag(CKA_ENCRYPT, true).flag(CKA_VERIFY, false);
    key.flag(CKA_PRIVATE, true).flag(CKA_SENSITIVE, true).flag(CKA_EXTRACTABLE, choices.is_movable);
    if (choices.is_movable) key.flag(CKA_WRAP_WITH_TRUSTED, true);
    if (is_quantum_safe(profile)) key.flag(CKA_DECAPSULATE, false);
    return key.flag(CKA_DECRYPT, true).flag(CKA_DERIVE, !is_quantum_safe(profile)).flag(CKA_SIGN, false);
}

void require_room_beside(ByteView label, std::uint8_t id, const KeyChoices& choices) {
    const std::string name = "id " + std::to_string(id);
    if (!choices.shares_id) {
        throw std::runtime_error(name +
                                 " already holds another key, which is left as it is; `clhsm key list --all` shows "
                                 "it. For SIMs that must keep the id, give --share-id and --label");
    }
    if (text_of(label) == choices.label) throw std::runtime_error(name + " already holds a key with that label");
}

bool is_signing_key(const TokenSession& session, CK_OBJECT_CLASS object_class, HomeNetworkKey key) {
    return key.profile == Scheme::profile_b &&
           session.read_flag(key.handle, object_class == CKO_PUBLIC_KEY ? CKA_VERIFY : CKA_SIGN);
}

std::vector<HomeNetworkKey> find_keys(const TokenSession& session, CK_OBJECT_CLASS object_class, std::uint8_t id,
                                      SigningKeys signing_keys) {
    const auto is_wanted = [&](HomeNetworkKey key) {
        return signing_keys == SigningKeys::included || !is_signing_key(session, object_class, key) ||
               (signing_keys == SigningKeys::if_they_derive && session.read_flag(key.handle, CKA_DERIVE));
    };
    const Template wanted = Template().number(CKA_CLASS, object_class).bytes(CKA_ID, {&id, 1});
    for (int searches = 1;; searches++) {
        try {
            std::vector<HomeNetworkKey> keys;
            for (const CK_OBJECT_HANDLE handle : session.find(wanted)) {
                const std::optional<Scheme> profile = profile_of_key(session, handle);
                if (profile && is_wanted({handle, *profile})) keys.push_back({handle, *profile});
            }
            return keys;
        } catch (const Error& error) {
            // One was deleted just now, and another may have taken its place.
            if (error.code() != CKR_OBJECT_HANDLE_INVALID || searches == most_searches) throw;
        }
    }
}

Bytes bare_point(ByteView point) {
    const bool is_in_der = point.size() == 2 + 32 || point.size() == 2 + 65;
    return to_bytes(point.subspan(is_in_der ? 2 : 0));
}

Bytes public_value_of(const TokenSession& session, HomeNetworkKey key) {
    return is_quantum_safe(key.profile) ? public_value_in(key.profile, session.read(key.handle, CKA_PUBLIC_KEY_INFO))
                                        : bare_point(session.read(key.handle, CKA_EC_POINT));
}

Bytes public_value_in(Scheme profile, ByteView key_info) {
    const std::size_t size = profile == Scheme::mlkem1024   ? 1568
                             : profile == Scheme::xwing     ? 1216
                             : profile == Scheme::profile_a ? 32
                                                            : 65;
    return to_bytes(key_info.last(std::min(size, key_info.size())));
}

Bytes short_form(Scheme profile, ByteView public_value) {
    return profile == Scheme::profile_b ? compress_point(public_value) : to_bytes(public_value);
}

Template with_public_value(Template key, Scheme profile, ByteView public_value) {
    return is_quantum_safe(profile) ? key.bytes(CKA_VALUE, public_value)
                                    : key.bytes(CKA_EC_POINT, der::wrap(der::octet_string, {public_value}));
}

HomeNetworkKey generate_key(const TokenSession& session, std::uint8_t id, Scheme profile, const KeyChoices& choices) {
    for (const CK_OBJECT_CLASS half : {CKO_PRIVATE_KEY, CKO_PUBLIC_KEY}) {
        for (const HomeNetworkKey& other : find_keys(session, half, id, SigningKeys::included))
            require_room_beside(session.read(other.handle, CKA_LABEL), id, choices);
    }
    const auto pair = session.generate_pair(profile == Scheme::xwing       ? CKM_CLHSM_XWING_KEY_PAIR_GEN
                                            : profile == Scheme::mlkem1024 ? CKM_ML_KEM_KEY_PAIR_GEN
                                            : profile == Scheme::profile_a ? CKM_EC_MONTGOMERY_KEY_PAIR_GEN
                                                                           : CKM_EC_KEY_PAIR_GEN,
                                            stored_key(CKO_PUBLIC_KEY, profile, id, choices),
                                            stored_key(CKO_PRIVATE_KEY, profile, id, choices).without(CKA_EC_PARAMS));
    return {pair.first, profile};
}

} // namespace clhsm::client
