#include "emulator/objects/rules.h"

#include "host/crypto/library.h"
#include "support/text.h"

#include <array>

namespace clhsm::emulator {
namespace {

enum Classes : unsigned {
    public_key = 1,
    private_key = 2,
    secret_key = 4,
    any_key = public_key | private_key | secret_key,
};

enum class Kind { flag, number, bytes, date, mechanisms };

enum class Change {
    never,
    by_module, // not even in a template
    freely,
    in_a_copy,
    only_to_true,
    only_to_false,
};

// `none` is for what the key itself determines.
enum class Default { none, empty, no, yes };

struct Rule {
    CK_ATTRIBUTE_TYPE type;
    unsigned classes;
    Kind kind;
    Change change;
    Default initial;
};

constexpr auto rules = std::to_array<Rule>({
    {CKA_CLASS, any_key, Kind::number, Change::never, Default::none},
    {CKA_KEY_TYPE, any_key, Kind::number, Change::never, Default::none},
    {CKA_UNIQUE_ID, any_key, Kind::bytes, Change::by_module, Default::none},
    {CKA_TOKEN, any_key, Kind::flag, Change::in_a_copy, Default::no},
    {CKA_PRIVATE, public_key, Kind::flag, Change::in_a_copy, Default::no},
    {CKA_PRIVATE, private_key | secret_key, Kind::flag, Change::in_a_copy, Default::yes},
    {CKA_MODIFIABLE, any_key, Kind::flag, Change::only_to_false, Default::yes},
    {CKA_COPYABLE, any_key, Kind::flag, Change::only_to_false, Default::yes},
    {CKA_DESTROYABLE, any_key, Kind::flag, Change::only_to_false, Default::yes},
    {CKA_LABEL, any_key, Kind::bytes, Change::freely, Default::empty},
    {CKA_ID, any_key, Kind::bytes, Change::freely, Default::empty},
    {CKA_START_DATE, any_key, Kind::date, Change::freely, Default::empty},
    {CKA_END_DATE, any_key, Kind::date, Change::freely, Default::empty},
    {CKA_LOCAL, any_key, Kind::flag, Change::by_module, Default::no},
    {CKA_KEY_GEN_MECHANISM, any_key, Kind::number, Change::by_module, Default::none},
    {CKA_ALLOWED_MECHANISMS, any_key, Kind::mechanisms, Change::never, Default::empty},
    {CKA_SUBJECT, public_key | private_key, Kind::bytes, Change::freely, Default::empty},

    {CKA_DERIVE, any_key, Kind::flag, Change::freely, Default::no},
    {CKA_ENCRYPT, public_key | secret_key, Kind::flag, Change::freely, Default::yes},
    {CKA_DECRYPT, private_key | secret_key, Kind::flag, Change::freely, Default::yes},
    {CKA_VERIFY, public_key | secret_key, Kind::flag, Change::freely, Default::yes},
    {CKA_SIGN, private_key | secret_key, Kind::flag, Change::freely, Default::yes},
    {CKA_WRAP, public_key | secret_key, Kind::flag, Change::freely, Default::no},
    {CKA_UNWRAP, private_key | secret_key, Kind::flag, Change::freely, Default::no},
    {CKA_VERIFY_RECOVER, public_key, Kind::flag, Change::freely, Default::no},
    {CKA_SIGN_RECOVER, private_key, Kind::flag, Change::freely, Default::no},

    {CKA_SENSITIVE, private_key, Kind::flag, Change::only_to_true, Default::yes},
    {CKA_SENSITIVE, secret_key, Kind::flag, Change::only_to_true, Default::no},
    {CKA_EXTRACTABLE, private_key, Kind::flag, Change::only_to_false, Default::no},
    {CKA_EXTRACTABLE, secret_key, Kind::flag, Change::only_to_false, Default::yes},
    {CKA_ALWAYS_SENSITIVE, private_key | secret_key, Kind::flag, Change::by_module, Default::no},
    {CKA_NEVER_EXTRACTABLE, private_key | secret_key, Kind::flag, Change::by_module, Default::no},
    {CKA_WRAP_WITH_TRUSTED, private_key | secret_key, Kind::flag, Change::only_to_true, Default::no},
    {CKA_TRUSTED, public_key | secret_key, Kind::flag, Change::never, Default::no},
    {CKA_ALWAYS_AUTHENTICATE, private_key, Kind::flag, Change::never, Default::no},

    {CKA_EC_PARAMS, public_key | private_key, Kind::bytes, Change::never, Default::none},
    {CKA_EC_POINT, public_key | private_key, Kind::bytes, Change::never, Default::none},
    {CKA_PUBLIC_KEY_INFO, public_key | private_key, Kind::bytes, Change::never, Default::none},
    {CKA_VALUE, private_key | secret_key, Kind::bytes, Change::never, Default::none},
    {CKA_VALUE_LEN, secret_key, Kind::number, Change::never, Default::none},
});

unsigned class_of(const Attributes& object) {
    switch (object.number(CKA_CLASS)) {
    case CKO_PUBLIC_KEY: return public_key;
    case CKO_PRIVATE_KEY: return private_key;
    case CKO_SECRET_KEY: return secret_key;
    default: throw Error(CKR_ATTRIBUTE_VALUE_INVALID, "CKA_CLASS must be that of a public, private or secret key");
    }
}

bool has_right_size(Kind kind, std::size_t size) {
    switch (kind) {
    case Kind::flag: return size == sizeof(CK_BBOOL);
    case Kind::number: return size == sizeof(CK_ULONG);
    case Kind::date: return size == 0 || size == sizeof(CK_DATE);
    case Kind::mechanisms: return size % sizeof(CK_MECHANISM_TYPE) == 0;
    default: return true;
    }
}

// Checks one attribute of a caller's template and copies it into the object.
const Rule& take(Attributes& object, CK_ATTRIBUTE_TYPE type, ByteView value) {
    const unsigned object_class = class_of(object);
    const auto* rule = std::find_if(rules.begin(), rules.end(), [&](const Rule& row) {
        return row.type == type && (row.classes & object_class) != 0;
    });
    if (rule == rules.end())
        throw Error(CKR_ATTRIBUTE_TYPE_INVALID, "this class of key has no " + describe_attribute(type));
    if (rule->change == Change::by_module)
        throw Error(CKR_ATTRIBUTE_READ_ONLY, describe_attribute(type) + " is set by the module");
    if (!has_right_size(rule->kind, value.size()))
        throw Error(CKR_ATTRIBUTE_VALUE_INVALID, describe_attribute(type) + " has the wrong length");
    object.set(type, value);
    if (rule->kind == Kind::flag) object.set_flag(type, object.flag(type));
    return *rule;
}

bool may_change(Change change, Edit edit, bool was_true, bool is_true) {
    switch (change) {
    case Change::freely: return true;
    case Change::in_a_copy: return edit == Edit::copy;
    case Change::only_to_true: return is_true || !was_true;
    case Change::only_to_false: return was_true || !is_true;
    default: return false;
    }
}

void give_unique_id(Attributes& object) {
    std::array<std::uint8_t, 16> id{};
    host::fill_random(id);
    object.set(CKA_UNIQUE_ID, bytes_of(to_hex(id)));
}

} // namespace

Attributes complete_template(const Attributes& requested) {
    Attributes object;
    object.set_number(CKA_CLASS, requested.number(CKA_CLASS));
    for (const auto& [type, value] : requested.all()) take(object, type, value);
    require(!object.flag(CKA_TRUSTED), CKR_ATTRIBUTE_READ_ONLY, "a key cannot be marked as trusted");
    require(!object.flag(CKA_ALWAYS_AUTHENTICATE), CKR_ATTRIBUTE_VALUE_INVALID,
            "CKA_ALWAYS_AUTHENTICATE is not supported");

    const unsigned object_class = class_of(object);
    for (const Rule& rule : rules) {
        if ((rule.classes & object_class) == 0 || rule.initial == Default::none || object.has(rule.type)) continue;
        if (rule.initial == Default::empty) {
            object.set(rule.type, {});
        } else {
            object.set_flag(rule.type, rule.initial == Default::yes);
        }
    }
    object.set_number(CKA_KEY_GEN_MECHANISM, CK_UNAVAILABLE_INFORMATION);
    give_unique_id(object);
    return object;
}

Attributes edit_attributes(Attributes current, const Attributes& changes, Edit edit) {
    const bool is_modifiable = current.flag(CKA_MODIFIABLE);
    require(edit == Edit::set ? is_modifiable : current.flag(CKA_COPYABLE), CKR_ACTION_PROHIBITED,
            edit == Edit::set ? "the object's CKA_MODIFIABLE is false" : "the object's CKA_COPYABLE is false");
    const Attributes before = current;
    for (const auto& [type, value] : changes.all()) {
        // Repeating a value is no change, but allowing that for a secret would let a caller test guesses.
        const auto present = before.find(type);
        if (present && !is_secret(before, type) && same_bytes(*present, value)) continue;
        if (type == CKA_CLASS) throw Error(CKR_ATTRIBUTE_READ_ONLY, "CKA_CLASS cannot change");
        const Change change = take(current, type, value).change;
        // A copy must not be a way around CKA_MODIFIABLE.
        if (!may_change(change, edit, before.flag(type), current.flag(type)) ||
            (change == Change::freely && !is_modifiable))
            throw Error(CKR_ATTRIBUTE_READ_ONLY, describe_attribute(type) + " cannot change in that way");
    }
    if (edit == Edit::copy) give_unique_id(current);
    return current;
}

bool is_secret(const Attributes& object, CK_ATTRIBUTE_TYPE type) {
    return type == CKA_VALUE && class_of(object) != public_key;
}

bool is_hidden(const Attributes& object, CK_ATTRIBUTE_TYPE type) {
    return is_secret(object, type) &&
           (object.flag(CKA_SENSITIVE) || !object.flag(CKA_EXTRACTABLE) || !object.has(type));
}

bool matches(const Attributes& object, const Attributes& wanted) {
    return std::all_of(wanted.all().begin(), wanted.all().end(), [&](const auto& entry) {
        const auto value = object.find(entry.first);
        return value && !is_hidden(object, entry.first) && same_bytes(*value, entry.second);
    });
}

} // namespace clhsm::emulator
