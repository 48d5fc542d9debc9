#include "host/crypto/aes_ctr.h"

namespace clhsm::host {

void AesCtr::apply(ByteView key, ByteView first_counter, ByteView input, ByteSpan output) {
    aes_.rekey(key);
    Secret counter = to_secret(first_counter);
    Secret stream;
    for (std::size_t position = 0; position < input.size(); position += stream.size()) {
        const std::size_t size = std::min<std::size_t>(input.size() - position, 4096);
        stream.resize((size + aes_block_size - 1) / aes_block_size * aes_block_size);
        for (std::size_t block = 0; block < stream.size(); block += aes_block_size) {
            std::copy(counter.begin(), counter.end(), &stream[block]);
            unsigned carry = 1; // with no early exit, since a derived counter is secret
            for (std::size_t i = 1; i <= counter_size_; i++) {
                carry += counter[aes_block_size - i];
                counter[aes_block_size - i] = static_cast<std::uint8_t>(carry);
                carry >>= 8;
            }
        }
        aes_.run(stream, stream.data());
        for (std::size_t i = 0; i < size; i++) output[position + i] = input[position + i] ^ stream[i];
    }
}

} // namespace clhsm::host
