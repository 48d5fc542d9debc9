// A fresh home with the module loaded as a client loads it.
#pragma once

#include "clients/suci/home_network_keys.h"
#include "emulator/administration/partitions.h"
#include "emulator/administration/throwaway.h"
#include "host/operations/suci_examples.h"
#include "reference/curves.h"
#include "support/temporary_directory.h"
#include "tests/support/daemon.h"

#include <dlfcn.h>

#define EXPORTED(name) clhsm::test::exported<decltype(&(name))>(#name)

namespace clhsm::test {

using client::input_pointer;
using client::key_template;
using client::Scheme;
using client::Template;

constexpr std::string_view so_pin = "officer's pin";
constexpr std::string_view user_pin = "user's pin";
constexpr std::string_view crypto_user_pin = "crypto user's pin";
constexpr std::string_view auditor_pin = "auditor's pin";
inline constexpr std::array both_profiles{Scheme::profile_a, Scheme::profile_b};

template <class Function>
Function exported(const char* name) {
    return reinterpret_cast<Function>(dlsym(dlopen(client::bundled_module().c_str(), RTLD_NOW), name));
}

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

inline Bytes read_point(const client::TokenSession& session, CK_OBJECT_HANDLE key) {
    return client::bare_point(session.read(key, CKA_EC_POINT));
}

inline Template typed(CK_OBJECT_CLASS object_class, CK_KEY_TYPE type) {
    return Template().number(CKA_CLASS, object_class).number(CKA_KEY_TYPE, type);
}
inline Template secret_template(CK_KEY_TYPE type, ByteView value) {
    return typed(CKO_SECRET_KEY, type).bytes(CKA_VALUE, value);
}
inline Template aes_template() { return Template().number(CKA_VALUE_LEN, 32); }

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

// Puts clhsmd between the module and the home, if this run is for that.
struct PerhapsServed : EmptyHome {
    std::optional<Daemon> daemon;
    std::optional<Setting> server;

    PerhapsServed() {
        if (!is_served()) return;
        daemon.emplace(home, "unix:" + (directory.path() / "socket").string(), "--wrong-pins 1000");
        server.emplace("CLHSM_SERVER", daemon->address);
    }
};

struct LoadedModule : PerhapsServed {
    client::Module module{client::bundled_module()};
};

// Slot 0 is initialised, and its user is logged in.
struct LoggedIn : LoadedModule {
    client::TokenSession session{module, prepare(home)};
    CK_SESSION_HANDLE handle = session.handle();

    LoggedIn() { session.login(CKU_USER, bytes_of(user_pin)); }

    static CK_SLOT_ID prepare(const std::filesystem::path& folder, CK_SLOT_ID slot = 0) {
        emulator::make_throwaway_partition(
            folder, slot, "test",
            {{CKU_SO, so_pin}, {CKU_USER, user_pin}, {CKU_CRYPTO_USER, crypto_user_pin}, {CKU_AUDIT, auditor_pin}});
        return slot;
    }

    void become(CK_USER_TYPE role, std::string_view pin) const {
        module->C_Logout(handle);
        session.login(role, bytes_of(pin));
    }

    // As another process would.
    void change_policy(const std::function<void(emulator::Policy&)>& edit) const {
        emulator::Store file(home);
        emulator::change_policy(file, emulator::authenticate(file, 0, CKU_SO, bytes_of(so_pin)), edit);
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
        Bytes output(input.size() + 1100);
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

    CK_RV verify(CK_MECHANISM mechanism, CK_OBJECT_HANDLE key, ByteView data, ByteView signature) const {
        const CK_RV code = module->C_VerifyInit(handle, &mechanism, key);
        return code != CKR_OK ? code
                              : module->C_Verify(handle, input_pointer(data), data.size(), input_pointer(signature),
                                                 signature.size());
    }

    // In hex, or the name of the code.
    std::string wrap(CK_MECHANISM mechanism, CK_OBJECT_HANDLE wrapping_key, CK_OBJECT_HANDLE key) const {
        Bytes output(4096);
        CK_ULONG size = output.size();
        const CK_RV code = module->C_WrapKey(handle, &mechanism, wrapping_key, key, output.data(), &size);
        return code == CKR_OK ? to_hex(ByteView(output).first(size)) : client::name_of_code(code);
    }

    struct Made {
        CK_RV code = CKR_OK;
        CK_OBJECT_HANDLE key = CK_INVALID_HANDLE;
    };

    Made unwrap(CK_MECHANISM mechanism, CK_OBJECT_HANDLE unwrapping_key, ByteView wrapped,
                const Template& wanted) const {
        std::vector<CK_ATTRIBUTE> list = wanted.attributes();
        Made made;
        made.code = module->C_UnwrapKey(handle, &mechanism, unwrapping_key, input_pointer(wrapped), wrapped.size(),
                                        list.data(), list.size(), &made.key);
        return made;
    }

    Made derive_key(CK_MECHANISM mechanism, CK_OBJECT_HANDLE base, const Template& wanted) const {
        std::vector<CK_ATTRIBUTE> list = wanted.attributes();
        Made made;
        made.code = module->C_DeriveKey(handle, &mechanism, base, list.data(), list.size(), &made.key);
        return made;
    }

    Made copy(CK_OBJECT_HANDLE object, const Template& changes) const {
        std::vector<CK_ATTRIBUTE> list = changes.attributes();
        Made made;
        made.code = module->C_CopyObject(handle, object, list.data(), list.size(), &made.key);
        return made;
    }
};

constexpr CK_MECHANISM plain(CK_MECHANISM_TYPE type) { return {type, nullptr, 0}; }

template <class Parameters>
CK_MECHANISM with(CK_MECHANISM_TYPE type, Parameters& parameters) {
    return {type, &parameters, sizeof parameters};
}

} // namespace clhsm::test
