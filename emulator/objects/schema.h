// Which attributes each kind of object has, their defaults, and how they may change (PKCS#11 section 4).
#pragma once

#include "emulator/objects/attributes.h"

namespace clhsm::emulator {

// One bit for each kind of object, so that a rule can name several.
enum Shape : unsigned {
    data = 1 << 0,
    certificate = 1 << 1,
    secret_key = 1 << 2,
    ec_public = 1 << 3,
    ec_private = 1 << 4,
    rsa_public = 1 << 5,
    rsa_private = 1 << 6,
    dsa_public = 1 << 7,
    dsa_private = 1 << 8,
    dsa_group = 1 << 9,
    dh_public = 1 << 10,
    dh_private = 1 << 11,
    dh_group = 1 << 12,
    pq_public = 1 << 13,
    pq_private = 1 << 14,
    hss_public = 1 << 15,

    public_key = ec_public | rsa_public | dsa_public | dh_public | pq_public | hss_public,
    private_key = ec_private | rsa_private | dsa_private | dh_private | pq_private,
    any_key = secret_key | public_key | private_key,
    any_group = dsa_group | dh_group,
    any_object = data | certificate | any_key | any_group,
};

// From CKA_CLASS and CKA_KEY_TYPE. Throws if the module has no such objects.
Shape shape_of(const Attributes& object);

struct Rule {
    enum class Kind { flag, usage, number, bytes, secret, date, mechanisms };

    enum class Change {
        never,
        by_module, // not even in a template
        freely,
        in_a_copy,
        only_to_true,
        only_to_false,
        if_empty,
        by_so,
    };

    // `none` is for what the template or the key itself must give.
    enum class Default { none, empty, no, yes, zero };

    CK_ATTRIBUTE_TYPE type;
    unsigned shapes;
    Kind kind;
    Change change;
    Default initial;
};

// In the order of their types.
std::span<const Rule> all_rules();
// The first for any of these shapes, or null.
const Rule* find_rule(CK_ATTRIBUTE_TYPE type, unsigned shapes);

} // namespace clhsm::emulator
