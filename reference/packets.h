// The packet algorithms as their standards write them: with tables, a step at a time, and with none of the product's
// code. They are slow and not constant time. The benchmark and the tests take their expected results from here.
#pragma once

#include "clhsm/pdcp.h"
#include "support/bytes.h"

#include <array>

namespace clhsm::plain {

using Block = std::array<std::uint8_t, 16>;

// The first `size` bytes of each generator's output.
Bytes snow3g(ByteView key, const Block& iv, std::size_t size);
Bytes zuc(ByteView key, const Block& iv, std::size_t size); // with a key of 16 or 32 bytes
Bytes snow5g(ByteView key, const Block& iv, std::size_t size);
// These encrypt whole blocks, each by itself.
Bytes aes(ByteView key, ByteView blocks);
Bytes kuznyechik(ByteView key, ByteView blocks);
Bytes simon(ByteView key, ByteView blocks);

Block iv_for(CK_MECHANISM_TYPE mechanism, const CLHSM_PACKET& packet);

// What encrypting or signing gives. The packet's keys are not read.
Bytes apply(CK_MECHANISM_TYPE mechanism, ByteView key, const CLHSM_PACKET& packet, ByteView data);
Bytes protect(CK_MECHANISM_TYPE cipher, ByteView cipher_key, CK_MECHANISM_TYPE integrity, ByteView integrity_key,
              CLHSM_PACKET packet, ByteView data);

std::size_t key_size(CK_MECHANISM_TYPE mechanism);
constexpr bool is_mac(CK_MECHANISM_TYPE mechanism) {
    return mechanism >= CKM_CLHSM_NIA0 && mechanism <= CKM_CLHSM_NIA6;
}

} // namespace clhsm::plain
