#include "emulator/objects/schema.h"

#include "emulator/objects/post_quantum_keys.h"

#include <array>

namespace clhsm::emulator {
namespace {

using Kind = Rule::Kind;
using Edits = Rule::Change;
using Default = Rule::Default;

constexpr unsigned hidden_key = private_key | secret_key;
constexpr unsigned open_key = public_key | secret_key;
constexpr unsigned any_rsa = rsa_public | rsa_private;
constexpr unsigned any_dsa = dsa_public | dsa_private | dsa_group;
constexpr unsigned any_dh = dh_public | dh_private | dh_group;

constexpr auto rules = [] {
    auto all = std::to_array<Rule>({
        {CKA_CLASS, any_object, Kind::number, Edits::never, Default::none},
        {CKA_UNIQUE_ID, any_object, Kind::bytes, Edits::by_module, Default::none},
        {CKA_OUID, any_object, Kind::bytes, Edits::by_module, Default::none},
        {CKA_TOKEN, any_object, Kind::flag, Edits::in_a_copy, Default::no},
        {CKA_PRIVATE, any_object & ~hidden_key, Kind::flag, Edits::in_a_copy, Default::no},
        {CKA_PRIVATE, hidden_key, Kind::flag, Edits::in_a_copy, Default::yes},
        {CKA_MODIFIABLE, any_object, Kind::flag, Edits::only_to_false, Default::yes},
        {CKA_COPYABLE, any_object, Kind::flag, Edits::only_to_false, Default::yes},
        {CKA_DESTROYABLE, any_object, Kind::flag, Edits::only_to_false, Default::yes},
        {CKA_LABEL, any_object, Kind::bytes, Edits::freely, Default::empty},

        {CKA_APPLICATION, data, Kind::bytes, Edits::freely, Default::empty},
        {CKA_OBJECT_ID, data, Kind::bytes, Edits::freely, Default::empty},
        {CKA_VALUE, data, Kind::bytes, Edits::freely, Default::empty},

        {CKA_CERTIFICATE_TYPE, certificate, Kind::number, Edits::never, Default::none},
        {CKA_CERTIFICATE_CATEGORY, certificate, Kind::number, Edits::never, Default::zero},
        {CKA_JAVA_MIDP_SECURITY_DOMAIN, certificate, Kind::number, Edits::never, Default::zero},
        {CKA_NAME_HASH_ALGORITHM, certificate, Kind::number, Edits::never, Default::none},
        {CKA_SUBJECT, certificate, Kind::bytes, Edits::never, Default::empty},
        {CKA_ISSUER, certificate, Kind::bytes, Edits::freely, Default::empty},
        {CKA_SERIAL_NUMBER, certificate, Kind::bytes, Edits::freely, Default::empty},
        {CKA_VALUE, certificate, Kind::bytes, Edits::never, Default::empty},
        {CKA_URL, certificate, Kind::bytes, Edits::never, Default::empty},
        {CKA_HASH_OF_SUBJECT_PUBLIC_KEY, certificate, Kind::bytes, Edits::never, Default::empty},
        {CKA_HASH_OF_ISSUER_PUBLIC_KEY, certificate, Kind::bytes, Edits::never, Default::empty},
        {CKA_PUBLIC_KEY_INFO, certificate, Kind::bytes, Edits::never, Default::empty},

        {CKA_ID, any_key | certificate, Kind::bytes, Edits::freely, Default::empty},
        {CKA_START_DATE, any_key | certificate, Kind::date, Edits::freely, Default::empty},
        {CKA_END_DATE, any_key | certificate, Kind::date, Edits::freely, Default::empty},
        {CKA_TRUSTED, open_key | certificate, Kind::flag, Edits::by_so, Default::no},
        {CKA_CHECK_VALUE, secret_key | certificate, Kind::bytes, Edits::never, Default::none},

        {CKA_KEY_TYPE, any_key | any_group, Kind::number, Edits::never, Default::none},
        {CKA_LOCAL, any_key | any_group, Kind::flag, Edits::by_module, Default::no},
        {CKA_KEY_GEN_MECHANISM, any_key, Kind::number, Edits::by_module, Default::none},
        {CKA_ALLOWED_MECHANISMS, any_key, Kind::mechanisms, Edits::if_empty, Default::empty},
        {CKA_SUBJECT, public_key | private_key, Kind::bytes, Edits::freely, Default::empty},
        {CKA_PUBLIC_KEY_INFO, public_key | private_key, Kind::bytes, Edits::never, Default::none},

        {CKA_DERIVE, any_key, Kind::usage, Edits::freely, Default::no},
        {CKA_ENCRYPT, open_key, Kind::usage, Edits::freely, Default::yes},
        {CKA_DECRYPT, hidden_key, Kind::usage, Edits::freely, Default::yes},
        {CKA_VERIFY, open_key, Kind::usage, Edits::freely, Default::yes},
        {CKA_SIGN, hidden_key, Kind::usage, Edits::freely, Default::yes},
        {CKA_WRAP, open_key, Kind::usage, Edits::freely, Default::no},
        {CKA_UNWRAP, hidden_key, Kind::usage, Edits::freely, Default::no},
        {CKA_VERIFY_RECOVER, public_key, Kind::usage, Edits::freely, Default::no},
        {CKA_SIGN_RECOVER, private_key, Kind::usage, Edits::freely, Default::no},
        {CKA_WRAP_TEMPLATE, open_key, Kind::bytes, Edits::if_empty, Default::empty},
        {CKA_UNWRAP_TEMPLATE, hidden_key, Kind::bytes, Edits::if_empty, Default::empty},
        {CKA_DERIVE_TEMPLATE, hidden_key, Kind::bytes, Edits::if_empty, Default::empty},

        {CKA_SENSITIVE, private_key, Kind::flag, Edits::only_to_true, Default::yes},
        {CKA_SENSITIVE, secret_key, Kind::flag, Edits::only_to_true, Default::no},
        {CKA_EXTRACTABLE, hidden_key, Kind::flag, Edits::only_to_false, Default::no},
        {CKA_ALWAYS_SENSITIVE, hidden_key, Kind::flag, Edits::by_module, Default::no},
        {CKA_NEVER_EXTRACTABLE, hidden_key, Kind::flag, Edits::by_module, Default::no},
        {CKA_WRAP_WITH_TRUSTED, hidden_key, Kind::flag, Edits::only_to_true, Default::no},
        {CKA_ALWAYS_AUTHENTICATE, private_key, Kind::flag, Edits::only_to_true, Default::no},
        {CKA_CLHSM_SUSPENDED, hidden_key, Kind::flag, Edits::freely, Default::no},
        {CKA_USAGE_LIMIT, any_key, Kind::number, Edits::freely, Default::none},
        {CKA_USAGE_COUNT, any_key, Kind::number, Edits::freely, Default::none},
        {CKA_CLHSM_WRAP_ONLY, any_key, Kind::flag, Edits::by_module, Default::no},

        {CKA_VALUE, hidden_key & ~rsa_private, Kind::secret, Edits::never, Default::none},
        {CKA_VALUE_LEN, secret_key, Kind::number, Edits::never, Default::none},
        {CKA_EC_PARAMS, ec_public | ec_private, Kind::bytes, Edits::never, Default::none},
        {CKA_EC_POINT, ec_public | ec_private, Kind::bytes, Edits::never, Default::none},

        {CKA_MODULUS, any_rsa, Kind::bytes, Edits::never, Default::none},
        {CKA_MODULUS_BITS, any_rsa, Kind::number, Edits::never, Default::none},
        {CKA_PUBLIC_EXPONENT, any_rsa, Kind::bytes, Edits::never, Default::none},
        {CKA_PRIVATE_EXPONENT, rsa_private, Kind::secret, Edits::never, Default::none},
        {CKA_PRIME_1, rsa_private, Kind::secret, Edits::never, Default::none},
        {CKA_PRIME_2, rsa_private, Kind::secret, Edits::never, Default::none},
        {CKA_EXPONENT_1, rsa_private, Kind::secret, Edits::never, Default::none},
        {CKA_EXPONENT_2, rsa_private, Kind::secret, Edits::never, Default::none},
        {CKA_COEFFICIENT, rsa_private, Kind::secret, Edits::never, Default::none},

        {CKA_PRIME, any_dsa | any_dh, Kind::bytes, Edits::never, Default::none},
        {CKA_SUBPRIME, any_dsa, Kind::bytes, Edits::never, Default::none},
        {CKA_BASE, any_dsa | any_dh, Kind::bytes, Edits::never, Default::none},
        {CKA_PRIME_BITS, any_group, Kind::number, Edits::never, Default::none},
        {CKA_SUB_PRIME_BITS, dsa_group, Kind::number, Edits::never, Default::none},
        {CKA_VALUE, dsa_public | dh_public | pq_public | hss_public, Kind::bytes, Edits::never, Default::none},
        {CKA_VALUE_BITS, dh_private, Kind::number, Edits::never, Default::none},

        {CKA_PARAMETER_SET, pq_public | pq_private, Kind::number, Edits::never, Default::none},
        {CKA_SEED, pq_private, Kind::secret, Edits::never, Default::none},
        {CKA_ENCAPSULATE, pq_public, Kind::usage, Edits::freely, Default::yes},
        {CKA_DECAPSULATE, pq_private, Kind::usage, Edits::freely, Default::yes},
        {CKA_ENCAPSULATE_TEMPLATE, pq_public, Kind::bytes, Edits::if_empty, Default::empty},
        {CKA_DECAPSULATE_TEMPLATE, pq_private, Kind::bytes, Edits::if_empty, Default::empty},
        {CKA_HSS_LEVELS, hss_public, Kind::number, Edits::never, Default::none},
        {CKA_HSS_LMS_TYPE, hss_public, Kind::number, Edits::never, Default::none},
        {CKA_HSS_LMOTS_TYPE, hss_public, Kind::number, Edits::never, Default::none},
    });
    std::sort(all.begin(), all.end(), [](const Rule& a, const Rule& b) { return a.type < b.type; });
    return all;
}();

} // namespace

Shape shape_of(const Attributes& object) {
    const CK_OBJECT_CLASS object_class = object.number(CKA_CLASS);
    if (object_class == CKO_DATA) return data;
    if (object_class == CKO_CERTIFICATE) return certificate;
    if (object_class == CKO_SECRET_KEY) return secret_key;
    require(object_class == CKO_PUBLIC_KEY || object_class == CKO_PRIVATE_KEY || object_class == CKO_DOMAIN_PARAMETERS,
            CKR_ATTRIBUTE_VALUE_INVALID, "CKA_CLASS must be that of a key, a certificate, data or domain parameters");

    const CK_KEY_TYPE type = object.number(CKA_KEY_TYPE);
    const bool is_ec = type == CKK_EC || type == CKK_EC_MONTGOMERY || type == CKK_EC_EDWARDS;
    const unsigned of_type = is_ec                   ? ec_public | ec_private
                             : type == CKK_RSA       ? any_rsa
                             : type == CKK_DSA       ? any_dsa
                             : type == CKK_DH        ? any_dh
                             : type == CKK_HSS       ? hss_public
                             : is_post_quantum(type) ? pq_public | pq_private
                                                     : 0;
    const unsigned shape = of_type & (object_class == CKO_PUBLIC_KEY    ? public_key
                                      : object_class == CKO_PRIVATE_KEY ? private_key
                                                                        : any_group);
    require(shape != 0, CKR_ATTRIBUTE_VALUE_INVALID, "the module has no such CKA_KEY_TYPE in that class");
    return static_cast<Shape>(shape);
}

std::span<const Rule> all_rules() { return rules; }

const Rule* find_rule(CK_ATTRIBUTE_TYPE type, unsigned shapes) {
    const auto* rule =
        std::partition_point(rules.begin(), rules.end(), [&](const Rule& row) { return row.type < type; });
    for (; rule != rules.end() && rule->type == type; rule++) {
        if ((rule->shapes & shapes) != 0) return rule;
    }
    return nullptr;
}

} // namespace clhsm::emulator
