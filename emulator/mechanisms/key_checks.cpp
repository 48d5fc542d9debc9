#include "emulator/mechanisms/key_checks.h"

#include "emulator/calls/key_use.h"
#include "emulator/objects/dates.h"
#include "emulator/objects/keys.h"
#include "emulator/objects/strict.h"
#include "emulator/partition/partition.h"
#include "emulator/secrecy/rules.h"

namespace clhsm::emulator {
namespace {

struct UseFacts {
    Use use;
    CK_ATTRIBUTE_TYPE permission;
    bool takes_public_key;
    CK_RV bad_handle = CKR_KEY_HANDLE_INVALID;
    CK_RV bad_type = CKR_KEY_TYPE_INCONSISTENT;
};

constexpr auto uses = std::to_array<UseFacts>({
    {Use::encrypt, CKA_ENCRYPT, true},
    {Use::decrypt, CKA_DECRYPT, false},
    {Use::sign, CKA_SIGN, false},
    {Use::verify, CKA_VERIFY, true},
    {Use::derive, CKA_DERIVE, false},
    {Use::encapsulate, CKA_ENCAPSULATE, true},
    {Use::decapsulate, CKA_DECAPSULATE, false},
    {Use::sign_recover, CKA_SIGN_RECOVER, false},
    {Use::verify_recover, CKA_VERIFY_RECOVER, true},
    {Use::wrap, CKA_WRAP, true, CKR_WRAPPING_KEY_HANDLE_INVALID, CKR_WRAPPING_KEY_TYPE_INCONSISTENT},
    {Use::unwrap, CKA_UNWRAP, false, CKR_UNWRAPPING_KEY_HANDLE_INVALID, CKR_UNWRAPPING_KEY_TYPE_INCONSISTENT},
});

// An empty list allows all.
void require_allowed(const Attributes& key, const Mechanism& mechanism) {
    const ByteView list = key.bytes(CKA_ALLOWED_MECHANISMS);
    bool is_allowed = list.empty();
    for (std::size_t at = 0; at + sizeof(CK_MECHANISM_TYPE) <= list.size(); at += sizeof(CK_MECHANISM_TYPE)) {
        CK_MECHANISM_TYPE listed = 0;
        std::memcpy(&listed, &list[at], sizeof listed);
        is_allowed = is_allowed || without_alias(listed) == mechanism.type;
    }
    require(is_allowed, CKR_MECHANISM_INVALID, "the mechanism is not in the key's CKA_ALLOWED_MECHANISMS");
}

void check_key(const MechanismRequest& request) {
    const Mechanism& mechanism = request.mechanism;
    const Use use = request.use;
    const Object* object = request.key.get();
    const UseFacts& facts =
        *std::find_if(uses.begin(), uses.end(), [&](const UseFacts& row) { return row.use == use; });
    if (object == nullptr || !is_key(object->attributes()))
        throw Error(facts.bad_handle, "there is no such key, or it is private and no one is logged in");

    const Attributes& key = object->attributes();
    const CK_KEY_TYPE type =
        is_generic_secret(key.number(CKA_KEY_TYPE)) ? CKK_GENERIC_SECRET : key.number(CKA_KEY_TYPE);
    const auto [first, second] = mechanism.family->key_types;
    const bool is_hmac = mechanism.family == &families::hmac || mechanism.family == &families::general_hmac;
    const bool takes_any = first == any_secret_key || (is_hmac && request.given.dialect().hmac_takes_any_secret);
    const bool is_kem_for_suci = mechanism.family == &families::suci && (type == CKK_ML_KEM || type == CKK_CLHSM_XWING);
    require(takes_any ? key.number(CKA_CLASS) == CKO_SECRET_KEY : type == first || type == second || is_kem_for_suci,
            facts.bad_type, "the mechanism does not take this type of key");
    require(key.number(CKA_CLASS) != (facts.takes_public_key ? CKO_PRIVATE_KEY : CKO_PUBLIC_KEY), facts.bad_type,
            facts.takes_public_key ? "this needs a public key" : "this needs a private key");
    require(!is_locked(key), CKR_USER_NOT_LOGGED_IN, "a stored key needs a login");
    require(key.flag(facts.permission), CKR_KEY_FUNCTION_NOT_PERMITTED, "the key's attributes forbid this use");
    require_allowed(key, mechanism);
    require_in_force(key);
    if (request.stored.object && request.stored.object != request.key)
        require_not_suspended(request.stored.object->attributes());

    // A key from before the strict policy may have both uses.
    const bool could_decrypt =
        use == Use::decrypt || (type == CKK_RSA && (use == Use::sign || use == Use::sign_recover));
    require(!could_decrypt || !wraps_and_decrypts(key) || !request.partition.is_strict(),
            CKR_KEY_FUNCTION_NOT_PERMITTED, "under the strict policy, a key that wraps or unwraps cannot decrypt");
}

} // namespace

MechanismRequest make_request(Partition& partition, Use use, const GivenMechanism& given,
                              std::optional<CK_OBJECT_HANDLE> key, Workload workload) {
    MechanismRequest request{find_mechanism(given.type(), use), use, given, nullptr, partition};
    if (key) std::tie(request.key, request.stored) = partition.objects().find_key(*key);
    request.workload = workload;
    request.handle = key.value_or(CK_INVALID_HANDLE);
    // A logout takes private keys' handles away, and then the missing login is what the caller needs to hear of.
    require(!key || request.key || (use != Use::decrypt && use != Use::sign && use != Use::decapsulate) ||
                uses_keys(partition.role()) || !partition.objects().was_issued(*key),
            CKR_USER_NOT_LOGGED_IN, "a private key needs a login");
    if (!key) return request;
    try {
        check_key(request);
    } catch (const Error& error) {
        if (error.code() == CKR_KEY_FUNCTION_NOT_PERMITTED) KeyUse(request).count_refusal(workload.items);
        throw;
    }
    require_none_of(duties_that_forbid(request), partition, *request.key);
    return request;
}

void require_no_second_login(const MechanismRequest& request) {
    require(!request.key || !request.key->attributes().flag(CKA_ALWAYS_AUTHENTICATE), CKR_USER_NOT_LOGGED_IN,
            "a key with CKA_ALWAYS_AUTHENTICATE works only in single calls that sign or decrypt");
}

ObjectPointer secondary_key(const MechanismRequest& request, CK_OBJECT_HANDLE handle) {
    const auto [object, stored] = request.partition.objects().find_key(handle);
    require(object != nullptr, CKR_KEY_HANDLE_INVALID, "the parameters name an object that is not there");
    const Attributes& key = object->attributes();
    require(key.number(CKA_CLASS) == CKO_SECRET_KEY, CKR_KEY_TYPE_INCONSISTENT,
            "the object that the parameters name must be a secret key");
    require(!is_locked(key), CKR_USER_NOT_LOGGED_IN, "a stored key needs a login");
    require_allowed(key, request.mechanism);
    require_in_force(key);
    if (stored.object) require_not_suspended(stored.object->attributes());
    require_uncounted(*object, stored);
    return object;
}

ObjectPointer secondary_secret(const MechanismRequest& request, CK_OBJECT_HANDLE handle, std::size_t size) {
    ObjectPointer object = secondary_key(request, handle);
    require(object->attributes().number(CKA_KEY_TYPE) == CKK_GENERIC_SECRET, CKR_KEY_TYPE_INCONSISTENT,
            "the object that the parameters name must be a generic secret");
    require(object->attributes().bytes(CKA_VALUE).size() == size, CKR_KEY_SIZE_RANGE,
            "the secret that the parameters name has the wrong length");
    return object;
}

} // namespace clhsm::emulator
