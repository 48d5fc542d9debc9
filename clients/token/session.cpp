#include "clients/token/session.h"

#include "support/handles.h"

#include <array>

namespace clhsm::client {

Template& Template::bytes(CK_ATTRIBUTE_TYPE type, ByteView value) {
    values_[type] = to_secret(value);
    return *this;
}

Template& Template::number(CK_ATTRIBUTE_TYPE type, CK_ULONG value) { return bytes(type, bytes_of_value(value)); }

Template& Template::flag(CK_ATTRIBUTE_TYPE type, bool value) {
    return bytes(type, bytes_of_value(static_cast<CK_BBOOL>(value)));
}

Template& Template::without(CK_ATTRIBUTE_TYPE type) {
    values_.erase(type);
    return *this;
}

std::vector<CK_ATTRIBUTE> Template::attributes() const {
    std::vector<CK_ATTRIBUTE> list;
    list.reserve(values_.size());
    for (const auto& [type, value] : values_) list.push_back({type, input_pointer(value), value.size()});
    return list;
}

TokenSession::TokenSession(const Module& module, CK_SLOT_ID slot, Access access) : module_(module) {
    if (access == Access::none) return;
    const CK_FLAGS flags = CKF_SERIAL_SESSION | (access == Access::read_write ? CKF_RW_SESSION : 0);
    module_.check(module_->C_OpenSession(slot, flags, nullptr, nullptr, &handle_), "open a session");
}

TokenSession::~TokenSession() {
    if (handle_ != CK_INVALID_HANDLE) module_->C_CloseSession(handle_);
}

void TokenSession::login(CK_USER_TYPE role, ByteView pin) const {
    module_.check(module_->C_Login(handle_, role, input_pointer(pin), pin.size()),
                  role == CKU_SO ? "log in as security officer" : "log in");
}

std::vector<CK_OBJECT_HANDLE> TokenSession::find(const Template& wanted) const {
    std::vector<CK_ATTRIBUTE> list = wanted.attributes();
    module_.check(module_->C_FindObjectsInit(handle_, list.data(), list.size()), "search for keys");
    const ScopeExit end_search([&] { module_->C_FindObjectsFinal(handle_); });
    std::vector<CK_OBJECT_HANDLE> found;
    std::array<CK_OBJECT_HANDLE, 64> some{};
    CK_ULONG count = 0;
    do {
        module_.check(module_->C_FindObjects(handle_, some.data(), some.size(), &count), "search for keys");
        found.insert(found.end(), some.data(), some.data() + count);
    } while (count > 0);
    return found;
}

CK_OBJECT_HANDLE TokenSession::create(const Template& object) const {
    std::vector<CK_ATTRIBUTE> list = object.attributes();
    CK_OBJECT_HANDLE created = CK_INVALID_HANDLE;
    module_.check(module_->C_CreateObject(handle_, list.data(), list.size(), &created), "import the key");
    return created;
}

std::pair<CK_OBJECT_HANDLE, CK_OBJECT_HANDLE> TokenSession::generate_pair(CK_MECHANISM_TYPE mechanism,
                                                                          const Template& public_key,
                                                                          const Template& private_key) const {
    CK_MECHANISM given{mechanism, nullptr, 0};
    std::vector<CK_ATTRIBUTE> public_list = public_key.attributes();
    std::vector<CK_ATTRIBUTE> private_list = private_key.attributes();
    std::pair<CK_OBJECT_HANDLE, CK_OBJECT_HANDLE> pair;
    module_.check(module_->C_GenerateKeyPair(handle_, &given, public_list.data(), public_list.size(),
                                             private_list.data(), private_list.size(), &pair.first, &pair.second),
                  "generate the key");
    return pair;
}

CK_OBJECT_HANDLE TokenSession::generate(CK_MECHANISM_TYPE mechanism, const Template& key) const {
    CK_MECHANISM given{mechanism, nullptr, 0};
    std::vector<CK_ATTRIBUTE> list = key.attributes();
    CK_OBJECT_HANDLE made = CK_INVALID_HANDLE;
    module_.check(module_->C_GenerateKey(handle_, &given, list.data(), list.size(), &made), "generate the key");
    return made;
}

Bytes TokenSession::read(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const {
    CK_ATTRIBUTE wanted{type, nullptr, 0};
    module_.check(module_->C_GetAttributeValue(handle_, object, &wanted, 1), "read an attribute");
    Bytes value(wanted.ulValueLen);
    wanted.pValue = value.data();
    module_.check(module_->C_GetAttributeValue(handle_, object, &wanted, 1), "read an attribute");
    return value;
}

CK_ULONG TokenSession::read_number(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const {
    CK_ULONG number = 0;
    CK_ATTRIBUTE wanted{type, &number, sizeof number};
    module_.check(module_->C_GetAttributeValue(handle_, object, &wanted, 1), "read an attribute");
    return number;
}

std::string TokenSession::device_for(const CLHSM_BATCH& batch) const {
    Bytes name(1024);
    CK_ULONG size = name.size();
    module_.check(module_.batch().GetDevice(handle_, &batch, name.data(), &size), "choose a device");
    return std::string(text_of(ByteView(name).first(size)));
}

CK_SLOT_ID initialize_token(const Module& module, const std::string& label, ByteView so_pin) {
    std::string padded = label;
    padded.resize(sizeof CK_TOKEN_INFO::label, ' ');
    for (const Token& token : module.tokens()) {
        if (token.is_initialized()) continue;
        module.check(
            module->C_InitToken(token.slot, input_pointer(so_pin), so_pin.size(), input_pointer(bytes_of(padded))),
            "create the partition");
        return token.slot;
    }
    throw std::runtime_error("the module has no empty slot");
}

void set_user_pin(const Module& module, CK_SLOT_ID slot, ByteView so_pin, ByteView pin) {
    const TokenSession session(module, slot);
    session.login(CKU_SO, so_pin);
    module.check(module->C_InitPIN(session.handle(), input_pointer(pin), pin.size()), "set the user's PIN");
}

} // namespace clhsm::client
