#include "clients/arpf/labelled_keys.h"

#include "clients/arpf/refusal.h"
#include "support/text.h"

namespace clhsm::arpf {
namespace {

// A key that is deleted stops working at once. One that only gets another label is used for this long.
constexpr std::chrono::seconds time_to_remember(1);

bool says_key_is_gone(CK_RV code) {
    return code == CKR_KEY_HANDLE_INVALID || code == CKR_OBJECT_HANDLE_INVALID ||
           code == CKR_WRAPPING_KEY_HANDLE_INVALID || code == CKR_UNWRAPPING_KEY_HANDLE_INVALID;
}

bool says_key_is_forbidden(CK_RV code) {
    return code == CKR_KEY_FUNCTION_NOT_PERMITTED || code == CKR_MECHANISM_INVALID ||
           code == CKR_KEY_TYPE_INCONSISTENT || code == CKR_KEY_NOT_WRAPPABLE || code == CKR_USER_NOT_AUTHORIZED ||
           code == CKR_KEY_NOT_ACTIVE;
}

} // namespace

LabelledKey LabelledKeys::find(const client::TokenSession& session, std::uint64_t login, std::string_view label,
                               bool is_afresh) {
    const auto now = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    if (const auto known = found_.find(label);
        !is_afresh && known != found_.end() && known->second.login == login && now < known->second.expiry)
        return known->second.key;
    lock.unlock();

    if (label.empty() || label.size() > CLHSM_ARPF_MAX_NAME)
        throw Refusal(CLHSM_ARPF_UNKNOWN_KEY, "a key's label is missing, or has over 64 bytes");
    const std::vector<CK_OBJECT_HANDLE> keys =
        session.find(client::Template().number(CKA_CLASS, CKO_SECRET_KEY).bytes(CKA_LABEL, bytes_of(label)));
    if (keys.size() != 1) {
        client::throw_if_lost(session, CKR_OK); // after a logout, a search finds nothing and reports no fault
        throw Refusal(CLHSM_ARPF_UNKNOWN_KEY, std::string("the token has ") +
                                                  (keys.empty() ? "no secret key" : "several secret keys") +
                                                  " with the label " + in_quotes(label));
    }
    const LabelledKey key{keys.front(), session.read_number(keys.front(), CKA_KEY_TYPE)};
    lock.lock();
    found_.insert_or_assign(std::string(label), Found{key, login, now + time_to_remember});
    return key;
}

void LabelledKeys::use(const Work& work) {
    link_.use([&](const client::TokenSession& session, std::uint64_t login) {
        for (bool is_afresh = false;; is_afresh = true) {
            try {
                return work(session, [&](const char* label) {
                    return find(session, login, label != nullptr ? label : "", is_afresh);
                });
            } catch (const client::Error& error) {
                if (says_key_is_forbidden(error.code())) {
                    client::throw_if_lost(session, error.code());
                    throw Refusal(CLHSM_ARPF_FORBIDDEN_KEY, error.what());
                }
                if (is_afresh || !says_key_is_gone(error.code())) throw;
            }
        }
    });
}

} // namespace clhsm::arpf
