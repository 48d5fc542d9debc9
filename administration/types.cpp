#include "administration/types.h"

#include "emulator/objects/dates.h"
#include "emulator/objects/description.h"
#include "emulator/objects/rules.h"
#include "support/text.h"

namespace clhsm::admin {

void check_partition_label(const std::string& label) {
    if (label.empty() || label.size() > sizeof CK_TOKEN_INFO::label || label != trim(label) ||
        !is_printable_utf8(label))
        throw std::runtime_error("a label needs 1 to 32 bytes of printable UTF-8, with no space at either end");
}

ClientInfo info_of(const network::Registration& registration) {
    return {registration.name,      registration.fingerprint,
            registration.expires,   {registration.slots.begin(), registration.slots.end()},
            registration.is_member, registration.is_revoked,
            registration.access};
}

std::uint64_t ClientInfo::expiry() const {
    std::string digits = expires;
    std::erase(digits, '-');
    const emulator::Day day = emulator::parse_date(bytes_of(digits)).value_or(emulator::Day());
    return static_cast<std::uint64_t>(std::chrono::sys_seconds(day).time_since_epoch().count());
}

bool has_profile(const Attributes& object) {
    const std::string type = emulator::type_name_of(object);
    return type == "X25519" || type == "prime256v1" || type == "ML-KEM-1024" || type == "X-Wing";
}

bool ObjectFilter::matches(const Attributes& object) const {
    const auto signs = [&] {
        return object.number(CKA_KEY_TYPE) == CKK_EC && (object.flag(CKA_SIGN) || object.flag(CKA_VERIFY));
    };
    return emulator::matches(object, wanted) && (!only_home_network_keys || (has_profile(object) && !signs())) &&
           (class_name.empty() || emulator::class_name_of(object) == class_name);
}

} // namespace clhsm::admin
