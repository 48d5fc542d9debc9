// Intel's multi-buffer library. It is loaded when first wanted, so a program that was built with it runs without it.
#pragma once

#ifdef CLHSM_HAS_IPSEC_MB

#define NO_COMPAT_IMB_API_053 // whose macros, such as SHA1, clash with OpenSSL's names
#include <dlfcn.h>
#include <intel-ipsec-mb.h>

#include <memory>
#include <string>

namespace clhsm {

using IpsecMb = std::unique_ptr<IMB_MGR, decltype(&free_mb_mgr)>;

// For one thread at a time. Null if there is no library whose structures are the header's, or it is unfit for keys.
inline IpsecMb open_ipsec_mb() {
    static void* const library =
        dlopen(("libIPSec_MB.so." + std::to_string(IMB_VERSION_NUM >> 16)).c_str(), RTLD_NOW | RTLD_LOCAL);
    IpsecMb none(nullptr, nullptr);
    if (library == nullptr) return none;
#define CLHSM_FOUND(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
    if (CLHSM_FOUND(imb_get_version)() >> 8 != IMB_VERSION_NUM >> 8) return none;
    IpsecMb manager(CLHSM_FOUND(alloc_mb_mgr)(0), CLHSM_FOUND(free_mb_mgr));
    if (!manager) return none;
    IMB_ARCH architecture = IMB_ARCH_NONE;
    CLHSM_FOUND(init_mb_mgr_auto)(manager.get(), &architecture);
#undef CLHSM_FOUND
    constexpr auto needed = IMB_FEATURE_AESNI | IMB_FEATURE_SAFE_DATA;
    const bool is_fit =
        architecture != IMB_ARCH_NONE && manager->imb_errno == 0 && (manager->features & needed) == needed;
    return is_fit ? std::move(manager) : std::move(none);
}

// The most that its ZUC takes.
constexpr std::uint32_t ipsec_mb_zuc_bits = 65504;

} // namespace clhsm

#endif
