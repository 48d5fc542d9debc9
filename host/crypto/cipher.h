// A message through a block cipher's mode, whole or in parts.
#pragma once

#include "host/crypto/blocks.h"

#include <optional>

namespace clhsm::host {

// GCM and the key wraps release nothing until they have all of a message, which may be this long.
constexpr std::size_t max_held_size = std::size_t{1} << 26;

struct CipherScheme {
    BlockCipher cipher = BlockCipher::aes;
    Mode mode = Mode::ecb;
    Bytes iv{};                     // a key wrap with none uses its standard's
    std::size_t counter_bits = 128; // CTR refuses to overflow them
    Bytes associated_data{};        // these two are GCM's
    std::size_t tag_size = 16;

    bool operator==(const CipherScheme&) const = default;
};

// An output may be its input.
class Cipher {
public:
    virtual ~Cipher() = default;

    // What `update` will write. Nothing if the message would be too long.
    virtual std::optional<std::size_t> part_size(std::size_t input_size) const = 0;
    virtual void update(ByteView input, ByteSpan output) = 0;

    // The most that `finish` will write. Nothing if the message would have a wrong length.
    virtual std::optional<std::size_t> final_size(std::size_t input_size) const = 0;
    // Takes the last part, and returns the size of its output, or nothing if the padding or the tag is wrong.
    // If that is more than there is room for, nothing has happened.
    virtual std::optional<std::size_t> finish(ByteView input, ByteSpan output) = 0;
};

std::unique_ptr<Cipher> make_cipher(const CipherScheme& scheme, Direction direction, ByteView key);

// The length of a whole message's result, or its bound. Nothing if the message has a wrong length.
std::optional<std::size_t> result_size(const CipherScheme& scheme, Direction direction, std::size_t input_size);

// RFC 3394 and, with `pads`, RFC 5649, on an ECB context. Nothing if unwrapping finds a change.
std::optional<Secret> run_key_wrap(Blocks& ecb, Direction direction, bool pads, ByteView iv, ByteView input);

} // namespace clhsm::host
