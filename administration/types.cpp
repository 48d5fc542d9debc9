#include "administration/types.h"

#include "emulator/objects/description.h"
#include "emulator/objects/rules.h"

namespace clhsm::admin {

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
