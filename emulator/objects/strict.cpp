#include "emulator/objects/strict.h"

#include "emulator/objects/schema.h"

namespace clhsm::emulator {
namespace {

// Signing with no padding is decrypting.
std::vector<CK_ATTRIBUTE_TYPE> decrypting_uses(const Attributes& key) {
    if (shape_of(key) == rsa_private) return {CKA_DECRYPT, CKA_SIGN, CKA_SIGN_RECOVER};
    return has_secrets(key) ? std::vector{CKA_DECRYPT} : std::vector<CK_ATTRIBUTE_TYPE>();
}

} // namespace

bool wraps(const Attributes& key) { return key.flag(CKA_WRAP) || key.flag(CKA_UNWRAP); }

bool decrypts(const Attributes& key) {
    const auto uses = decrypting_uses(key);
    return std::any_of(uses.begin(), uses.end(), [&](CK_ATTRIBUTE_TYPE use) { return key.flag(use); });
}

bool wraps_and_decrypts(const Attributes& key) { return wraps(key) && decrypts(key); }

void prepare_wrapping_templates(std::initializer_list<Attributes*> templates) {
    if (std::none_of(templates.begin(), templates.end(), [](const Attributes* key) { return wraps(*key); })) return;
    for (Attributes* key : templates) {
        for (const CK_ATTRIBUTE_TYPE use : decrypting_uses(*key)) {
            if (!key->has(use)) key->set_flag(use, false);
        }
    }
}

void require_separate_uses(std::span<const Attributes> keys) {
    require(std::none_of(keys.begin(), keys.end(), wraps) || std::none_of(keys.begin(), keys.end(), decrypts),
            CKR_TEMPLATE_INCONSISTENT, "under the strict policy, a key that wraps or unwraps cannot also decrypt");
}

// The security officer trusted a key for the uses that it had then, whatever the policy.
bool has_fixed_uses(const Attributes& key, Edit edit) {
    return edit.is_strict || key.flag(CKA_CLHSM_WRAP_ONLY) || (key.flag(CKA_TRUSTED) && !edit.is_by_so);
}

} // namespace clhsm::emulator
