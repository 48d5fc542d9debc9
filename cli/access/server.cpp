#include "cli/access/server.h"

#include "cli/input/pin.h"
#include "cli/key_files/key_file.h"
#include "cli/key_files/object_file.h"
#include "clients/token/module.h"
#include "emulator/objects/keys.h"
#include "emulator/settings/configuration.h"
#include "support/paths.h"

#include <dlfcn.h>
#include <sys/prctl.h>

namespace clhsm::cli {

emulator::ClientSettings client_settings() { return emulator::read_configuration(clhsm_home()).client; }

std::unique_ptr<admin::RemoteAdministration> open_server(const emulator::ClientSettings& settings,
                                                         const LoginOptions& options) {
    const std::filesystem::path folder = std::filesystem::weakly_canonical(client::bundled_module()).parent_path();
    void* plug_in = dlopen((folder / "libclhsm-grpc.so").c_str(), RTLD_NOW);
    void* make = plug_in != nullptr ? dlsym(plug_in, "clhsm_new_channel") : nullptr;
    if (make == nullptr)
        throw std::runtime_error("a server is named, but the plug-in for it cannot be loaded: " + printable(dlerror()));
    return admin::open_remote(
        std::unique_ptr<admin::Channel>(reinterpret_cast<decltype(&admin::clhsm_new_channel)>(make)(settings)),
        [&options] { return read_pin(so_pin, options.so_pin_file); });
}

emulator::RecoveryKey read_recovery_key_file(const std::string& path, bool needs_private) {
    prctl(PR_SET_DUMPABLE, 0); // the libraries that parse key files do not wipe their copies
    return read_key_file(path, [&](ByteView contents) {
        const emulator::Attributes object =
            parse_object_file(contents, [] { return read_pin(recovery_passphrase, ""); }).front();
        const bool is_private = object.number(CKA_CLASS) == CKO_PRIVATE_KEY;
        if (needs_private && !is_private) throw std::runtime_error("this needs the recovery key's private half");
        const emulator::RecoveryKey key = object.has(CKA_KEY_TYPE)
                                              ? std::dynamic_pointer_cast<const host::EcKey>(emulator::read_key(object))
                                              : nullptr;
        emulator::check_recovery_key(key);
        return key;
    });
}

} // namespace clhsm::cli
