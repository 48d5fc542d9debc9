#include "emulator/secrecy/rules.h"

#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/schema.h"
#include "emulator/objects/strict.h"
#include "emulator/partition/partition.h"

namespace clhsm::emulator {
namespace {

// A shorter key could be guessed, and would be the start of a longer one from the same derivation.
constexpr std::size_t shortest_hidden_key = 16;
// HMAC replaces a key that is longer than the hash's block with its digest.
constexpr std::size_t shortest_hash_block = 64;

bool is_open(Partition& partition) { return partition.key_policy() == KeyPolicy::open; }

bool is_hidden_key(const Attributes& key) { return has_secrets(key) && !is_readable(key); }

bool is_exposed(const Attributes& key) { return key.flag(CKA_EXTRACTABLE) || decrypts(key); }

// The others let a wrapped key be altered, cut short or probed through its padding, or reuse a key stream.
void require_sound_wrapping(const MechanismRequest& request) {
    const CK_MECHANISM_TYPE type = request.mechanism.type;
    require(type == CKM_AES_KEY_WRAP || type == CKM_AES_KEY_WRAP_KWP || type == CKM_RSA_PKCS_OAEP,
            CKR_MECHANISM_INVALID, "only AES-KW, AES-KWP and RSA-OAEP keep a wrapped key safe");
}

void impose(Attributes& requested, CK_ATTRIBUTE_TYPE type, bool value, const char* reason) {
    require(!requested.has(type) || requested.flag(type) == value, CKR_TEMPLATE_INCONSISTENT, reason);
    requested.set_flag(type, value);
}

// Whether its digest is a key, or may yet become one.
bool has_secret_digest(Partition& partition, const Object& key) {
    return is_hidden_key(key.attributes()) && !is_open(partition) &&
           (key.attributes().flag(repeatable_attribute) || (partition.duties().of(key) & Duty::deriving) != 0);
}

bool serves_as_its_digest(const Attributes& key) {
    return is_hidden_key(key) && key.bytes(CKA_VALUE).size() > shortest_hash_block;
}

bool makes_macs(const Family& family) {
    using namespace families;
    const std::array all{&hmac, &general_hmac, &aes_mac, &gmac, &des3_mac};
    return std::ranges::count(all, &family) != 0;
}

} // namespace

Duties duties_that_forbid(const MechanismRequest& request) {
    const Family* family = request.mechanism.family;
    const Use use = request.use;
    if (!request.key || use == Use::derive) return 0;
    const CK_KEY_TYPE type = family->key_types[0];
    const bool is_cipher = family == &families::aes || family == &families::des3;
    Duties forbidding = 0;
    if (type == CKK_RSA) {
        // Signing is decrypting, unless the module chooses most of the block.
        const bool signs_given_block = family == &families::rsa_raw || family == &families::rsa_pkcs1;
        if (use == Use::decrypt || (signs_given_block && (use == Use::sign || use == Use::sign_recover)))
            forbidding = Duty::wrapping;
    } else if (is_cipher && (use == Use::decrypt || use == Use::unwrap) &&
               !is_stream(cipher_without_iv(request.mechanism.type).mode)) {
        // Only these run AES backwards, as opening a wrapped key takes.
        if (use == Use::decrypt && family == &families::aes) forbidding = Duty::wrapping | Duty::storage;
    } else if (is_cipher || makes_macs(*family) || family == &families::rewrapping || family->items_name_keys) {
        forbidding = Duty::deriving_by_cipher;
    }
    return forbidding != 0 && is_hidden_key(request.key->attributes()) ? forbidding : 0;
}

void require_none_of(Duties forbidding, Partition& partition, const Object& key) {
    if (forbidding == 0) return;
    // A look at the store would cost a packet or a MAC more than its work does.
    const Duties found = partition.duties().of(key, forbidding == Duty::deriving_by_cipher) & forbidding;
    require((found & Duty::storage) == 0, CKR_KEY_FUNCTION_NOT_PERMITTED,
            "the key serves Milenage or TUAK, and this could open a subscriber's key");
    require((found & Duty::wrapping) == 0, CKR_KEY_FUNCTION_NOT_PERMITTED,
            "the key wraps sensitive keys, and this could open one");
    require(found == 0, CKR_KEY_FUNCTION_NOT_PERMITTED,
            "a sensitive key has been derived from this key, and this could give its value");
}

void prepare_to_generate(Partition& partition, std::span<Attributes> templates) {
    // One that asks to decrypt too is an ordinary key, with the ordinary defaults.
    const KeyPolicy policy = partition.key_policy();
    const CK_KEY_TYPE type = templates.front().number(CKA_KEY_TYPE);
    const bool may_wrap_safely = (type == CKK_AES || type == CKK_RSA) && std::ranges::none_of(templates, is_exposed);
    if (policy == KeyPolicy::strict || (policy == KeyPolicy::usual && may_wrap_safely))
        prepare_wrapping_templates({&templates.front(), &templates.back()});
}

void mark_wrapping_keys(Partition& partition, std::span<Attributes> keys) {
    const CK_KEY_TYPE type = keys.front().number(CKA_KEY_TYPE);
    if (is_open(partition) || (type != CKK_AES && type != CKK_RSA) || std::ranges::none_of(keys, wraps) ||
        std::ranges::any_of(keys, is_exposed))
        return;
    for (Attributes& key : keys) key.set_flag(CKA_CLHSM_WRAP_ONLY, true);
}

void admit_wrapping(const MechanismRequest& request, const Attributes& target) {
    const Attributes& wrapper = request.key->attributes();
    const KeyPolicy policy = request.partition.key_policy();
    if (policy == KeyPolicy::strict) require_sound_wrapping(request);
    if (!target.flag(CKA_SENSITIVE) || (policy == KeyPolicy::open && !wrapper.flag(CKA_CLHSM_WRAP_ONLY))) return;
    require(wrapper.flag(CKA_CLHSM_WRAP_ONLY) || (wrapper.flag(CKA_TRUSTED) && !is_readable(wrapper)),
            CKR_KEY_NOT_WRAPPABLE,
            "a sensitive key is wrapped only under a key that the security officer trusts and no one can read, or one "
            "that was generated to wrap, and neither to decrypt nor to be extracted");
    require_sound_wrapping(request);
    if (wrapper.flag(CKA_TRUSTED)) request.partition.duties().bind(*request.key, Duty::wrapping);
}

bool admit_unwrapping(const MechanismRequest& request, Attributes& requested) {
    Partition& partition = request.partition;
    const Duties duties = partition.duties().of(*request.key);
    const bool is_guarded = (duties & (Duty::wrapping | Duty::storage)) != 0;
    if (!is_guarded && partition.key_policy() != KeyPolicy::strict) return false;
    require_sound_wrapping(request);
    if (request.key->attributes().flag(CKA_TRUSTED)) partition.duties().bind(*request.key, Duty::wrapping);
    impose(requested, CKA_SENSITIVE, true, "what this key unwraps is sensitive");
    if (partition.key_policy() == KeyPolicy::strict) prepare_wrapping_templates({&requested});
    if ((duties & Duty::storage) == 0) return is_guarded;

    // That is all that an OP or Milenage's constants need.
    const char* reason = "a storage key unwraps only a generic secret that has no uses, and cannot change or leave";
    require(shape_of(requested) == secret_key && requested.number(CKA_KEY_TYPE) == CKK_GENERIC_SECRET,
            CKR_TEMPLATE_INCONSISTENT, reason);
    for (const Rule& rule : all_rules()) {
        const bool is_use = rule.kind == Rule::Kind::usage && (rule.shapes & secret_key) != 0;
        if (is_use || rule.type == CKA_EXTRACTABLE || rule.type == CKA_MODIFIABLE)
            impose(requested, rule.type, false, reason);
    }
    return true;
}

void admit_storage_key(const MechanismRequest& request) {
    require(!is_readable(request.key->attributes()) || is_open(request.partition), CKR_KEY_FUNCTION_NOT_PERMITTED,
            "a storage key that can be read gives every Ki away; set its CKA_SENSITIVE");
    request.partition.duties().bind(*request.key, Duty::storage);
}

void admit_rewrapping(const MechanismRequest& request, const Object& source, CK_MECHANISM_TYPE mechanism) {
    Partition& partition = request.partition;
    const Attributes& from = source.attributes();
    const Attributes& to = request.key->attributes();
    require(partition.role() != CKU_CRYPTO_USER, CKR_USER_NOT_AUTHORIZED, "only the crypto officer moves keys");
    const bool is_storage_key = from.flag(CKA_SIGN) && mechanism == CKM_AES_KEY_WRAP_KWP;
    require(is_storage_key || from.flag(CKA_UNWRAP) || from.flag(CKA_DECRYPT), CKR_KEY_FUNCTION_NOT_PERMITTED,
            "the source key may neither unwrap nor decrypt, and is no storage key");
    if (is_open(partition)) return;

    const bool is_guarded = (partition.duties().of(source) & (Duty::wrapping | Duty::storage)) != 0;
    require(!is_guarded || mechanism == CKM_AES_KEY_WRAP || mechanism == CKM_AES_KEY_WRAP_KWP, CKR_MECHANISM_INVALID,
            "a key that keeps other keys opens them only with AES-KW or AES-KWP");
    const bool could_decrypt =
        !is_guarded && from.flag(CKA_DECRYPT) && from.bytes(CKA_ALLOWED_MECHANISMS).empty() && !partition.is_strict();
    require(could_decrypt || to.flag(CKA_TRUSTED) || (to.flag(CKA_LOCAL) && to.flag(CKA_NEVER_EXTRACTABLE)),
            CKR_KEY_NOT_WRAPPABLE,
            "someone may know the storage key, so encrypted keys are moved under it only if the security officer "
            "trusts it; one that was generated here and was never extractable needs no trust");
}

void admit_derived(const MechanismRequest& request, Attributes& key) {
    Partition& partition = request.partition;
    const Object& base = *request.key;
    if (is_open(partition)) return;
    const bool is_digest = request.mechanism.family == &families::digest_derivation;
    require(!is_digest || !serves_as_its_digest(base.attributes()), CKR_KEY_FUNCTION_NOT_PERMITTED,
            "the digest of a hidden key of over 64 bytes would serve as that key in an HMAC");
    if (is_readable(key)) {
        require(!is_digest || !has_secret_digest(partition, base), CKR_KEY_FUNCTION_NOT_PERMITTED,
                "this key's digest may be a sensitive key, so what is derived from it must be sensitive too");
        if (is_hidden_key(base.attributes())) require_none_of(Duty::deriving, partition, base);
        return;
    }

    require(key.bytes(CKA_VALUE).size() >= shortest_hidden_key, CKR_KEY_SIZE_RANGE,
            "a derived key that cannot be read has at least 16 bytes");
    key.set_flag(repeatable_attribute, true);
    // What is encapsulated to a peer has no private key here to open it.
    const bool is_own = request.use == Use::encapsulate
                            ? base.attributes().flag(CKA_TOKEN) || base.attributes().flag(CKA_LOCAL)
                            : is_hidden_key(base.attributes());
    const Family* family = request.mechanism.family;
    if ((family == &families::aes_derivation || family == &families::prf_kdf) && is_own) {
        partition.duties().bind(base, Duty::deriving | Duty::deriving_by_cipher);
    } else if (is_own && !base.attributes().flag(repeatable_attribute)) {
        partition.duties().bind(base, Duty::deriving);
    }
}

// The caller knows how the two keys are related. So reading one would give the other, and so would agreeing on secrets.
void confine_to_signing(Attributes& requested) {
    const char* reason = "a derived private key only signs with ECDSA, and can be neither read nor wrapped";
    impose(requested, CKA_SENSITIVE, true, reason);
    for (const CK_ATTRIBUTE_TYPE type : {CKA_EXTRACTABLE, CKA_DECRYPT, CKA_DERIVE, CKA_UNWRAP})
        impose(requested, type, false, reason);
    require(!requested.has(CKA_ALLOWED_MECHANISMS), CKR_TEMPLATE_INCONSISTENT, reason);
    requested.set(CKA_ALLOWED_MECHANISMS, join({bytes_of_value(CK_MECHANISM_TYPE{CKM_ECDSA}),
                                                bytes_of_value(CK_MECHANISM_TYPE{CKM_ECDSA_SHA256})}));
}

void admit_digest(Partition& partition, const Object& key) {
    require(!serves_as_its_digest(key.attributes()), CKR_KEY_INDIGESTIBLE,
            "the digest of a hidden key of over 64 bytes would serve as that key in an HMAC");
    require(!has_secret_digest(partition, key), CKR_KEY_INDIGESTIBLE, "this key's digest may be a sensitive key");
}

void note_twin(Partition& partition, const Object& key) {
    // Other keys' duties go to the store at once.
    const bool is_private_key = key.attributes().number(CKA_CLASS) == CKO_PRIVATE_KEY;
    if (is_private_key && is_hidden_key(key.attributes())) partition.duties().bind(key, DutyRegister::has_twin);
}

} // namespace clhsm::emulator
