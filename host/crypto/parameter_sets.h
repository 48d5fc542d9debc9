// The post-quantum kinds of key, and their sizes in bytes.
#pragma once

#include "opencl/lattice/contract.h"
#include "support/bytes.h"

#include <array>
#include <string>

namespace clhsm::host {

enum class PostQuantum { ml_kem, ml_dsa, x_wing, slh_dsa, falcon };

struct ParameterSet {
    const char* name; // OpenSSL's
    PostQuantum kind;
    unsigned number;             // within its kind, as PKCS#11 counts them
    std::string_view identifier; // the contents of its OID, in hex
    std::size_t seed_size;       // 0 if the private key is all that there is
    std::size_t private_size;
    std::size_t public_size;
    std::size_t result_size; // a ciphertext, or the longest signature
    unsigned lattice = 0;    // for the kernels

    bool signs() const { return kind != PostQuantum::ml_kem && kind != PostQuantum::x_wing; }
};

constexpr std::size_t shared_secret_size = 32;

// The first six are in the kernels' order.
inline constexpr auto parameter_sets = std::to_array<ParameterSet>({
    {"ML-KEM-512", PostQuantum::ml_kem, 1, "608648016503040401", 64, 1632, 800, 768, CLHSM_MLKEM_512},
    {"ML-KEM-768", PostQuantum::ml_kem, 2, "608648016503040402", 64, 2400, 1184, 1088, CLHSM_MLKEM_768},
    {"ML-KEM-1024", PostQuantum::ml_kem, 3, "608648016503040403", 64, 3168, 1568, 1568, CLHSM_MLKEM_1024},
    {"ML-DSA-44", PostQuantum::ml_dsa, 1, "608648016503040311", 32, 2560, 1312, 2420, CLHSM_MLDSA_44},
    {"ML-DSA-65", PostQuantum::ml_dsa, 2, "608648016503040312", 32, 4032, 1952, 3309, CLHSM_MLDSA_65},
    {"ML-DSA-87", PostQuantum::ml_dsa, 3, "608648016503040313", 32, 4896, 2592, 4627, CLHSM_MLDSA_87},
    {"X-Wing", PostQuantum::x_wing, 1, "2b0601040183e62d81c87a", 0, 32, 1216, 1120, CLHSM_MLKEM_768},
    {"SLH-DSA-SHA2-128s", PostQuantum::slh_dsa, 1, "608648016503040314", 0, 64, 32, 7856},
    {"SLH-DSA-SHAKE-128s", PostQuantum::slh_dsa, 2, "60864801650304031a", 0, 64, 32, 7856},
    {"SLH-DSA-SHA2-128f", PostQuantum::slh_dsa, 3, "608648016503040315", 0, 64, 32, 17088},
    {"SLH-DSA-SHAKE-128f", PostQuantum::slh_dsa, 4, "60864801650304031b", 0, 64, 32, 17088},
    {"SLH-DSA-SHA2-192s", PostQuantum::slh_dsa, 5, "608648016503040316", 0, 96, 48, 16224},
    {"SLH-DSA-SHAKE-192s", PostQuantum::slh_dsa, 6, "60864801650304031c", 0, 96, 48, 16224},
    {"SLH-DSA-SHA2-192f", PostQuantum::slh_dsa, 7, "608648016503040317", 0, 96, 48, 35664},
    {"SLH-DSA-SHAKE-192f", PostQuantum::slh_dsa, 8, "60864801650304031d", 0, 96, 48, 35664},
    {"SLH-DSA-SHA2-256s", PostQuantum::slh_dsa, 9, "608648016503040318", 0, 128, 64, 29792},
    {"SLH-DSA-SHAKE-256s", PostQuantum::slh_dsa, 10, "60864801650304031e", 0, 128, 64, 29792},
    {"SLH-DSA-SHA2-256f", PostQuantum::slh_dsa, 11, "608648016503040319", 0, 128, 64, 49856},
    {"SLH-DSA-SHAKE-256f", PostQuantum::slh_dsa, 12, "60864801650304031f", 0, 128, 64, 49856},
    // No standard gives it an OID yet, so this is Open Quantum Safe's.
    {"Falcon-512", PostQuantum::falcon, 1, "2bce0f030b", 0, 1281, 897, 752},
});

inline constexpr const ParameterSet& x_wing = parameter_sets[6];
inline constexpr const ParameterSet& slh_dsa_128s = parameter_sets[7];
inline constexpr const ParameterSet& slh_dsa_128f = parameter_sets[9];
inline constexpr const ParameterSet& falcon_512 = parameter_sets.back();

// Whether clhsm verifies it by itself, whatever OpenSSL has.
inline bool has_slh_dsa_kernels(const ParameterSet& set) { return &set == &slh_dsa_128s || &set == &slh_dsa_128f; }

inline const LatticeSet& lattice_of(const ParameterSet& set) {
    static constexpr LatticeSet all[] = CLHSM_LATTICE_SETS; // NOLINT(modernize-avoid-c-arrays): C's initialiser
    return all[set.lattice];
}

// In either case, with or without its hyphens. Null if there is none.
inline const ParameterSet* parameter_set_named(std::string name) {
    const auto bare = [](std::string text) {
        std::erase(text, '-');
        return text;
    };
    name = bare(name);
    for (const ParameterSet& set : parameter_sets) {
        if (strcasecmp(bare(set.name).c_str(), name.c_str()) == 0) return &set;
    }
    return nullptr;
}

} // namespace clhsm::host
