#include "emulator/objects/rules.h"

#include "emulator/objects/dates.h"
#include "emulator/objects/schema.h"
#include "emulator/objects/strict.h"
#include "emulator/objects/usage.h"
#include "host/crypto/library.h"
#include "support/text.h"

#include <array>

namespace clhsm::emulator {
namespace {

using Kind = Rule::Kind;

constexpr CK_KEY_TYPE luna_old_edwards = 0x80000012;
constexpr CK_KEY_TYPE luna_old_montgomery = 0x80000013;

bool is_flag(Kind kind) { return kind == Kind::flag || kind == Kind::usage; }

bool has_right_size(Kind kind, std::size_t size) {
    if (is_flag(kind)) return size == sizeof(CK_BBOOL);
    if (kind == Kind::number) return size == sizeof(CK_ULONG);
    if (kind == Kind::date) return size == 0 || size == sizeof(CK_DATE);
    return kind != Kind::mechanisms || size % sizeof(CK_MECHANISM_TYPE) == 0;
}

const Rule& checked_rule(unsigned shapes, CK_ATTRIBUTE_TYPE type, ByteView value) {
    const Rule* rule = find_rule(type, shapes);
    if (rule == nullptr)
        throw Error(CKR_ATTRIBUTE_TYPE_INVALID, "this kind of object has no " + describe_attribute(type));
    if (rule->change == Rule::Change::by_module)
        throw Error(CKR_ATTRIBUTE_READ_ONLY, describe_attribute(type) + " is set by the module");
    if (value.size() > max_size_of(type))
        throw Error(CKR_ATTRIBUTE_VALUE_INVALID,
                    describe_attribute(type) +
                        " is too long: a label or any other attribute has at most 65,536 bytes, and a value 1 MiB");
    if (!has_right_size(rule->kind, value.size()))
        throw Error(CKR_ATTRIBUTE_VALUE_INVALID, describe_attribute(type) + " has the wrong length");
    if (rule->kind == Kind::date && !is_date_or_blank(value))
        throw Error(CKR_ATTRIBUTE_VALUE_INVALID, describe_attribute(type) + " needs the digits of a date, as YYYYMMDD");
    return *rule;
}

// A Luna takes these on any key, so its clients give one template to both halves of a pair.
bool is_ignored(Shape shape, CK_ATTRIBUTE_TYPE type) {
    const Rule* elsewhere = find_rule(type, any_key);
    return (shape & any_key) != 0 && elsewhere != nullptr && find_rule(type, shape) == nullptr &&
           (elsewhere->kind == Kind::usage || type == CKA_SENSITIVE || type == CKA_EXTRACTABLE);
}

bool may_change(const Rule& rule, const Attributes& before, bool becomes_true, Edit edit) {
    const bool is_modifiable = before.flag(CKA_MODIFIABLE); // a copy must not be a way around it
    switch (rule.change) {
    case Rule::Change::freely:
        return is_modifiable && !(rule.kind == Kind::usage && becomes_true && has_fixed_uses(before, edit));
    case Rule::Change::in_a_copy: return edit.is_copy;
    case Rule::Change::only_to_true: return becomes_true;
    case Rule::Change::only_to_false: return !becomes_true;
    case Rule::Change::if_empty: return is_modifiable && before.bytes(rule.type).empty();
    case Rule::Change::by_so: return edit.is_by_so || (edit.is_copy && !becomes_true);
    default: return false;
    }
}

// After a restore the count must be set before the key works again, so even one that cannot be modified allows that.
bool only_raises_count(const Attributes& before, const Attributes& changes) {
    Attributes count;
    count.set(CKA_USAGE_COUNT, changes.bytes_or_none(CKA_USAGE_COUNT));
    return is_counted(before) && changes == count && count.bytes(CKA_USAGE_COUNT).size() == sizeof(CK_ULONG) &&
           changes.number(CKA_USAGE_COUNT) >= before.number(CKA_USAGE_COUNT);
}

void give_identity(Attributes& object) {
    std::array<std::uint8_t, ouid_size> id{};
    host::fill_random(id);
    object.set(CKA_OUID, id);
    object.set(CKA_UNIQUE_ID, bytes_of(to_hex(id)));
}

void check_always_authenticate(const Attributes& object) {
    require(!object.flag(CKA_ALWAYS_AUTHENTICATE) || object.flag(CKA_PRIVATE), CKR_TEMPLATE_INCONSISTENT,
            "CKA_ALWAYS_AUTHENTICATE is for private objects");
}

// Material that a caller gives in a template within a key could be read back from it.
void check_nested(const Attributes& object, CK_ATTRIBUTE_TYPE type) {
    if (!holds_template(type)) return;
    for (const auto [inner, value] : object.nested(type)) {
        const Rule* rule = find_rule(inner, any_key);
        require(rule != nullptr && rule->kind != Kind::secret && inner != CKA_VALUE, CKR_ATTRIBUTE_VALUE_INVALID,
                "a key's template takes only the attributes of keys, and no key material");
    }
}

} // namespace

void add_canonical(Attributes& attributes, CK_ATTRIBUTE_TYPE type, ByteView value, const Dialect& dialect) {
    const auto is = [&](CK_KEY_TYPE old) { return type == CKA_KEY_TYPE && same_bytes(value, bytes_of_value(old)); };
    if (is(luna_old_edwards)) return attributes.agree_on(type, bytes_of_value(CKK_EC_EDWARDS));
    if (is(luna_old_montgomery)) return attributes.agree_on(type, bytes_of_value(CKK_EC_MONTGOMERY));
    const Rule* rule = find_rule(type, any_object);
    if (rule == nullptr || !is_flag(rule->kind)) return attributes.agree_on(type, value);
    const bool is_wide =
        value.size() == sizeof(CK_ULONG) && dialect.takes_wide_flags &&
        (same_bytes(value, bytes_of_value(CK_ULONG{CK_FALSE})) || same_bytes(value, bytes_of_value(CK_ULONG{CK_TRUE})));
    if (value.size() != 1 && !is_wide) return attributes.agree_on(type, value);
    attributes.agree_on(type, bytes_of_value(static_cast<CK_BBOOL>(value[0] != CK_FALSE)));
}

Attributes complete_template(const Attributes& requested) {
    const Shape shape = shape_of(requested);
    for (const auto [type, value] : requested) {
        checked_rule(is_ignored(shape, type) ? any_key : shape, type, value);
        check_nested(requested, type);
    }

    Attributes::Builder builder;
    constexpr CK_ULONG zero = 0;
    for (const Rule& rule : all_rules()) {
        if ((rule.shapes & shape) == 0) continue;
        if (const auto given = requested.find(rule.type)) {
            builder.add(rule.type, *given);
        } else if (rule.initial == Rule::Default::empty || rule.initial == Rule::Default::zero) {
            builder.add(rule.type, rule.initial == Rule::Default::zero ? bytes_of_value(zero) : ByteView());
        } else if (rule.initial != Rule::Default::none) {
            builder.add(rule.type, bytes_of_value(static_cast<CK_BBOOL>(rule.initial == Rule::Default::yes)));
        }
    }
    Attributes object = std::move(builder).finish();
    check_always_authenticate(object);
    if ((shape & any_key) != 0) object.set_number(CKA_KEY_GEN_MECHANISM, CK_UNAVAILABLE_INFORMATION);
    give_identity(object);
    return object;
}

Attributes edit_attributes(const Attributes& before, const Attributes& changes, Edit edit) {
    require(!edit.is_copy || !is_counted(before), CKR_ACTION_PROHIBITED,
            "a key whose uses are counted cannot be copied");
    require(!edit.is_by_limited_officer || !is_counted(before) ||
                !(changes.has(CKA_USAGE_LIMIT) || changes.has(CKA_USAGE_COUNT)),
            CKR_USER_NOT_AUTHORIZED, "only the crypto officer changes a key's limit or its count");
    if (only_raises_count(before, changes)) {
        Attributes after = before;
        after.set_number(CKA_USAGE_COUNT, changes.number(CKA_USAGE_COUNT));
        return after;
    }
    require(before.flag(edit.is_copy ? CKA_COPYABLE : CKA_MODIFIABLE), CKR_ACTION_PROHIBITED,
            edit.is_copy ? "the object's CKA_COPYABLE is false" : "the object's CKA_MODIFIABLE is false");
    const Shape shape = shape_of(before);
    require(shape != certificate || !before.flag(CKA_TRUSTED) || edit.is_copy || edit.is_by_so, CKR_ACTION_PROHIBITED,
            "a trusted certificate cannot be changed");
    Attributes after = before;
    for (const auto [type, value] : changes) {
        // Repeating a value is no change, but allowing that for a secret would let a caller test guesses.
        const auto present = before.find(type);
        if (present && !is_secret(before, type) && same_bytes(*present, value)) continue;
        if (!may_change(checked_rule(shape, type, value), before, changes.flag(type), edit))
            throw Error(CKR_ATTRIBUTE_READ_ONLY, describe_attribute(type) + " cannot change in that way");
        check_nested(changes, type);
        after.set(type, value);
    }
    require(!edit.is_strict || !wraps_and_decrypts(before) || wraps_and_decrypts(after) || !decrypts(after),
            CKR_ATTRIBUTE_READ_ONLY, "under the strict policy, a key that has wrapped cannot become one that decrypts");
    if (edit.is_copy) {
        give_identity(after);
        // An untrusted copy could be made to decrypt what the original wraps.
        require(!before.flag(CKA_TRUSTED) || edit.is_by_so || shape != secret_key, CKR_ACTION_PROHIBITED,
                "a trusted secret key cannot be copied");
        if (after.flag(CKA_TRUSTED) && !edit.is_by_so) after.set_flag(CKA_TRUSTED, false);
        check_always_authenticate(after);
    }
    return after;
}

bool is_key(const Attributes& object) { return object.number(CKA_CLASS) == CKO_PUBLIC_KEY || has_secrets(object); }

bool has_secrets(const Attributes& object) {
    const CK_OBJECT_CLASS object_class = object.number(CKA_CLASS);
    return object_class == CKO_PRIVATE_KEY || object_class == CKO_SECRET_KEY;
}

bool is_secret(const Attributes& object, CK_ATTRIBUTE_TYPE type) {
    if (type != CKA_VALUE && type != CKA_SEED && (type < CKA_PRIVATE_EXPONENT || type > CKA_COEFFICIENT)) return false;
    const Rule* rule = find_rule(type, shape_of(object));
    return rule != nullptr && rule->kind == Kind::secret;
}

bool is_locked(const Attributes& object) {
    return has_secrets(object) && !object.has(CKA_VALUE) && !object.has(CKA_PRIVATE_EXPONENT);
}

Attributes without_secrets(const Attributes& object) {
    Attributes::Builder rest;
    for (const auto [type, value] : object) {
        if (!is_secret(object, type)) rest.add(type, value);
    }
    return std::move(rest).finish();
}

bool is_fit_for_the_clear(const Attributes& object) {
    try {
        shape_of(object);
        return object.has(CKA_OUID) && !object.flag(CKA_PRIVATE) && (!has_secrets(object) || is_locked(object));
    } catch (const Error&) {
        return false;
    }
}

bool is_readable(const Attributes& object) { return object.flag(CKA_EXTRACTABLE) && !object.flag(CKA_SENSITIVE); }

bool is_hidden(const Attributes& object, CK_ATTRIBUTE_TYPE type) {
    return is_secret(object, type) && (!is_readable(object) || is_locked(object));
}

bool matches(const Attributes& object, const Attributes& wanted) {
    for (const auto [type, value] : wanted) {
        const auto present = object.find(type);
        if (!present || is_hidden(object, type) || !same_bytes(*present, value)) return false;
    }
    return true;
}

} // namespace clhsm::emulator
