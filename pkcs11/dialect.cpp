#include "pkcs11/dialect.h"

#include <dlfcn.h>
#include <string_view>

namespace clhsm::pkcs11 {

bool is_loaded_as_luna() {
    Dl_info found{};
    if (dladdr(reinterpret_cast<void*>(&is_loaded_as_luna), &found) == 0 || found.dli_fname == nullptr) return false;
    // The loader keeps the path that it was given, with links unresolved.
    const std::string_view path = found.dli_fname;
    const std::size_t name = path.rfind('/') + 1;
    std::string_view folder = path.substr(0, name);
    while (folder.ends_with('/')) folder.remove_suffix(1);
    return path.substr(name).starts_with("libCryptoki2") || folder.ends_with("luna/lib");
}

} // namespace clhsm::pkcs11
