#include "emulator/dialect.h"

#include <dlfcn.h>
#include <string_view>

namespace clhsm::emulator {
namespace {

bool has_luna_path() {
    Dl_info found{};
    if (dladdr(reinterpret_cast<void*>(&has_luna_path), &found) == 0 || found.dli_fname == nullptr) return false;
    // The loader keeps the path that it was given, with links unresolved.
    const std::string_view path = found.dli_fname;
    const std::size_t name = path.rfind('/') + 1;
    std::string_view folder = path.substr(0, name);
    while (folder.ends_with('/')) folder.remove_suffix(1);
    return path.substr(name).starts_with("libCryptoki2") || folder.ends_with("luna/lib");
}

} // namespace

bool is_loaded_as_luna() {
    static const bool answer = has_luna_path();
    return answer;
}

} // namespace clhsm::emulator
