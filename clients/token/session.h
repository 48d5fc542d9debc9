#pragma once

#include "clients/token/module.h"
#include "support/bytes.h"

#include <map>
#include <optional>

namespace clhsm::client {

// A list of attributes that owns its values. Setting one again replaces it.
class Template {
public:
    Template& bytes(CK_ATTRIBUTE_TYPE type, ByteView value);
    Template& number(CK_ATTRIBUTE_TYPE type, CK_ULONG value);
    Template& flag(CK_ATTRIBUTE_TYPE type, bool value);
    Template& without(CK_ATTRIBUTE_TYPE type);

    // Valid until the template changes or goes.
    std::vector<CK_ATTRIBUTE> attributes() const;

private:
    std::map<CK_ATTRIBUTE_TYPE, Secret> values_;
};

// PKCS#11 takes its inputs through pointers that are not const.
inline CK_BYTE* input_pointer(ByteView bytes) { return const_cast<CK_BYTE*>(bytes.data()); }

// An open session. Failures are thrown as std::runtime_error.
class TokenSession {
public:
    // With none, nothing is opened. That is enough for batches that use no stored key.
    enum class Access { none, read_only, read_write };

    TokenSession(const Module& module, CK_SLOT_ID slot, Access access = Access::read_write);
    TokenSession(const TokenSession&) = delete;
    TokenSession& operator=(const TokenSession&) = delete;
    ~TokenSession();

    const Module& module() const { return module_; }
    CK_SESSION_HANDLE handle() const { return handle_; }

    void login(CK_USER_TYPE role, ByteView pin) const;
    std::vector<CK_OBJECT_HANDLE> find(const Template& wanted) const;
    CK_OBJECT_HANDLE create(const Template& object) const;
    CK_OBJECT_HANDLE generate(CK_MECHANISM_TYPE mechanism, const Template& key) const;
    // The public key, then the private one.
    std::pair<CK_OBJECT_HANDLE, CK_OBJECT_HANDLE> generate_pair(CK_MECHANISM_TYPE mechanism, const Template& public_key,
                                                                const Template& private_key) const;
    Bytes read(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const;
    CK_ULONG read_number(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const;
    bool read_flag(CK_OBJECT_HANDLE object, CK_ATTRIBUTE_TYPE type) const {
        return read(object, type) != Bytes{CK_FALSE};
    }
    // What a module with batches would give this one to.
    std::string device_for(const CLHSM_BATCH& batch) const;

private:
    const Module& module_;
    CK_SESSION_HANDLE handle_ = CK_INVALID_HANDLE;
};

// Initialises the first empty token, and returns its slot.
CK_SLOT_ID initialize_token(const Module& module, const std::string& label, ByteView so_pin);
void set_user_pin(const Module& module, CK_SLOT_ID slot, ByteView so_pin, ByteView pin);

} // namespace clhsm::client
