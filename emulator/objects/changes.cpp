#include "emulator/objects/changes.h"

#include "emulator/objects/dates.h"
#include "emulator/objects/description.h"
#include "emulator/objects/schema.h"
#include "support/text.h"

namespace clhsm::emulator {
namespace {

#define CLHSM_NAMED(type) \
    { type, #type }
// Those that can change.
constexpr auto names = std::to_array<std::pair<CK_ATTRIBUTE_TYPE, const char*>>({CLHSM_NAMED(CKA_LABEL),
                                                                                 CLHSM_NAMED(CKA_ID),
                                                                                 CLHSM_NAMED(CKA_APPLICATION),
                                                                                 CLHSM_NAMED(CKA_OBJECT_ID),
                                                                                 CLHSM_NAMED(CKA_VALUE),
                                                                                 CLHSM_NAMED(CKA_ISSUER),
                                                                                 CLHSM_NAMED(CKA_SERIAL_NUMBER),
                                                                                 CLHSM_NAMED(CKA_SUBJECT),
                                                                                 CLHSM_NAMED(CKA_START_DATE),
                                                                                 CLHSM_NAMED(CKA_END_DATE),
                                                                                 CLHSM_NAMED(CKA_MODIFIABLE),
                                                                                 CLHSM_NAMED(CKA_COPYABLE),
                                                                                 CLHSM_NAMED(CKA_DESTROYABLE),
                                                                                 CLHSM_NAMED(CKA_TRUSTED),
                                                                                 CLHSM_NAMED(CKA_ALLOWED_MECHANISMS),
                                                                                 CLHSM_NAMED(CKA_DERIVE),
                                                                                 CLHSM_NAMED(CKA_ENCRYPT),
                                                                                 CLHSM_NAMED(CKA_DECRYPT),
                                                                                 CLHSM_NAMED(CKA_VERIFY),
                                                                                 CLHSM_NAMED(CKA_SIGN),
                                                                                 CLHSM_NAMED(CKA_WRAP),
                                                                                 CLHSM_NAMED(CKA_UNWRAP),
                                                                                 CLHSM_NAMED(CKA_VERIFY_RECOVER),
                                                                                 CLHSM_NAMED(CKA_SIGN_RECOVER),
                                                                                 CLHSM_NAMED(CKA_ENCAPSULATE),
                                                                                 CLHSM_NAMED(CKA_DECAPSULATE),
                                                                                 CLHSM_NAMED(CKA_WRAP_TEMPLATE),
                                                                                 CLHSM_NAMED(CKA_UNWRAP_TEMPLATE),
                                                                                 CLHSM_NAMED(CKA_DERIVE_TEMPLATE),
                                                                                 CLHSM_NAMED(CKA_ENCAPSULATE_TEMPLATE),
                                                                                 CLHSM_NAMED(CKA_DECAPSULATE_TEMPLATE),
                                                                                 CLHSM_NAMED(CKA_SENSITIVE),
                                                                                 CLHSM_NAMED(CKA_EXTRACTABLE),
                                                                                 CLHSM_NAMED(CKA_WRAP_WITH_TRUSTED),
                                                                                 CLHSM_NAMED(CKA_ALWAYS_AUTHENTICATE),
                                                                                 CLHSM_NAMED(CKA_CLHSM_SUSPENDED),
                                                                                 CLHSM_NAMED(CKA_USAGE_LIMIT),
                                                                                 CLHSM_NAMED(CKA_USAGE_COUNT)});

std::string name_of(CK_ATTRIBUTE_TYPE type) {
    const auto* found = std::ranges::find(names, type, [](const auto& named) { return named.first; });
    return found != names.end() ? found->second : describe_attribute(type).substr(sizeof "attribute");
}

} // namespace

DescribedChanges describe_changes(const Attributes& before, const Attributes& after) {
    DescribedChanges described;
    for (const auto [type, value] : after) {
        const Rule* rule = find_rule(type, shape_of(after));
        if (rule == nullptr || same_bytes(before.bytes_or_none(type), value)) continue;
        const bool is_flag = rule->kind == Rule::Kind::flag || rule->kind == Rule::Kind::usage;
        const bool is_date = rule->kind == Rule::Kind::date;
        const bool is_number = rule->kind == Rule::Kind::number;
        const auto shown = [&, changed = type](const Attributes& object) -> std::string {
            const ByteView bytes = object.bytes_or_none(changed);
            if (is_flag) return object.flag(changed) ? "true" : "false";
            if (is_number) return bytes.empty() ? "none" : std::to_string(object.number(changed));
            if (changed == CKA_VALUE) return std::to_string(bytes.size()) + "-bytes"; // a program's data may be secret
            if (is_date) return parse_date(bytes) ? std::string(text_of(bytes)) : "none";
            return changed == CKA_LABEL || changed == CKA_APPLICATION ? start_in_quotes(bytes)
                   : bytes.empty()                                    ? "none"
                                                                      : start_in_hex(bytes);
        };
        if (is_flag && shown(before) == shown(after)) continue;
        append_item(is_flag || is_date || is_number ? described.plain : described.names, " ",
                    name_of(type) + "=" + shown(before) + "->" + shown(after));
    }
    return described;
}

} // namespace clhsm::emulator
