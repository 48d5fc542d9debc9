#include "host/cache/saved_tuning.h"

#include "host/cache/binary_cache.h"

#include <array>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace clhsm::host {

std::string host_identity() {
    std::string identity = "host";
#ifdef __x86_64__
    std::array<unsigned, 13> words{}; // the brand string, and its terminator
    for (std::size_t leaf = 0; leaf < 3; leaf++) {
        __get_cpuid(static_cast<unsigned>(0x80000002 + leaf), &words.at(4 * leaf), &words.at(4 * leaf + 1),
                    &words.at(4 * leaf + 2), &words.at(4 * leaf + 3));
    }
    identity.append(" ").append(reinterpret_cast<const char*>(words.data()));
    identity += __builtin_cpu_supports("avx512f") ? " AVX-512" : __builtin_cpu_supports("avx2") ? " AVX2" : "";
    if (__builtin_cpu_supports("avx512ifma")) identity += " IFMA";
#endif
    return identity;
}

Tuning saved_tuning(const std::filesystem::path& cache, const std::string& device) {
    const std::optional<Bytes> entry = BinaryCache(cache).load("tuning\n" + device);
    try {
        return entry ? Tuning::parse(text_of(*entry)) : Tuning();
    } catch (const std::invalid_argument&) {
        return {}; // from a release that knows more names
    }
}

bool save_tuning(const std::filesystem::path& cache, const std::string& device, const Tuning& tuning) {
    BinaryCache(cache).store("tuning\n" + device, bytes_of(tuning.text()));
    return saved_tuning(cache, device).text() == tuning.text();
}

} // namespace clhsm::host
