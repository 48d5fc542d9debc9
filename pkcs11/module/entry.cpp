#include "pkcs11/module/entry.h"

#include "host/core/settings.h"

#include <dlfcn.h>

namespace clhsm::pkcs11 {
namespace {

// An array, so that the module leaves no destructor on the host's threads.
thread_local std::array<char, 1536> last_reason;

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

CK_RV remember(CK_RV code, const char* why) noexcept {
    last_reason[std::string_view(why).copy(last_reason.data(), last_reason.size() - 1)] = '\0';
    host::log_if_enabled(last_reason.data());
    return code;
}

CK_RV remember_failure(const std::exception_ptr& thrown) noexcept {
    const embedded::Failure failure = embedded::failure_of(thrown, module_dialect());
    return thrown ? remember(failure.code, failure.reason) : CKR_OK;
}

const char* last_error() noexcept { return last_reason.data(); }
void clear_last_error() noexcept { last_reason[0] = '\0'; }

} // namespace clhsm::pkcs11
