// A fresh home with the module loaded as a client loads it.
#pragma once

#include "bench/reference.h"
#include "clients/suci/home_network_keys.h"
#include "host/operations/suci_examples.h"
#include "support/temporary_directory.h"
#include "tests/support/catch.h"

#include <fstream>

namespace clhsm::test {

using client::input_pointer;
using client::key_template;
using client::Scheme;
using client::Template;

constexpr std::string_view so_pin = "officer's pin";
constexpr std::string_view user_pin = "user's pin";
inline constexpr std::array both_profiles{Scheme::profile_a, Scheme::profile_b};

inline const host::SuciExamples& examples_of(Scheme profile) {
    return profile == Scheme::profile_a ? host::suci_a_examples : host::suci_b_examples;
}
inline Bytes test_key(Scheme profile) { return hex(examples_of(profile).private_key); }
inline Template private_template(Scheme profile) {
    return key_template(CKO_PRIVATE_KEY, profile).bytes(CKA_VALUE, test_key(profile));
}
inline Template public_template(Scheme profile) {
    return key_template(CKO_PUBLIC_KEY, profile).bytes(CKA_EC_POINT, reference::public_key(profile, test_key(profile)));
}

inline std::string read_file(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

inline void write_file(const std::filesystem::path& path, std::string_view contents) {
    std::ofstream(path, std::ios::binary) << contents;
}

// Sets an environment variable for a scope.
class Setting {
public:
    Setting(const char* name, const std::string& value) : name_(name), before_(environment(name)) {
        setenv(name, value.c_str(), 1);
    }
    Setting(const Setting&) = delete;
    Setting& operator=(const Setting&) = delete;
    ~Setting() { setenv(name_, before_.c_str(), 1); }

private:
    const char* name_;
    std::string before_;
};

struct EmptyHome {
    TemporaryDirectory directory;
    std::filesystem::path home = directory.path() / "home";
    std::filesystem::path store = home / "store.db";
    Setting setting{"CLHSM_HOME", home};
};

struct LoadedModule : EmptyHome {
    client::Module module{client::bundled_module()};
};

// Slot 0 is initialised, and its user is logged in.
struct LoggedIn : LoadedModule {
    client::Session session{module, prepare(module)};
    CK_SESSION_HANDLE handle = session.handle();

    LoggedIn() { session.login(CKU_USER, bytes_of(user_pin)); }

    static CK_SLOT_ID prepare(const client::Module& module) {
        const CK_SLOT_ID slot = client::initialize_token(module, "test", bytes_of(so_pin));
        client::set_user_pin(module, slot, bytes_of(so_pin), bytes_of(user_pin));
        return slot;
    }

    CK_RV login(CK_USER_TYPE role, std::string_view pin) const {
        return module->C_Login(handle, role, input_pointer(bytes_of(pin)), pin.size());
    }

    CK_RV create(const Template& object) const {
        std::vector<CK_ATTRIBUTE> list = object.attributes();
        CK_OBJECT_HANDLE created = CK_INVALID_HANDLE;
        return module->C_CreateObject(handle, list.data(), list.size(), &created);
    }

    CK_RV set(CK_OBJECT_HANDLE object, const Template& changes) const {
        std::vector<CK_ATTRIBUTE> list = changes.attributes();
        return module->C_SetAttributeValue(handle, object, list.data(), list.size());
    }

    // An Init and its one-part call. Gives the result in hex, or the name of the code.
    template <class Start, class Call>
    std::string once(Start start, Call call, CK_MECHANISM mechanism, CK_OBJECT_HANDLE key, ByteView input) const {
        Bytes output(input.size() + 200);
        CK_ULONG size = output.size();
        CK_RV code = start(handle, &mechanism, key);
        if (code == CKR_OK) code = call(handle, input_pointer(input), input.size(), output.data(), &size);
        return code == CKR_OK ? to_hex(ByteView(output).first(size)) : client::name_of_code(code);
    }

    std::string encrypt(CK_MECHANISM mechanism, CK_OBJECT_HANDLE key, ByteView input) const {
        return once(module->C_EncryptInit, module->C_Encrypt, mechanism, key, input);
    }
    std::string decrypt(CK_MECHANISM mechanism, CK_OBJECT_HANDLE key, ByteView input) const {
        return once(module->C_DecryptInit, module->C_Decrypt, mechanism, key, input);
    }
    std::string sign(CK_MECHANISM mechanism, CK_OBJECT_HANDLE key, ByteView input) const {
        return once(module->C_SignInit, module->C_Sign, mechanism, key, input);
    }
};

constexpr CK_MECHANISM plain(CK_MECHANISM_TYPE type) { return {type, nullptr, 0}; }

template <class Parameters>
CK_MECHANISM with(CK_MECHANISM_TYPE type, Parameters& parameters) {
    return {type, &parameters, sizeof parameters};
}

} // namespace clhsm::test
