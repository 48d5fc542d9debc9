#include "cli/access/object_session.h"

#include "cli/input/pin.h"
#include "cli/output/list_filter.h"
#include "emulator/objects/description.h"
#include "emulator/objects/rules.h"

namespace clhsm::cli {

namespace {

bool is_signing_key(const Attributes& key) {
    return key.number(CKA_KEY_TYPE) == CKK_EC && (key.flag(CKA_SIGN) || key.flag(CKA_VERIFY));
}

} // namespace

bool has_profile(const Attributes& object) {
    const std::string type = emulator::type_name_of(object);
    return type == "X25519" || type == "prime256v1" || type == "ML-KEM-1024" || type == "X-Wing";
}

std::function<bool(const Attributes&)> picker(const Options& options) {
    Attributes wanted;
    if (!options.label.empty()) wanted.set(CKA_LABEL, bytes_of(options.label));
    if (options.key_id) wanted.set(CKA_ID, bytes_of_value(*options.key_id));
    if (options.id) wanted.set(CKA_ID, *options.id);
    if (options.ouid) wanted.set(CKA_OUID, *options.ouid);
    if (wanted.empty()) throw std::runtime_error("say which key, with --label, --id, --hn-id or --ouid");
    return [wanted, &options](const Attributes& object) {
        return matches(object, wanted) && (!options.key_id || (has_profile(object) && !is_signing_key(object))) &&
               (options.object_class.empty() || emulator::class_name_of(object) == options.object_class);
    };
}

void throw_none_picked() {
    throw std::runtime_error("the partition has no such object; `clhsm key list --all` shows what it has");
}

ObjectSession::ObjectSession(const Options& options)
    : options_(options), hsm_(emulator::Hsm::home_from_environment(), {}) {
    session_ = hsm_.session(hsm_.open_session(Home(options).partition().slot, true));
    const CK_USER_TYPE role = options.role.value_or(CKU_CRYPTO_OFFICER);
    const Secret pin = read_pin_of(role, options);
    try {
        session_->partition().login(role, pin);
    } catch (const emulator::Error& error) {
        throw std::runtime_error(std::string("cannot log in: ") + error.what());
    }
}

std::vector<CK_OBJECT_HANDLE> ObjectSession::picked() const {
    const auto is_picked = picker(options_);
    std::vector<CK_OBJECT_HANDLE> handles = search({});
    std::erase_if(handles, [&](CK_OBJECT_HANDLE handle) { return !is_picked(session_->object(handle)->attributes()); });
    if (handles.empty()) throw_none_picked();
    return handles;
}

AskPassphrase key_passphrase_from(const Options& options) {
    return [&options] { return read_pin(key_passphrase, options.passphrase_file); };
}

void report(const char* verb, const Attributes& object) {
    print(std::string(verb) + " " + describe_kind(object) + " " + describe_names(object) + "\n");
}

} // namespace clhsm::cli
