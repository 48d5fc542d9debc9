#include "emulator/mechanisms/key_making.h"

#include "emulator/mechanisms/mechanism.h"
#include "emulator/mechanisms/parameters.h"
#include "emulator/objects/keys.h"
#include "emulator/objects/rules.h"

namespace clhsm::emulator {
namespace {

constexpr std::size_t max_derived_size = 1024;

Attributes start_object(Attributes& requested, CK_OBJECT_CLASS object_class) {
    requested.agree_on(CKA_CLASS, bytes_of_value(object_class));
    require(!requested.has(CKA_VALUE) && !requested.has(CKA_EC_POINT), CKR_TEMPLATE_INCONSISTENT,
            "the mechanism makes the key's value, so the template cannot have one");
    return complete_template(requested);
}

} // namespace

std::vector<Attributes> generate_key_pair(const CK_MECHANISM& given, Attributes public_template,
                                          Attributes private_template) {
    const Mechanism& mechanism = find_mechanism(given.mechanism, Use::generate_pair);
    require_no_parameters(given);
    const CK_KEY_TYPE type = mechanism.only_curve == host::Curve::p256 ? CKK_EC : CKK_EC_MONTGOMERY;
    public_template.agree_on(CKA_KEY_TYPE, bytes_of_value(type));
    private_template.agree_on(CKA_KEY_TYPE, bytes_of_value(type));
    private_template.agree_on(CKA_EC_PARAMS, public_template.bytes(CKA_EC_PARAMS));

    std::vector<Attributes> pair{start_object(public_template, CKO_PUBLIC_KEY),
                                 start_object(private_template, CKO_PRIVATE_KEY)};
    const auto key = host::EcKey::generate(curve_of(pair.front()));
    for (Attributes& half : pair) {
        write_ec_key(half, *key);
        half.set_flag(CKA_LOCAL, true);
        half.set_number(CKA_KEY_GEN_MECHANISM, mechanism.type);
    }
    Attributes& private_key = pair.back();
    private_key.set_flag(CKA_ALWAYS_SENSITIVE, private_key.flag(CKA_SENSITIVE));
    private_key.set_flag(CKA_NEVER_EXTRACTABLE, !private_key.flag(CKA_EXTRACTABLE));
    return pair;
}

Attributes derive_key(const CK_MECHANISM& given, const ObjectPointer& base, Attributes requested) {
    const Mechanism& mechanism = find_mechanism(given.mechanism, Use::derive);
    const KeyPointer base_key = usable_key(mechanism, Use::derive, base);
    if (!requested.has(CKA_KEY_TYPE)) requested.set_number(CKA_KEY_TYPE, CKK_GENERIC_SECRET);
    Attributes key = start_object(requested, CKO_SECRET_KEY);

    // Some clients say 0 for the whole secret.
    std::optional<std::size_t> size;
    if (key.has(CKA_VALUE_LEN) && key.number(CKA_VALUE_LEN) != 0) size = key.number(CKA_VALUE_LEN);
    key.erase(CKA_VALUE_LEN);
    require(size <= max_derived_size, CKR_ATTRIBUTE_VALUE_INVALID, "a derived key has at most 1,024 bytes");
    write_secret_key(key, mechanism.derive(given, *base_key, size));

    const Attributes& parent = base->attributes();
    key.set_flag(CKA_ALWAYS_SENSITIVE, parent.flag(CKA_ALWAYS_SENSITIVE) && key.flag(CKA_SENSITIVE));
    key.set_flag(CKA_NEVER_EXTRACTABLE, parent.flag(CKA_NEVER_EXTRACTABLE) && !key.flag(CKA_EXTRACTABLE));
    return key;
}

} // namespace clhsm::emulator
