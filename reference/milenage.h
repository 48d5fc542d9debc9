// Milenage written plainly on OpenSSL, sharing nothing with the module, for checking it and for timing against it.
#pragma once

#include "support/bytes.h"

#include <array>
#include <optional>

struct evp_cipher_ctx_st;
struct evp_mac_ctx_st;

namespace clhsm::reference {

// For one thread.
class Milenage {
public:
    using Block = std::array<std::uint8_t, 16>;
    using Vector = std::array<std::uint8_t, 70>;

    // c1 to c5 and then r1 to r5, or nothing for the standard's.
    explicit Milenage(ByteView storage_key, ByteView constants = {});

    Bytes wrap(ByteView key);
    std::optional<Block> unwrap(ByteView wrapped);
    // RAND, XRES, CK, IK, SQN xor AK and MAC-A.
    Vector vector(ByteView key, ByteView op, bool is_opc, ByteView rand, ByteView sqn_and_amf);
    // RAND, AUTN, K_AUSF and XRES* from that (TS 33.501 annexes A.2 and A.4).
    std::array<std::uint8_t, 80> for_5g(const Vector& vector, ByteView amf, std::string_view network);

private:
    using Context = std::shared_ptr<evp_cipher_ctx_st>;

    Block encrypt(Block block);

    Bytes constants_;
    Context wrapper_, unwrapper_, aes_;
    std::shared_ptr<evp_mac_ctx_st> hmac_;
};

} // namespace clhsm::reference
