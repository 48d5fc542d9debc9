// What each algorithm works out from its key alone. Constant time.
#include "host/crypto/blocks.h"
#include "host/crypto/rijndael.h"
#include "host/packets/host_kernels.h"

namespace clhsm::host {
namespace {

// As opencl/cipher/aes_round.h lays a state out, with the round key in both halves.
void write_planes(ByteView schedule, std::uint8_t* planes) {
    for (; !schedule.empty(); schedule = schedule.subspan(aes_block_size)) {
        for (unsigned bit = 0; bit < 8; bit++) {
            std::uint32_t plane = 0;
            for (unsigned i = 0; i < aes_block_size; i++)
                plane |= (schedule[i] >> bit & 1U) << (24 - 8 * (i % 4) + i / 4);
            plane |= plane << 4;
            planes = std::copy_n(bytes_of_value(plane).begin(), sizeof plane, planes);
        }
    }
}

// SP 800-38B section 6.1.
void double_block(const std::uint8_t* block, std::uint8_t* doubled) {
    const unsigned reduction = (0U - (block[0] >> 7U)) & 0x87U;
    for (std::size_t i = 0; i < aes_block_size; i++)
        doubled[i] =
            static_cast<std::uint8_t>(block[i] * 2U ^ (i + 1 < aes_block_size ? block[i + 1] >> 7U : reduction));
}

} // namespace

PacketKey::PacketKey(Algorithm algorithm, ByteView value) {
    std::copy(value.begin(), value.end(), schedule.begin());
    if (algorithm == Algorithm::kuznyechik) {
        expand_kuznyechik_key(value, for_kernel);
    } else if (is_aes(algorithm)) {
        const Secret round_keys = aes_round_keys(value);
        std::copy(round_keys.begin(), round_keys.end(), schedule.begin());
        write_planes(round_keys, for_kernel.data());
    } else {
        std::copy(value.begin(), value.end(), for_kernel.begin());
    }
    if (algorithm != Algorithm::nia2) return;
    std::uint8_t* first = cmac_subkeys.data();
    Blocks(BlockCipher::aes, Mode::ecb, Direction::encrypt, value).run({first, aes_block_size}, first);
    double_block(first, first);
    double_block(first, first + aes_block_size);
}

} // namespace clhsm::host
